package dev.sheaf.topology.streams;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import dev.sheaf.topology.streams.ActiveShards.ShardParked;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One period in which this instance has a shard's active copy. The stream thread applies commands
 * and commits, and any thread may read. Nothing is served before the first commit, because that
 * commit fences the previous owner. {@link ReadLease} explains the states.
 */
final class ActiveShard {
  private final int shard;
  private final Replica replica;
  private final ReadLease lease;
  private final long startedAt;
  private long applied = -1;
  private long appliedAt;
  private long uncommittedSince;
  private long unpublishedSince;
  private boolean hasUnpublished;
  private volatile boolean isBehind;
  private volatile long published = -1;

  private boolean isNew = true;
  private boolean hasUncommitted;
  private volatile long trimmable = -1;
  private volatile boolean ended;
  private volatile @Nullable ParkingReason parking;
  private volatile @Nullable ParkingReason skipped;
  private volatile long deadLettersDelivered;
  private final AtomicBoolean suspected = new AtomicBoolean();

  ActiveShard(int shard, Replica replica, ReadLease lease) {
    this.shard = shard;
    this.replica = replica;
    this.lease = lease;
    this.startedAt = lease.now();
  }

  /** Records a turn, after which all commands up to the offset are applied. */
  void applied(long offset) {
    appliedAt = lease.now();
    if (!hasUncommitted) uncommittedSince = appliedAt;
    if (!hasUnpublished) unpublishedSince = appliedAt;
    hasUncommitted = true;
    hasUnpublished = true;
    isNew = false;
    applied = offset;
  }

  /**
   * Whether the shard has had no turn yet. Only the stream thread may call this and the next two
   * methods.
   */
  boolean isNew() {
    return isNew;
  }

  boolean hasUncommitted() {
    return hasUncommitted;
  }

  /** How long the oldest uncommitted turn has been waiting for a commit. */
  long uncommittedNanos() {
    return hasUncommitted ? lease.now() - uncommittedSince : 0;
  }

  /** The same for the oldest turn that readers cannot see yet. */
  long unpublishedNanos() {
    return hasUnpublished ? lease.now() - unpublishedSince : 0;
  }

  ReadLease lease() {
    return lease;
  }

  /** While it is {@linkplain RunAhead behind}, the shard is not read. */
  void setBehind(boolean behind) {
    isBehind = behind;
  }

  /** Publishes all that was applied, without waiting for its commit. */
  void publishAhead(List<WriteOverlay.PendingWrite> logged) {
    replica.publishAhead(logged);
    publish();
  }

  private synchronized void publish() {
    hasUnpublished = false;
    published = applied;
    notifyAll();
  }

  /** Called once Kafka has committed all that was applied. Publishes it and renews the lease. */
  void commit(long changelogOffset) {
    replica.commit(changelogOffset);
    if (!hasUncommitted) return;
    hasUncommitted = false;
    trimmable = replica.copy().applied().offset();
    lease.renewFrom(appliedAt);
    publish();
  }

  /**
   * The offset of the last command that changed the committed state, before which the log may be
   * trimmed. Returns -1 if the log must not be trimmed.
   */
  long trimmable() {
    return parking == null && !suspected.get() ? trimmable : -1;
  }

  @Nullable ParkingReason parking() {
    return parking;
  }

  /** Parks the shard for this reason, or unparks it if the reason is null. */
  void park(@Nullable ParkingReason reason) {
    if (reason == null && parking == null) return;
    synchronized (this) {
      // After Kafka has lost records, a committed offset may belong to a different command.
      if (reason == null && parking != null && !parking.kind().keepsOffsets()) published = -1;
      parking = reason;
      skipped = null;
      notifyAll();
    }
  }

  synchronized void skip(long offset) {
    ParkingReason now = parking;
    if (now != null && now.offset() == offset && now.kind() != ParkingReason.Cause.NEWER_FORMAT) {
      skipped = now;
    }
  }

  boolean isSkipping(ParkingReason reason) {
    return reason.equals(skipped);
  }

  /** Asks for another {@link LogAudit} of the shard's log and changelog. */
  void suspect() {
    suspected.set(true);
  }

  boolean takeSuspicion() {
    return suspected.get() && suspected.getAndSet(false);
  }

  long deadLettersDelivered() {
    return deadLettersDelivered;
  }

  void deliveredDeadLetters(long below) {
    deadLettersDelivered = below;
  }

  boolean isReadable() {
    ParkingReason now = parking;
    return published >= 0 && !isBehind && !ended && (now == null || now.kind().isReadable());
  }

  /** The offset of the last command that readers see, or -1 before the first commit. */
  long published() {
    return published;
  }

  int openHandles() {
    return replica.copy().openHandles();
  }

  /** The latest version, which the caller closes. */
  ShardVersion open() {
    if (!isReadable()) throw new ShardLost(shard);
    return replica.open();
  }

  Optional<ShardSnapshot> openReplaced(long withinNanos, Predicate<ShardSnapshot> fits) {
    return replica.openReplaced(withinNanos, fits);
  }

  /**
   * Waits until the command at the offset is published and the previous owner's lease has expired.
   * Returns false if the time runs out first.
   */
  synchronized boolean awaitAcknowledgeable(long offset, long millis) throws InterruptedException {
    long giveUpAt = lease.now() + MILLISECONDS.toNanos(millis);
    while (!ended) {
      ParkingReason reason = parking;
      if (reason != null && (offset >= reason.offset() || !reason.kind().keepsOffsets())) {
        throw new ShardParked(reason);
      }
      long now = lease.now();
      long termLeft = startedAt + ReadLease.TERM_NANOS - now;
      if (termLeft <= 0 && published >= Math.max(0, offset)) return true;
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
