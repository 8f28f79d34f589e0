package dev.sheaf.engine.query;

import static dev.sheaf.engine.query.QueryClient.ReadKind.AGGREGATE;
import static dev.sheaf.engine.query.QueryClient.ReadKind.COUNT;
import static dev.sheaf.engine.query.QueryClient.documents;
import static dev.sheaf.engine.query.QueryClient.documentsOf;
import static dev.sheaf.engine.query.QueryClient.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.SplitDocuments;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Windows, gaps, buckets, percentiles and variables, on a sharded collection. */
class AnalyticsTest {
  private static final List<BsonDocument> ROWS =
      Stream.of(
              "{_id: 1, g: 'a', x: 1, y: 10}",
              "{_id: 2, g: 'a', x: 2}",
              "{_id: 3, g: 'a', x: 5, y: 50}",
              "{_id: 4, g: 'a', x: 6, y: 10}",
              "{_id: 5, g: 'b', x: 2, y: 7}")
          .map(BsonDocument::parse)
          .toList();

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
      $sum: '$y'; [70, 70, 70, 70, 7]
      $sum: '$y', window: {documents: ['unbounded', 'current']}; [10, 10, 60, 70, 7]
      $avg: '$y', window: {range: [-1, 0]}; [10.0, 10.0, 50.0, 30.0, 7.0]
      $count: {}, window: {documents: [1, 2]}; [2, 2, 1, 0, 0]
      $max: '$y', window: {documents: [-2, -1]}; [null, 10, 10, 50, null]
      $minN: {input: '$y', n: 2}; [[10, 10], [10, 10], [10, 10], [10, 10], [7]]
      $last: '$y', window: {documents: [0, 1]}; [null, 50, 10, 10, 7]
      $bottom: {sortBy: {y: 1}, output: '$_id'}, window: {documents: [0, 1]}; [1, 3, 3, 4, 5]
      $addToSet: '$y', window: {range: [0, 'unbounded']}; [[10, 50], [10, 50], [10, 50], [10], [7]]
      $stdDevPop: '$y', window: {documents: [-1, 0]}; [0.0, 0.0, 0.0, 20.0, 0.0]
      $covarianceSamp: ['$x', '$y'], window: {documents: [-1, 0]}; [null, null, null, -20.0, null]
      $median: {input: '$y', method: 'approximate'}, window: {documents: [0, 2]}; [10.0, 10.0, 10.0, 10.0, 7.0]
      $derivative: {input: '$_id'}, window: {documents: [-2, 0]}; [null, 1.0, 0.5, 0.5, null]
      $integral: {input: '$_id'}, window: {documents: [-1, 0]}; [0, 1.5, 7.5, 3.5, 0]
      $expMovingAvg: {input: '$y', alpha: 0.5}; [10.0, 10.0, 30.0, 20.0, 7.0]
      $documentNumber: {}; [1, 2, 3, 4, 1]
      $shift: {output: '$x', by: 1, default: 0}; [2, 5, 6, 0, 0]
      $shift: {output: '$y', by: 1, default: 0}; [0, 50, 10, 0, 0]
      $locf: '$y'; [10, 10, 50, 10, 7]
      $linearFill: '$y'; [10, 20.0, 50, 10, 7]
      """)
  void aWindowFunctionSeesItsRows(String function, String results) {
    assertThat(
            run("[{$setWindowFields: {partitionBy: '$g', sortBy: {x: 1}, output: {r: {%s}}}}, {$group: {_id: 0, r: {$push: '$r'}}}]"
                    .formatted(function))
                .get(0)
                .asDocument()
                .get("r"))
        .isEqualTo(BsonArray.parse(results));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
      {$setWindowFields: {sortBy: {x: 1}, output: {a: {$rank: {}}, b: {$denseRank: {}}}}}, {$group: {_id: 0, a: {$push: '$a'}, b: {$push: '$b'}}}; [{_id: 0, a: [1, 2, 2, 4, 5], b: [1, 2, 2, 3, 4]}]
      {$fill: {sortBy: {x: 1}, partitionByFields: ['g'], output: {y: {method: 'locf'}, z: {value: 0}}}}, {$match: {_id: 2}}; [{_id: 2, g: 'a', x: 2, y: 10, z: 0}]
      {$densify: {field: 'x', partitionByFields: ['g'], range: {step: 3, bounds: 'full'}}}, {$match: {_id: null}}; [{g: 'a', x: 4}, {g: 'b', x: 1}, {g: 'b', x: 4}]
      {$match: {_id: 5}}, {$set: {o: [{}, 1]}}, {$setWindowFields: {output: {'o.n': {$count: {}}}}}, {$project: {o: 1}}; [{_id: 5, o: [{n: 1}, {n: 1}]}]
      {$match: {_id: 5}}, {$graphLookup: {from: 'c', startWith: '$none', connectFromField: 'x', connectToField: 'y', as: 'o'}}, {$project: {o: 1}}; [{_id: 5, o: []}]
      {$match: {_id: 5}}, {$project: {o: []}}, {$densify: {field: 'o.x', range: {step: 1, bounds: 'full'}}}; [{_id: 5, o: []}]
      {$match: {_id: 5}}, {$setWindowFields: {sortBy: {x: 1}, output: {r: {$integral: {input: NaN}}}}}, {$project: {r: 1}}; [{_id: 5, r: NaN}]
      {$densify: {field: 'x', range: {step: 1, bounds: [0, 4]}}}, {$match: {_id: null}}; [{x: 0}, {x: 3}]
      {$bucketAuto: {groupBy: '$x', buckets: 2}}; [{_id: {min: 1, max: 5}, count: 3}, {_id: {min: 5, max: 6}, count: 2}]
      {$bucketAuto: {groupBy: '$x', buckets: 2, granularity: 'POWERSOF2'}}; [{_id: {min: 0.5, max: 4}, count: 3}, {_id: {min: 4, max: 8}, count: 2}]
      {$match: {_id: 5}}, {$bucketAuto: {groupBy: '$y', buckets: 1, granularity: 'R80'}}; [{_id: {min: 6.9, max: 7.3}, count: 1}]
      {$group: {_id: 0, p: {$percentile: {input: '$y', p: [0, 0.5, 1], method: 'approximate'}}}}; [{_id: 0, p: [7.0, 10.0, 50.0]}]
      {$match: {_id: 5}}, {$set: {in: [{g: 'a'}, {g: 'b'}, 1]}}, {$redact: {$cond: [{$eq: ['$g', '$$ROOT.g']}, '$$DESCEND', '$$PRUNE']}}, {$project: {in: 1}}; [{_id: 5, in: [{g: 'b'}, 1]}]
      {$match: {$expr: {$eq: ['$_id', '$$five']}}}, {$project: {at: '$$NOW', n: {$let: {vars: {five: 6}, in: '$$five'}}, s: {$literal: '$$five'}}}; [{_id: 5, at: {$date: 1800000000000}, n: 6, s: '$$five'}]
      """)
  void aStageGivesItsDocuments(String stages, String expected) {
    assertThat(run("[" + stages + "]")).isEqualTo(BsonArray.parse(expected).getValues());
  }

  @Test
  void aRandomNumberIsDrawnOnceForEachUseAndDocument() {
    try (FakeCluster cluster =
        new FakeCluster(2, 3).create(QueryClient.HASHED, QueryClient.users(400))) {
      List<BsonValue> drawn =
          documentsOf(
              AGGREGATE.send(
                  cluster.engine(0),
                  "{pipeline: [{$set: {a: {$rand: {}}, b: {$rand: {}}}}, {$match: {a: {$lt: 0.5}}}, {$sort: {b: 1}}], pageSize: 400}"));

      assertThat(drawn)
          .hasSizeBetween(100, 300)
          .allMatch(
              row ->
                  row.asDocument().getDouble("a").getValue() < 0.5
                      && !row.asDocument().get("a").equals(row.asDocument().get("b")));
      assertThat(drawn.stream().map(row -> row.asDocument().getDouble("b").getValue()))
          .isSorted()
          .doesNotHaveDuplicates();
    }
  }

  @Test
  void aComparisonWithAVariableIsTargetedAndUsesAnIndex() {
    try (FakeCluster cluster =
        new FakeCluster(2, 3)
            .create(
                "{shardKey: {user: 'hashed'}, indexes: [{key: {at: 1}}]}",
                documents(
                    3000,
                    n ->
                        "{_id: %d, user: %d, at: {$date: %d}}"
                            .formatted(n, n, QueryClient.NOW - 120_000L * n)))) {
      BsonDocument recent =
          COUNT.send(
              cluster.engine(0),
              "{filter: {$expr: {$gt: ['$at', {$dateSubtract: {startDate: '$$NOW', unit: 'hour', amount: 1}}]}}}");
      BsonDocument one =
          COUNT.send(
              cluster.engine(0),
              "{filter: {$expr: {$eq: ['$user', '$$who']}}, let: {who: 7}, allowBroadcast: false}");

      assertThat(QueryClient.countOf(recent)).isEqualTo(30);
      assertThat(recent.getDocument("meta").getNumber("examined").intValue()).isEqualTo(30);
      assertThat(QueryClient.countOf(one)).isEqualTo(1);
    }
  }

  @Test
  void aPercentileOfVeryManyNumbersIsCloseAndTheSameHoweverTheyAreSplit() {
    List<BsonDocument> rows =
        IntStream.range(0, 30)
            .mapToObj(
                id ->
                    new BsonDocument("_id", new BsonInt32(id))
                        .append(
                            "x",
                            new BsonArray(
                                new Random(id).doubles(10_000).mapToObj(BsonDouble::new).toList())))
            .toList();
    String pipeline =
        "[{$unwind: '$x'}, {$group: {_id: 0, m: {$median: {input: '$x', method: 'approximate'}}}}]";
    double exact =
        rows.stream()
            .flatMap(row -> row.getArray("x").stream())
            .mapToDouble(x -> x.asDouble().getValue())
            .sorted()
            .toArray()[149_999];
    List<BsonDocument> whole = new SplitDocuments(rows, 1).run(pipeline);

    assertThat(whole.get(0).getDouble("m").getValue()).isCloseTo(exact, within(1e-5));
    assertThat(new SplitDocuments(rows, 7, "_id").run(pipeline)).isEqualTo(whole);
  }

  @Test
  void aWindowSpillsItsDocumentsAndRefusesValuesThatDoNotFit() {
    try (FakeCluster cluster =
        new FakeCluster(2, 3, 400_000)
            .create(
                QueryClient.HASHED,
                documents(
                    3000,
                    n -> "{_id: %d, user: %d, text: '%s'}".formatted(n, n, "x".repeat(300))))) {
      String pipeline =
          "{pipeline: [{$setWindowFields: {sortBy: {_id: 1}, output: {r: {%s}}}}, {$skip: 2999}]}";

      assertThat(
              documentsOf(AGGREGATE.send(cluster.engine(0), pipeline.formatted("$sum: '$user'")))
                  .get(0)
                  .asDocument()
                  .getInt32("r")
                  .getValue())
          .isEqualTo(2999 * 1500);
      assertThat(cluster.spill.createdFiles()).isPositive();
      assertThat(
              refused(
                      Refusal.Kind.BAD_REQUEST,
                      () -> AGGREGATE.send(cluster.engine(0), pipeline.formatted("$max: '$text'")))
                  .detail())
          .startsWith("$setWindowFields needs more");
    }
  }

  private static List<BsonValue> run(String pipeline) {
    try (FakeCluster cluster = new FakeCluster(2, 3).create("{shardKey: {_id: 'hashed'}}", ROWS)) {
      return documentsOf(
          AGGREGATE.send(
              cluster.engine(0),
              "{pipeline: %s, let: {five: {$add: [2, 3]}}}".formatted(pipeline)));
    }
  }
}
