package dev.sheaf.topology.streams;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.MachineState;
import dev.sheaf.topology.store.rocks.RocksResources;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplicasTest {
  private static final long ANY_LAG = Long.MAX_VALUE;
  private static final byte[] KEY = KeyPrefix.CLAIM.key(1).build();

  private final AtomicLong nanos = new AtomicLong();
  private final RocksResources rocks = new RocksResources(64 << 20);
  private final Replicas replicas = new Replicas(nanos::get);
  private Replica standby;

  @BeforeEach
  void open(@TempDir Path directory) {
    standby =
        replicas.add(
            0, new LocalCopy(0, directory, rocks, new BlockCache(1 << 20), PurgePolicy.DEFAULT, 0));
  }

  @AfterEach
  void close() {
    replicas.close(0, standby);
    rocks.close();
  }

  @Test
  void aStandbyShowsOnlyWhereItCaughtUp() {
    replicas.sawEnd(0, 10, 0);
    restoreCommand(1);
    assertRefused(ANY_LAG, -1);

    replicas.caughtUp(0, 10);
    restoreCommand(2);
    assertThat(read(0, 1)).isEqualTo(1);
    assertRefused(ANY_LAG, 2);

    replicas.caughtUp(0, 13);
    assertThat(read(0, 2)).isEqualTo(2);
  }

  @Test
  void itsLagMustBeKnownAndWithinTheLimit() {
    restoreCommand(1);
    replicas.caughtUp(0, 10);
    assertRefused(ANY_LAG, -1);

    replicas.sawEnd(0, 15, 0);
    assertThat(read(5, -1)).isEqualTo(1);
    assertRefused(4, -1);

    nanos.addAndGet(SECONDS.toNanos(4));
    assertRefused(ANY_LAG, -1);
  }

  private void restoreCommand(int offset) {
    byte[] applied = RecordCodec.encode(new MachineState.Applied(offset, 0, null, null));
    standby.restore(
        List.of(
            new WriteOverlay.PendingWrite(KEY, new byte[] {(byte) offset}),
            new WriteOverlay.PendingWrite(KeyPrefix.APPLIED.key().build(), applied)));
  }

  private int read(long maxLag, long logOffset) {
    try (ShardSnapshot snapshot = replicas.openWithin(0, maxLag, logOffset)) {
      return snapshot.store().get(KEY)[0];
    }
  }

  private void assertRefused(long maxLag, long logOffset) {
    assertThatThrownBy(() -> read(maxLag, logOffset)).isInstanceOf(ShardLost.class);
  }
}
