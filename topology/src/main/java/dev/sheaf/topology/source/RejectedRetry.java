package dev.sheaf.topology.source;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.kafka.Backoff;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.SourceCommand;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Reach;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.Flows;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.SourcePosition;
import dev.sheaf.topology.source.RecordReader.DecodedRecord;
import dev.sheaf.topology.source.format.SchemaRegistry;
import dev.sheaf.topology.source.format.SourceFormat;
import dev.sheaf.topology.store.CollectionMetadata;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Tries a collection's rejected records again, while its source is held. It reads them from the
 * source's topic, and also all that came after them: only that shows whether a newer record has
 * replaced or deleted the same id, in which case the old one is dropped.
 */
final class RejectedRetry implements AutoCloseable {
  /** The offsets of all of them are held in memory. */
  private static final int MAX_RECORDS = 4_000_000;

  /** The ids of this many are held at once. Each such round reads the rest of the topic. */
  private static final int ROUND_RECORDS = 100_000;

  private static final Duration POLL = Duration.ofMillis(200);

  /** What one rejected record does to one id. */
  private record RetriedChange(long offset, long time, @Nullable BsonValue version) {}

  private record Dropped(long offset, ByteKey id) {}

  private final SourceSettings settings;
  private final CollectionMetadata collection;
  private final TopicDescription topic;
  private final Runnable checkWanted;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final Map<Integer, long[]> rejected = new TreeMap<>();

  /** {@code checkWanted} throws once the operation has been cancelled. */
  RejectedRetry(SourceSettings settings, CollectionMetadata collection, Runnable checkWanted) {
    this.settings = settings;
    this.collection = collection;
    this.checkWanted = checkWanted;
    String name = collection.entry().requireSource().topic();
    this.topic =
        settings
            .brokers()
            .describe(name, Deadlines.standard())
            .orElseThrow(() -> SourceStatus.topicMissing(name));
    this.consumer =
        settings
            .brokers()
            .consumer(Map.of("max.poll.records", 2_000), Map.of("auto.offset.reset", "earliest"));
  }

  /** Records that the topic no longer has stay listed. */
  void run() {
    Rejections listed = new Rejections(settings, collection.entry(), Deadlines.standard());
    if (listed.total() > MAX_RECORDS) {
      throw new Refusal(
          ErrorCode.TOO_MANY_REJECTED,
          "A retry takes %d records at most. Rewind the source instead.".formatted(MAX_RECORDS));
    }
    List<SourcePosition> oldest =
        new SourceStarts(settings).positions(topic, OffsetSpec.earliest(), Deadlines.standard());
    Map<Integer, LongStream.Builder> offsets = new HashMap<>();
    listed.forEach(
        each -> {
          if (each.isFrom(oldest) && each.offset() < cutOf(each.partition())) {
            offsets
                .computeIfAbsent(each.partition(), none -> LongStream.builder())
                .add(each.offset());
          }
        });
    offsets.forEach(
        (partition, its) -> rejected.put(partition, its.build().sorted().distinct().toArray()));
    for (Map.Entry<Integer, long[]> partition : rejected.entrySet()) {
      long[] all = partition.getValue();
      for (int first = 0; first < all.length; first += ROUND_RECORDS) {
        long end = all[Math.min(all.length, first + ROUND_RECORDS) - 1] + 1;
        send(partition.getKey(), all[first], end, superseded(partition.getKey(), all[first], end));
      }
    }
    new InFlightCommands(settings.catalog(), settings.commandClient())
        .awaitAll(collection.entry().name(), Deadlines.standard());
    listed.forget(oldest);
  }

  /** What the rejected records in {@code [from, end)} must no longer do. */
  private Set<Dropped> superseded(int partition, long from, long end) {
    Map<ByteKey, List<RetriedChange>> candidates = new HashMap<>();
    Set<Dropped> dropped = new HashSet<>();
    decode(
        partition,
        from,
        offset -> offset < (candidates.isEmpty() ? end : cutOf(partition)),
        (record, read) -> {
          if (!isRejected(partition, record.offset())) {
            drop(candidates, read, candidate -> true, dropped);
          } else if (record.offset() < end
              && read instanceof DecodedRecord change
              && !change.isAlwaysNew()) {
            candidates
                .computeIfAbsent(idOf(change.change()), none -> new ArrayList<>(1))
                .add(new RetriedChange(record.offset(), record.timestamp(), versionOf(change)));
          }
        });
    if (candidates.isEmpty()) return dropped;
    long since =
        candidates.values().stream()
            .flatMap(List::stream)
            .mapToLong(RetriedChange::time)
            .min()
            .orElseThrow();
    // Partitions have no order among them, so the records' times decide.
    for (SourcePosition other :
        new SourceStarts(settings).positionsAt(topic, Math.max(0, since), Deadlines.standard())) {
      if (other.partition() == partition) continue;
      decode(
          other.partition(),
          other.offset(),
          offset -> offset < cutOf(other.partition()) && !candidates.isEmpty(),
          (record, read) ->
              drop(candidates, read, candidate -> candidate.time() < record.timestamp(), dropped));
    }
    return dropped;
  }

