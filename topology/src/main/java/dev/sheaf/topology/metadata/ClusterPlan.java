package dev.sheaf.topology.metadata;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.metadata.RecordCodec.Versioned;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * What the catalog has decided for the whole cluster.
 *
 * @param homes the cluster's original number of shards, over which idempotency keys stay spread
 * @param drained the shards that are being emptied or kept empty
 * @param zones the names of each shard's zones, by shard number
 * @param raisedTo the format level, or null at the first level
 */
public record ClusterPlan(
    @BsonProperty("shards") int shards,
    @BsonProperty("homes") int homes,
    @BsonProperty("primary") int primary,
    @BsonProperty("drained") List<Integer> drained,
    @BsonProperty("zones") List<List<String>> zones,
    @BsonProperty("balancing") BalancerSettings balancing,
    @BsonProperty("level") @Nullable Integer raisedTo,
    @BsonProperty("purging") @Nullable PurgePolicy chosenPurging)
    implements Versioned {

  public static final int MAX_SHARDS = 1_024;

  public static ClusterPlan first(int shards) {
    return new ClusterPlan(
        shards,
        shards,
        0,
        List.of(),
        Collections.nCopies(shards, List.of()),
        BalancerSettings.DEFAULT,
        null,
        null);
  }

  /**
   * The cluster's format level. Every instance reads the plan first, so an instance that is too old
   * stops here.
   */
  @Override
  public int level() {
    return raisedTo == null ? FormatLevel.FIRST : raisedTo;
  }

  /** The plan with its format level raised to {@code level}. The level never falls. */
  public ClusterPlan atLeast(int level) {
    return level <= level()
        ? this
        : new ClusterPlan(shards, homes, primary, drained, zones, balancing, level, chosenPurging);
  }

  public List<Integer> allShards() {
    return IntStream.range(0, shards).boxed().toList();
  }

  /** The shards that may be given data, which are those that are not drained. */
  public List<Integer> openShards() {
    return allShards().stream().filter(shard -> !drained.contains(shard)).toList();
  }

  public void checkGrowth(int count) {
    if (count >= shards && count <= MAX_SHARDS) return;
    throw new Refusal(
        ErrorCode.INVALID_SHARD_COUNT,
        "The cluster has %d shards, and can have up to %d. To do with fewer, drain some."
            .formatted(shards, MAX_SHARDS));
  }

  public ClusterPlan withShards(int count) {
    List<List<String>> more = new ArrayList<>(zones);
    more.addAll(Collections.nCopies(count - shards, List.of()));
    return new ClusterPlan(
        count, homes, primary, drained, more, balancing, raisedTo, chosenPurging);
  }

  /**
   * Whether the shard may be given a chunk of this zone. A null zone means a chunk outside all
   * zones.
   */
  public boolean admits(int shard, @Nullable String zone) {
    return !drained.contains(shard) && (zone == null || zones.get(shard).contains(zone));
  }

  public List<Integer> hostsOf(@Nullable String zone) {
    return allShards().stream().filter(shard -> admits(shard, zone)).toList();
  }

  public ClusterPlan withZones(int shard, List<String> its) {
    List<List<String>> changed = new ArrayList<>(zones);
    changed.set(shard, its);
    return new ClusterPlan(
        shards, homes, primary, drained, changed, balancing, raisedTo, chosenPurging);
  }

  public ClusterPlan withBalancing(BalancerSettings settings) {
    return new ClusterPlan(
        shards, homes, primary, drained, zones, settings, raisedTo, chosenPurging);
  }

  public PurgePolicy purging() {
    return chosenPurging == null ? PurgePolicy.DEFAULT : chosenPurging;
  }

  public ClusterPlan withPurging(PurgePolicy policy) {
    return new ClusterPlan(shards, homes, primary, drained, zones, balancing, raisedTo, policy);
  }

  public ClusterPlan withPrimary(int shard) {
    return new ClusterPlan(
        shards, homes, shard, drained, zones, balancing, raisedTo, chosenPurging);
  }

  public ClusterPlan withDrained(int shard, boolean isDrained) {
    List<Integer> changed =
        allShards().stream()
            .filter(each -> each == shard ? isDrained : drained.contains(each))
            .toList();
    return new ClusterPlan(
        shards, homes, primary, changed, zones, balancing, raisedTo, chosenPurging);
  }
}
