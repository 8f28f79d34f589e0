package dev.sheaf.engine.query;

import static dev.sheaf.engine.query.QueryClient.documents;
import static dev.sheaf.engine.query.QueryClient.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.RowByRow;
import dev.sheaf.engine.aggregate.plan.PlanNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Joins give what a nested loop gives, by every strategy and on every layout. */
class JoinsTest {
  private static final List<String> LAYOUTS =
      List.of(
          "{}",
          "{shardKey: {_id: 'hashed'}}",
          "{shardKey: {k: 'hashed'}}",
          "{shardKey: {k: 'hashed'}}",
          "{shardKey: {k: 1}, splitPoints: [{k: 3}]}",
          "{indexes: [{key: {v: 1}}]}");
  private static final List<String> VALUES =
      List.of(
          "1",
          "2",
          "2.0",
          "3",
          "{$numberLong: '3'}",
          "'a'",
          "null",
          "[1, 2]",
          "[]",
          "[[1, 2], 'a']",
          "{x: 1}",
          "[{x: 1}, {x: [2, 3]}, {}]",
          "1000000");
  private static final List<String> JOINS =
      """
      localField: 'k', foreignField: 'k'
      localField: 'k', foreignField: 'k', pipeline: [{$match: {n: {$gt: 2}}}]
      localField: 'v', foreignField: 'v'
      localField: 'v.x', foreignField: 'k'
      localField: 'n', foreignField: 'v.x'
      localField: 'k', foreignField: 'k', pipeline: [{$sort: {n: -1, _id: 1}}, {$limit: 2}, {$project: {n: 1}}]
      localField: 'k', foreignField: 'k', let: {n: '$n'}, pipeline: [{$match: {$expr: {$lt: ['$n', '$$n']}}}]
      localField: 'k', foreignField: 'k', pipeline: [{$lookup: {from: 'c', localField: 'n', foreignField: '_id', as: 'v'}}, {$unwind: '$v'}]
      let: {k: '$k', n: '$n'}, pipeline: [{$match: {$expr: {$and: [{$eq: ['$k', '$$k']}, {$eq: ['$$n', '$n']}]}}}]
      let: {v: '$v'}, pipeline: [{$match: {$expr: {$eq: ['$v', '$$v']}}}, {$group: {_id: null, n: {$sum: '$n'}}}]
      let: {v: '$v'}, pipeline: [{$match: {$expr: {$eq: ['$v.x', '$$v.x']}}}]
      let: {all: ['$k', '$n']}, pipeline: [{$match: {$expr: {$in: ['$k', '$$all']}}}]
      let: {k: '$k'}, pipeline: [{$group: {_id: '$k', n: {$max: '$n'}}}, {$match: {$expr: {$eq: ['$_id', '$$k']}}}]
      let: {n: '$n'}, pipeline: [{$match: {$expr: {$gt: ['$_id', '$$n']}}}, {$limit: 2}]
      pipeline: [{$match: {k: 2}}, {$count: 'n'}]"""
          .lines()
          .toList();
  private static final List<String> BEFORE =
      List.of(
          "",
          "",
          "{$match: {_id: 3}},",
          "{$match: {n: {$lt: 4}}},",
          "{$sort: {n: 1}}, {$limit: 9},",
          "{$group: {_id: '$k', k: {$max: '$k'}, n: {$sum: '$n'}}},",
          "{$unionWith: 'f'},");
  private static final List<String> AFTER =
      """
      {$skip: 0}
      {$unwind: '$j'}
      {$unwind: {path: '$j', preserveNullAndEmptyArrays: true, includeArrayIndex: 'i'}}
      {$unwind: '$j'}, {$match: {'j.n': {$gte: 3}}}, {$group: {_id: '$j.k', n: {$sum: '$n'}, of: {$sum: '$j.n'}}}
      {$unwind: '$j'}, {$group: {_id: '$n', ids: {$push: '$j._id'}}}
      {$unwind: '$j'}, {$sort: {'j.n': -1}}, {$limit: 7}, {$project: {n: 1, k: 1, 'j.n': 1, 'j._id': 1}}
      {$group: {_id: {$size: '$j'}, n: {$sum: {$sum: '$j.n'}}}}
      {$project: {ids: '$j._id', big: {$size: {$filter: {input: '$j', cond: {$gt: ['$$this.n', '$n']}}}}}}
      {$match: {j: {$ne: []}}}, {$count: 'n'}
      {$match: {'j.n': 3}}, {$project: {n: 1}}
      {$lookup: {from: 'f', localField: 'j.n', foreignField: '_id', as: 'again'}}, {$project: {n: '$again.n'}}
      {$facet: {few: [{$limit: 2}], all: [{$lookup: {from: 'f', localField: 'n', foreignField: 'n', as: 'j'}}, {$unwind: '$j'}, {$count: 'n'}]}}"""
          .lines()
          .toList();
  private static final String SUM =
      "[{$lookup: {from: 'f', localField: 'k', foreignField: 'k', as: 'j'}}, {$unwind: '$j'}, {$group: {_id: '$j.name', n: {$sum: '$_id'}}}]";

  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("seeds", 24));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void anyJoinIsANestedLoop(long seed) {
    Random random = new Random(seed);
    // So little memory makes even these few rows too many to broadcast, gather or hold.
    try (FakeCluster cluster =
        new FakeCluster(3, 4, seed % 3 == 0 ? 1L << 28 : seed % 3 == 1 ? 150_000 : 30_000)) {
      Map<String, List<BsonDocument>> stored = new HashMap<>();
      for (String name : List.of("c", "f")) {
        cluster.create(
            name,
            pick(LAYOUTS, random),
            documents(random.nextInt(seed % 2 == 0 ? 30 : 90), id -> document(id, random)));
        stored.put(
            name,
            aggregate(cluster, name, "[]").value().documents().stream()
                .map(BsonValue::asDocument)
                .toList());
      }
      for (int round = 0; round < 25; round++) {
        String pipeline =
            "[%s {$lookup: {from: 'f', %s, as: 'j'}}, %s]"
                .formatted(pick(BEFORE, random), pick(JOINS, random), pick(AFTER, random));
        try {
          assertThat(
                  aggregate(cluster, "c", pipeline).value().documents().stream()
                      .map(row -> row.asDocument().toJson()))
              .as(pipeline)
              .containsExactlyElementsOf(
                  RowByRow.run(stored.get("c"), BsonArray.parse(pipeline), stored).stream()
                      .map(BsonDocument::toJson)
                      .toList());
        } catch (Refusal refusal) {
          assertThat(seed % 3 != 0 && refusal.code() == ErrorCode.MEMORY_EXCEEDED)
              .as("%s: %s", pipeline, refusal.detail())
              .isTrue();
        }
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = ';',
      value = {
        "colocated;   {shardKey: {k: 'hashed'}};   20000; 20000; 268435456",
        "broadcast;   {shardKey: {_id: 'hashed'}}; 20000; 50;    268435456",
        "lookup;      {shardKey: {_id: 'hashed'}}; 20;    60000; 268435456",
        "repartition; {shardKey: {_id: 'hashed'}}; 60000; 60000; 600000"
      })
  void theSizesAndTheLayoutsChooseTheStrategy(
      String strategy, String layout, int outer, int foreign, long queryBytes) {
    try (FakeCluster cluster = loaded(layout, outer, foreign, queryBytes)) {
      PlanNode join = checkedSum(cluster, outer, foreign);

      assertThat(join.strategy()).contains(strategy);
      assertThat(join.reason()).isPresent();
      assertThat(join.rows()).isEqualTo(outer);
      assertThat(join.fallbacks()).isEmpty();
      assertThat(cluster.spill.createdFiles() > 0).isEqualTo(strategy.equals("repartition"));
    }
  }

  @Test
  void aMoveOfOneSideEndsTheirCoLocation() {
    try (FakeCluster cluster = loaded("{shardKey: {k: 'hashed'}}", 500, 500, 1L << 28)) {
      assertThat(checkedSum(cluster, 500, 500).strategy()).contains("colocated");
      cluster.moveChunks("f", 0, 1);
      assertThat(checkedSum(cluster, 500, 500).strategy()).contains("broadcast");
      cluster.moveChunks("c", 0, 1);
      checkedSum(cluster, 500, 500);
      assertThat(checkedSum(cluster, 500, 500).strategy()).contains("colocated");
    }
  }

  @Test
  void aCallThatFailsAtAnyStepLeavesTheAnswerExact() {
    try (FakeCluster cluster = loaded("{shardKey: {_id: 'hashed'}}", 30_000, 30_000, 300_000)) {
      for (int failing = 1; failing <= 9; failing++) {
        AtomicInteger left = new AtomicInteger(failing);
        cluster.network.onEveryCall(
            FakeCluster.url(1),
            () ->
                left.decrementAndGet() == 0
                    ? FakeNetwork.NetworkFault.cutAfter(9)
                    : FakeNetwork.NetworkFault.NONE);
        checkedSum(cluster, 30_000, 30_000);
        FakeCluster.eventually(
            "the holds end",
            () -> {
              cluster.advance(1);
              return cluster.network.runningHandlers.get() == 0;
            });
      }
    }
  }

  @Test
  void oneRowsMatchesThatDoNotFitAreRefusedByName() {
    try (FakeCluster cluster = new FakeCluster(2, 2, 200_000)) {
      cluster
          .create("c", "{}", documents(1, id -> "{_id: 1, k: 1}"))
          .create(
              "f",
              "{shardKey: {_id: 'hashed'}}",
              documents(9000, id -> "{_id: %d, k: 1}".formatted(id)));

      assertThat(
              refused(
                      Refusal.Kind.BAD_REQUEST,
                      () ->
                          aggregate(
                              cluster,
                              "c",
                              "[{$lookup: {from: 'f', localField: 'k', foreignField: 'k', as: 'j'}}]"))
                  .detail())
          .startsWith("$lookup needs more");
    }
  }

  @Test
  void aCollectionThatDoesNotExistIsEmptyAndDocumentsCanStandInForOne() {
    try (FakeCluster cluster =
        new FakeCluster(2, 2).create("{}", documents(1, id -> "{_id: 1, k: 2}"))) {
      String pipeline =
          """
          [{$lookup: {from: 'none', localField: 'k', foreignField: 'k', as: 'a'}},
           {$lookup: {localField: 'k', foreignField: 'k', pipeline: [{$documents: [{k: 1}, {k: 2}]}], as: 'b'}},
           {$lookup: {let: {k: '$k'}, pipeline: [{$documents: [{twice: {$add: ['$$k', '$$k']}}]}], as: 'c'}},
           {$unionWith: 'none'}, {$unionWith: {pipeline: [{$documents: [{_id: 0}]}]}}]""";

      assertThat(aggregate(cluster, "c", pipeline).value().documents())
          .isEqualTo(
              BsonArray.parse("[{_id: 1, k: 2, a: [], b: [{k: 2}], c: [{twice: 4}]}, {_id: 0}]"));
    }
  }

  @Test
  void aGraphIsSearchedOnceAroundItsCycles() {
    try (FakeCluster cluster =
        new FakeCluster(2, 3)
            .create(
                "{shardKey: {_id: 'hashed'}}",
                documents(5, id -> "{_id: %d, next: [%d, 0]}".formatted(id, (id + 1) % 4)))) {
      String pipeline =
          "[{$match: {_id: 1}}, {$graphLookup: {from: 'c', startWith: '$next', connectFromField: 'next', connectToField: '_id', as: 'all', depthField: 'd' %s}}, {$project: {_id: '$all._id', d: '$all.d'}}]";

      assertThat(
              aggregate(cluster, "c", pipeline.formatted(""))
                  .value()
                  .documents()
                  .get(0)
                  .asDocument()
                  .get("_id"))
          .isEqualTo(BsonArray.parse("[0, 2, 1, 3]"));
      assertThat(aggregate(cluster, "c", pipeline.formatted(", maxDepth: 0")).value().documents())
          .isEqualTo(
              BsonArray.parse("[{_id: [0, 2], d: [{$numberLong: '0'}, {$numberLong: '0'}]}]"));
    }
  }

  private static FakeCluster loaded(String layout, int outer, int foreign, long queryBytes) {
    IntFunction<BsonDocument> row =
        id ->
            new BsonDocument("_id", new BsonInt32(id))
                .append("k", new BsonInt32(id % foreign))
                .append("name", new BsonString("name " + id % 3));
    return new FakeCluster(3, 3, queryBytes)
        .create("c", layout, IntStream.range(0, outer).mapToObj(row).toList())
        .create("f", layout, IntStream.range(0, foreign).mapToObj(row).toList());
  }

  /** Checks the answer, and gives the join's node. */
  private static PlanNode checkedSum(FakeCluster cluster, int outer, int foreign) {
    var result = aggregate(cluster, "c", SUM);
    assertThat(
            result.value().documents().stream()
                .map(group -> group.asDocument().getNumber("n").longValue()))
        .containsExactlyElementsOf(
            IntStream.range(0, 3)
                .mapToObj(
                    name -> LongStream.range(0, outer).filter(id -> id % foreign % 3 == name).sum())
                .toList());
    return result.plan().orElseThrow().tree().stream()
        .filter(node -> node.node().equals("join"))
        .findAny()
        .orElseThrow();
  }

  private static ReadResult<ReadResult.Paged<AggregateCursor>> aggregate(
      FakeCluster cluster, String collection, String pipeline) {
    BsonDocument request =
        BsonDocument.parse("{pipeline: %s, explain: true, pageSize: 10000}".formatted(pipeline));
    return cluster
        .engine(0)
        .aggregate(collection, QueryClient.aggregateOf(request), null, QueryClient.STAYS);
  }

  private static String document(int id, Random random) {
    String key =
        random.nextInt(12) == 0
            ? ""
            : "k: %s,".formatted(random.nextInt(12) == 0 ? "null" : random.nextInt(9));
    return "{_id: %d, %s %s n: %d}"
        .formatted(
            id,
            key,
            random.nextInt(8) == 0 ? "" : "v: %s,".formatted(pick(VALUES, random)),
            random.nextInt(7));
  }

  private static String pick(List<String> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
