package dev.sheaf.topology.statemachine;

import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.store.KeyExpiry;
import org.jspecify.annotations.Nullable;

/** What the commands of one kind of log mean: a shard's, or the catalog's. */
public interface Rules {
  /** Creates the rules, given their state machine's {@link Turn} and {@link KeyExpiry}. */
  interface RulesFactory {
    Rules create(Turn turn, KeyExpiry expiry);
  }

  /** Gives the command one turn, and returns its encoded answer, or null if it has none. */
  byte @Nullable [] apply(StateMachine.LogEntry entry);

  /** Tells whoever waits for a command that an operator has skipped the rest of it. */
  void makeUpFor(Command skipped, CommandProgress done);

  /** Does the periodic work that is due at this time. Returns whether anything changed. */
  default boolean tick(long time) {
    return false;
  }

  /** See {@link StateMachine#wasRepeatable}. */
  default boolean wasRepeatable(Command applied) {
    return false;
  }

  /** Sends the commands that this turn has buffered for other logs. */
  default void flush() {}

  /** Whether another thread took the command over in this turn, so that it has no outcome yet. */
  default boolean isOffloaded() {
    return false;
  }

  /** Whether the offloaded work is still running, so that a turn would have nothing to do. */
  default boolean isWaiting() {
    return false;
  }

  /** Whether the offloaded work cannot start until the pending changes have been committed. */
  default boolean needsCommit() {
    return false;
  }

  /**
   * Forgets stored log offsets, because Kafka has lost those records and will reuse the offsets.
   */
  default void forgetOffsets() {}

  /** Abandons any work that runs on another thread. */
  default void close() {}
}
