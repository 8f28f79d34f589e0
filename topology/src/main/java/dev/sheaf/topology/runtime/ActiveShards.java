package dev.sheaf.topology.runtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sheaf.engine.scan.LocalShards;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.store.SizedSnapshot;
import dev.sheaf.topology.traffic.Traffic;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** The shards that run here, the catalog among them. */
public final class ActiveShards implements LocalShards {
  private static final long OVERDUE_NANOS = MILLISECONDS.toNanos(500);

  private final Traffic traffic = new Traffic(System::nanoTime);
  private final Lease lease = new Lease(System::nanoTime);
  private final Map<Integer, ActiveShard> running = new ConcurrentHashMap<>();

  @Override
  public SizedSnapshot open(int shard) {
    Version version = runningShard(shard).open();
    // In this order, so that a pause between the two cannot let an outdated snapshot through.
    if (lease.holds()) return version;
    version.close();
    throw new ShardLost(shard);
  }

  /**
   * A snapshot that includes the command at the offset, or empty if there is none within the time.
   * Throws {@link ShardLost} if the shard does not run here.
   */
  public Optional<ShardSnapshot> openAfter(int shard, long offset, long millis)
      throws InterruptedException {
    ActiveShard active = runningShard(shard);
    return active.awaitAcknowledgeable(offset, millis)
        ? Optional.of(active.open())
        : Optional.empty();
  }

  public Traffic traffic() {
    return traffic;
  }

  public boolean runs(int shard) {
    return running.containsKey(shard);
  }

  /** Whether reads will stop unless a command is committed within half a second. */
  public boolean isLeaseRunningOut() {
    return lease.isHalfSpent();
  }

  /** Those that can be read at this moment. */
  public List<Integer> served() {
    if (!lease.holds()) return List.of();
    return committedOffsets().entrySet().stream()
        .filter(shard -> shard.getValue() >= 0)
        .map(Map.Entry::getKey)
        .toList();
  }

  /** For each shard that runs here, its RocksDB snapshots and iterators. An idle one has one. */
  public List<Integer> openHandles() {
    return running.values().stream().map(ActiveShard::openHandles).toList();
  }

  /** For each shard that runs here, its last committed command, or -1. */
  public Map<Integer, Long> committedOffsets() {
    Map<Integer, Long> offsets = new TreeMap<>();
    running.forEach((shard, active) -> offsets.put(shard, active.committed()));
    return offsets;
  }

  /**
   * Kafka Streams gives every shard a turn before it commits, so slow commands add up. A
   * transaction that outlasted its timeout would be aborted, and repeated for ever.
   */
  boolean isCommitOverdue() {
    return running.values().stream().anyMatch(shard -> shard.uncommittedNanos() > OVERDUE_NANOS);
  }

  ActiveShard start(int shard, Replica replica) {
    ActiveShard active = new ActiveShard(shard, replica, lease);
    running.put(shard, active);
    return active;
  }

  void end(int shard, ActiveShard active) {
    running.remove(shard, active);
    active.end();
  }

  private ActiveShard runningShard(int shard) {
    ActiveShard active = running.get(shard);
    if (active == null) throw new ShardLost(shard);
    return active;
  }
}
