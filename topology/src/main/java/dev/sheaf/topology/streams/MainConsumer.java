package dev.sheaf.topology.streams;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sheaf.topology.kafka.TopicNames;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * The stream thread's consumer. It puts the records that it fetches into the shards' {@link
 * CommandQueue}s, and hands Kafka Streams one empty record for each turn instead. It also asks for
 * rebalances. {@link ShardStore} explains the path from a turn to its commit.
 */
final class MainConsumer extends KafkaConsumer<byte[], byte[]> {
  /** How long new commands may go unseen while the shards are busy. */
  private static final long FETCH_NANOS = MILLISECONDS.toNanos(3);

  private static final Duration WAITING_POLL = Duration.ofMillis(2);

  private final TopicNames topics;
  private final AssignorInputs inputs;
  private final AdaptiveTimeouts sessions;
  private final int sessionFactor;
  private boolean lostSession;
  private long fetchedAt = System.nanoTime();

  /**
   * The group generation in which the assignor's inputs changed. Empty after the next rebalance.
   */
  private OptionalInt changedIn = OptionalInt.empty();

  MainConsumer(
      Map<String, Object> settings,
      TopicNames topics,
      AssignorInputs inputs,
      AdaptiveTimeouts sessions) {
    super(
        withoutReset(sessions.widen(settings, "session.timeout.ms")),
        new ByteArrayDeserializer(),
        new ByteArrayDeserializer());
    this.topics = topics;
    this.inputs = inputs;
    this.sessions = sessions;
    this.sessionFactor = sessions.factor();
  }

  /** Turns off automatic offset reset, which would hide that a log has lost records. */
  private static Map<String, Object> withoutReset(Map<String, Object> settings) {
    settings.put("auto.offset.reset", "none");
    return settings;
  }

  @Override
  public void subscribe(Collection<String> logs, ConsumerRebalanceListener streams) {
    super.subscribe(
        logs,
        new ConsumerRebalanceListener() {
          @Override
          public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            streams.onPartitionsAssigned(partitions);
          }

          @Override
          public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            streams.onPartitionsRevoked(partitions);
          }

          @Override
          public void onPartitionsLost(Collection<TopicPartition> partitions) {
            sessions.expired();
            lostSession = true;
            streams.onPartitionsLost(partitions);
          }
        });
  }

  @Override
  public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
    renewIfOutdated();
    rebalanceIfWished();
    TurnScheduler scheduler = TurnScheduler.current();
    scheduler.prepare();
    if (!scheduler.hasWork()) {
      fetch(scheduler, scheduler.isWaiting() && !timeout.isZero() ? WAITING_POLL : timeout);
    } else if (System.nanoTime() - fetchedAt >= FETCH_NANOS) {
      fetch(scheduler, Duration.ZERO);
    }
    ShardRunner runner = scheduler.call();
    if (runner == null) return ConsumerRecords.empty();
    TopicPartition log = topics.logOf(runner.shard());
    OffsetAndMetadata next = runner.queue().next();
    var turn =
        new ConsumerRecord<byte[], byte[]>(
            log.topic(),
            log.partition(),
            next.offset(),
            System.currentTimeMillis(),
            TimestampType.CREATE_TIME,
            0,
            0,
            null,
            null,
            new RecordHeaders(),
            Optional.empty());
    return new ConsumerRecords<>(Map.of(log, List.of(turn)), Map.of(log, next));
  }

  private void fetch(TurnScheduler scheduler, Duration timeout) {
    Set<TopicPartition> assigned = assignment();
    Set<TopicPartition> paused = paused();
    for (ShardRunner runner : scheduler.runners()) {
      TopicPartition log = topics.logOf(runner.shard());
      if (!assigned.contains(log)) continue;
      CommandQueue queue = runner.queue();
      if (queue.takeSeek()) seek(log, queue.next().offset());
      if (queue.wantsMore() && paused.contains(log)) resume(List.of(log));
      if (!queue.wantsMore() && !paused.contains(log)) pause(List.of(log));
    }
    try {
      ConsumerRecords<byte[], byte[]> records = super.poll(timeout);
      for (TopicPartition log : records.partitions()) {
        ShardRunner runner = scheduler.of(topics.shardOf(log));
        if (runner != null) runner.queue().addAll(records.records(log));
      }
    } catch (InvalidOffsetException noPosition) {
      // Any position will do until the audit has found the right one.
      seekToBeginning(noPosition.partitions());
      for (TopicPartition log : noPosition.partitions()) {
        ShardRunner runner = scheduler.of(topics.shardOf(log));
        if (runner != null) runner.positionLost();
      }
    }
    fetchedAt = System.nanoTime();
  }

  /**
   * Counts only applied commands. If fetched ones counted, Kafka Streams would commit because of
   * them.
   */
  @Override
  public long position(TopicPartition log) {
    ShardRunner runner = TurnScheduler.current().of(topics.shardOf(log));
    return runner == null ? super.position(log) : runner.queue().next().offset();
  }

  /**
   * Fails the stream thread if the session timeout should change, since only a new thread gets a
   * new consumer. A longer timeout waits until the current session is lost anyway.
   */
  private void renewIfOutdated() {
    int factor = sessions.factor();
    if (factor < sessionFactor || (lostSession && factor > sessionFactor)) {
      throw new KafkaException("The instance joins its group again, with another session timeout");
    }
    lostSession = false;
  }

  /**
   * Asks for a rebalance twice after a change, because a rebalance that is already under way uses
   * the old inputs and swallows the first request.
   */
  private void rebalanceIfWished() {
    if (inputs.takeRebalanceWish()) {
      changedIn = OptionalInt.of(groupMetadata().generationId());
    } else if (changedIn.isPresent() && changedIn.getAsInt() != groupMetadata().generationId()) {
      changedIn = OptionalInt.empty();
    } else {
      return;
    }
    enforceRebalance("zones or a disk changed");
  }

  /**
   * Always leaves the group. Otherwise a failed thread would keep its shards until its session
   * expired.
   */
  @Override
  public void close(CloseOptions options) {
    super.close(options.withGroupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
  }
}
