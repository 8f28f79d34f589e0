package dev.sheaf.topology.runtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.sheaf.engine.store.ShardLost;

/**
 * One term of this instance as a shard's owner. The stream thread applies and commits, and any
 * thread reads. Nothing is served before the first commit, which is what fences the last owner.
 */
final class ActiveShard {
  private final int shard;
  private final Replica replica;
  private final Lease lease;
  private final long startedAt;
  private long applied = -1;
  private long appliedAt;
  private long uncommittedSince;
  private volatile long committed = -1;

  private volatile boolean ended;

  ActiveShard(int shard, Replica replica, Lease lease) {
    this.shard = shard;
    this.replica = replica;
    this.lease = lease;
    this.startedAt = lease.now();
  }

  void applied(long offset) {
    appliedAt = lease.now();
    if (applied == committed) uncommittedSince = appliedAt;
    applied = offset;
  }

  /** How long its oldest change has been waiting for a commit. For the stream thread. */
  long uncommittedNanos() {
    return applied == committed ? 0 : lease.now() - uncommittedSince;
  }

  /** Kafka has committed all that was applied. */
  void commit(long changelogOffset) {
    replica.commit(changelogOffset);
    if (applied == committed) return;
    lease.renewFrom(appliedAt);
    synchronized (this) {
      committed = applied;
      notifyAll();
    }
  }

  /** The offset of the last command that is committed, or -1 before the first commit. */
  long committed() {
    return committed;
  }

  int openHandles() {
    return replica.copy().openHandles();
  }

  /** The latest version, which the caller closes. */
  Version open() {
    if (committed < 0 || ended) throw new ShardLost(shard);
    return replica.open();
  }

  /** Waits until the command at the offset may be acknowledged, and says whether it may. */
  synchronized boolean awaitAcknowledgeable(long offset, long millis) throws InterruptedException {
    long giveUpAt = lease.now() + MILLISECONDS.toNanos(millis);
    while (!ended) {
      long now = lease.now();
      long termLeft = startedAt + Lease.TERM_NANOS - now;
      if (termLeft <= 0 && committed >= offset) return true;
      long patience = giveUpAt - now;
      if (patience <= 0) return false;
      NANOSECONDS.timedWait(this, termLeft > 0 ? Math.min(termLeft, patience) : patience);
    }
    throw new ShardLost(shard);
  }

  synchronized void end() {
    ended = true;
    notifyAll();
  }
}
