package dev.sheaf.engine.query;

import static dev.sheaf.engine.Refusal.Kind.DEADLINE;
import static dev.sheaf.engine.Refusal.Kind.NOT_FOUND;
import static dev.sheaf.engine.Refusal.Kind.UNAVAILABLE;
import static dev.sheaf.engine.query.FakeCluster.eventually;
import static dev.sheaf.engine.query.FakeCluster.url;
import static dev.sheaf.engine.query.QueryClient.HASHED;
import static dev.sheaf.engine.query.QueryClient.ReadKind.AGGREGATE;
import static dev.sheaf.engine.query.QueryClient.ReadKind.COUNT;
import static dev.sheaf.engine.query.QueryClient.ReadKind.FIND;
import static dev.sheaf.engine.query.QueryClient.countOf;
import static dev.sheaf.engine.query.QueryClient.documents;
import static dev.sheaf.engine.query.QueryClient.documentsOf;
import static dev.sheaf.engine.query.QueryClient.drain;
import static dev.sheaf.engine.query.QueryClient.ids;
import static dev.sheaf.engine.query.QueryClient.numbers;
import static dev.sheaf.engine.query.QueryClient.range;
import static dev.sheaf.engine.query.QueryClient.refused;
import static dev.sheaf.engine.query.QueryClient.users;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.query.FakeNetwork.NetworkFault;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Instance 0 routes and serves shards 0 and 2. Instance 1, with shards 1 and 3, has the trouble.
 */
class ShardOutageTest {
  private static final int TOTAL = 80;

  @AutoClose private final FakeCluster cluster = new FakeCluster(2, 4).create(HASHED, users(TOTAL));
  private final QueryEngine engine = cluster.engine(0);

  @Test
  void aShardWithNoOwnerIsNamedAtTheDeadline() {
    cluster.unhost(3);

    Refusal refusal = refused(UNAVAILABLE, () -> COUNT.send(engine, "{timeoutMs: 200}"));

    assertThat(numbers(refusal.members(), "shards")).containsExactly(3);
    assertThat(cluster.millis()).isEqualTo(200);
    assertThat(cluster.network.calls).as("shard 1 is not asked again").hasSize(1);
    assertThat(countOf(COUNT.send(engine, "{filter: {user: %d}}".formatted(userOn(1))))).isOne();
  }

  @Test
  void aPartialReadListsWhatItWentWithout() {
    cluster.unhost(3);

    BsonDocument answer = COUNT.send(engine, "{allowPartial: true}");

    assertThat(countOf(answer)).isEqualTo(TOTAL - sizeOf(3));
    assertThat(answer.getDocument("meta").getBoolean("partial").getValue()).isTrue();
    assertThat(numbers(answer.getDocument("meta"), "missingShards")).containsExactly(3);
    assertThat(cluster.millis()).isLessThan(1000);
  }

  @Test
  void aPartialReadAnswersWithinAShortTimeoutEvenWithNoShard() {
    cluster.unhost(3);
    String request = "{filter: {user: %d}, allowPartial: true, timeoutMs: 200}";

    BsonDocument page = FIND.send(engine, request.formatted(userOn(3)));

    assertThat(documentsOf(page)).isEmpty();
    assertThat(numbers(page.getDocument("meta"), "missingShards")).containsExactly(3);
  }

  @Test
  void onlyTheShardThatWasElsewhereIsAskedAgain() {
    cluster.misdirectOnce(2, 1);

    assertThat(countOf(COUNT.send(engine, "{}"))).isEqualTo(TOTAL);

    assertThat(cluster.shards).allMatch(shard -> shard.snapshotsTaken() == 1);
    assertThat(cluster.refreshes).hasValue(0);
  }

  @Test
  void aStaleChunkMapIsRefreshedAndNothingIsCountedTwice() {
    COUNT.send(engine, "{}");
    // Shard 0 answers in the old epoch, and its chunks reach shard 1 before that one is asked.
    cluster.shards.get(0).afterReads(1, () -> cluster.moveChunks(0, 1));
    cluster.network.onNextCall(
        url(1), new NetworkFault(0, call -> eventually("a move", () -> epochOf(1) > epochOf(3))));

    assertThat(countOf(COUNT.send(engine, "{filter: {n: {$gte: 0}}}"))).isEqualTo(TOTAL);
    assertThat(cluster.refreshes).hasValue(1);
  }

  @Test
  void aCachedCollectionThatWasDroppedIsNotFound() {
    COUNT.send(engine, "{}");
    cluster.drop();

    refused(NOT_FOUND, () -> COUNT.send(engine, "{}"));
  }

  @Test
  void aDeadInstancesShardsAreAskedAtTheirNextOwner() {
    cluster.network.kill(url(1));
    cluster.failOver(1, 0);
    cluster.misdirectOnce(1, 1);

    assertThat(countOf(COUNT.send(engine, "{}"))).isEqualTo(TOTAL);
    assertThat(cluster.network.calls).hasSize(1);
  }

  @Test
  void aScanThatReachesAStoppingInstanceGoesToTheNextOwner() {
    cluster.engine(1).close();
    cluster
        .shards
        .get(0)
        .afterReads(
            1,
            () -> {
              eventually("it has answered", () -> cluster.network.bytesRead.get() > 0);
              cluster.failOver(1, 0);
            });

    assertThat(countOf(COUNT.send(engine, "{filter: {n: {$gte: 0}}}"))).isEqualTo(TOTAL);
  }

