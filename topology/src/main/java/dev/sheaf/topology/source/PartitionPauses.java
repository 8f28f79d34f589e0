package dev.sheaf.topology.source;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.cluster.LogPosition;
import dev.sheaf.topology.kafka.Backoff;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.log.SourceCommand;
import dev.sheaf.topology.log.SourceCommand.Bequeath;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.ReaderStatus;
import dev.sheaf.topology.log.SourceCommand.Remark;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.TableTruncation;
import dev.sheaf.topology.shard.ingest.CarriedColumns;
import dev.sheaf.topology.shard.ingest.ShardIngest.Ledger;
import dev.sheaf.topology.source.RecordRouter.Passed;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the slow work for which a partition is paused: a table truncation, the wait for the schema
 * registry or for a row whose primary key changed, or a key comparison after missed tombstones. The
 * work runs on helper threads, so that the consumer goes on with its other partitions and stays in
 * its group. Only the reader's thread may call this class.
 */
final class PartitionPauses implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PartitionPauses.class);

  /** The result of a key comparison. It has no offset, since no record waits for a comparison. */
  private static final Passed COMPARED = new Passed(-1, null);

  /** The result of a wait, after which the record is simply decoded again. */
  private static final Passed WAITED = new Passed(-2, null);

  private static final long REGISTRY_RETRY_MILLIS = 1_000;

  private final SourceSettings settings;
  private final CollectionEntry collection;
  private final InFlightCommands inFlight;
  private final ImplicitDeletes removals;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(work -> new Thread(work, "sheaf-source-pause"));
  private final Map<TopicPartition, Future<Passed>> running = new HashMap<>();
  private final Map<TopicPartition, TombstoneWatch> watches = new HashMap<>();
  private final Map<TopicPartition, Passed> passed = new HashMap<>();

  /** Uses only those parts of {@code collection} that a reshard does not change. */
  PartitionPauses(SourceSettings settings, CollectionEntry collection) {
    this.settings = settings;
    this.collection = collection;
    this.inFlight = new InFlightCommands(settings.catalog(), settings.commandClient());
    this.removals =
        new ImplicitDeletes(
            settings, new ShardWalks(settings, collection.name(), collection.lineage()));
  }

  /**
   * Starts watching the partitions for missed tombstones, from what earlier readers left in the
   * ledgers as of the log positions in {@code marks}.
   */
  void watch(
      TopicDescription topic,
      Set<TopicPartition> partitions,
      List<LogPosition> marks,
      Deadline deadline) {
    LostTails ledgers = new LostTails(settings, collection, topic);
    for (TopicPartition partition : partitions) {
      Ledger ledger = ledgers.ledgerOf(partition, marks, deadline).orElse(null);
      long currentAt;
      if (ledger == null || ledger.through() == 0) currentAt = System.currentTimeMillis();
      else currentAt = ledger.condition() == null ? 0 : ledger.condition().currentAt();
      watches.putIfAbsent(partition, new TombstoneWatch(currentAt));
    }
  }

  void sawGap(TopicPartition partition, TopicPolicy policy, long end) {
    watchOf(partition).sawGap(policy, end, System.currentTimeMillis());
  }

  /** Notes how far an unpaused partition has been read, and tells its ledger if it caught up. */
  void reached(TopicPartition partition, Origin origin, long position, TopicPolicy policy) {
    TombstoneWatch watch = watchOf(partition);
    if (watch.reached(
        position,
        policy,
        System.currentTimeMillis(),
        () -> requireNonNull(endsOf(List.of(partition)).get(partition)))) {
      remark(origin, new ReaderStatus(watch.currentAt(), null, null, null, null));
    }
  }

  private Map<TopicPartition, Long> endsOf(List<TopicPartition> partitions) {
    return settings.brokers().offsets(partitions, OffsetSpec.latest(), Deadlines.standard());
  }

  boolean mayCommit(TopicPartition partition) {
    return !watchOf(partition).hasMissed();
  }

  boolean isComparisonDue(TopicPartition partition, long position, long limit) {
    return !running.containsKey(partition) && watchOf(partition).isDue(position, limit);
  }

  private TombstoneWatch watchOf(TopicPartition partition) {
    return requireNonNull(watches.get(partition));
  }

  private void remark(Origin origin, ReaderStatus condition) {
    settings
        .commandClient()
        .send(LostTails.ledgerShard(collection, origin.partition()), new Remark(origin, condition));
  }

  /**
   * Starts the work that the record at {@code stop} waits for. The shards must have committed all
   * of the partition's earlier records. Returns false if the work can never be done, or not at the
   * cluster's present format level.
   */
  boolean start(TopicDescription topic, Origin origin, PartitionBatcher.Stop stop) {
    TopicPartition partition = new TopicPartition(topic.name(), origin.partition());
    if (running.containsKey(partition)) return true;
    if (!settings.isSecondLevel()) return false;
    if (stop.detour() instanceof RecordRouter.AwaitRegistry down) {
      remark(
          origin,
          new ReaderStatus(
              watchOf(partition).currentAt(),
              null,
              null,
              null,
              new SourceCommand.Blocked(stop.offset(), down.reason())));
      run(
          partition,
          () -> {
            Thread.sleep(REGISTRY_RETRY_MILLIS);
            return WAITED;
          });
      return true;
    }
    Map<TopicPartition, Long> others = new HashMap<>(endsOf(KafkaClients.partitionsOf(topic)));
    others.remove(partition);
    others.values().removeIf(end -> end == 0);
    long currentAt = watchOf(partition).currentAt();
    if (stop.detour() instanceof RecordRouter.Inherit row) {
      remark(origin, new ReaderStatus(currentAt, null, stop.offset(), row.position(), null));
      run(partition, () -> new Passed(stop.offset(), inherit(topic, others, row)));
      return true;
    }
    TableTruncation truncation = ((RecordRouter.Truncate) stop.detour()).truncation();
    if (truncation.position() == null && !others.isEmpty()) {
      LOG.error("{}", LostTails.describeUnordered(partition, stop.offset()));
      remark(origin, new ReaderStatus(currentAt, stop.offset(), null, null, null));
      return false;
    }
    run(
        partition,
        () -> {
          truncate(topic, partition, truncation);
          return new Passed(stop.offset(), null);
        });
    return true;
  }

  /** Starts removing the documents whose tombstones may have been compacted away unread. */
  void startComparing(TopicPartition partition, Origin origin) {
    watchOf(partition).startComparing(System.currentTimeMillis());
    run(
        partition,
        () -> {
          inFlight.awaitAll(collection.name(), Deadlines.standard());
          removals.removeVanished(partition, origin);
          inFlight.awaitAll(collection.name(), Deadlines.standard());
          return COMPARED;
        });
  }

  private void run(TopicPartition partition, Callable<Passed> work) {
    running.put(partition, threads.submit(work));
  }

  private void truncate(
      TopicDescription topic, TopicPartition partition, TableTruncation truncation) {
    // A truncation is read again if the group's offsets expire. It must not run again, or it would
    // remove what clients wrote since.
    boolean isRepeat =
        new LostTails(settings, collection, topic)
            .ledgerOf(partition, List.of(), Deadlines.standard())
            .filter(ledger -> ledger.through() > truncation.offset())
            .isPresent();
    if (isRepeat) return;
    inFlight.awaitAll(collection.name(), Deadlines.standard());
    removals.truncate(truncation);
    // Wait until the ids' home shards know of the removals, or they would compare later records
    // with the old versions.
    inFlight.awaitAll(collection.name(), Deadlines.standard());
  }

  /**
   * Waits for the document that a row had under its old primary key, and returns null if there is
   * none. The old row's delete may be in any of the other partitions, below the end offsets in
   * {@code others}, or may have been compacted away.
   */
  private byte @Nullable [] inherit(
      TopicDescription topic, Map<TopicPartition, Long> others, RecordRouter.Inherit row) {
    Backoff backoff = new Backoff();
    do {
      Deadline deadline = Deadlines.standard();
      others
          .entrySet()
          .removeIf(
              end ->
                  settings.unread(collection, topic, Map.ofEntries(end), deadline) == 0
                      || hasPassed(topic, end.getKey(), row.position(), deadline));
      inFlight.awaitAll(collection.name(), deadline);
      LogPosition end =
          settings
              .commandClient()
              .endPositions(List.of(CarriedColumns.shardOf(collection, row.key())), deadline)
              .get(0);
      Optional<Bequeath> found =
          settings.commandClient().committedReader().read(end, row.key(), Bequeath.class, deadline);
      if (found.isPresent()) return found.get().document();
    } while (!others.isEmpty() && backoff.within(Deadline.never()));
    return null;
  }

  /**
   * Whether waiting for the partition is pointless: it has stalled for good, or is itself waiting
   * for an old row at an event that is not known to be before {@code position}.
   */
  private boolean hasPassed(
      TopicDescription topic,
      TopicPartition partition,
      @Nullable BsonValue position,
      Deadline deadline) {
    Ledger ledger =
        new LostTails(settings, collection, topic)
            .ledgerOf(partition, List.of(), deadline)
            .orElse(null);
    if (ledger == null) return false;
    ReaderStatus condition = ledger.condition();
    if (ledger.lostFrom() != null || condition == null) return ledger.lostFrom() != null;
    Long here = ledger.through();
    BsonValue theirs = condition.position();
    return here.equals(condition.stalledAt())
        || (here.equals(condition.waitsAt())
            && (position == null || theirs == null || Values.compare(theirs, position) >= 0));
  }

  @Nullable Passed passed(TopicPartition partition) {
    return passed.get(partition);
  }

  /** Returns the partitions whose work is done, so that they can resume. Rethrows any failure. */
  Set<TopicPartition> takeFinished() {
    Set<TopicPartition> finished = new HashSet<>();
    running.forEach(
        (partition, work) -> {
          if (!work.isDone()) return;
          Passed outcome = outcomeOf(work);
          if (outcome.equals(COMPARED)) {
            watchOf(partition).compared();
          } else if (!outcome.equals(WAITED)) {
            passed.put(partition, outcome);
          }
          finished.add(partition);
        });
    running.keySet().removeAll(finished);
    return finished;
  }

  private static Passed outcomeOf(Future<Passed> done) {
    try {
      return done.get();
    } catch (ExecutionException failure) {
      throw failure.getCause() instanceof RuntimeException cause
          ? cause
          : new IllegalStateException(failure);
    } catch (InterruptedException stopping) {
      throw new InterruptException(stopping);
    }
  }

  /** Abandons all work, as at a rebalance. The partitions' next reader does it again. */
  void cancel() {
    running.values().forEach(work -> work.cancel(true));
    watches.clear();
    running.clear();
    passed.clear();
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
