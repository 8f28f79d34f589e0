package dev.sheaf.topology.source;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.kafka.ClusterFacts;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandBatches;
import dev.sheaf.topology.log.SequencerCommand;
import dev.sheaf.topology.log.SourceCommand.Account;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Reach;
import dev.sheaf.topology.log.SourceCommand.Take;
import dev.sheaf.topology.log.SourceCommand.Unusable;
import dev.sheaf.topology.metadata.CollectionEntry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Batches one source partition's records into commands for the shards. Each command names where the
 * previous one to its shard ended, so that the shard notices a lost command. A new batcher is made
 * whenever reading restarts from the committed offset.
 */
final class PartitionBatcher {
  private static final long UNANNOUNCED = -1;

  private final Origin origin;
  private final RecordRouter router;
  private final int ledgerShard;
  private final long version;
  private final int maxCopiedBytes;
  private final Map<Integer, Long> lastTake = new HashMap<>();
  private long lastAccount = UNANNOUNCED;
  private long from;

  PartitionBatcher(
      Origin origin,
      RecordRouter router,
      CollectionEntry collection,
      ClusterFacts facts,
      long from) {
    this.origin = origin;
    this.router = router;
    this.ledgerShard = LostTails.ledgerShard(collection, origin.partition());
    this.version = collection.layout().chunks().version();
    this.maxCopiedBytes = facts.maxRecordBytes() / 2;
    this.from = from;
  }

  /** The offset of the first record that has not been sent yet. */
  long next() {
    return from;
  }

  boolean hasNewsAt(long position) {
    return position > lastAccount;
  }

  /**
   * Tells the ledger how far the next commands will go, if they have records. If a shard took a
   * record that the ledger never heard of, no later reader could detect that the topic lost it.
   */
  void announce(Reach reach, BiConsumer<Integer, Command> to) {
    if (reach.through() > from) to.accept(ledgerShard, account(from, List.of(), reach));
  }

  /**
   * Decoded records that are ready to send, and the record at which the partition must pause, if
   * any.
   */
  record PendingRecords(
      Map<Integer, List<RecordRouter.RoutedChange>> byShard,
      List<Unusable> unusable,
      int records,
      @Nullable Stop stop) {}

  record Stop(long offset, RecordRouter.PauseReason detour) {}

  PendingRecords decode(
      List<ConsumerRecord<byte[], byte[]>> records, RecordRouter.@Nullable Passed passed) {
    Map<Integer, List<RecordRouter.RoutedChange>> byShard = new TreeMap<>();
    List<Unusable> unusable = new ArrayList<>();
    for (int index = 0; index < records.size(); index++) {
      ConsumerRecord<byte[], byte[]> record = records.get(index);
      try {
        RecordRouter.Decoded decoded = router.decode(origin, record, passed);
        if (decoded instanceof RecordRouter.PauseReason detour) {
          return new PendingRecords(byShard, unusable, index, new Stop(record.offset(), detour));
        }
        for (RecordRouter.RoutedChange routed : ((RecordRouter.RoutedChanges) decoded).changes()) {
          for (int shard : routed.shards()) {
            byShard.computeIfAbsent(shard, none -> new ArrayList<>()).add(routed);
          }
        }
      } catch (Refusal refusal) {
        unusable.add(unusable(record, refusal));
      }
    }
    return new PendingRecords(byShard, unusable, records.size(), null);
  }

  PendingRecords rejecting(ConsumerRecord<byte[], byte[]> record, Refusal refusal) {
    return new PendingRecords(Map.of(), List.of(unusable(record, refusal)), 1, null);
  }

  /**
   * Sends the records to their shards, then tells the ledger of the rejected records and that all
   * offsets below {@code reach} have been read.
   */
  void send(PendingRecords records, Reach reach, BiConsumer<Integer, Command> to) {
    records
        .byShard()
        .forEach(
            (shard, all) -> {
              for (var batch :
                  CommandBatches.of(
                      all,
                      each -> each.change().document().length,
                      (last, next) -> last.change().offset() != next.change().offset())) {
                Take take = take(shard, batch);
                to.accept(shard, router.isSequenced() ? new SequencerCommand.Enqueue(take) : take);
              }
            });
    for (var batch :
        CommandBatches.of(
            records.unusable(), each -> each.copiedBytes() + each.reason().length())) {
      to.accept(ledgerShard, account(batch.get(batch.size() - 1).offset() + 1, batch, reach));
    }
    if (hasNewsAt(reach.through())) {
      to.accept(ledgerShard, account(reach.through(), List.of(), reach));
    }
  }

  /**
   * Describes a rejected record. Its key and value are left out if they would not fit in a command.
   */
  private Unusable unusable(ConsumerRecord<byte[], byte[]> record, Refusal refusal) {
    Long time = router.isSecondLevel() ? Long.valueOf(record.timestamp()) : null;
    Unusable copy =
        Unusable.of(record.offset(), refusal.detail(), record.key(), record.value()).at(time);
    return copy.copiedBytes() <= maxCopiedBytes
        ? copy
        : Unusable.of(record.offset(), refusal.detail(), null, null).at(time);
  }

  private Take take(int shard, List<RecordRouter.RoutedChange> batch) {
    List<Change> direct = new ArrayList<>();
    List<Change> tracked = new ArrayList<>();
    batch.forEach(each -> (each.tracked() ? tracked : direct).add(each.change()));
    long previous = lastTake.getOrDefault(shard, 0L);
    long through = batch.get(batch.size() - 1).change().offset() + 1;
    lastTake.put(shard, through);
    return new Take(origin, version, previous, through, direct, tracked);
  }

  private Account account(long through, List<Unusable> unusable, Reach reach) {
    Account account =
        new Account(origin, Math.max(0, lastAccount), from, through, unusable, reach, null);
    lastAccount = through;
    from = through;
    return account;
  }
}
