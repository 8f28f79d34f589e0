package dev.sheaf.topology.shard;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.topology.catalog.CatalogRules;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.statemachine.MachineHost;
import dev.sheaf.topology.statemachine.StateMachine;
import dev.sheaf.topology.store.MachineState;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A host whose clock moves on with each look at it, so that turns end at the same places each run.
 */
final class TestHost implements MachineHost {
  static final long USUAL_NANOS = MILLISECONDS.toNanos(1) / 50;

  private final Supplier<KeyValues> state;
  private long nanos;
  private long nanosPerLook = USUAL_NANOS;
  private int formatLevel = FormatLevel.LATEST;
  private int offloaded;
  private boolean repeating;

  TestHost(Supplier<KeyValues> state) {
    this.state = state;
  }

  void setNanosPerLook(long step) {
    nanosPerLook = step;
  }

  void setFormatLevel(int level) {
    formatLevel = level;
  }

  int offloaded() {
    return offloaded;
  }

  @Override
  public long nanoTime() {
    nanos += nanosPerLook;
    return nanos;
  }

  @Override
  public int formatLevel() {
    return formatLevel;
  }

  @Override
  public PurgePolicy purging() {
    return PurgePolicy.DEFAULT;
  }

  @Override
  public int maxRecordBytes() {
    return 16 << 20;
  }

  @Override
  public <T> CompletableFuture<T> offload(Supplier<T> work) {
    offloaded++;
    return CompletableFuture.supplyAsync(work, Runnable::run);
  }

  @Override
  public <T> Optional<CompletableFuture<T>> offloadReading(Function<KeyValues, T> work) {
    return Optional.of(offload(() -> work.apply(state.get())));
  }

  @Override
  public long deadLettersDelivered() {
    return 0;
  }

  StateMachine machineOf(int shard, MachineState state, Outbox outbox) {
    return shard == TopicNames.CATALOG
        ? CatalogRules.machine(state, outbox, this)
        : ShardRules.machine(shard, state, outbox, this);
  }

  void setRepeating(boolean isRepeating) {
    repeating = isRepeating;
  }

  @Override
  public boolean mayBeRepeating() {
    return repeating;
  }
}
