package dev.sheaf.topology.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.rocks.RocksResources;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ActiveShardTest {
  private final AtomicLong nanos = new AtomicLong();
  private final ReadLease lease = new ReadLease(nanos::get);
  private final RocksResources rocks = new RocksResources(64 << 20);
  private final byte[] key = KeyPrefix.CLAIM.key(1).build();
  private LocalCopy copy;
  private Replica replica;
  private ActiveShard shard;

  @BeforeEach
  void open(@TempDir Path directory) {
    copy = new LocalCopy(0, directory, rocks, new BlockCache(1 << 20), PurgePolicy.DEFAULT, 0);
    replica = new Replica(0, copy);
    shard = new ActiveShard(0, replica, lease);
  }

  @AfterEach
  void close() {
    copy.close();
    rocks.close();
  }

  private void apply(long offset) {
    copy.state().put(key, new byte[] {(byte) offset});
    shard.applied(offset);
  }

  @Test
  void readersSeeOnlyWhatIsCommittedAndKeepWhatTheyOpened() {
    apply(1);
    assertThatThrownBy(shard::open).isInstanceOf(ShardLost.class);
    shard.commit(1);

    try (ShardVersion first = shard.open()) {
      apply(2);
      try (ShardVersion meanwhile = shard.open()) {
        assertThat(meanwhile.store().get(key)).containsExactly(1);
      }
      shard.commit(2);
      assertThat(first.store().get(key)).containsExactly(1);
    }
    ShardVersion last = shard.open();
    assertThat(last.store().get(key)).containsExactly(2);

    shard.end();
    replica.close();
    assertThatThrownBy(shard::open).isInstanceOf(ShardLost.class);
    assertThatThrownBy(() -> last.store().get(key)).isInstanceOf(ShardLost.class);
  }

  @Test
  void theLeaseRunsFromTheCommandAndNotFromItsCommit() {
    apply(1);
    assertThat(lease.holds()).isFalse();
    nanos.addAndGet(ReadLease.TERM_NANOS - 1);
    shard.commit(1);
    assertThat(lease.holds()).isTrue();

    nanos.incrementAndGet();
    shard.commit(1);
    assertThat(lease.holds()).isFalse();
  }

  @Test
  void aNewOwnerAcknowledgesNothingUntilTheLastOnesLeaseIsOver() throws InterruptedException {
    apply(1);
    shard.commit(1);
    assertThat(shard.awaitAcknowledgeable(1, 0)).isFalse();

    nanos.addAndGet(ReadLease.TERM_NANOS);
    assertThat(shard.awaitAcknowledgeable(1, 0)).isTrue();
    assertThat(shard.awaitAcknowledgeable(2, 0)).isFalse();
  }

  @Test
  void whatWasPublishedAheadIsUndoneUnlessItWasCommitted(@TempDir Path directory) {
    byte[] other = KeyPrefix.CLAIM.key(2).build();
    Function<Consumer<LocalCopy>, List<String>> session =
        work -> {
          try (LocalCopy opened =
              new LocalCopy(1, directory, rocks, new BlockCache(1 << 20), PurgePolicy.DEFAULT, 0)) {
            work.accept(opened);
            return Stream.of(key, other)
                .map(each -> Arrays.toString(opened.state().get(each)))
                .toList();
          }
        };
    session.apply(
        opened -> {
          writeAhead(opened, key, 1);
          opened.commit(1);
          writeAhead(opened, key, 2);
          writeAhead(opened, key, 3);
          writeAhead(opened, other, 4);
        });

    assertThat(session.apply(opened -> {})).containsExactly("[1]", "null");
  }

  private static void writeAhead(LocalCopy to, byte[] key, int value) {
    to.state().put(key, new byte[] {(byte) value});
    to.writeAhead(List.of(new WriteOverlay.PendingWrite(key, new byte[] {(byte) value})));
  }

  @Test
  void anOwnerRunsAheadOnlyUnderACommittedMarkAndItsSuccessorCatchesUpFirst() {
    RunAhead first = new RunAhead(copy.state(), lease, CompletableFuture::new);
    lease.renewFrom(0);
    first.wrote();
    assertThat(first.mayPublish()).isFalse();
    first.committed();
    assertThat(first.mayPublish()).isTrue();

    RunAhead next = new RunAhead(copy.state(), lease, () -> CompletableFuture.completedFuture(6L));
    assertThat(next.isBehindAt(7)).as("while the first may still publish").isTrue();
    nanos.addAndGet(RunAhead.TERM_NANOS);
    assertThat(first.mayPublish()).isFalse();
    assertThat(List.of(next.isBehindAt(6), next.isBehindAt(7))).containsExactly(true, false);

    nanos.addAndGet(RunAhead.QUIET_NANOS);
    next.unmarkIfDue(false);
    assertThat(new RunAhead(copy.state(), lease, CompletableFuture::new).isBehind()).isFalse();
  }

  @Test
  void aRestingLeaseIsSoundButServesNoReadUntilItIsRenewed() {
    nanos.set(ReadLease.AWAKE_NANOS + 1);
    lease.renewFrom(nanos.get() - ReadLease.REST_NANOS);
    assertThat(List.of(lease.isResting(), lease.isSound(), lease.holds()))
        .containsExactly(true, true, false);

    lease.want(ReadLease.AWAKE_NANOS);
    assertThat(List.of(lease.isResting(), lease.isSound(), lease.holds()))
        .containsExactly(false, true, false);
    nanos.addAndGet(ReadLease.TERM_NANOS);
    assertThat(lease.isSound()).isFalse();
  }
}
