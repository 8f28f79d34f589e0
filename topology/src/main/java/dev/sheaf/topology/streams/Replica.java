package dev.sheaf.topology.streams;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What readers see of one local copy, active or standby. A version shows only changes that can no
 * longer be lost. One thread writes at a time: the stream thread for an active copy, and otherwise
 * the thread that restores.
 */
final class Replica implements AutoCloseable {

  /**
   * A copy with more than this to catch up on drops its published version, which pins old data on
   * the disk.
   */
  private static final long MAX_UNPUBLISHED_BYTES = 16 << 20;

  /** A changelog's last record is followed by its transaction's marker. */
  private static final int RECORD_AND_MARKER = 2;

  /**
   * How long a version is kept after a rekey round replaces it, for reads that began before the
   * round.
   */
  private static final long REPLACED_NANOS = SECONDS.toNanos(2);

  /** An active copy's last version before a rekey round. */
  private record Replaced(ShardVersion version, long at) {}

  private final int shard;
  private final LocalCopy copy;

  private final Deque<Replaced> replaced = new ConcurrentLinkedDeque<>();
  private boolean isOwnersVersion;

  private long unpublishedBytes;
  private boolean changed;

  private volatile @Nullable ShardVersion version;
  private volatile long position;

  Replica(int shard, LocalCopy copy) {
    this.shard = shard;
    this.copy = copy;
  }

  LocalCopy copy() {
    return copy;
  }

  /** Takes records from the changelog, which readers do not see yet. */
  void restore(List<WriteOverlay.PendingWrite> records) {
    copy.restore(records);
    isOwnersVersion = false;
    changed = true;
    if (version == null) return;
    for (WriteOverlay.PendingWrite record : records) {
      byte[] value = record.value();
      if (KeySpace.DOCUMENTS.holds(record.key())) {
        unpublishedBytes += record.key().length + (value == null ? 0 : value.length);
      }
    }
    if (unpublishedBytes > MAX_UNPUBLISHED_BYTES) withdraw();
  }

  /**
   * Publishes a version once the changelog is restored to its committed end. The copy is consistent
   * only there, because compaction removes earlier records whose keys are written again later.
   */
  void caughtUp(long end) {
    publishAt(end);
  }

  /** Writes and publishes the active copy's changes, once Kafka has committed them. */
  void commit(long changelogOffset) {
    changed |= copy.hasPending();
    copy.commit(changelogOffset);
    publishAt(changelogOffset + RECORD_AND_MARKER);
    isOwnersVersion = true;
  }

  /** Writes and publishes the active copy's changes before their commit. */
  void publishAhead(List<WriteOverlay.PendingWrite> logged) {
    if (logged.isEmpty()) return;
    copy.writeAhead(logged);
    changed = true;
    publishAt(position);
  }

  /**
   * The changelog offset that the published version reaches. A version opened later is no older.
   */
  OptionalLong position() {
    return version == null ? OptionalLong.empty() : OptionalLong.of(position);
  }

  /** The latest version, which the caller closes. */
  ShardVersion open() {
    for (ShardVersion latest = version; latest != null; latest = version) {
      if (latest.retain()) return latest;
    }
    throw new ShardLost(shard);
  }

  Optional<ShardSnapshot> openReplaced(long withinNanos, Predicate<ShardSnapshot> fits) {
    long now = System.nanoTime();
    for (Replaced each : replaced) {
      if (now - each.at() > withinNanos || !each.version().retain()) continue;
      if (fits.test(each.version())) return Optional.of(each.version());
      each.version().close();
    }
    return Optional.empty();
  }

  private void publishAt(long reached) {
    ShardVersion old = version;
    if (changed || old == null) {
      ShardVersion next = new ShardVersion(shard, copy);
      unpublishedBytes = 0;
      changed = false;
      if (old != null && isOwnersVersion && !old.hasRoundsOf(next) && old.retain()) {
        replaced.addFirst(new Replaced(old, System.nanoTime()));
      }
      version = next;
      if (old != null) old.close();
    }
    releaseReplaced(REPLACED_NANOS);
    position = Math.max(position, reached);
  }

  private void releaseReplaced(long olderThanNanos) {
    while (!replaced.isEmpty() && System.nanoTime() - replaced.getLast().at() >= olderThanNanos) {
      replaced.removeLast().version().close();
    }
  }

  private void withdraw() {
    ShardVersion last = version;
    version = null;
    if (last != null) last.close();
    releaseReplaced(0);
  }

  @Override
  public void close() {
    withdraw();
    copy.close();
  }
}
