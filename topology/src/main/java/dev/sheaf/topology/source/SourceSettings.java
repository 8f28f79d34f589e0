package dev.sheaf.topology.source;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.cluster.CommandClient;
import dev.sheaf.topology.kafka.ClusterFacts;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.source.format.SchemaRegistry;
import java.util.Map;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The clients and settings that all of an instance's source readers share. */
public record SourceSettings(
    KafkaClients brokers,
    TopicNames topics,
    ClusterFacts facts,
    CommandClient commandClient,
    CatalogFollower catalog,
    DocumentLimit documentLimit,
    SchemaRegistry registry) {

  static final long SHORTEST_CALL_MILLIS = 1_000;

  /**
   * The source's consumer group. Its name has the cluster's identity, so that the offsets of an
   * earlier cluster with the same name are never used.
   */
  String groupOf(CollectionEntry collection) {
    return topics.sourceGroup(facts.identity(), collection.lineage());
  }

  public boolean isSecondLevel() {
    return catalog.plan().level() >= FormatLevel.SECOND;
  }

  /** How many offsets below the targets the shards have yet to commit. */
  long unread(
      CollectionEntry collection,
      TopicDescription topic,
      Map<TopicPartition, Long> targets,
      Deadline deadline) {
    var asked = brokers.admin().listConsumerGroupOffsets(groupOf(collection));
    // Allow a minimum, so that a call at the very end of a sync does not look like a Kafka failure.
    Deadline patience = Deadlines.in(Math.max(deadline.remainingMillis(), SHORTEST_CALL_MILLIS));
    Map<TopicPartition, OffsetAndMetadata> committed =
        KafkaClients.await(asked.partitionsToOffsetAndMetadata(), patience);
    long unread = 0;
    for (Map.Entry<TopicPartition, Long> target : targets.entrySet()) {
      long read = readTo(collection, topic, target.getKey(), committed.get(target.getKey()));
      unread += Math.max(0, target.getValue() - read);
    }
    return unread;
  }

  static String readingIdOf(CollectionEntry collection, TopicDescription topic) {
    return collection.reading().idOf(topic.topicId().toString());
  }

  /**
   * How far a partition has been read. An offset that was committed for another reading, or an
   * earlier topic of the same name, does not count.
   */
  static long readTo(
      CollectionEntry collection,
      TopicDescription topic,
      TopicPartition partition,
      @Nullable OffsetAndMetadata committed) {
    String id = readingIdOf(collection, topic);
    return Math.max(
        collection.floorOf(id, partition.partition()),
        committed != null && id.equals(committed.metadata()) ? committed.offset() : 0);
  }
}
