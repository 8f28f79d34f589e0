package dev.sheaf.topology.statemachine;

import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.topology.metadata.PurgePolicy;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** What a {@link StateMachine} needs of the instance that runs it, besides its state. */
public interface MachineHost {
  /** A monotonic clock. */
  long nanoTime();

  /** The cluster's format level, as far as this instance knows. */
  int formatLevel();

  PurgePolicy purging();

  /** How long a turn should be at the moment. */
  default long turnNanos() {
    return Turn.WORK_NANOS;
  }

  /** Whether an earlier owner may have acknowledged the present command. */
  boolean mayBeRepeating();

  /** The largest value that the changelog takes. */
  int maxRecordBytes();

  /** Runs work on another thread, so that the other shards need not wait for it. */
  <T> CompletableFuture<T> offload(Supplier<T> work);

  /**
   * Runs work that reads the committed state on another thread. Returns empty, and starts nothing,
   * while the state has uncommitted changes.
   */
  <T> Optional<CompletableFuture<T>> offloadReading(Function<KeyValues, T> work);

  /** The serial number below which the shard's dead letters have reached their topic. */
  long deadLettersDelivered();
}
