package dev.sheaf.topology.source;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.Periodic;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches the topics of all the sources that rest on this instance with one request to each broker,
 * and wakes a source when its topic changes.
 */
final class RestingSources implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RestingSources.class);
  private static final long LOOK_MILLIS = 500;

  /** One partition without a leader must not keep the other sources asleep. */
  private static final long PATIENCE_MILLIS = 3_000;

  /** Where a topic ended when all of it had been read. */
  record TopicEnd(
      TopicDescription topic, Map<TopicPartition, OffsetAndMetadata> offsets, Deadline wakesAt) {}

  private final KafkaClients brokers;
  private final Map<SourceReader, TopicEnd> resting = new ConcurrentHashMap<>();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(work -> new Thread(work, "sheaf-resting-sources"));

  @SuppressWarnings("FutureReturnValueIgnored") // The task runs until the timer is shut down.
  RestingSources(KafkaClients brokers) {
    this.brokers = brokers;
    Periodic.repeat(
        timer,
        LOOK_MILLIS,
        this::look,
        failure -> LOG.warn("Cannot watch the resting sources", failure));
  }

  void add(SourceReader reader, TopicEnd end) {
    resting.put(reader, end);
  }

  void wake(SourceReader reader) {
    if (resting.remove(reader) != null) reader.start();
  }

  private void look() {
    Map<SourceReader, TopicEnd> watched = Map.copyOf(resting);
    if (watched.isEmpty()) return;
    try {
      Deadline deadline = Deadlines.in(PATIENCE_MILLIS);
      Map<String, TopicDescription> topics =
          brokers.describe(
              watched.values().stream().map(end -> end.topic().name()).distinct().toList(),
              deadline);
      Map<TopicPartition, OffsetAndMetadata> ends =
          brokers.positions(
              topics.values().stream()
                  .flatMap(topic -> KafkaClients.partitionsOf(topic).stream())
                  .toList(),
              OffsetSpec.latest(),
              deadline);
      watched.forEach(
          (reader, end) -> {
            TopicDescription now = topics.get(end.topic().name());
            boolean isSame =
                now != null
                    && now.topicId().equals(end.topic().topicId())
                    && now.partitions().size() == end.offsets().size()
                    && ends.entrySet().containsAll(end.offsets().entrySet());
            if (!isSame || end.wakesAt().passed()) wake(reader);
          });
    } catch (Refusal unanswered) {
      // Each reader finds out for itself what is wrong, and reports it.
      watched.keySet().forEach(this::wake);
    }
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }
}
