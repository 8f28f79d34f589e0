package dev.sheaf.engine.query;

import static dev.sheaf.engine.Refusal.Kind.UNAVAILABLE;
import static dev.sheaf.engine.query.FakeCluster.TOKEN_OFFSET;
import static dev.sheaf.engine.query.FakeCluster.eventually;
import static dev.sheaf.engine.query.FakeCluster.url;
import static dev.sheaf.engine.query.QueryClient.HASHED;
import static dev.sheaf.engine.query.QueryClient.ReadKind.COUNT;
import static dev.sheaf.engine.query.QueryClient.ReadKind.FIND;
import static dev.sheaf.engine.query.QueryClient.countOf;
import static dev.sheaf.engine.query.QueryClient.documentsOf;
import static dev.sheaf.engine.query.QueryClient.drain;
import static dev.sheaf.engine.query.QueryClient.ids;
import static dev.sheaf.engine.query.QueryClient.lookup;
import static dev.sheaf.engine.query.QueryClient.numbers;
import static dev.sheaf.engine.query.QueryClient.range;
import static dev.sheaf.engine.query.QueryClient.refused;
import static dev.sheaf.engine.query.QueryClient.users;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.query.FakeNetwork.NetworkFault;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Instance 0 routes. Instance 1 has the trouble, and its shards 1 and 4 have standbys. */
class StandbyTest {
  private static final int TOTAL = 120;
  private static final long LAG = 50;
  private static final String AVAILABLE = "{consistency: 'available'}";

  @AutoClose private final FakeCluster cluster = new FakeCluster(3, 6).create(HASHED, users(TOTAL));
  private final QueryEngine engine = cluster.engine(0);
  private final FakeShard localStandby = cluster.standby(1, 0, LAG, TOKEN_OFFSET - 1);
  private final FakeShard remoteStandby = cluster.standby(4, 2, 0, 0);

  @Test
  void ownersThatAnswerInTimeAreNotDoubled() {
    BsonDocument answer = COUNT.send(engine, AVAILABLE);

    assertThat(countOf(answer)).isEqualTo(TOTAL);
    assertThat(isStale(answer)).isFalse();
    assertThat(localStandby.snapshotsTaken() + remoteStandby.snapshotsTaken()).isZero();
  }

  @Test
  void standbysAnswerForADeadOwnerAndTheAnswerSaysSo() {
    cluster.network.kill(url(1));

    BsonDocument page =
        FIND.send(engine, "{consistency: 'available', sort: {_id: 1}, pageSize: 500}");

    assertThat(ids(documentsOf(page))).isEqualTo(range(0, TOTAL));
    assertThat(isStale(page)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "consistency: 'available', maxLag: 49",
        "consistency: 'available', after: 'token'",
        "maxLag: 50"
      })
  void aStandbyThatIsNotGoodEnoughIsNotRead(String options) {
    cluster.unhost(1);

    Refusal refusal =
        refused(UNAVAILABLE, () -> COUNT.send(engine, "{timeoutMs: 300, %s}".formatted(options)));

    assertThat(numbers(refusal.members(), "shards")).contains(1);
    assertThat(localStandby.snapshotsTaken()).isZero();
  }

  @Test
  void aStandbyFromBeforeAMoveIsNotMixedWithOwnersFromAfterIt() {
    COUNT.send(engine, "{}");
    cluster.moveChunks(0, 1);
    cluster.unhost(1);

    refused(UNAVAILABLE, () -> COUNT.send(engine, "{consistency: 'available', timeoutMs: 1000}"));

    cluster.standby(1, 0, 0, 0);
    assertThat(countOf(COUNT.send(engine, AVAILABLE))).isEqualTo(TOTAL);
  }

  @Test
  void aTokenIsReadUnderTheCurrentChunkMap() {
    COUNT.send(engine, "{}");
    int user = userOn(4);
    cluster.moveChunks(4, 1);
    cluster.insert(List.of(BsonDocument.parse("{_id: -1, user: %d}".formatted(user))));
    cluster.unhost(4);

    String request = "{filter: {user: %d}, consistency: 'available', after: 'token'}";
    assertThat(countOf(COUNT.send(engine, request.formatted(user)))).isEqualTo(2);
  }

  @Test
  void aStalledInstanceIsHedgedAndItsCallIsStopped() {
    stallInstance1();

    BsonDocument answer = COUNT.send(engine, AVAILABLE);

    assertThat(countOf(answer)).isEqualTo(TOTAL);
    assertThat(isStale(answer)).isTrue();
    assertThat(cluster.network.calls).filteredOn(call -> call.instance().equals(url(1))).hasSize(1);
  }

  @Test
  void aHedgeThatFindsNoGoodStandbyLeavesTheAnswerToTheOwner() {
    cluster.standby(4, 2, LAG, 0);
    cluster
        .shards
        .get(1)
        .afterReads(1, () -> passTimeUntil(() -> cluster.network.calls.size() > 2));

    BsonDocument answer =
        COUNT.send(engine, "{consistency: 'available', maxLag: 0, filter: {n: {$gte: 0}}}");

    assertThat(countOf(answer)).isEqualTo(TOTAL);
    assertThat(isStale(answer)).isFalse();
  }

  @Test
  void aShardThatAWinningHedgeLacksIsAskedOfItsOwnerAgain() {
    cluster.standby(4, 2, LAG + 1, 0);
    AtomicBoolean answered = new AtomicBoolean();
    Runnable outlastPatience =
        () -> {
          cluster.advance(1000);
          eventually("the answer", answered::get);
        };
    cluster.shards.get(1).afterReads(1, outlastPatience);
    String request =
        "{filter: {user: {$in: [%d, %d]}}, consistency: 'available', maxLag: %d, allowPartial: true}";

    BsonDocument page = FIND.send(cluster.engine(1), request.formatted(userOn(1), userOn(4), LAG));
    answered.set(true);

    assertThat(ids(documentsOf(page))).containsExactlyInAnyOrder(userOn(1), userOn(4));
    assertThat(isStale(page)).isTrue();
  }

  @Test
  void anErrorInAHedgeEndsTheRead() {
    stallInstance1();
    localStandby.onRead(
        () -> {
          throw new OutOfMemoryError("in a hedge");
        });

    assertThatThrownBy(() -> FIND.send(engine, AVAILABLE)).hasMessage("in a hedge");
  }

  @Test
  void anAnswerThatCannotSayItIsStaleComesFromOwnersAlone() {
    cluster.unhost(1);
    String options = "{consistency: 'available', timeoutMs: 300}";

    refused(UNAVAILABLE, () -> lookup(engine, "[" + userOn(1) + "]", "{}", options));
    refused(
        UNAVAILABLE,
        () -> drain(FIND.stream(engine, "{consistency: 'available', timeoutMs: 300}")));

    assertThat(localStandby.snapshotsTaken()).isZero();
  }

  private int userOn(int shard) {
    return cluster.shards.get(shard).documents(cluster.layout()).get(0).getInt32("user").getValue();
  }

  private void stallInstance1() {
    cluster.network.onEveryCall(
        url(1), () -> new NetworkFault(0, call -> passTimeUntil(call::passed)));
  }

  private void passTimeUntil(BooleanSupplier done) {
    eventually(
        "a hedge",
        () -> {
          cluster.advance(1);
          return done.getAsBoolean();
        });
  }

  private static boolean isStale(BsonDocument answer) {
    return answer.getDocument("meta").getBoolean("stale").getValue();
  }
}
