package dev.sheaf.topology.streams;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.kafka.TruncationCheck;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandCodec;
import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.store.MachineState;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Checks a shard's state against its log and its changelog, before it applies anything and whenever
 * Kafka may have lost records. Kafka Streams would carry on with whatever it finds.
 */
record LogAudit(KafkaClients brokers, TopicNames topics) {
  private static final long PATIENCE_MILLIS = 10_000;
  private static final Duration POLL = Duration.ofMillis(100);

  /** Enough for a changelog's last record, its marker and a few aborted ones. */
  private static final int FIRST_TAIL_RECORDS = 4;

  /**
   * What this instance knows of the shard. All of it is committed.
   *
   * @param applied the local copy's record of its last command, as it is stored
   * @param changelogReached the highest offset that a copy here has ever had, or -1
   * @param position how far this instance has read the log, if it has been running the shard
   */
  record Memory(
      int shard,
      byte @Nullable [] applied,
      long changelogReached,
      @Nullable OffsetAndMetadata position) {}

  /**
   * What an audit found.
   *
   * @param next where the shard resumes or, if there is a fault, the position that proves it
   * @param progress for a damaged changelog, the logged progress of the command to resume at
   */
  record AuditResult(
      OffsetAndMetadata next, @Nullable ParkingReason fault, @Nullable CommandProgress progress) {}

  /** Audits one shard. Throws if Kafka does not answer. */
  AuditResult of(Memory memory) {
    Deadline deadline = Deadlines.in(PATIENCE_MILLIS);
    TopicPartition log = topics.logOf(memory.shard());
    MachineState.Applied applied = appliedOf(memory.applied());
    var afterApplied =
        new OffsetAndMetadata(applied.offset() + 1, Optional.ofNullable(applied.epoch()), "");
    OffsetAndMetadata consumed =
        memory.position() != null ? memory.position() : committed(log, deadline);
    OffsetAndMetadata next = consumed.offset() >= afterApplied.offset() ? consumed : afterApplied;
    var consumer =
        brokers.consumer(
            Map.of(), Map.of("auto.offset.reset", "earliest", "fetch.max.wait.ms", 10));
    try {
      long start = offset(log, OffsetSpec.earliest(), deadline);
      TopicPartition changelog = topics.changelogOf(memory.shard());
      long end = offset(changelog, OffsetSpec.latest(), deadline);
      byte[] logged = lastApplied(consumer, changelog, end, deadline);
      long resumeAt = Math.max(start, appliedOf(logged).offset() + 1);
      CommandProgress progress =
          resumeAt == appliedOf(logged).offset() + 1 ? appliedOf(logged).next() : null;
      if (end <= memory.changelogReached() || !Arrays.equals(logged, memory.applied())) {
        return damaged(
            next,
            resumeAt,
            progress,
            "The changelog lacks changes that this instance's copy has had.");
      }
      // A paused command must still be in the log, or another command would resume from its
      // progress.
      OffsetAndMetadata read =
          applied.next() != null && next.offset() == afterApplied.offset()
              ? new OffsetAndMetadata(next.offset() + 1, afterApplied.leaderEpoch(), "")
              : next;
      OptionalLong lost = TruncationCheck.find(brokers, log, read, deadline);
      if (lost.isPresent()) {
        String cause =
            "%s has lost its records from offset %d on, and the shard had read it up to %d."
                .formatted(log, lost.getAsLong(), next.offset());
        return new AuditResult(
            next,
            new ParkingReason(
                ParkingReason.Cause.LOG_TRUNCATED, Math.max(start, lost.getAsLong()), cause),
            null);
      }
      // From the second format level on, which stores leader epochs, a log is never trimmed past
      // the shard's state.
      boolean wasTrimmedPast =
          start > afterApplied.offset() && (applied.epoch() != null || memory.applied() == null);
      if (wasTrimmedPast || hasCommands(consumer, log, resumeAt, next.offset(), deadline)) {
        return damaged(
            next,
            resumeAt,
            progress,
            "The shard's state ends at offset %d of %s, and lacks commands that come after it and were consumed or deleted."
                .formatted(applied.offset(), log));
      }
      return new AuditResult(
          next.offset() >= start ? next : new OffsetAndMetadata(start), null, null);
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  private static MachineState.Applied appliedOf(byte @Nullable [] stored) {
    return stored == null
        ? MachineState.Applied.NOTHING
        : RecordCodec.decode(stored, MachineState.Applied.class);
  }

  private static AuditResult damaged(
      OffsetAndMetadata next, long resumeAt, @Nullable CommandProgress progress, String cause) {
    return new AuditResult(
        next, new ParkingReason(ParkingReason.Cause.CHANGELOG_DAMAGED, resumeAt, cause), progress);
  }

  private OffsetAndMetadata committed(TopicPartition log, Deadline deadline) {
    var asked =
        Map.of(
            topics.application(), new ListConsumerGroupOffsetsSpec().topicPartitions(List.of(log)));
    OffsetAndMetadata found =
        KafkaClients.await(
                brokers.admin().listConsumerGroupOffsets(asked).partitionsToOffsetAndMetadata(),
                deadline)
            .get(log);
    return found == null ? new OffsetAndMetadata(0) : found;
  }

  /**
   * Reads the changelog's latest record of the last applied command. Every transaction that changes
   * a shard writes that record, so comparing it is enough.
   */
  private static byte @Nullable [] lastApplied(
      KafkaConsumer<byte[], byte[]> consumer,
      TopicPartition changelog,
      long end,
      Deadline deadline) {
    AtomicReference<byte @Nullable []> last = new AtomicReference<>();
    for (long records = FIRST_TAIL_RECORDS, to = end; last.get() == null && to > 0; records *= 4) {
      long from = Math.max(0, to - records);
      read(
          consumer,
          changelog,
          from,
          to,
          deadline,
          record -> {
            if (Arrays.equals(record.key(), MachineState.Applied.KEY)) last.set(record.value());
          });
      to = from;
    }
    return last.get();
  }

  /**
   * Whether the range has any command other than a tick. Only a tick may leave no trace in the
   * state.
   */
  private static boolean hasCommands(
      KafkaConsumer<byte[], byte[]> consumer,
      TopicPartition log,
      long from,
      long to,
      Deadline deadline) {
    byte[] tick = CommandCodec.encode(new Command.Tick());
    AtomicBoolean found = new AtomicBoolean();
    read(
        consumer,
        log,
        from,
        to,
        deadline,
        record -> found.compareAndSet(false, !Arrays.equals(record.value(), tick)));
    return found.get();
  }

  /**
   * Visits the committed records in the range, and so waits for a transaction that is still open.
   */
  private static void read(
      KafkaConsumer<byte[], byte[]> consumer,
      TopicPartition partition,
      long from,
      long to,
      Deadline deadline,
      Consumer<ConsumerRecord<byte[], byte[]>> visitor) {
    if (from >= to) return;
    consumer.assign(List.of(partition));
    consumer.seek(partition, from);
    while (consumer.position(partition) < to) {
      if (deadline.passed()) {
        throw new KafkaException(
            "%s cannot be read to its end. A transaction may have been left open in it"
                .formatted(partition));
      }
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
        if (record.offset() >= from && record.offset() < to) visitor.accept(record);
      }
    }
  }

  private long offset(TopicPartition partition, OffsetSpec which, Deadline deadline) {
    return requireNonNull(brokers.offsets(List.of(partition), which, deadline).get(partition));
  }
}
