package dev.sheaf.topology;

import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.source.format.RegistrySettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an instance is started with.
 *
 * @param url where the other instances reach it
 * @param kafka properties for all its Kafka clients, {@code bootstrap.servers} among them
 * @param shards counts only if the cluster is new
 */
public record NodeConfig(
    String cluster,
    String url,
    Path dataDir,
    Map<String, String> kafka,
    int shards,
    int standbys,
    @Nullable String zone,
    NodeLimits limits,
    NodeOptions options) {
  /** Where its copies of the shards are. */
  public Path stores() {
    return dataDir.resolve("stores");
  }

  /**
   * An instance's limits.
   *
   * @param queryBytes the memory of one query, past which it spills or is refused
   * @param columnBytes the cache of columns, on the heap
   * @param storeBytes the caches and write buffers of all local stores, outside the heap
   */
  public record NodeLimits(
      DocumentLimit documents, long queryBytes, long columnBytes, long storeBytes) {
    public static final long MIN_STORE_BYTES = 32L << 20;
  }

  /**
   * What an instance may be started without.
   *
   * @param purgeWithin null to leave the cluster's as it is
   */
  public record NodeOptions(
      @Nullable RegistrySettings registry, @Nullable Duration purgeWithin, int shardThreads) {
    public static final NodeOptions NONE = new NodeOptions(null, null, usualShardThreads());

    /**
     * One core is left for requests. Each thread has Kafka clients of its own, whose buffers need
     * heap.
     */
    public static int usualShardThreads() {
      Runtime machine = Runtime.getRuntime();
      return (int)
          Math.max(
              1, Math.min(machine.availableProcessors() - 1, machine.maxMemory() / (384 << 20)));
    }
  }
}
