package dev.sheaf.topology.cluster;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.scan.RekeyRounds;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.topology.catalog.OperationQueue;
import dev.sheaf.topology.kafka.Backoff;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.RequestId;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.UnreadableFormat;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This instance's view of the catalog, which it keeps by following the catalog's changelog. */
public final class CatalogFollower implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(CatalogFollower.class);
  private static final Duration POLL = Duration.ofSeconds(1);

  /** The catalog after one whole command, so the collections of a group agree on their chunks. */
  public record CatalogSnapshot(
      ClusterPlan plan, SortedMap<String, CollectionMetadata> collections) {
    public CollectionMetadata named(String name) {
      CollectionMetadata metadata = collections.get(name);
      if (metadata == null) throw CollectionEntry.notFound(name);
      return metadata;
    }
  }

  private final KafkaClients brokers;
  private final CommandClient commands;
  private final TopicPartition changelog;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final Thread follower = new Thread(this::follow, "sheaf-catalog");
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private final Map<Integer, CollectionMetadata> read = new HashMap<>();

  /**
   * Each collection's rounds of shard key changes. They change too often for a {@link
   * CatalogSnapshot}.
   */
  private final Map<Integer, RekeyRounds> rounds = new ConcurrentHashMap<>();

  private final Map<Integer, Long> skipped = new ConcurrentHashMap<>();
  private ClusterPlan readPlan;
  private boolean hasNews;
  private CatalogSnapshot staged;

  /**
   * No snapshot is published before this offset, since compaction may have removed keys that come
   * again later.
   */
  private long wholeFrom;

  private boolean startsAgain = true;

  /** When the follower last caught up with the changelog, or else when it began to read. */
  private long currentAt = System.currentTimeMillis();

  private volatile CatalogSnapshot snapshot;
  private volatile long position;
  private volatile @Nullable UnreadableFormat stuckAt;

  /**
   * {@code shards} is the number of shards to start with, and is used only if the cluster is new.
   */
  public CatalogFollower(
      KafkaClients brokers, TopicNames topics, CommandClient commands, int shards) {
    this.brokers = brokers;
    this.commands = commands;
    this.changelog = new TopicPartition(topics.changelog(TopicNames.CATALOG_STORE), 0);
    this.consumer = brokers.consumer(Map.of(), Map.of("auto.offset.reset", "none"));
    this.readPlan = ClusterPlan.first(shards);
    this.snapshot = new CatalogSnapshot(readPlan, new TreeMap<>());
    this.staged = snapshot;
  }

  /** Starts following, and returns once the changelog's committed records have been read. */
  public void start(Deadline deadline) {
    commands
        .send(TopicNames.CATALOG, new CatalogCommand.Found(shards(), FormatLevel.LATEST))
        .mark(deadline);
    follower.start();
    awaitPosition(new ListOffsetsOptions(IsolationLevel.READ_COMMITTED), deadline);
  }

  /**
   * Runs the listener now, and after each change to a collection or the plan. It must return
   * quickly.
   */
  public void onChange(Runnable listener) {
    listeners.add(listener);
    listener.run();
  }

  /** Whether following has stopped at a record that only a newer release can read. */
  public boolean isStuck() {
    return stuckAt != null;
  }

  /** The last snapshot that was read, which may be a moment out of date. */
  public CatalogSnapshot known() {
    return snapshot;
  }

  /**
   * Reads the changelog to its end, and returns the snapshot. It waits for open transactions too,
   * since one that has just committed may still look open.
   */
  public CatalogSnapshot latest(Deadline deadline) {
    awaitPosition(new ListOffsetsOptions(IsolationLevel.READ_UNCOMMITTED), deadline);
    return snapshot;
  }

  /**
   * The collection, perhaps a moment out of date. The catalog is read to its end before a name is
   * refused.
   */
  public CollectionMetadata cached(String name, Deadline deadline) {
    CollectionMetadata metadata = snapshot.collections().get(name);
    return metadata != null ? metadata : current(name, deadline);
  }

  public CollectionMetadata current(String name, Deadline deadline) {
    return latest(deadline).named(name);
  }

  /** All collections as of now, in the order of their names. */
  public Collection<CollectionMetadata> all(Deadline deadline) {
    return latest(deadline).collections().values();
  }

  public RekeyRounds roundsOf(int collection) {
    return rounds.getOrDefault(collection, RekeyRounds.NONE);
  }

  public long skippedBy(int view) {
    return Math.max(0, skipped.getOrDefault(view, 0L));
  }

  public ClusterPlan plan() {
    return snapshot.plan();
  }

  public ClusterPlan plan(Deadline deadline) {
    return latest(deadline).plan();
  }

  public int shards() {
    return plan().shards();
  }

  /** The operations that have work left, in the order of the queue. */
  public List<Operation> operations(Deadline deadline) {
    LogPosition end = end(deadline);
    return commands
        .committedReader()
        .read(end, KeyPrefix.QUEUE.whole(), OperationQueue.Queued.class, deadline)
        .stream()
        .flatMap(
            queued ->
                read(end, OperationQueue.keyOf(queued.operation()), Operation.class, deadline)
                    .stream())
        .toList();
  }

  /** A position in the catalog's log that is past every command sent to it so far. */
  public LogPosition end(Deadline deadline) {
    return commands.endPositions(List.of(TopicNames.CATALOG), deadline).get(0);
  }

  public <T> Optional<T> read(LogPosition after, byte[] key, Class<T> type, Deadline deadline) {
    return commands.committedReader().read(after, key, type, deadline);
  }

  /**
   * Sends the command to the catalog and waits for its outcome. Throws if the catalog refuses it.
   */
  public Outcome decide(Command command, Deadline deadline) {
    RequestId id = RequestId.fresh(System.currentTimeMillis());
    Outcome outcome = commands.call(TopicNames.CATALOG, command, id, deadline);
    outcome.check();
    return outcome;
  }

  private void awaitPosition(ListOffsetsOptions which, Deadline deadline) {
    Map<TopicPartition, OffsetSpec> asked = Map.of(changelog, OffsetSpec.latest());
    // Just after a cluster's first start, not every broker knows the topic.
    long end =
        KafkaClients.awaitDespite(
                () -> brokers.admin().listOffsets(asked, which).partitionResult(changelog),
                UnknownTopicOrPartitionException.class,
                deadline)
            .offset();
    Backoff backoff = new Backoff();
    while (position < end) {
      UnreadableFormat newer = stuckAt;
      if (newer != null) {
        throw new Refusal(ErrorCode.NEWER_FORMAT, String.valueOf(newer.getMessage()));
      }
      if (!backoff.within(deadline)) throw deadline.refusal();
    }
  }

  private void follow() {
    try (consumer) {
      consumer.assign(List.of(changelog));
      while (true) readMore();
    } catch (WakeupException closed) {
      LOG.debug("No longer following the catalog");
    } catch (UnreadableFormat newer) {
      LOG.error("No longer following the catalog. {}", newer.getMessage());
      stuckAt = newer;
    }
  }

  private void readMore() {
    try {
      if (startsAgain) startAgain();
      CatalogSnapshot before = snapshot;
      ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL);
      if (PurgePolicy.DEFAULT.outdates(currentAt, System.currentTimeMillis())) {
        // After so long, compaction may have dropped unread tombstones, so read from the start.
        startsAgain = true;
        return;
      }
      records.forEach(this::take);
      if (consumer.currentLag(changelog).orElse(-1) == 0 && !records.isEmpty()) {
        currentAt = System.currentTimeMillis();
      }
      long reached = consumer.position(changelog);
      if (reached < wholeFrom) return;
      snapshot = staged;
      position = reached;
      if (!before.equals(snapshot)) listeners.forEach(Runnable::run);
    } catch (WakeupException closed) {
      throw closed;
    } catch (InvalidOffsetException truncated) {
      startsAgain = true;
    } catch (KafkaException failure) {
      LOG.warn("Cannot read the catalog, and will try again: {}", failure.toString());
      LockSupport.parkNanos(POLL.toNanos());
    }
  }

  private void startAgain() {
    position = 0;
    read.clear();
    hasNews = true;
    currentAt = System.currentTimeMillis();
    consumer.seekToBeginning(List.of(changelog));
    wholeFrom = requireNonNull(consumer.endOffsets(List.of(changelog)).get(changelog));
    startsAgain = false;
  }

  private void take(ConsumerRecord<byte[], byte[]> record) {
    byte[] key = record.key();
    if (KeyPrefix.COLLECTION.holds(key)) {
      if (record.value() == null) {
        read.remove(KeySpace.collectionOf(key));
      } else {
        read.put(
            KeySpace.collectionOf(key),
            new CollectionMetadata(RecordCodec.decode(record.value(), CollectionEntry.class)));
      }
      hasNews = true;
    } else if (KeyPrefix.ROUNDS.holds(key)) {
      rounds.compute(
          KeySpace.collectionOf(key),
          (id, old) ->
              record.value() == null
                  ? null
                  : RecordCodec.decode(record.value(), RekeyRounds.class));
    } else if (KeyPrefix.SKIPPED.holds(key)) {
      skipped.compute(
          KeySpace.collectionOf(key),
          (id, old) ->
              record.value() == null
                  ? null
                  : RecordCodec.decode(record.value(), MachineState.StoredCount.class).value());
    } else if (KeyPrefix.PLAN.holds(key)) {
      readPlan = RecordCodec.decode(record.value(), ClusterPlan.class);
      hasNews = true;
    } else if (KeyPrefix.APPLIED.holds(key) && hasNews) {
      SortedMap<String, CollectionMetadata> byName = new TreeMap<>();
      read.values().stream()
          .filter(metadata -> !metadata.entry().isSuccessor())
          .forEach(metadata -> byName.put(metadata.entry().name(), metadata));
      staged = new CatalogSnapshot(readPlan, Collections.unmodifiableSortedMap(byName));
      hasNews = false;
    }
  }

  @Override
  public void close() {
    listeners.clear();
    consumer.wakeup();
  }
}
