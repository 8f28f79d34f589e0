package dev.sheaf.topology.streams;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.sheaf.engine.query.scatter.StandbyShards;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.store.LocalCopy;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;
import java.util.function.LongSupplier;

/**
 * Every local copy that is open on this instance, and how far each is behind. To a copy, being cut
 * off from Kafka looks the same as being up to date, so the changelogs' end offsets are looked up
 * regularly.
 */
public final class Replicas implements StandbyShards {
  /** An end offset that was looked up longer ago than this is too old to compute a lag from. */
  private static final long TRUSTED_NANOS = SECONDS.toNanos(3);

  private record ChangelogEnd(long offset, long askedAt) {}

  /**
   * The changelog offset that a copy reached. Offsets compare only within one reset of the
   * changelog.
   */
  private record ReplicaReach(long reset, long offset) {
    static final Comparator<ReplicaReach> ORDER =
        Comparator.comparingLong(ReplicaReach::reset).thenComparingLong(ReplicaReach::offset);
  }

  private final LongSupplier nanoClock;
  private final Map<Integer, Replica> open = new ConcurrentHashMap<>();
  private final Map<Integer, ChangelogEnd> ends = new ConcurrentHashMap<>();

  /**
   * Outlives the copies, because Kafka Streams wipes a copy that is ahead of its changelog, and
   * that copy is the evidence that the changelog lost records.
   */
  private final Map<Integer, ReplicaReach> reached = new ConcurrentHashMap<>();

  public Replicas(LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
  }

  @Override
  public ShardSnapshot openWithin(int shard, long maxLag, long logOffset) {
    Replica replica = open.get(shard);
    OptionalLong lag = lagOf(shard);
    if (replica == null || lag.isEmpty() || lag.getAsLong() > maxLag) throw new ShardLost(shard);
    ShardVersion version = replica.open();
    if (logOffset < 0 || version.includes(logOffset)) return version;
    version.close();
    throw new ShardLost(shard);
  }

  /**
   * The copy's lag in changelog records. Empty while it is being restored or cannot reach Kafka.
   */
  public OptionalLong lagOf(int shard) {
    Replica replica = open.get(shard);
    ChangelogEnd end = ends.get(shard);
    if (replica == null || end == null || nanoClock.getAsLong() - end.askedAt() > TRUSTED_NANOS) {
      return OptionalLong.empty();
    }
    return replica.position().stream().map(at -> Math.max(0, end.offset() - at)).findAny();
  }

  /** The shards that have a copy here, which may include the catalog. */
  public Set<Integer> shards() {
    return Set.copyOf(open.keySet());
  }

  /** Notes where the shard's changelog ended, at the given time or later. */
  public void sawEnd(int shard, long offset, long askedAt) {
    ends.merge(
        shard,
        new ChangelogEnd(offset, askedAt),
        (old, now) -> now.askedAt() - old.askedAt() > 0 ? now : old);
  }

  List<LocalCopy> copies() {
    return open.values().stream().map(Replica::copy).toList();
  }

  public void purgeIfDue(PurgePolicy purging) {
    copies().forEach(copy -> copy.purgeIfDue(purging));
  }

  Replica add(int shard, LocalCopy copy) {
    Replica replica = new Replica(shard, copy);
    open.put(shard, replica);
    reached(shard, copy);
    return replica;
  }

  /** The highest changelog offset that this copy or an earlier one has had, or -1. */
  long reached(int shard, LocalCopy copy) {
    ReplicaReach now = new ReplicaReach(copy.resetAt(), requireNonNullElse(copy.offset(), -1L));
    return reached.merge(shard, now, BinaryOperator.maxBy(ReplicaReach.ORDER)).offset();
  }

  void caughtUp(int shard, long end) {
    Replica replica = open.get(shard);
    if (replica != null) replica.caughtUp(end);
  }

  void close(int shard, Replica replica) {
    open.remove(shard, replica);
    reached(shard, replica.copy());
    replica.close();
  }
}
