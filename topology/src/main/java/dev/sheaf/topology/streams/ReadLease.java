package dev.sheaf.topology.streams;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.function.LongSupplier;

/**
 * Decides whether a stream thread may still answer reads for its shards. An instance that was
 * paused or cut off may have lost its shards without knowing it, and must not serve stale data.
 *
 * <p>Kafka accepts a commit only from a current member of the group. So a successful commit proves
 * that the thread owned its shards at the time of the commit's last turn. That proof is good for
 * one term of a second. {@link TurnScheduler} commits several times a term. After a minute without
 * work the lease <i>rests</i>: it lapses, and the next read waits for a commit.
 *
 * <p>Each {@link ActiveShard} also goes through these states:
 *
 * <pre>
 * state      entered by                 reads                  writes
 * new        the task becomes active    refused                not acknowledged
 * committed  its first commit           while the lease holds  not acknowledged
 * settled    one term after it started  while the lease holds  acknowledged once published
 * ended      the task closes            refused                not acknowledged
 * </pre>
 *
 * <p>The first commit fences the previous owner, and waiting for a term lets that owner's lease
 * expire. So a deposed instance never gives an answer that lacks an acknowledged write. {@link
 * RunAhead} adds a condition. Only durations on each machine's monotonic clock are compared, so the
 * wall clocks need not agree.
 *
 * <p>Only its stream thread renews a lease. Any thread may call the other methods. A reader opens
 * its snapshot first and checks the lease afterwards.
 */
final class ReadLease {
  static final long TERM_NANOS = SECONDS.toNanos(1);

  /** How long the lease is kept up after a client's read or a command. */
  static final long AWAKE_NANOS = SECONDS.toNanos(60);

  /** How often a resting lease is still renewed, which shows that its instance is well. */
  static final long REST_NANOS = SECONDS.toNanos(20);

  private final LongSupplier nanoClock;
  private volatile long provedAt;
  private volatile long wantedUntil;
  private volatile long wokenAt;

  /** How long the last commit took from its last turn, and when that commit ended. */
  private long proofNanos;

  private long renewedAt;

  ReadLease(LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
    long now = nanoClock.getAsLong();
    this.provedAt = now - TERM_NANOS;
    this.wokenAt = provedAt;
    this.wantedUntil = now + AWAKE_NANOS;
  }

  long now() {
    return nanoClock.getAsLong();
  }

  synchronized void renewFrom(long nanos) {
    renewedAt = now();
    proofNanos = renewedAt - nanos;
    if (nanos - provedAt > 0) provedAt = nanos;
    notifyAll();
  }

  /** Has the lease kept up for about this long. */
  void want(long nanos) {
    long now = now();
    if (now + nanos - wantedUntil < TERM_NANOS) return;
    synchronized (this) {
      if (isResting()) wokenAt = now;
      if (now + nanos - wantedUntil > 0) wantedUntil = now + nanos;
    }
  }

  boolean isResting() {
    return now() - wantedUntil > 0;
  }

  /** Whether the lease holds, or has lapsed only because nobody wanted it. */
  boolean isSound() {
    return holds()
        || (wasProvedWithin(2 * REST_NANOS) && (isResting() || now() - wokenAt < TERM_NANOS));
  }

  /** Waits for the first commit after a rest. */
  void awaitWaking() throws InterruptedException {
    if (holds()) return;
    synchronized (this) {
      for (long left = wokenAt + TERM_NANOS - now();
          left > 0 && !holds();
          left = wokenAt + TERM_NANOS - now()) {
        NANOSECONDS.timedWait(this, left);
      }
    }
  }

  /**
   * Waits for a proof from after {@code since}, the time at which a read began. On an overloaded
   * machine a commit takes longer than a term, so the lease never holds, but such a proof is good
   * for that read however late it comes. Waits only while commits are slow and still succeeding.
   */
  synchronized boolean awaitProofSince(long since, long millis) throws InterruptedException {
    long giveUpAt = now() + MILLISECONDS.toNanos(millis);
    while (provedAt - since < 0) {
      long patience = Math.min(giveUpAt - now(), renewedAt + TERM_NANOS + 4 * proofNanos - now());
      if (patience <= 0 || proofNanos < TERM_NANOS / 4) return false;
      NANOSECONDS.timedWait(this, patience);
    }
    return true;
  }

  boolean holds() {
    return wasProvedWithin(TERM_NANOS);
  }

  boolean wasProvedWithin(long nanos) {
    return now() - provedAt < nanos;
  }
}
