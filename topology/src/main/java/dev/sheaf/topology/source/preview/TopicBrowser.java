package dev.sheaf.topology.source.preview;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.WaitingClient;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.source.SourceSettings;
import dev.sheaf.topology.source.SourceTrial;
import dev.sheaf.topology.source.TopicSample;
import dev.sheaf.topology.source.format.SchemaRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** Lists the topics that could feed a collection, and previews one. */
public record TopicBrowser(SourceSettings settings) {
  /** About the most that a preview holds: the sample, and what three trials make of it. */
  public static final long PREVIEW_BYTES =
      TopicSample.MAX_BYTES + 3L * SourceTrial.MAX_OUTPUT_BYTES;

  /** Someone is waiting at a screen, and would rather hear that Kafka is slow. */
  private static final long KAFKA_MILLIS = 8_000;

  /** In order. Kafka's own topics are left out, and so are those of every Sheaf cluster. */
  public List<String> list() {
    return list(Deadlines.in(KAFKA_MILLIS));
  }

  private List<String> list(Deadline deadline) {
    Set<String> all = KafkaClients.await(settings.brokers().admin().listTopics().names(), deadline);
    List<TopicNames> clusters =
        Stream.concat(Stream.of(settings.topics()), clustersAmong(all)).toList();
    return all.stream()
        .filter(name -> !name.startsWith("__"))
        .filter(name -> clusters.stream().noneMatch(cluster -> cluster.isOwn(name)))
        .sorted()
        .toList();
  }

  /** Other clusters may share the brokers. Each is known by its catalog's topic. */
  private static Stream<TopicNames> clustersAmong(Set<String> topics) {
    String ending = new TopicNames("").catalogCommands();
    return topics.stream()
        .filter(name -> name.endsWith(ending))
        .map(name -> new TopicNames(name.substring(0, name.length() - ending.length())));
  }

  /**
   * Reads some records, and tries a source on them.
   *
   * @param given a collection's definition so far. What it leaves out is suggested.
   * @param from the offset to start at in each partition that is to be read, or empty for all
   */
  public TopicPreview preview(
      String topic, BsonDocument given, BsonDocument from, WaitingClient caller) {
    Deadline kafka = Deadlines.in(KAFKA_MILLIS);
    if (!list(kafka).contains(topic)) throw missing(topic);
    TopicDescription described =
        settings.brokers().describe(topic, kafka).orElseThrow(() -> missing(topic));
    TopicSample sample =
        TopicSample.take(settings.brokers(), described, startsIn(described, from), kafka);
    Deadline decoding = Deadlines.standard();
    caller.started(decoding);
    try {
      return new SourceAdvisor(settings, sample, given, decoding).preview();
    } catch (SchemaRegistry.RegistryUnavailable down) {
      throw new Refusal(ErrorCode.REGISTRY_UNAVAILABLE, String.valueOf(down.getMessage()));
    }
  }

  private static Map<TopicPartition, Long> startsIn(TopicDescription topic, BsonDocument from) {
    List<TopicPartition> partitions = KafkaClients.partitionsOf(topic);
    Members offsets =
        Members.of(
            "'from'",
            from,
            partitions.stream().map(each -> "" + each.partition()).toArray(String[]::new));
    Map<TopicPartition, Long> starts = new HashMap<>();
    for (TopicPartition each : partitions) {
      offsets
          .whole("" + each.partition(), 0, Long.MAX_VALUE)
          .ifPresent(offset -> starts.put(each, offset));
    }
    return starts;
  }

  private static Refusal missing(String topic) {
    return new Refusal(
            ErrorCode.SOURCE_TOPIC_MISSING,
            ("There is no topic %s that could feed a collection. Check its spelling. The topics"
                    + " that Kafka and Sheaf keep for themselves cannot be read.")
                .formatted(Excerpt.of(new BsonString(topic))))
        .as(Refusal.Kind.NOT_FOUND);
  }
}
