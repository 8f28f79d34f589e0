package dev.sheaf.topology.source;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.cluster.LogPosition;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TruncationCheck;
import dev.sheaf.topology.log.SourceCommand;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Reach;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.shard.ingest.ShardIngest;
import dev.sheaf.topology.shard.ingest.ShardIngest.Ledger;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds the partitions of a source that lost records after Sheaf had read them. Newer records take
 * the lost offsets, and the shards would skip them as repeats, so such a partition is read no
 * further. The check uses each partition's ledger, since a consumer group's offsets lag and expire.
 */
record LostTails(SourceSettings settings, CollectionEntry collection, TopicDescription topic) {
  /** The shard that keeps the partition's ledger: its record of how far the partition was read. */
  static int ledgerShard(CollectionEntry collection, int partition) {
    return partition % collection.traits().homes();
  }

  /**
   * The first lost offset of each of the partitions that has lost records.
   *
   * @param marks the log positions that the ledgers' shards must commit before they are read. A
   *     shard without a position is read as of its last commit.
   */
  Map<TopicPartition, Long> among(
      Collection<TopicPartition> partitions, List<LogPosition> marks, Deadline deadline) {
    Map<TopicPartition, Long> lost = new HashMap<>();
    Map<TopicPartition, OffsetAndMetadata> read = new HashMap<>();
    for (TopicPartition partition : partitions) {
      Ledger ledger = ledgerOf(partition, marks, deadline).orElse(null);
      if (ledger == null) continue;
      if (ledger.lostFrom() != null) lost.put(partition, ledger.lostFrom());
      else read.put(partition, furthest(ledger));
    }
    lost.putAll(TruncationCheck.find(settings.brokers(), read, deadline));
    return lost;
  }

  /** A refusal with the cause and the fix, if a partition of the topic has stalled for good. */
  Optional<Refusal> find(List<LogPosition> marks, Deadline deadline) {
    List<TopicPartition> partitions = KafkaClients.partitionsOf(topic);
    return among(partitions, marks, deadline).entrySet().stream()
        .min(Comparator.comparingInt(each -> each.getKey().partition()))
        .map(
            each ->
                new Refusal(ErrorCode.SOURCE_TRUNCATED, describe(each.getKey(), each.getValue())))
        .or(
            () ->
                partitions.stream()
                    .flatMap(each -> unordered(each, marks, deadline).stream())
                    .findFirst());
  }

  /** Why a partition waits at a record that cannot be decoded for now, if one does. */
  Optional<String> blockage(Deadline deadline) {
    return KafkaClients.partitionsOf(topic).stream()
        .flatMap(partition -> ledgerOf(partition, List.of(), deadline).stream())
        .flatMap(
            ledger ->
                Optional.ofNullable(ledger.condition())
                    .map(SourceCommand.ReaderStatus::blocked)
                    .filter(blocked -> blocked.offset() == ledger.through())
                    .stream())
        .map(SourceCommand.Blocked::reason)
        .findFirst();
  }

  private Optional<Refusal> unordered(
      TopicPartition partition, List<LogPosition> marks, Deadline deadline) {
    if (!requireNonNull(collection.source()).mayMirrorTable()) return Optional.empty();
    return ledgerOf(partition, marks, deadline)
        .filter(
            ledger ->
                ledger.condition() != null
                    && Long.valueOf(ledger.through()).equals(ledger.condition().stalledAt()))
        .map(
            ledger ->
                new Refusal(
                    ErrorCode.SOURCE_STALLED, describeUnordered(partition, ledger.through())));
  }

  static String describeUnordered(TopicPartition partition, long offset) {
    String text =
        "The table was truncated at offset %d of partition %d of the topic %s. The event has no position"
            + " in the database's log, so it cannot be told which rows of the other partitions are"
            + " older, and this one is read no further. Have the connector take a new snapshot into a"
            + " new topic with one partition, and create the collection again on that.";
    return text.formatted(offset, partition.partition(), partition.topic());
  }

  static String describe(TopicPartition partition, long lostFrom) {
    String text =
        "Partition %d of the topic %s lost its records from offset %d on after Sheaf had read them,"
            + " as happens in an unclean leader election, so it is read no further. Rewind the source to keep the documents and read on. Or drop the collection and create it again, to match the topic as it is now.";
    return text.formatted(partition.partition(), partition.topic(), lostFrom);
  }

  Optional<Ledger> ledgerOf(TopicPartition partition, List<LogPosition> marks, Deadline deadline) {
    int shard = ledgerShard(collection, partition.partition());
    LogPosition position =
        marks.stream()
            .filter(each -> each.shard() == shard)
            .findAny()
            .orElse(new LogPosition(shard, -1));
    Origin origin =
        Origin.of(collection, SourceSettings.readingIdOf(collection, topic), partition.partition());
    byte[] key = ShardIngest.ledgerKey(collection.lineage(), origin);
    return settings.commandClient().committedReader().read(position, key, Ledger.class, deadline);
  }

  /** How far the partition was read. A reader of an older release reports no leader epoch. */
  private static OffsetAndMetadata furthest(Ledger ledger) {
    Reach reach = ledger.reach();
    return reach == null || reach.through() < ledger.through()
        ? new OffsetAndMetadata(ledger.through())
        : new OffsetAndMetadata(reach.through(), Optional.ofNullable(reach.leaderEpoch()), "");
  }
}
