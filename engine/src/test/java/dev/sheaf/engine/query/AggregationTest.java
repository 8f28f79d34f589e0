package dev.sheaf.engine.query;

import static dev.sheaf.engine.Refusal.Kind.BAD_REQUEST;
import static dev.sheaf.engine.Refusal.Kind.GONE;
import static dev.sheaf.engine.query.FakeCluster.eventually;
import static dev.sheaf.engine.query.FakeCluster.url;
import static dev.sheaf.engine.query.QueryClient.HASHED;
import static dev.sheaf.engine.query.QueryClient.ReadKind.AGGREGATE;
import static dev.sheaf.engine.query.QueryClient.ReadKind.COUNT;
import static dev.sheaf.engine.query.QueryClient.ReadKind.DISTINCT;
import static dev.sheaf.engine.query.QueryClient.countOf;
import static dev.sheaf.engine.query.QueryClient.documents;
import static dev.sheaf.engine.query.QueryClient.documentsOf;
import static dev.sheaf.engine.query.QueryClient.ids;
import static dev.sheaf.engine.query.QueryClient.numbers;
import static dev.sheaf.engine.query.QueryClient.range;
import static dev.sheaf.engine.query.QueryClient.refused;
import static dev.sheaf.engine.query.QueryClient.users;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AggregationTest {
  private static final String RANGED =
      "{shardKey: {user: 1}, splitPoints: [{user: 1}, {user: 2}, {user: 3}]}";
  private static final String PAGED = "{pipeline: [{$sort: {_id: 1}}], pageSize: 10}";
  private static final long MINUTE = 60_000;

  @AutoClose private final FakeCluster cluster = new FakeCluster(3, 6);
  private final QueryEngine engine = cluster.engine(0);

  @Test
  void aGroupThatLeadsOnOneShardIsJudgedOnAllOfThem() {
    cluster.create(
        RANGED,
        documents(400, n -> "{_id: %d, user: %d, g: %d, v: %d}".formatted(n, n % 4, n / 4, n)));
    cluster.insert(
        documents(2, n -> "{_id: 'odd', user: %d, g: -1, v: %d}".formatted(n, 1000 - 2000 * n)));
    String request =
        "{pipeline: [{$group: {_id: '$g', least: {$min: '$v'}}}, {$sort: {least: -1}}, {$limit: 3}]}";

    assertThat(ids(documentsOf(AGGREGATE.send(engine, request)))).containsExactly(99, 98, 97);
  }

  @Test
  void anAverageWeighsEachShardByItsValues() {
    cluster.create(RANGED, List.of(BsonDocument.parse("{_id: 0, user: 0, v: 50}")));
    cluster.insert(documents(4, n -> "{_id: %d, user: 1, v: 0}".formatted(n)));
    cluster.insert(documents(3, n -> "{_id: %d, user: 2}".formatted(n)));
    String request =
        "{pipeline: [{$group: {_id: 0, avg: {$avg: '$v'}, min: {$min: '$v'}, max: {$max: '$v'}}}]}";

    assertThat(AGGREGATE.send(engine, request).get("documents"))
        .isEqualTo(BsonArray.parse("[{_id: 0, avg: 10.0, min: 0, max: 50}]"));
  }

  @Test
  void anInstanceMergesItsGroupsBeforeTheyTravel() {
    String request = "{pipeline: [{$group: {_id: '$n', sum: {$sum: 1}}}]}";
    try (FakeCluster few = new FakeCluster(2, 2).create(HASHED, users(600));
        FakeCluster many = new FakeCluster(2, 8).create(HASHED, users(600))) {
      AGGREGATE.send(few.engine(0), request);
      AGGREGATE.send(many.engine(0), request);

      long reportsOfThreeShards = 3 * 40;
      assertThat(many.network.bytesRead.get())
          .isLessThanOrEqualTo(few.network.bytesRead.get() + reportsOfThreeShards);
    }
  }

  @Test
  void explainGivesEachShardsOwnWorkAndThenNamesTheHolder() {
    cluster.create(HASHED, users(120));
    String request = "{pipeline: [{$group: {_id: '$user'}}], explain: true}";

    BsonDocument first = AGGREGATE.send(engine, request);
    BsonDocument second = AGGREGATE.resume(cluster.engine(1), request, first);

    for (int shard = 0; shard < 6; shard++) {
      BsonDocument plan = first.getDocument("plan").getArray("shards").get(shard).asDocument();
      assertThat(plan.getInt64("rows").getValue())
          .isEqualTo(cluster.shards.get(shard).documents(cluster.layout()).size());
    }
    assertThat(documentsOf(second)).hasSize(20);
    assertThat(second.getDocument("plan").getString("reason").getValue()).contains(url(0));
  }

  @Test
  void documentsThatAreRewrittenDuringAReadAreCountedOnce() {
    cluster.create("{shardKey: {user: 'hashed'}, indexes: [{key: {n: 1}}]}", users(200));
    for (String filter : List.of("{n: {$gte: 0}}", "{_id: {$exists: true}}")) {
      List<BsonDocument> rewritten =
          documents(200, n -> "{_id: %d, user: %d, n: %d}".formatted(n, n, filter.length() + n));
      cluster.shards.get(0).afterReads(5, () -> cluster.insert(rewritten));

      assertThat(countOf(COUNT.send(engine, "{filter: %s}".formatted(filter)))).isEqualTo(200);
    }
  }

  @Test
  void laterPagesComeFromTheHolderAndCanBeAskedTwice() {
    cluster.create(HASHED, users(25));
    BsonDocument first = AGGREGATE.send(engine, PAGED);
    cluster.insert(documents(1, n -> "{_id: 12.5, user: 0}"));

    BsonDocument second = AGGREGATE.resume(cluster.engine(1), PAGED, first);
    BsonDocument last = AGGREGATE.resume(cluster.engine(2), PAGED, second);

    assertThat(ids(documentsOf(second))).isEqualTo(range(10, 20));
    assertThat(numbers(second.getDocument("meta"), "shards")).isEqualTo(range(0, 6));
    assertThat(ids(documentsOf(last))).isEqualTo(range(20, 25));
    assertThat(last.isNull("cursor")).isTrue();
    assertThat(AGGREGATE.resume(engine, PAGED, first)).isEqualTo(second);
  }

  @Test
  void aLargeResultIsHeldOnDiskForTenIdleMinutes() {
    BsonString text = new BsonString("x".repeat(100_000));
    cluster.create(HASHED, users(40).stream().map(user -> user.append("text", text)).toList());
    BsonDocument first = AGGREGATE.send(engine, PAGED);
    assertThat(cluster.spill.openFiles()).isOne();

    cluster.advance(9 * MINUTE);
    BsonDocument second = AGGREGATE.resume(engine, PAGED, first);
    cluster.advance(9 * MINUTE);
    BsonDocument third = AGGREGATE.resume(cluster.engine(1), PAGED, second);
    cluster.advance(11 * MINUTE);

    assertThat(ids(documentsOf(third))).isEqualTo(range(20, 30));
    refused(GONE, () -> AGGREGATE.resume(engine, PAGED, third));
    refused(GONE, () -> AGGREGATE.resume(cluster.engine(1), PAGED, third));
    eventually("its file is closed", () -> cluster.spill.openFiles() == 0);
  }

  @Test
  void aCursorIsGoneWithItsHolder() {
    cluster.create(HASHED, users(25));
    BsonDocument first = AGGREGATE.send(cluster.engine(1), PAGED);
    cluster.network.kill(url(1));

    refused(GONE, () -> AGGREGATE.resume(engine, PAGED, first));
  }

  @Test
  void aCursorCannotMakeAnInstanceCallAStranger() {
    cluster.create(HASHED, users(25));
    String cursor = "['http://stranger', 1, 0]";

    refused(GONE, () -> AGGREGATE.send(engine, "{pipeline: [], cursor: %s}".formatted(cursor)));
    assertThat(cluster.network.calls).isEmpty();
  }

  @Test
  void pastItsMemoryAGroupSpillsAndADistinctIsRefused() {
    try (FakeCluster small = new FakeCluster(2, 4, 64 << 10).create(HASHED, users(3000))) {
      String request = "{pipeline: [{$group: {_id: '$_id', n: {$sum: 1}}}, {$sort: {_id: 1}}]}";

      assertThat(ids(AGGREGATE.pages(small, request, 1000))).isEqualTo(range(0, 3000));
      assertThat(refused(BAD_REQUEST, () -> DISTINCT.send(small.engine(0), "{field: '_id'}")))
          .hasMessageContaining("distinct");
    }
  }
}