  private void drop(
      Map<ByteKey, List<RetriedChange>> candidates,
      RecordReader.ReadRecord later,
      Predicate<RetriedChange> isEarlier,
      Set<Dropped> dropped) {
    BsonValue version = later instanceof DecodedRecord change ? versionOf(change) : null;
    for (ByteKey id :
        later instanceof DecodedRecord change
            ? List.of(idOf(change.change()))
            : List.copyOf(candidates.keySet())) {
      candidates.computeIfPresent(
          id,
          (same, ofId) -> {
            List<RetriedChange> gone =
                ofId.stream()
                    .filter(isEarlier)
                    .filter(
                        each ->
                            version == null
                                || each.version() == null
                                || Values.compare(each.version(), version) <= 0)
                    .toList();
            gone.forEach(each -> dropped.add(new Dropped(each.offset(), id)));
            ofId.removeAll(gone);
            return ofId.isEmpty() ? null : ofId;
          });
    }
  }

  private @Nullable BsonValue versionOf(DecodedRecord read) {
    return read.change().deletes()
        ? read.version()
        : collection.storedVersionOf(read.change().document());
  }

  private static ByteKey idOf(SourceCommand.Change change) {
    return ByteKey.of(IdentityFields.idOf(change.document()));
  }

  private void decode(
      int partition,
      long from,
      LongPredicate goesOn,
      BiConsumer<ConsumerRecord<byte[], byte[]>, RecordReader.ReadRecord> visitor) {
    // A record that is filtered out now may have been stored under earlier settings.
    RecordReader reader =
        new RecordReader(
            collection.entry().requireSource().withoutFilters(),
            collection.layout().key().pattern().paths(),
            settings.documentLimit(),
            settings.registry());
    Origin origin = Origin.of(collection.entry(), topic.topicId().toString(), partition);
    read(
        partition,
        from,
        goesOn,
        records -> {
          for (ConsumerRecord<byte[], byte[]> record : records) {
            try {
              if (goesOn.test(record.offset())) {
                reader.read(origin, record).forEach(read -> visitor.accept(record, read));
              }
            } catch (Refusal unusable) {
              // It names no id, so it replaces nothing.
            } catch (SchemaRegistry.RegistryUnavailable down) {
              throw registryDown(String.valueOf(down.getMessage()));
            }
          }
        });
  }

  private void send(int partition, long from, long end, Set<Dropped> dropped) {
    CollectionEntry entry = collection.entry();
    RecordRouter router =
        new RecordRouter(
            collection,
            settings,
            TopicPolicy.of(settings.brokers(), topic.name(), Deadlines.standard()),
            true);
    Origin origin =
        Origin.of(entry, Flows.Reading.retryIdOf(topic.topicId().toString()), partition);
    read(
        partition,
        from,
        offset -> offset < end,
        polled -> {
          List<ConsumerRecord<byte[], byte[]>> left =
              polled.stream()
                  .filter(each -> each.offset() < end && isRejected(partition, each.offset()))
                  .toList();
          while (!left.isEmpty()) {
            left = left.subList(sendSome(origin, router, left, dropped), left.size());
          }
        });
  }

  /**
   * Sends the first of the records until the shards have taken them, and returns how many those
   * were.
   */
  private int sendSome(
      Origin origin,
      RecordRouter router,
      List<ConsumerRecord<byte[], byte[]>> records,
      Set<Dropped> dropped) {
    for (Backoff backoff = new Backoff(); ; backoff.within(Deadline.never())) {
      checkWanted.run();
      long first = records.get(0).offset();
      PartitionBatcher batcher =
          new PartitionBatcher(origin, router, collection.entry(), settings.facts(), first);
      PartitionBatcher.PendingRecords pending = batcher.decode(records, null);
      if (pending.records() == 0) {
        RecordRouter.PauseReason reason = requireNonNull(pending.stop()).detour();
        if (reason instanceof RecordRouter.AwaitRegistry down) throw registryDown(down.reason());
        pending =
            batcher.rejecting(
                records.get(0),
                SourceFormat.unusable(
                    "A truncation or a change of primary key cannot be retried out of its order. Rewind the source instead."));
      }
      pending
          .byShard()
          .values()
          .forEach(
              changes ->
                  changes.removeIf(
                      each ->
                          dropped.contains(
                              new Dropped(each.change().offset(), idOf(each.change())))));
      SentBatch sent = new SentBatch(settings.commandClient());
      batcher.send(
          pending, new Reach(records.get(pending.records() - 1).offset() + 1, null), sent::send);
      if (!sent.wasTaken(Deadlines.standard())) continue;
      new InFlightCommands(settings.catalog(), settings.commandClient())
          .awaitRoom(collection.entry(), Deadlines.standard());
      return pending.records();
    }
  }

  private void read(
      int partition,
      long from,
      LongPredicate goesOn,
      Consumer<List<ConsumerRecord<byte[], byte[]>>> visitor) {
    TopicPartition source = new TopicPartition(topic.name(), partition);
    consumer.assign(List.of(source));
    consumer.seek(source, from);
    // The end may be below the cut, if the partition has lost its tail.
    long end = requireNonNull(consumer.endOffsets(List.of(source)).get(source));
    while (consumer.position(source) < end && goesOn.test(consumer.position(source))) {
      checkWanted.run();
      visitor.accept(consumer.poll(POLL).records(source));
    }
  }

  private boolean isRejected(int partition, long offset) {
    return Arrays.binarySearch(rejected.getOrDefault(partition, new long[0]), offset) >= 0;
  }

  private long cutOf(int partition) {
    return collection
        .entry()
        .floorOf(collection.entry().reading().idOf(topic.topicId().toString()), partition);
  }

  private static Refusal registryDown(String reason) {
    return new Refusal(ErrorCode.REGISTRY_UNAVAILABLE, reason);
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
