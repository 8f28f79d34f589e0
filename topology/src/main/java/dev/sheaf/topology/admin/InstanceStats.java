package dev.sheaf.topology.admin;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.LogTrimmer;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.shard.ingest.RejectedRecords;
import dev.sheaf.topology.shard.ingest.ShardIngest.Ledger;
import dev.sheaf.topology.source.SourceStatus;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.streams.ActiveShards;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads this instance's shards and asks Kafka for offsets. It sends no command and calls no peer,
 * and leaves out what it cannot learn in time, since it is needed most when something is down.
 */
public final class InstanceStats {
  /** What one shard has counted of a collection's source. */
  public record Losses(int shard, String collection, long rejected, long skipped) {}

  private final ActiveShards local;
  private final CatalogFollower catalog;
  private final KafkaClients brokers;
  private final TopicNames topics;
  private final SourceStatus sources;
  private final LogTrimmer trimmer;

  public InstanceStats(
      ActiveShards local,
      CatalogFollower catalog,
      KafkaClients brokers,
      TopicNames topics,
      SourceStatus sources,
      LogTrimmer trimmer) {
    this.local = local;
    this.catalog = catalog;
    this.brokers = brokers;
    this.topics = topics;
    this.sources = sources;
    this.trimmer = trimmer;
  }

  public int shardCount() {
    return catalog.shards();
  }

  /** The shards that can be read here at this moment. */
  public List<Integer> served() {
    return local.served().stream().filter(shard -> shard != TopicNames.CATALOG).toList();
  }

  public long trimFailures() {
    return trimmer.failures();
  }

  /** Those that are parked here, the catalog's number among them. */
  public Set<Integer> parked() {
    return local.parked().keySet();
  }

  public List<Integer> openHandles() {
    return local.openHandles();
  }

  public List<String> collections() {
    return catalog.known().collections().values().stream()
        .map(metadata -> metadata.layout().name())
        .toList();
  }

  /** For each shard that runs here, how far its log goes past its last commit. */
  public Map<Integer, Long> shardLags(Deadline deadline) {
    Map<Integer, Long> committed = local.publishedOffsets();
    committed
        .entrySet()
        .removeIf(each -> each.getKey() == TopicNames.CATALOG || each.getValue() < 0);
    List<TopicPartition> logs = committed.keySet().stream().map(topics::logOf).toList();
    try {
      Map<TopicPartition, Long> ends = brokers.offsets(logs, OffsetSpec.latest(), deadline);
      committed.replaceAll(
          (shard, offset) -> Math.max(0, ends.getOrDefault(topics.logOf(shard), 0L) - offset - 1));
      return committed;
    } catch (Refusal kafkaIsAway) {
      return Map.of();
    }
  }

  /** For each collection that has a source, the offsets that its shards have yet to commit. */
  public Map<String, Long> sourceLags(Deadline deadline) {
    Map<String, Long> lags = new TreeMap<>();
    for (CollectionMetadata collection : withSources()) {
      try {
        deadline.check();
        lags.put(collection.layout().name(), sources.lag(collection.entry(), deadline));
      } catch (Refusal unknown) {
        // One topic that cannot be read says nothing of the others.
      }
    }
    return lags;
  }

  public List<Losses> losses() {
    List<Losses> losses = new ArrayList<>();
    List<CollectionMetadata> collections = withSources();
    for (int shard : served()) {
      try (ShardSnapshot snapshot = local.peek(shard)) {
        KeyValues store = snapshot.store();
        for (CollectionMetadata each : collections) {
          String name = each.layout().name();
          losses.add(
              new Losses(
                  shard,
                  name,
                  RejectedRecords.tallyIn(store, each.entry().lineage(), 0).last(),
                  skipped(store, each)));
        }
      } catch (ShardLost moved) {
        // Its next owner reports it.
      }
    }
    return losses;
  }

  private List<CollectionMetadata> withSources() {
    return catalog.known().collections().values().stream()
        .filter(metadata -> metadata.entry().source() != null)
        .toList();
  }

  private static long skipped(KeyValues store, CollectionMetadata collection) {
    KeyRange ledgers = KeyPrefix.LEDGER.of(collection.entry().lineage());
    long skipped = 0;
    try (KeyValueIterator each = store.scan(ledgers.from(), ledgers.to(), false)) {
      while (each.next()) skipped += RecordCodec.decode(each.value(), Ledger.class).skipped();
    }
    return skipped;
  }
}
