package dev.sheaf.topology.streams;

import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.statemachine.MachineHost;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.rocks.RocksDatabase;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** What this instance provides to the state machine of one shard. */
record ShardHost(
    StoreFactory.StoreResources shared, LocalCopy copy, ActiveShard active, RunAhead ahead)
    implements MachineHost {
  @Override
  public long nanoTime() {
    return System.nanoTime();
  }

  @Override
  public int formatLevel() {
    return shared.plan().get().level();
  }

  @Override
  public PurgePolicy purging() {
    return shared.plan().get().purging();
  }

  @Override
  public int maxRecordBytes() {
    return shared.maxRecordBytes();
  }

  @Override
  public <T> CompletableFuture<T> offload(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, shared.workers());
  }

  @Override
  public <T> Optional<CompletableFuture<T>> offloadReading(Function<KeyValues, T> work) {
    if (copy.hasPending()) return Optional.empty();
    RocksDatabase.Frozen committed = copy.freeze();
    return Optional.of(
        offload(
            () -> {
              try {
                return work.apply(committed.store());
              } finally {
                committed.release().run();
              }
            }));
  }

  @Override
  public long deadLettersDelivered() {
    return active.deadLettersDelivered();
  }

  @Override
  public long turnNanos() {
    return shared.active().pressure().hasWriters() ? Turn.SHORT_NANOS : Turn.WORK_NANOS;
  }

  @Override
  public boolean mayBeRepeating() {
    return ahead.isBehind();
  }
}
