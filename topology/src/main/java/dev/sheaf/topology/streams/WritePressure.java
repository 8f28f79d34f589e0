package dev.sheaf.topology.streams;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.function.LongSupplier;

/**
 * How clients' writes are faring on this instance's shards, so that other work can make room for
 * them. It is thread-safe.
 */
public final class WritePressure {
  private static final long RECENT_NANOS = SECONDS.toNanos(1);

  /** A write that waits this long for its shard is being held up by other work. */
  private static final long SLOW_NANOS = MILLISECONDS.toNanos(20);

  private final LongSupplier nanoClock;
  private volatile long appliedAt;
  private volatile long heldUpAt;

  WritePressure(LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
    this.appliedAt = nanoClock.getAsLong() - RECENT_NANOS;
    this.heldUpAt = appliedAt;
  }

  /** Notes that a shard has applied a small write. */
  void applied() {
    appliedAt = nanoClock.getAsLong();
  }

  /** Notes how long the sender of a command waited for its outcome. */
  public void waited(long nanos) {
    if (nanos >= SLOW_NANOS && hasWriters()) heldUpAt = nanoClock.getAsLong();
  }

  boolean hasWriters() {
    return nanoClock.getAsLong() - appliedAt < RECENT_NANOS;
  }

  public boolean wasHeldUpSince(long nanos) {
    return heldUpAt - nanos >= 0;
  }
}
