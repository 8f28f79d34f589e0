package dev.sheaf.topology.changes;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.kafka.ChangeTopic;
import dev.sheaf.topology.log.ChangeEvent;
import dev.sheaf.topology.metadata.RecordCodec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One listener's stream of a collection's changes. It has its own consumer and reads only when
 * polled, so a slow listener holds up nobody. Only one thread may use it, and must close it.
 */
public final class Subscription implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Subscription.class);

  /** Bounds how long a quiet stream takes to notice a disconnect or a dropped collection. */
  private static final Duration POLL = Duration.ofMillis(250);

  /** A listener that resumes with {@code id} gets what follows this event. */
  public record StreamEvent(String id, DocumentChange change) {}

  /** What a subscription needs to know about its collection and the changes topic. */
  interface Surroundings {
    /**
     * The offset at which a dropped collection's changes end, or empty while the collection exists.
     */
    OptionalLong endIfDropped(EventId id);

    /** Whether the topic that the id came from still exists. */
    boolean hasTopicOf(EventId id);

    /** Whether Kafka still has the id's position and every change after it. */
    boolean hasAllAfter(EventId id);

    /** Prints the id in a form that every instance of the cluster can parse. */
    String textOf(EventId id);

    /** The fields of the collection's shard key, as of now. */
    List<FieldPath> keyFields();
  }

  private final KafkaConsumer<byte[], byte[]> consumer;
  private final TopicPartition partition;
  private final byte[] key;
  private final Filter filter;
  private final Surroundings surroundings;
  private OptionalLong end = OptionalLong.empty();
  private EventId place;

  /** The latest leader epoch in which the topic was checked and had lost nothing. */
  private int checkedEpoch;

  Subscription(
      KafkaConsumer<byte[], byte[]> consumer,
      TopicPartition partition,
      EventId start,
      Filter filter,
      Surroundings surroundings) {
    this.consumer = consumer;
    this.partition = partition;
    this.key = ChangeTopic.keyOf(start.lineage());
    this.filter = filter;
    this.surroundings = surroundings;
    this.place = start;
    this.checkedEpoch = start.leaderEpoch().orElse(-1);
    consumer.assign(List.of(partition));
    consumer.seek(partition, start.position());
  }

  /** The event id that resumes after everything that {@link #poll} has returned or skipped. */
  public String place() {
    return surroundings.textOf(place);
  }

  /**
   * False once all the changes of a dropped collection have been returned, or Kafka has lost the
   * stream's position. An attempt to resume is then refused.
   */
  public boolean isOpen() {
    return end.isEmpty() || place.next() < end.getAsLong();
  }

  /** The next events that pass the filter. If there are none, it waits a moment at most. */
  public List<StreamEvent> poll(Deadline life) {
    if (end.isEmpty()) end = surroundings.endIfDropped(place);
    ConsumerRecords<byte[], byte[]> records;
    try {
      records = consumer.poll(POLL);
    } catch (OffsetOutOfRangeException expiredOrTruncated) {
      return endHere();
    }
    OffsetAndMetadata next = records.nextOffsets().get(partition);
    if (next == null && records.isEmpty()) return List.of();
    // Check after the poll, so that a recreated topic's records never pass for the old one's.
    if (!surroundings.hasTopicOf(place)) return endHere();
    int epoch = next == null ? -1 : next.leaderEpoch().orElse(-1);
    if (epoch > checkedEpoch) {
      if (!surroundings.hasAllAfter(place)) return endHere();
      checkedEpoch = epoch;
    }
    FilterMatcher matcher = filter.matcher(life);
    List<StreamEvent> events = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> record : records) {
      place = place.at(record.offset() + 1, record.leaderEpoch());
      if (!Arrays.equals(record.key(), key)) continue;
      ChangeEvent change = RecordCodec.decode(record.value(), ChangeEvent.class);
      if (passes(change, matcher, life))
        events.add(
            new StreamEvent(
                place(), DocumentChange.of(change, record.timestamp(), surroundings.keyFields())));
    }
    if (next != null) place = place.at(next.offset(), next.leaderEpoch());
    return events;
  }

  private List<StreamEvent> endHere() {
    LOG.info("A listener's stream ends, since Kafka no longer has the changes at {}", place);
    end = OptionalLong.of(place.next());
    return List.of();
  }

  /**
   * Whether to send the change. If the filter throws, the change is sent: dropping it would leave a
   * gap, and failing would stop the stream at this change for ever.
   */
  private static boolean passes(ChangeEvent change, FilterMatcher matcher, Deadline life) {
    byte[] document = change.document();
    byte[] before = change.before();
    try {
      return document == null
          || matcher.matches(document)
          || (before != null && matcher.matches(before));
    } catch (Refusal undecided) {
      life.check();
      return true;
    }
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
