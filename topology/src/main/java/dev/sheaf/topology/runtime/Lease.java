package dev.sheaf.topology.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * Whether this instance may still answer for its shards. Kafka takes a commit only from a current
 * member of the group, so one that succeeds proves that the shards were this instance's when its
 * last command was applied. The proof holds for a term, and a shard's new owner acknowledges no
 * write in its first. So a deposed instance never answers without a write that was acknowledged.
 */
final class Lease {
  static final long TERM_NANOS = SECONDS.toNanos(1);

  private final LongSupplier nanoClock;
  private final AtomicLong provedAt;

  Lease(LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
    this.provedAt = new AtomicLong(now() - TERM_NANOS);
  }

  long now() {
    return nanoClock.getAsLong();
  }

  void renewFrom(long nanos) {
    provedAt.updateAndGet(last -> nanos - last > 0 ? nanos : last);
  }

  boolean isHalfSpent() {
    return now() - provedAt.get() > TERM_NANOS / 2;
  }

  boolean holds() {
    return now() - provedAt.get() < TERM_NANOS;
  }
}
