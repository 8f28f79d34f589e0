package dev.sheaf.topology.streams;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.store.rocks.RocksResources;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.IntToLongFunction;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.TaskId;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.KeyValueStore;

/** Makes the stores of one sub-topology, and finds the open ones for its processors. */
final class StoreFactory implements KeyValueBytesStoreSupplier {
  /**
   * What an instance's shards share.
   *
   * @param closing turns true before Kafka Streams closes
   */
  record StoreResources(
      RocksResources rocks,
      BlockCache blocks,
      ActiveShards active,
      Replicas replicas,
      BooleanSupplier closing,
      Supplier<ClusterPlan> plan,
      int maxRecordBytes,
      SteadyClock clock,
      AdaptiveTimeouts transactions,
      LogAudit audit,
      IntToLongFunction barrier,
      Executor auditors,
      Executor workers) {}

  private final String name;
  private final StoreResources shared;
  private final Map<Integer, ShardStore> open = new ConcurrentHashMap<>();

  StoreFactory(String name, StoreResources shared) {
    this.name = name;
    this.shared = shared;
  }

  StoreResources shared() {
    return shared;
  }

  int shardOf(TaskId task) {
    return name.equals(TopicNames.CATALOG_STORE) ? TopicNames.CATALOG : task.partition();
  }

  /** Finds a task's store. A processor cannot ask Kafka Streams, which gives it only a wrapper. */
  ShardStore of(TaskId task) {
    return requireNonNull(open.get(shardOf(task)));
  }

  void opened(int shard, ShardStore store) {
    open.put(shard, store);
  }

  void closed(int shard, ShardStore store) {
    open.remove(shard, store);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public KeyValueStore<Bytes, byte[]> get() {
    return new ShardStore(this);
  }

  @Override
  public String metricsScope() {
    return "sheaf";
  }
}
