package dev.sheaf.topology.source;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.kafka.KafkaClients;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * Some committed records from the start of a topic's partitions.
 *
 * @param isCompacted false also if Sheaf may not read the topic's settings
 * @param records one from each partition in turn, and each partition's in order
 * @param isCutShort whether the time ran out before all that was wanted had come
 */
public record TopicSample(
    TopicDescription topic,
    boolean isCompacted,
    List<ConsumerRecord<byte[], byte[]>> records,
    boolean isCutShort) {
  /** The record that passes this is still taken, so that a huge one can be reported. */
  public static final int MAX_BYTES = 4 << 20;

  private static final int MAX_RECORDS = 500;
  private static final int MAX_PARTITIONS = 25;
  private static final int PARTITION_FETCH_BYTES = 128 << 10;
  private static final Duration POLL = Duration.ofMillis(20);

  /** {@code from} has the offsets to start at. If it has any, only their partitions are read. */
  public static TopicSample take(
      KafkaClients brokers,
      TopicDescription topic,
      Map<TopicPartition, Long> from,
      Deadline deadline) {
    boolean isCompacted =
        TopicPolicy.known(brokers, topic.name(), deadline)
            .filter(TopicPolicy::compacted)
            .isPresent();
    KafkaConsumer<byte[], byte[]> consumer =
        brokers.consumer(
            Map.of(),
            Map.of(
                "fetch.max.bytes",
                MAX_BYTES,
                "max.partition.fetch.bytes",
                PARTITION_FETCH_BYTES,
                "fetch.max.wait.ms",
                (int) POLL.toMillis(),
                "auto.offset.reset",
                "earliest"));
    try {
      Map<TopicPartition, Long> unread = assign(consumer, topic, from, deadline);
      List<ConsumerRecord<byte[], byte[]>> records = read(consumer, unread, deadline);
      boolean isCutShort = !unread.isEmpty();
      if (isCutShort && records.isEmpty()) throw unread(topic, "no broker answered in time");
      return new TopicSample(topic, isCompacted, records, isCutShort);
    } catch (TimeoutException late) {
      throw unread(topic, "no broker answered in time");
    } catch (KafkaException failure) {
      throw unread(topic, KafkaClients.reasonOf(failure));
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  /** Points the consumer at the partitions that have records, and returns their ends. */
  private static Map<TopicPartition, Long> assign(
      KafkaConsumer<byte[], byte[]> consumer,
      TopicDescription topic,
      Map<TopicPartition, Long> from,
      Deadline deadline) {
    List<TopicPartition> asked =
        KafkaClients.partitionsOf(topic).stream()
            .filter(each -> from.isEmpty() || from.containsKey(each))
            .toList();
    Map<TopicPartition, Long> starts =
        new HashMap<>(consumer.beginningOffsets(asked, left(deadline)));
    from.forEach((partition, offset) -> starts.merge(partition, offset, Math::max));
    Map<TopicPartition, Long> ends = new HashMap<>();
    consumer.endOffsets(asked, left(deadline)).entrySet().stream()
        .filter(end -> end.getValue() > starts.getOrDefault(end.getKey(), 0L))
        .sorted(Comparator.comparingInt(end -> end.getKey().partition()))
        .limit(MAX_PARTITIONS)
        .forEach(end -> ends.put(end.getKey(), end.getValue()));
    consumer.assign(Set.copyOf(ends.keySet()));
    ends.keySet().forEach(each -> consumer.seek(each, starts.getOrDefault(each, 0L)));
    return ends;
  }

  /** Takes each partition out of {@code unread} once it has given its share. */
  private static List<ConsumerRecord<byte[], byte[]>> read(
      KafkaConsumer<byte[], byte[]> consumer, Map<TopicPartition, Long> unread, Deadline deadline) {
    int share = MAX_RECORDS / Math.max(1, unread.size());
    Map<Integer, List<ConsumerRecord<byte[], byte[]>>> taken = new TreeMap<>();
    long bytes = 0;
    while (!unread.isEmpty() && !deadline.passed()) {
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
        var ofPartition = taken.computeIfAbsent(record.partition(), first -> new ArrayList<>());
        if (ofPartition.size() == share || bytes >= MAX_BYTES) continue;
        ofPartition.add(record);
        bytes +=
            Math.max(0, record.serializedKeySize()) + Math.max(0, record.serializedValueSize());
      }
      for (TopicPartition each : List.copyOf(unread.keySet())) {
        if (bytes >= MAX_BYTES
            || taken.getOrDefault(each.partition(), List.of()).size() == share
            || consumer.position(each, left(deadline)) >= unread.getOrDefault(each, 0L)) {
          unread.remove(each);
          consumer.pause(Set.of(each));
        }
      }
    }
    List<ConsumerRecord<byte[], byte[]>> inTurn = new ArrayList<>();
    for (int turn = 0; turn < share; turn++) {
      for (List<ConsumerRecord<byte[], byte[]>> ofPartition : taken.values()) {
        if (turn < ofPartition.size()) inTurn.add(ofPartition.get(turn));
      }
    }
    return inTurn;
  }

  private static Duration left(Deadline deadline) {
    return Duration.ofMillis(Math.max(0, deadline.remainingMillis()));
  }

  private static Refusal unread(TopicDescription topic, String reason) {
    return new Refusal(
        ErrorCode.KAFKA_UNAVAILABLE,
        "The topic '%s' could not be read: %s. Check the brokers, then try again."
            .formatted(topic.name(), reason));
  }
}
