package dev.sheaf.topology.source;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.metadata.CollectionEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Decides how much a source's consumer reads at a time, and when it rests. Only the reader's thread
 * may use it.
 */
final class SourcePace {
  static final int POLL_RECORDS = 500;

  /**
   * A round is this large unless it holds up clients' writes, and then shrinks towards one poll.
   */
  private static final int ROUND_RECORDS = 8_000;

  /** A source that has had no record for this long gives up its consumer and its thread. */
  private static final long REST_AFTER_MILLIS = 120_000;

  /** Kafka forgets the offsets of a group that stays empty. */
  private static final long LONGEST_REST_MILLIS = 3_600_000;

  private final SourceSettings settings;
  private int roundRecords = ROUND_RECORDS;
  private long roundAt = System.nanoTime();
  private Deadline restsAt = Deadlines.in(REST_AFTER_MILLIS);

  SourcePace(SourceSettings settings) {
    this.settings = settings;
  }

  /** Gathers polls into one round. */
  ConsumerRecords<byte[], byte[]> poll(KafkaConsumer<byte[], byte[]> consumer, Duration timeout) {
    boolean holdsUp = settings.commandClient().committedReader().pressure().wasHeldUpSince(roundAt);
    roundRecords =
        holdsUp
            ? Math.max(POLL_RECORDS, roundRecords / 4)
            : Math.min(ROUND_RECORDS, roundRecords + POLL_RECORDS / 4);
    roundAt = System.nanoTime();
    Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> records = new HashMap<>();
    Map<TopicPartition, OffsetAndMetadata> next = new HashMap<>();
    for (int count = 0; count + POLL_RECORDS <= roundRecords; count += POLL_RECORDS) {
      ConsumerRecords<byte[], byte[]> polled = consumer.poll(count == 0 ? timeout : Duration.ZERO);
      polled
          .partitions()
          .forEach(
              partition ->
                  records
                      .computeIfAbsent(partition, none -> new ArrayList<>())
                      .addAll(polled.records(partition)));
      next.putAll(polled.nextOffsets());
      if (!polled.isEmpty()) restsAt = Deadlines.in(REST_AFTER_MILLIS);
      if (polled.count() < POLL_RECORDS) break;
    }
    return new ConsumerRecords<>(records, next);
  }

  /**
   * Whether to decode the next round while the shards apply this one. A small round is waited for,
   * so that a trickle gathers into one batch for each commit.
   */
  boolean runsAheadAfter(int records) {
    return records >= POLL_RECORDS && roundRecords >= 2 * POLL_RECORDS;
  }

  /**
   * Gives the topic's end if it is quiet and all of it has been read. Other members' partitions
   * count too, since no resting member would take them over.
   */
  Optional<RestingSources.TopicEnd> restIfDue(
      CollectionEntry collection, TopicDescription topic, TopicPolicy policy) {
    if (!restsAt.passed() || collection.transfer() != null) return Optional.empty();
    restsAt = Deadlines.in(REST_AFTER_MILLIS);
    Deadline deadline = Deadlines.standard();
    Map<TopicPartition, OffsetAndMetadata> ends =
        settings
            .brokers()
            .positions(KafkaClients.partitionsOf(topic), OffsetSpec.latest(), deadline);
    Map<TopicPartition, Long> targets = new HashMap<>();
    ends.forEach((partition, end) -> targets.put(partition, end.offset()));
    if (settings.unread(collection, topic, targets, deadline) > 0) return Optional.empty();
    // The ledger must go on hearing that a compacted topic has been read to its end.
    long millis =
        policy.compacted()
            ? Math.min(LONGEST_REST_MILLIS, policy.tombstoneMillis() / 4)
            : LONGEST_REST_MILLIS;
    return Optional.of(new RestingSources.TopicEnd(topic, ends, Deadlines.in(millis)));
  }
}
