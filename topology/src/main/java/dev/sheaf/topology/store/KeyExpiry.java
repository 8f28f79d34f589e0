package dev.sheaf.topology.store;

import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.topology.log.Outcome;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Deletes outcomes and scheduled keys once their time has come, a bounded number at each tick. */
public final class KeyExpiry {
  /**
   * The limit applies to each shard's tick, so an instance can delete keys faster than it can write
   * them.
   */
  private static final int KEYS_PER_SWEEP = 5_000;

  private static final int TIME_END = 1 + Long.BYTES;

  private final MachineState state;
  private final Queue outcomes = new Queue(KeyPrefix.OUTCOME);
  private final Queue scheduled = new Queue(KeyPrefix.EXPIRY);

  public KeyExpiry(MachineState state) {
    this.state = state;
  }

  /**
   * An outcome has its own time to go, so scheduling one only has it {@linkplain Outcome#erased
   * erased}.
   */
  public void schedule(byte[] key, long time) {
    state.write(entryOf(key, time), new MachineState.StoredCount(0));
  }

  public void cancel(byte[] key, long time) {
    state.delete(entryOf(key, time));
  }

  private static byte[] entryOf(byte[] key, long time) {
    return KeyPrefix.EXPIRY.key().unsigned(time, Long.BYTES).bytes(key).build();
  }

  /** Deletes the keys that are due. Returns whether there were any. */
  public boolean sweep(long now) {
    List<byte[]> due = outcomes.dueAt(now);
    for (byte[] entry : scheduled.dueAt(now)) {
      due.add(entry);
      byte[] key = Arrays.copyOfRange(entry, TIME_END, entry.length);
      if (KeyPrefix.OUTCOME.holds(key)) {
        state.read(key, Outcome.class).ifPresent(outcome -> state.write(key, outcome.erased()));
      } else {
        due.add(key);
      }
    }
    due.forEach(state::delete);
    return !due.isEmpty();
  }

  /** A range of keys that start with their expiry time, and so sort by it. */
  private final class Queue {
    private final KeyPrefix space;

    /**
     * The next sweep starts here, so that it does not scan over the keys that are already deleted.
     */
    private byte[] sweptTo;

    Queue(KeyPrefix space) {
      this.space = space;
      this.sweptTo = space.key().build();
    }

    List<byte[]> dueAt(long now) {
      List<byte[]> due = new ArrayList<>();
      byte[] end = space.key().unsigned(now, Long.BYTES).build();
      if (Arrays.compareUnsigned(sweptTo, end) >= 0) return due;
      try (KeyValueIterator entries = state.scan(sweptTo, end, false)) {
        while (due.size() < KEYS_PER_SWEEP && entries.next()) due.add(entries.key());
      }
      if (!due.isEmpty()) sweptTo = due.get(due.size() - 1);
      return due;
    }
  }
}
