package dev.sheaf.topology.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Creates this instance's Kafka clients, and makes admin calls within a deadline. */
public final class KafkaClients implements AutoCloseable {
  /**
   * Kafka's default of 100 ms would add to the latency of a write that meets a closing transaction.
   */
  public static final int RETRY_BACKOFF_MILLIS = 5;

  private static final String NO_ANSWER = "no broker answered in time";

  private final Map<String, String> userSettings;
  private final Admin admin;

  public KafkaClients(Map<String, String> userSettings) {
    this.userSettings = ClientSettings.harmless(userSettings);
    this.admin = Admin.create(new HashMap<String, Object>(this.userSettings));
  }

  public Admin admin() {
    return admin;
  }

  public String address() {
    return String.valueOf(userSettings.get("bootstrap.servers"));
  }

  /** The user's client properties, without those that {@link ClientSettings} ignores. */
  public Map<String, String> userSettings() {
    return userSettings;
  }

  /** A setting's value on one live broker. Empty without the permission to read it. */
  public Optional<String> brokerSetting(String name, Deadline deadline) {
    return Optional.ofNullable(configOf(live(deadline).iterator().next(), deadline).get(name))
        .map(ConfigEntry::value);
  }

  /**
   * The live brokers. It retries on an empty list, which a broker that has just started may give.
   */
  Collection<Node> live(Deadline deadline) {
    Backoff backoff = new Backoff();
    do {
      Collection<Node> live = await(admin.describeCluster().nodes(), deadline);
      if (!live.isEmpty()) return live;
    } while (backoff.within(deadline));
    throw deadline.refusal();
  }

  /** The broker's configuration, which is empty without the permission to read it. */
  Config configOf(Node node, Deadline deadline) {
    ConfigResource broker = new ConfigResource(ConfigResource.Type.BROKER, node.idString());
    return awaitOr(
        requireNonNull(admin.describeConfigs(List.of(broker)).values().get(broker)),
        ClusterAuthorizationException.class,
        new Config(List.of()),
        deadline);
  }

  /** One line on why a client failed, which quotes no secret. */
  public static String reasonOf(Throwable failure) {
    Throwable cause = failure;
    while (cause.getCause() != null) cause = cause.getCause();
    String reason = String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
    // Kafka quotes the word at which its parser stopped, and that may be part of the password.
    return reason.contains("JAAS config")
        ? "sasl.jaas.config is missing or malformed. Write it as: MODULE required username=\"NAME\" password=\"SECRET\";"
        : reason;
  }

  /**
   * Merges client properties: the user's override {@code defaults}, and {@code fixed} overrides
   * both.
   */
  public Map<String, Object> settings(Map<String, Object> defaults, Map<String, Object> fixed) {
    Map<String, Object> settings = new HashMap<>(defaults);

    settings.putIfAbsent("enable.metrics.push", false);
    settings.putAll(userSettings);
    settings.putAll(fixed);
    return settings;
  }

  public KafkaProducer<byte[], byte[]> producer(int maxRecordBytes) {
    Map<String, Object> defaults =
        Map.of(
            "linger.ms",
            0,
            // A broker flushes once for each batch, so commands that had to wait should fit in one.
            "batch.size",
            64 << 10,
            "retry.backoff.ms",
            RETRY_BACKOFF_MILLIS,
            "max.block.ms",
            5_000,
            "buffer.memory",
            64L << 20);
    Map<String, Object> fixed =
        Map.of("acks", "all", "enable.idempotence", true, "max.request.size", maxRecordBytes);
    return new KafkaProducer<>(
        settings(defaults, fixed), new ByteArraySerializer(), new ByteArraySerializer());
  }

  /**
   * Creates a {@code read_committed} consumer that neither commits offsets nor creates topics by
   * itself.
   */
  public KafkaConsumer<byte[], byte[]> consumer(
      Map<String, Object> defaults, Map<String, Object> fixed) {
    Map<String, Object> settings = settings(defaults, fixed);
    settings.put("isolation.level", "read_committed");
    settings.put("enable.auto.commit", false);
    settings.put("allow.auto.create.topics", false);
    return new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  public Optional<TopicDescription> describe(String topic, Deadline deadline) {
    return Optional.ofNullable(describe(List.of(topic), deadline).get(topic));
  }

  /** Describes those of the topics that exist, in the order given. */
  public Map<String, TopicDescription> describe(List<String> topics, Deadline deadline) {
    Map<String, KafkaFuture<TopicDescription>> asked =
        admin.describeTopics(topics).topicNameValues();
    Map<String, TopicDescription> found = new LinkedHashMap<>();
    for (String topic : topics) {
      try {
        found.put(topic, requireId(outcome(requireNonNull(asked.get(topic)), deadline)));
      } catch (ExecutionException failure) {
        if (failure.getCause() instanceof UnknownTopicOrPartitionException) continue;
        // Kafka's own message does not name the topic.
        throw failure.getCause() instanceof TopicAuthorizationException
            ? unavailable("the user of --kafka-config has no permission for the topic " + topic)
            : unavailable(failure);
      }
    }
    return found;
  }

  static TopicDescription requireId(TopicDescription topic) {
    if (topic.topicId() != null && !topic.topicId().equals(Uuid.ZERO_UUID)) return topic;
    throw unusable(
        ("The brokers give no id for the topic %s, and without ids Sheaf cannot tell when a topic"
                + " is deleted and made again. Use brokers that have topic ids, as Kafka does since 2.8.")
            .formatted(topic.name()));
  }

  /**
   * Lists offsets. {@code latest} includes open transactions, since one that has just committed may
   * still look open. A time after a partition's last record gives -1.
   */
  public Map<TopicPartition, Long> offsets(
      Collection<TopicPartition> partitions, OffsetSpec which, Deadline deadline) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    list(partitions, which, deadline)
        .forEach((partition, found) -> offsets.put(partition, found.offset()));
    return offsets;
  }

