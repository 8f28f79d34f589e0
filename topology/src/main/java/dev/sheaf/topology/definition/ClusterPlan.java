package dev.sheaf.topology.definition;

import dev.sheaf.engine.Refusal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What the catalog has decided for the whole cluster.
 *
 * @param homes the first number of shards, over which idempotency keys stay spread
 * @param drained the shards that are being emptied or kept empty
 * @param zones each shard's
 */
public record ClusterPlan(
    int shards,
    int homes,
    int primary,
    List<Integer> drained,
    List<List<String>> zones,
    Balancing balancing) {

  public static final int MAX_SHARDS = 1_024;

  public static ClusterPlan first(int shards) {
    return new ClusterPlan(
        shards, shards, 0, List.of(), Collections.nCopies(shards, List.of()), Balancing.DEFAULT);
  }

  public List<Integer> allShards() {
    return IntStream.range(0, shards).boxed().toList();
  }

  /** Those that may be given data. */
  public List<Integer> openShards() {
    return allShards().stream().filter(shard -> !drained.contains(shard)).toList();
  }

  public void checkGrowth(int count) {
    if (count >= shards && count <= MAX_SHARDS) return;
    throw Refusal.badRequest(
        "invalid_shard_count",
        "The cluster has %d shards, and can have up to %d. To do with fewer, drain some."
            .formatted(shards, MAX_SHARDS));
  }

  public ClusterPlan withShards(int count) {
    List<List<String>> more = new ArrayList<>(zones);
    more.addAll(Collections.nCopies(count - shards, List.of()));
    return new ClusterPlan(count, homes, primary, drained, more, balancing);
  }

  public ClusterPlan withPrimary(int shard) {
    return new ClusterPlan(shards, homes, shard, drained, zones, balancing);
  }

  public ClusterPlan withDrained(int shard, boolean isDrained) {
    List<Integer> changed =
        allShards().stream()
            .filter(each -> each == shard ? isDrained : drained.contains(each))
            .toList();
    return new ClusterPlan(shards, homes, primary, changed, zones, balancing);
  }
}
