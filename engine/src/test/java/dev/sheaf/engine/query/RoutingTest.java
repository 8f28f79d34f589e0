package dev.sheaf.engine.query;

import static dev.sheaf.engine.Refusal.Kind.BAD_REQUEST;
import static dev.sheaf.engine.Refusal.Kind.NOT_FOUND;
import static dev.sheaf.engine.query.FakeCluster.NAME;
import static dev.sheaf.engine.query.FakeCluster.url;
import static dev.sheaf.engine.query.QueryClient.HASHED;
import static dev.sheaf.engine.query.QueryClient.ReadKind.COUNT;
import static dev.sheaf.engine.query.QueryClient.ReadKind.FIND;
import static dev.sheaf.engine.query.QueryClient.countOf;
import static dev.sheaf.engine.query.QueryClient.documentsOf;
import static dev.sheaf.engine.query.QueryClient.ids;
import static dev.sheaf.engine.query.QueryClient.lookup;
import static dev.sheaf.engine.query.QueryClient.numbers;
import static dev.sheaf.engine.query.QueryClient.range;
import static dev.sheaf.engine.query.QueryClient.refused;
import static dev.sheaf.engine.query.QueryClient.users;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.FakeNetwork.FakeCall;
import dev.sheaf.engine.query.task.FindQuery;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RoutingTest {
  @AutoClose private final FakeCluster cluster = new FakeCluster(3, 6).create(HASHED, users(60));
  private final QueryEngine engine = cluster.engine(0);

  @ParameterizedTest
  @ValueSource(strings = {"41", "41.0", "{$numberLong: '41'}", "{$numberDecimal: '41.000'}"})
  void equalNumbersOfAnyTypeReachTheOneShard(String user) {
    BsonDocument page = FIND.send(engine, "{filter: {user: %s}}".formatted(user));

    assertThat(ids(documentsOf(page))).containsExactly(41);
    assertThat(page.getDocument("meta").getString("routing").getValue()).isEqualTo("targeted");
    assertThat(numbers(page.getDocument("meta"), "shards"))
        .containsExactly(cluster.shardOf(users(60).get(41)));
    assertThat(documentsOf(FIND.send(engine, "{filter: {user: '41'}}"))).isEmpty();
  }

  @Test
  void anOrIsTargetedOnlyIfEveryBranchNamesTheKey() {
    String request =
        "{allowBroadcast: %s, filter: {$and: [{$or: [{user: 1}, {user: 12}%s]}, {$or: [{n: 1}, {n:"
            + " 2}]}]}}";

    BsonDocument targeted = COUNT.send(engine, request.formatted(false, ""));
    BsonDocument broadcast = COUNT.send(engine, request.formatted(true, ", {n: 2}"));

    assertThat(countOf(targeted)).isEqualTo(2);
    assertThat(numbers(targeted.getDocument("meta"), "shards")).hasSizeBetween(1, 2);
    assertThat(countOf(broadcast)).isEqualTo(7);
    assertThat(numbers(broadcast.getDocument("meta"), "shards")).isEqualTo(range(0, 6));
    assertThat(refused(BAD_REQUEST, () -> COUNT.send(engine, request.formatted(false, ", {n: 2}"))))
        .hasMessageContaining("allowBroadcast");
  }

  @Test
  void aBroadcastCallsEachOtherInstanceOnce() {
    BsonDocument answer = COUNT.send(engine, "{filter: {n: 3}, explain: true}");

    assertThat(cluster.network.calls.stream().map(FakeCall::instance))
        .containsExactlyInAnyOrder(url(1), url(2));
    assertThat(answer.getDocument("meta").getInt64("examined").getValue()).isEqualTo(60);
    BsonDocument plan = answer.getDocument("plan");
    assertThat(plan.getString("reason").getValue()).contains("user");
    assertThat(plan.getArray("shards")).hasSize(6);
    for (BsonValue each : plan.getArray("shards")) {
      BsonDocument shard = each.asDocument();
      assertThat(shard.getString("instance").getValue())
          .isEqualTo(url(shard.getInt32("shard").getValue() % 3));
      assertThat(shard.getString("accessPath").getValue()).isNotEmpty();
    }
  }

  @Test
  void aLookupUsesOnlyItsOwnThreadAndOneCallAtMost() {
    for (BsonDocument user : users(12)) {
      int shard = cluster.shardOf(user);
      Set<Thread> readers = ConcurrentHashMap.newKeySet();
      cluster.shards.get(shard).onRead(() -> readers.add(Thread.currentThread()));
      cluster.network.calls.clear();
      String id = "[%d]".formatted(user.getInt32("_id").getValue());

      assertThat(lookup(engine, id, "{user: %s}".formatted(id), "{}")).isEqualTo(user);

      if (shard % 3 == 0) assertThat(readers).containsExactly(Thread.currentThread());
      assertThat(cluster.network.calls)
          .isEqualTo(
              Stream.of(new FakeCall(url(shard % 3), Thread.currentThread()))
                  .filter(call -> !call.instance().equals(url(0)))
                  .toList());
    }
  }

  @Test
  void aLookupTriesEachReadingInTurn() {
    List<BsonDocument> odd =
        Stream.of(
                "{_id: '7', user: 7}",
                "{_id: '100', user: 100}",
                "{_id: 101, user: '101'}",
                "{_id: 'a b', user: 'true'}",
                "{_id: 9007199254740993, user: {x: 1}}")
            .map(BsonDocument::parse)
            .toList();
    cluster.insert(odd);

    assertThat(lookup(engine, "[7, '7']", "{user: [7, '7']}", "{}")).isEqualTo(users(8).get(7));
    assertThat(lookup(engine, "['7']", "{}", "{}")).isEqualTo(odd.get(0));
    assertThat(lookup(engine, "[100, '100']", "{user: [100, '100']}", "{}")).isEqualTo(odd.get(1));
    assertThat(lookup(engine, "[100, '100']", "{}", "{timeoutMs: 50}")).isEqualTo(odd.get(1));
    assertThat(lookup(engine, "[101, '101']", "{user: [101, '101']}", "{}")).isEqualTo(odd.get(2));
    assertThat(lookup(engine, "['a b']", "{user: [true, 'true']}", "{}")).isEqualTo(odd.get(3));
    assertThat(lookup(engine, "[9007199254740993]", "{user: [{x: 1}]}", "{}"))
        .isEqualTo(odd.get(4));
  }

  @Test
  void aLookupTakesItsReadingsOnlyAsValues() {
    String pattern = "{\"$regularExpression\": {\"pattern\": \".\", \"options\": \"\"}}";
    cluster.insert(List.of(BsonDocument.parse("{_id: 'text', user: 1}")));

    refused(NOT_FOUND, () -> lookup(engine, "[{$gt: 0}]", "{}", "{}"));
    refused(NOT_FOUND, () -> lookup(engine, "[" + pattern + "]", "{}", "{}"));
    refused(NOT_FOUND, () -> lookup(engine, "[7]", "{user: [8]}", "{}"));
    refused(BAD_REQUEST, () -> lookup(engine, "[7]", "{}", "{allowBroadcast: false}"));
  }

  @Test
  void aCandidateIsWhereOneMatchLives() {
    BsonDocument match = users(60).get(41);

    assertThat(
            engine.candidate(
                NAME,
                new FindQuery(BsonDocument.parse("{_id: 41}"), Collation.SIMPLE, Hint.NONE),
                Deadline.never()))
        .get()
        .usingRecursiveComparison()
        .isEqualTo(
            new Keyed(
                cluster.layout().place(Documents.bytesOf(match)).storedKey(),
                Documents.bytesOf(match)));
    assertThat(
            engine.candidate(
                NAME,
                new FindQuery(BsonDocument.parse("{n: 10}"), Collation.SIMPLE, Hint.NONE),
                Deadline.never()))
        .isEmpty();
  }
}
