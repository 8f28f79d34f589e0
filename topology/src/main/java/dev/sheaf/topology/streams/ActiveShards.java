package dev.sheaf.topology.streams;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.scan.LocalShards;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.kafka.HangingTransactions;
import dev.sheaf.topology.store.ChunkSizes.SizedSnapshot;
import dev.sheaf.topology.traffic.Traffic;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** The shards whose active copy is on this instance, including the catalog. */
public final class ActiveShards implements LocalShards {

  private final Traffic traffic = new Traffic(System::nanoTime);
  private final WritePressure pressure = new WritePressure(System::nanoTime);
  private final Map<Integer, ActiveShard> running = new ConcurrentHashMap<>();

  private final HangingTransactions hanging;

  public ActiveShards(HangingTransactions hanging) {
    this.hanging = hanging;
  }

  public HangingTransactions hanging() {
    return hanging;
  }

  @Override
  public SizedSnapshot open(int shard) {
    ActiveShard active = runningShard(shard);
    active.lease().want(2 * ReadLease.TERM_NANOS);
    try {
      active.lease().awaitWaking();
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
    }
    ShardVersion version = active.open();
    // Check the lease after opening, so that a pause in between cannot let a stale snapshot
    // through.
    if (active.lease().holds()) return version;
    version.close();
    throw new ShardLost(shard);
  }

  /** A snapshot for chores and statistics. It may be stale, and does not wake a resting lease. */
  public SizedSnapshot peek(int shard) {
    return runningShard(shard).open();
  }

  @Override
  public SizedSnapshot open(int shard, Deadline read) {
    ActiveShard active = runningShard(shard);
    ReadLease lease = active.lease();
    lease.want(ReadLease.AWAKE_NANOS);
    try {
      if (!lease.holds()
          && active.isReadable()
          && lease.awaitProofSince(lease.now() - read.elapsedNanos(), read.remainingMillis())) {
        return active.open();
      }
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
    }
    return open(shard);
  }

  /**
   * A snapshot that includes the command at the offset, or empty if there is none within the time.
   * Throws {@link ShardLost} if the shard does not run here, and {@link ShardParked} if it is
   * parked short of the offset.
   */
  public Optional<ShardSnapshot> openAfter(int shard, long offset, long millis)
      throws InterruptedException {
    ActiveShard active = runningShard(shard);
    return active.awaitAcknowledgeable(offset, millis)
        ? Optional.of(active.open())
        : Optional.empty();
  }

  @Override
  public Optional<ShardSnapshot> openReplaced(
      int shard, long withinNanos, Predicate<ShardSnapshot> fits) {
    return runningShard(shard).openReplaced(withinNanos, fits);
  }

  public Traffic traffic() {
    return traffic;
  }

  public WritePressure pressure() {
    return pressure;
  }

  /** Whether the shard's stream thread has had no read and no command for a while. */
  public boolean isResting(int shard) {
    ActiveShard active = running.get(shard);
    return active != null && active.lease().isResting();
  }

  public boolean runs(int shard) {
    return running.containsKey(shard);
  }

  /** The shards that can be read at this moment. */
  public List<Integer> served() {

    return running.entrySet().stream()
        .filter(shard -> shard.getValue().isReadable() && shard.getValue().lease().isSound())
        .map(Map.Entry::getKey)
        .sorted()
        .toList();
  }

  /**
   * For each shard that runs here, the number of open RocksDB snapshots and iterators. An idle
   * shard has one.
   */
  public List<Integer> openHandles() {
    return running.values().stream().map(ActiveShard::openHandles).toList();
  }

  /** For each shard that runs here, the offset of its last published command, or -1. */
  public Map<Integer, Long> publishedOffsets() {
    Map<Integer, Long> offsets = new TreeMap<>();
    running.forEach((shard, active) -> offsets.put(shard, active.published()));
    return offsets;
  }

  /** For each shard that runs here, the first offset that its log must keep, or -1 to keep all. */
  public Map<Integer, Long> trimmableOffsets() {
    Map<Integer, Long> offsets = new TreeMap<>();
    running.forEach((shard, active) -> offsets.put(shard, active.trimmable()));
    return offsets;
  }

  /**
   * The parked shards, including those that a hanging transaction keeps from being restored here.
   */
  public Map<Integer, ParkingReason> parked() {
    Map<Integer, ParkingReason> parked = new TreeMap<>();
    hanging
        .found()
        .forEach(
            (shard, found) ->
                parked.put(
                    shard,
                    new ParkingReason(
                        ParkingReason.Cause.TRANSACTION_HANGING, found.offset(), found.cause())));
    running.forEach(
        (shard, active) ->
            Optional.ofNullable(active.parking()).ifPresent(reason -> parked.put(shard, reason)));
    return parked;
  }

  /**
   * Does nothing unless the shard is parked here at that offset, for a cause that can be skipped.
   */
  public void skip(int shard, long offset) {
    Optional.ofNullable(running.get(shard)).ifPresent(active -> active.skip(offset));
  }

  /** Asks for another {@link LogAudit} of the shard, if it runs here. */
  public void suspect(int shard) {
    Optional.ofNullable(running.get(shard)).ifPresent(ActiveShard::suspect);
  }

  /**
   * The serial number below which the shard's dead letters are known to have reached their topic.
   */
  public long deadLettersDelivered(int shard) {
    return runningShard(shard).deadLettersDelivered();
  }

  public void deliveredDeadLetters(int shard, long below) {
    runningShard(shard).deliveredDeadLetters(below);
  }

  ActiveShard start(int shard, Replica replica, ReadLease lease) {
    lease.want(ReadLease.AWAKE_NANOS);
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

  /**
   * Thrown to a caller that waits for a command which its shard will not apply until it is
   * unparked.
   */
  public static final class ShardParked extends RuntimeException {
    private static final long serialVersionUID = 1L;

    ShardParked(ParkingReason parking) {
      super(parking.cause(), null, false, false);
    }
  }
}
