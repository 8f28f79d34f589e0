package dev.sheaf.topology.changes;

import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.log.ChangeEvent;
import dev.sheaf.topology.metadata.RecordCodec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads one partition of the changes topic from a position on, in batches that it has checked. Only
 * one thread at a time may use it.
 */
final class ChangeReader implements AutoCloseable {
  /** What a reader holds in memory, unless a single change is larger. */
  private static final int FETCH_BYTES = 256 << 10;

  /** Bounds how long a quiet stream takes to notice a disconnect or a dropped collection. */
  static final Duration POLL = Duration.ofMillis(250);

  /**
   * One record. It is decoded when a listener first wants it, and all listeners then share the
   * result.
   */
  static final class LoggedChange {
    private final ConsumerRecord<byte[], byte[]> record;
    private volatile @Nullable DocumentChange decoded;

    private LoggedChange(ConsumerRecord<byte[], byte[]> record) {
      this.record = record;
    }

    ConsumerRecord<byte[], byte[]> record() {
      return record;
    }

    DocumentChange decode(List<FieldPath> keyFields) {
      DocumentChange known = decoded;
      if (known == null) {
        known =
            DocumentChange.of(
                RecordCodec.decode(record.value(), ChangeEvent.class),
                record.timestamp(),
                keyFields);
        decoded = known;
      }
      return known;
    }
  }

  /** All the changes from the offset {@code from} up to {@code next}. */
  record ChangeBatch(long from, OffsetAndMetadata next, List<LoggedChange> changes, long bytes) {}

  /** The checks that a poll needs. */
  interface TopicChecks {
    /** Whether the topic is still the one that the reader began on. */
    boolean isSameTopic();

    /** Whether Kafka still has the position and every change after it. */
    boolean hasAllAfter(OffsetAndMetadata position);
  }

  private final KafkaConsumer<byte[], byte[]> consumer;
  private final TopicPartition partition;
  private final TopicChecks checks;
  private OffsetAndMetadata position;

  /** The latest leader epoch in which the topic was checked and had lost nothing. */
  private int checkedEpoch;

  ChangeReader(
      KafkaClients brokers, TopicPartition partition, OffsetAndMetadata start, TopicChecks checks) {
    this.consumer =
        brokers.consumer(
            Map.of(),
            Map.of("auto.offset.reset", "none", "max.partition.fetch.bytes", FETCH_BYTES));
    this.partition = partition;
    this.checks = checks;
    this.position = start;
    this.checkedEpoch = start.leaderEpoch().orElse(-1);
    consumer.assign(List.of(partition));
    consumer.seek(partition, start);
  }

  /**
   * The next batch, which may have nothing. Empty once Kafka no longer has the reader's position.
   */
  Optional<ChangeBatch> poll() {
    ConsumerRecords<byte[], byte[]> records;
    try {
      records = consumer.poll(POLL);
    } catch (OffsetOutOfRangeException expiredOrTruncated) {
      return Optional.empty();
    }
    long from = position.offset();
    OffsetAndMetadata next = records.nextOffsets().get(partition);
    if (next == null && records.isEmpty()) {
      return Optional.of(new ChangeBatch(from, position, List.of(), 0));
    }
    // Check after the poll, so that a recreated topic's records never pass for the old one's.
    if (!checks.isSameTopic()) return Optional.empty();
    int epoch = next == null ? -1 : next.leaderEpoch().orElse(-1);
    if (epoch > checkedEpoch) {
      if (!checks.hasAllAfter(position)) return Optional.empty();
      checkedEpoch = epoch;
    }
    List<LoggedChange> changes = new ArrayList<>();
    long bytes = 0;
    for (ConsumerRecord<byte[], byte[]> record : records) {
      changes.add(new LoggedChange(record));
      bytes += Math.max(0, record.serializedValueSize());
      position = new OffsetAndMetadata(record.offset() + 1, record.leaderEpoch(), "");
    }
    if (next != null) position = next;
    return Optional.of(new ChangeBatch(from, position, changes, bytes));
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  boolean isAtEnd() {
    return consumer.currentLag(partition).orElse(-1) == 0;
  }
}
