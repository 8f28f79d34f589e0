package dev.sheaf.topology.source;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.kafka.KafkaClients;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.jspecify.annotations.Nullable;

/**
 * A source topic's compaction and retention settings.
 *
 * @param tombstoneMillis how long a compacted topic keeps a tombstone at least
 * @param retentionMillis how long the topic keeps any record, or -1 for ever
 */
record TopicPolicy(boolean compacted, long tombstoneMillis, long retentionMillis) {
  /** The safe guess for a topic whose settings Sheaf may not read. */
  static final TopicPolicy UNKNOWN = new TopicPolicy(true, Duration.ofDays(1).toMillis(), -1);

  /** Kafka deletes whole segments, and by default starts a new one every week. */
  private static final long SEGMENT_MILLIS = Duration.ofDays(7).toMillis();

  private static final long FOR_EVER_MILLIS = Duration.ofDays(36_500).toMillis();

  static TopicPolicy of(KafkaClients brokers, String topic, Deadline deadline) {
    return known(brokers, topic, deadline).orElse(UNKNOWN);
  }

  /** Empty if Sheaf may not read the topic's settings. */
  static Optional<TopicPolicy> known(KafkaClients brokers, String topic, Deadline deadline) {
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    var asked = brokers.admin().describeConfigs(List.of(resource)).values().get(resource);
    Config config =
        KafkaClients.awaitOr(
            requireNonNull(asked),
            TopicAuthorizationException.class,
            new Config(List.of()),
            deadline);
    return valueOf(config, "cleanup.policy")
        .map(
            policy ->
                new TopicPolicy(
                    policy.contains("compact"),
                    valueOf(config, "delete.retention.ms")
                        .map(Long::parseLong)
                        .orElse(UNKNOWN.tombstoneMillis),
                    policy.contains("delete")
                        ? valueOf(config, "retention.ms").map(Long::parseLong).orElse(-1L)
                        : -1));
  }

  private static Optional<String> valueOf(Config config, String name) {
    return Optional.ofNullable(config.get(name)).map(ConfigEntry::value);
  }

  /**
   * The time after which the topic holds no record from before now. Null if it keeps records for
   * ever.
   */
  @Nullable Long forgetAt(long now) {
    return retentionMillis < 0 || retentionMillis > FOR_EVER_MILLIS
        ? null
        : now + retentionMillis + SEGMENT_MILLIS;
  }
}
