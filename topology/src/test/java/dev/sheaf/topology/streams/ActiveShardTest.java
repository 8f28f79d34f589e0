package dev.sheaf.topology.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.rocks.RocksResources;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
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
}
