package dev.sheaf.topology.changes;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.Periodic;
import dev.sheaf.topology.kafka.ClusterFacts;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TruncationCheck;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Detects that the changes topic has lost its tail. It stores the topic's end offsets as the
 * offsets of a consumer group of the same name.
 *
 * <p>A listener's own position reveals only the loss of changes that it has already read. A
 * listener that is behind would never notice changes that were lost ahead of it. So when a
 * partition has lost its tail, the rest of it is deleted too, and every position before the gap is
 * then too old.
 */
public final class ChangeEnds implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeEnds.class);
  private static final long NOTE_MILLIS = 1_000;

  private final KafkaClients brokers;
  private final String topic;
  private final int maxRecordBytes;
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(work -> new Thread(work, "sheaf-change-ends"));

  public ChangeEnds(KafkaClients brokers, String topic, ClusterFacts facts) {
    this.brokers = brokers;
    this.topic = topic;
    this.maxRecordBytes = facts.maxRecordBytes();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task runs until the timer is shut down.
  public void start() {
    Periodic.repeat(
        timer,
        NOTE_MILLIS,
        this::note,
        failure -> LOG.debug("Cannot note the ends of {}", topic, failure));
  }

  /** Whether the partition has lost its tail, and has not been emptied for that yet. */
  boolean hasGap(TopicPartition partition, Deadline deadline) {
    OffsetAndMetadata end =
        brokers
            .describe(topic, deadline)
            .map(found -> noted(found, deadline).get(partition))
            .orElse(null);
    return end != null && TruncationCheck.find(brokers, partition, end, deadline).isPresent();
  }

  /**
   * Whether the partition's oldest record is the one that is left when it is emptied for a loss.
   */
  boolean beginsAfterLoss(TopicPartition partition, Deadline deadline) {
    KafkaConsumer<byte[], byte[]> consumer =
        brokers.consumer(Map.of(), Map.of("auto.offset.reset", "earliest", "max.poll.records", 1));
    try {
      consumer.assign(List.of(partition));
      long end = consumer.endOffsets(List.of(partition)).getOrDefault(partition, 0L);
      while (consumer.position(partition) < end) {
        deadline.check();
        Iterator<ConsumerRecord<byte[], byte[]>> oldest =
            consumer.poll(Duration.ofMillis(NOTE_MILLIS)).iterator();
        if (oldest.hasNext()) return oldest.next().key() == null;
      }
      return false;
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  private void note() {
    Deadline deadline = Deadlines.standard();
    TopicDescription found = brokers.describe(topic, deadline).orElse(null);
    if (found == null) return;
    Map<TopicPartition, OffsetAndMetadata> noted = noted(found, deadline);
    // Read the ends before the check, so that an end from after a loss never hides that loss.
    Map<TopicPartition, OffsetAndMetadata> ends =
        brokers.positions(KafkaClients.partitionsOf(found), OffsetSpec.latest(), deadline);
    ends.replaceAll(
        (partition, end) ->
            new OffsetAndMetadata(end.offset(), end.leaderEpoch(), found.topicId().toString()));
    ends.entrySet()
        .removeIf(
            end ->
                noted.containsKey(end.getKey())
                    ? end.getValue().equals(noted.get(end.getKey()))
                    : end.getValue().offset() == 0);
    if (ends.isEmpty()) return;
    noted.keySet().retainAll(ends.keySet());
    TruncationCheck.find(brokers, noted, deadline).keySet().forEach(lost -> empty(lost, deadline));
    KafkaClients.await(brokers.admin().alterConsumerGroupOffsets(topic, ends).all(), deadline);
  }

  private Map<TopicPartition, OffsetAndMetadata> noted(TopicDescription found, Deadline deadline) {
    var asked = brokers.admin().listConsumerGroupOffsets(topic).partitionsToOffsetAndMetadata();
    Map<TopicPartition, OffsetAndMetadata> noted =
        new HashMap<>(KafkaClients.await(asked, deadline));
    noted
        .values()
        .removeIf(end -> end == null || !end.metadata().equals(found.topicId().toString()));
    return noted;
  }

  private void empty(TopicPartition partition, Deadline deadline) {
    LOG.error("Kafka lost changes at the end of {}, so its listeners must start afresh", partition);
    KafkaProducer<byte[], byte[]> producer = brokers.producer(maxRecordBytes);
    try {
      // Add a filler record first, so that a position right at the gap is too old as well.
      var filler = new ProducerRecord<byte[], byte[]>(topic, partition.partition(), null, null);
      long next = KafkaClients.await(producer.send(filler), deadline).offset() + 1;
      var all = Map.of(partition, RecordsToDelete.beforeOffset(next));
      KafkaClients.await(brokers.admin().deleteRecords(all).all(), deadline);
      // This one stays, to tell a listener that starts at a time.
      KafkaClients.await(producer.send(filler), deadline);
    } finally {
      producer.close(Duration.ZERO);
    }
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }
}