  /**
   * Like {@link #offsets}, with leader epochs. The epoch of {@code latest} is the present leader's.
   */
  public Map<TopicPartition, OffsetAndMetadata> positions(
      Collection<TopicPartition> partitions, OffsetSpec which, Deadline deadline) {
    Map<TopicPartition, OffsetAndMetadata> positions = new HashMap<>();
    list(partitions, which, deadline)
        .forEach(
            (partition, found) ->
                positions.put(
                    partition, new OffsetAndMetadata(found.offset(), found.leaderEpoch(), "")));
    return positions;
  }

  private Map<TopicPartition, ListOffsetsResult.ListOffsetsResultInfo> list(
      Collection<TopicPartition> partitions, OffsetSpec which, Deadline deadline) {
    Map<TopicPartition, OffsetSpec> asked = new HashMap<>();
    partitions.forEach(partition -> asked.put(partition, which));
    return await(admin.listOffsets(asked).all(), deadline);
  }

  public static List<TopicPartition> partitionsOf(TopicDescription topic) {
    return topic.partitions().stream()
        .map(partition -> new TopicPartition(topic.name(), partition.partition()))
        .toList();
  }

  /**
   * Waits for the result of a call to Kafka. A failure becomes a refusal that gives Kafka's reason.
   */
  public static <T> T await(Future<T> call, Deadline deadline) {
    try {
      return outcome(call, deadline);
    } catch (ExecutionException failure) {
      throw unavailable(failure);
    }
  }

  /** Like {@link #await}, but returns {@code otherwise} if the call fails with {@code expected}. */
  public static <T> T awaitOr(
      Future<T> call, Class<? extends KafkaException> expected, T otherwise, Deadline deadline) {
    try {
      return outcome(call, deadline);
    } catch (ExecutionException failure) {
      if (expected.isInstance(failure.getCause())) return otherwise;
      throw unavailable(failure);
    }
  }

  /**
   * Like {@link #await}, but retries the call while it fails with the transient error {@code
   * passing}.
   */
  public static <T> T awaitDespite(
      Supplier<? extends Future<T>> call,
      Class<? extends KafkaException> passing,
      Deadline deadline) {
    Backoff backoff = new Backoff();
    while (true) {
      try {
        return outcome(call.get(), deadline);
      } catch (ExecutionException failure) {
        boolean again = passing.isInstance(failure.getCause()) && backoff.within(deadline);
        if (!again) throw unavailable(failure);
      }
    }
  }

  /**
   * Waits for the call and returns its exception, if any, for a caller that tells failures apart.
   */
  public static Optional<Throwable> failureOf(Future<?> call, Deadline deadline) {
    try {
      outcome(call, deadline);
      return Optional.empty();
    } catch (ExecutionException failure) {
      return Optional.ofNullable(failure.getCause());
    }
  }

  /** The refusal for brokers that answer, but are not set up as Sheaf needs. */
  public static Refusal unusable(String detail) {
    return new Refusal(ErrorCode.KAFKA_UNUSABLE, detail);
  }

  private static <T> T outcome(Future<T> call, Deadline deadline) throws ExecutionException {
    try {
      return call.get(deadline.remainingMillis(), MILLISECONDS);
    } catch (TimeoutException late) {
      throw unavailable(NO_ANSWER);
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
      throw unavailable("this instance is stopping");
    }
  }

  private static Refusal unavailable(ExecutionException failure) {
    return unavailable(requireNonNull(failure.getCause()));
  }

  static Refusal unavailable(Throwable cause) {
    return unavailable(
        cause instanceof org.apache.kafka.common.errors.TimeoutException
            ? NO_ANSWER
            : String.valueOf(cause.getMessage()));
  }

  private static Refusal unavailable(String reason) {
    return new Refusal(
        ErrorCode.KAFKA_UNAVAILABLE,
        "A call to Kafka failed: %s. Check the brokers, then try again."
            .formatted(reason.replaceFirst("\\.$", "")));
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }
}
