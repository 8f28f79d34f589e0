package dev.sheaf.topology.kafka;

import dev.sheaf.engine.limit.Deadline;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;

/**
 * What an instance learns of its cluster from Kafka when it starts.
 *
 * @param identity changes if the cluster's topics are made anew, which outdates all local stores
 * @param sessionMillis how long a silent instance keeps its shards
 */
public record ClusterFacts(Uuid identity, int shards, int sessionMillis) {
  /** How long a changelog keeps a delete. A local store must not be further behind than this. */
  public static final Duration DELETES_KEPT = Duration.ofDays(7);

  private static final int WANTED_SESSION_MILLIS = 3_000;
  private static final int STOCK_MIN_SESSION_MILLIS = 6_000;
  private static final int WANTED_REPLICAS = 3;

  // Kafka trims and compacts only closed segments, so they are kept small.
  private static final String SEGMENT_BYTES = String.valueOf(64 << 20);
  private static final Map<String, String> LOG =
      Map.of("cleanup.policy", "delete", "retention.ms", "-1", "retention.bytes", "-1");
  private static final Map<String, String> CHANGELOG =
      Map.of(
          "cleanup.policy",
          "compact",
          "delete.retention.ms",
          Long.toString(DELETES_KEPT.toMillis()));

  /** Creates the topics that are missing, and waits until each partition has a leader. */
  public static ClusterFacts establish(
      Brokers brokers, Topics topics, int shardsIfNew, Deadline deadline) {
    Collection<Node> nodes = Brokers.await(brokers.admin().describeCluster().nodes(), deadline);
    Creator creator =
        new Creator(
            brokers, (short) Math.max(1, Math.min(WANTED_REPLICAS, nodes.size())), deadline);
    TopicDescription commands = creator.ensure(topics.commands(), shardsIfNew, LOG);
    int shards = commands.partitions().size();
    creator.ensure(topics.changelog(Topics.SHARD_STORE), shards, CHANGELOG);
    creator.ensure(topics.catalogCommands(), 1, LOG);
    creator.ensure(topics.changelog(Topics.CATALOG_STORE), 1, CHANGELOG);
    creator.ensure(topics.rejected(), 1, Map.of());
    int shortestSession = shortestSession(brokers, commands, deadline);
    return new ClusterFacts(
        commands.topicId(), shards, Math.max(WANTED_SESSION_MILLIS, shortestSession));
  }

  private static int shortestSession(Brokers brokers, TopicDescription topic, Deadline deadline) {
    String id = topic.partitions().get(0).replicas().get(0).idString();
    ConfigResource broker = new ConfigResource(ConfigResource.Type.BROKER, id);
    return Brokers.awaitOr(
        brokers
            .admin()
            .describeConfigs(List.of(broker))
            .all()
            .thenApply(
                configs ->
                    Optional.ofNullable(configs.get(broker))
                        .map(config -> config.get("group.min.session.timeout.ms"))
                        .map(ConfigEntry::value)
                        .map(Integer::valueOf)
                        .orElse(STOCK_MIN_SESSION_MILLIS)),
        ClusterAuthorizationException.class,
        STOCK_MIN_SESSION_MILLIS,
        deadline);
  }

  private record Creator(Brokers brokers, short replicas, Deadline deadline) {
    TopicDescription ensure(String name, int partitions, Map<String, String> settings) {
      Optional<TopicDescription> topic = brokers.describe(name, deadline);
      if (topic.isEmpty()) create(name, partitions, settings);
      Pause pause = new Pause();
      while (topic.isEmpty()) {
        if (!pause.within(deadline)) throw deadline.refusal();
        topic = brokers.describe(name, deadline);
      }
      // Only leaders answer this. A burst sent before they are ready can stall a producer.
      brokers.offsets(Brokers.partitionsOf(topic.get()), OffsetSpec.latest(), deadline);
      return topic.get();
    }

    private void create(String name, int partitions, Map<String, String> settings) {
      Map<String, String> all = new HashMap<>(settings);
      all.put("max.message.bytes", String.valueOf(Topics.MAX_RECORD_BYTES));
      all.put("segment.bytes", SEGMENT_BYTES);
      all.put("min.insync.replicas", String.valueOf(Math.max(1, replicas - 1)));
      NewTopic topic = new NewTopic(name, partitions, replicas).configs(all);
      Brokers.awaitOr(
          brokers.admin().createTopics(List.of(topic)).all().thenApply(done -> true),
          TopicExistsException.class,
          false,
          deadline);
    }
  }
}