  @Test
  void aFrozenInstanceIsAbandonedOnceItsShardsHaveMoved() {
    freeze(1000, () -> cluster.failOver(1, 0));

    assertThat(countOf(COUNT.send(engine, "{}"))).isEqualTo(TOTAL);
  }

  @Test
  void aPartialReadAbandonsAFrozenInstanceWithinASecond() {
    freeze(900, () -> {});

    BsonDocument answer = COUNT.send(engine, "{allowPartial: true}");

    assertThat(countOf(answer)).isEqualTo(sizeOf(0) + sizeOf(2));
    assertThat(numbers(answer.getDocument("meta"), "missingShards")).containsExactly(1, 3);
  }

  @Test
  void anInstanceThatStaysFrozenMakesItsShardsUnavailable() {
    freeze(2000, () -> {});

    Refusal refusal = refused(UNAVAILABLE, () -> COUNT.send(engine, "{timeoutMs: 2000}"));

    assertThat(numbers(refusal.members(), "shards")).contains(1, 3);
  }

  @Test
  void slowWorkOnALiveInstanceMissesTheDeadlineInstead() {
    cluster.shards.get(1).afterReads(1, () -> cluster.advance(200));
    String request = "{filter: {user: %d}, timeoutMs: 200}".formatted(userOn(1));

    assertThat(refused(DEADLINE, () -> FIND.send(engine, request))).hasMessageContaining("200 ms");
  }

  @Test
  void aReplyCutAtAnyByteNeitherLosesNorRepeats() {
    String request = "{sort: {_id: 1}, skip: 2, limit: 4, projection: {_id: 1}}";
    FIND.send(engine, request);
    long replyBytes = cluster.network.bytesRead.get();

    for (int cut = 0; cut <= replyBytes; cut += 3) {
      cluster.network.onNextCall(url(1), NetworkFault.cutAfter(cut));
      assertThat(ids(documentsOf(FIND.send(engine, request)))).isEqualTo(range(2, 6));
    }
  }

  @Test
  void aFindStreamGoesOnFromItsLastDocument() {
    loadMoreThanOneFrame();
    cluster.network.onEveryCall(url(1), () -> NetworkFault.cutAfter(100_000));

    assertThat(ids(drain(FIND.stream(engine, "{sort: {_id: 1}}")))).isEqualTo(range(0, 600));
    assertThat(cluster.network.calls).hasSizeGreaterThan(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFindStreamGoesOnOnlyIfNoShardKeyHasChanged(boolean readsOneShard) {
    int user = userOn(1);
    String pad = "x".repeat(1000);
    cluster.insert(
        documents(600, n -> "{_id: %d, user: %d, pad: '%s'}".formatted(TOTAL + n, user, pad)));
    cluster.passRound(1);
    String request = readsOneShard ? "{filter: {user: %d}}".formatted(user) : "{}";

    cluster.network.onNextCall(url(1), NetworkFault.cutAfter(100_000));
    assertThat(ids(drain(FIND.stream(engine, request))))
        .containsAll(range(TOTAL, TOTAL + 600))
        .doesNotHaveDuplicates();
    cluster.network.onNextCall(url(1), new NetworkFault(100_000, call -> cluster.passRound(1)));

    assertThat(refused(UNAVAILABLE, () -> drain(FIND.stream(engine, request))))
        .hasMessageContaining("shard keys");
  }

  @Test
  void anAggregateStartsAfreshIfPagedAndFailsIfAlreadyStreaming() {
    loadMoreThanOneFrame();
    String request = "{pipeline: [{$sort: {_id: 1}}]}";

    cluster.network.onNextCall(url(1), NetworkFault.cutAfter(100_000));
    assertThat(ids(AGGREGATE.pages(cluster, request, 50))).isEqualTo(range(0, 600));
    cluster.network.onNextCall(url(1), NetworkFault.cutAfter(100_000));
    Refusal refusal = refused(UNAVAILABLE, () -> drain(AGGREGATE.stream(engine, request)));

    assertThat(numbers(refusal.members(), "shards")).containsExactly(1, 3);
  }

  @Test
  void aBugOnAnotherInstanceIsNotRetried() {
    cluster.shards.get(1).onRead(() -> Integer.parseInt("a bug"));

    assertThatIllegalStateException().isThrownBy(() -> FIND.send(engine, "{}"));
    assertThat(cluster.network.calls).hasSize(1);
    eventually("the handler fails too", () -> cluster.network.handlerBugs.get() == 1);
  }

  /** Instance 1 says nothing for so long, and then until its caller gives up. */
  private void freeze(long millis, Runnable meanwhile) {
    FakeNetwork.Break silence =
        call -> {
          cluster.advance(millis);
          meanwhile.run();
          eventually("the call is abandoned", call::passed);
        };
    cluster.network.onEveryCall(url(1), () -> new NetworkFault(0, silence));
  }

  private void loadMoreThanOneFrame() {
    String text = "x".repeat(1000);
    cluster.insert(
        QueryClient.documents(600, n -> "{_id: %d, user: %d, t: '%s'}".formatted(n, n, text)));
  }

  private long epochOf(int shard) {
    return cluster.shards.get(shard).epoch();
  }

  private int sizeOf(int shard) {
    return cluster.shards.get(shard).documents(cluster.layout()).size();
  }

  private int userOn(int shard) {
    return cluster.shards.get(shard).documents(cluster.layout()).get(0).getInt32("user").getValue();
  }
}
