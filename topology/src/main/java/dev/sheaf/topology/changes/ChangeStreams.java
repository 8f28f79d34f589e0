package dev.sheaf.topology.changes;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.kafka.Backoff;
import dev.sheaf.topology.kafka.ChangeTopic;
import dev.sheaf.topology.kafka.ClusterFacts;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TruncationCheck;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.store.CollectionMetadata;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/**
 * Starts and resumes subscriptions to a collection's changes. Any instance can resume one, since
 * the topic and the event id hold all its state.
 */
public final class ChangeStreams {

  /** From this format level on, every instance can parse an event id that has a leader epoch. */
  private static final int EPOCHS_LEVEL = 2;

  private final KafkaClients brokers;
  private final String topic;
  private final CatalogFollower catalog;
  private final ClusterFacts facts;
  private final ChangeEnds ends;

  /** By the {@linkplain #logOf topic} and the partition. */
  private final Map<List<Integer>, SharedTail> tails = new HashMap<>();

  public ChangeStreams(
      KafkaClients brokers,
      String topic,
      ClusterFacts facts,
      CatalogFollower catalog,
      ChangeEnds ends) {
    this.ends = ends;
    this.brokers = brokers;
    this.topic = topic;
    this.catalog = catalog;
    this.facts = facts;
  }

  /** The starting position is fixed before this returns. */
  public Subscription subscribe(String name, ChangeQuery query) {
    Deadline deadline = Deadlines.standard();
    String lastEventId = query.lastEventId();
    EventId start;
    if (lastEventId != null && !lastEventId.isEmpty()) {
      start = resumed(name, EventId.parse(lastEventId), deadline);
    } else {
      start = query.since() == null ? now(name, deadline) : since(name, query.since(), deadline);
    }

    OfCollection collection = new OfCollection(catalog.cached(name, deadline).entry());
    return new Subscription(
        start,
        query.since() == null && (lastEventId == null || lastEventId.isEmpty()),
        query.filter(),
        collection);
  }

  /** The first change of this time or later. Refuses if any such change may be gone. */
  private EventId since(String name, long millis, Deadline deadline) {
    EventId end = now(name, deadline);
    TopicPartition partition = partitionOf(end.lineage());
    long found =
        requireNonNull(
            brokers
                .offsets(List.of(partition), OffsetSpec.forTimestamp(Math.max(0, millis)), deadline)
                .get(partition));
    EventId start = found < 0 || found > end.next() ? end : end.at(found, end.leaderEpoch());
    long oldest = position(partition, OffsetSpec.earliest(), deadline).offset();
    Long turnedOn = catalog.cached(name, deadline).entry().flows().changesSince();
    boolean isFirstTopic =
        brokers
            .describe(topic, deadline)
            .filter(now -> now.topicId().equals(facts.firstChanges()))
            .isPresent();
    boolean hasExpired =
        oldest > 0
            && millis < System.currentTimeMillis() - catalog.plan().purging().kept().toMillis();
    // A change from before that time shows that none is missing since.
    boolean mayLack =
        start.next() <= oldest
            && (hasExpired || !isFirstTopic || ends.beginsAfterLoss(partition, deadline));
    if (mayLack || (turnedOn != null && millis < turnedOn) || ends.hasGap(partition, deadline)) {
      throw new Refusal(
          ErrorCode.CHANGES_GONE,
          "Changes from that time are not kept, or not all of them. Listen from now, and then read the collection afresh.");
    }
    return start;
  }

  private EventId now(String name, Deadline deadline) {
    CollectionEntry collection = catalog.current(name, deadline).entry();
    if (!collection.changes()) {
      throw new Refusal(
          ErrorCode.CHANGES_NOT_KEPT,
          "The collection '%s' keeps no changes. Give it \"changes\": true first.".formatted(name));
    }
    TopicPartition partition = partitionOf(collection.lineage());
    Backoff backoff = new Backoff();
    OptionalInt log = logOf(partition, deadline);
    while (log.isEmpty()) {
      // The changes topic was deleted, and is about to be created again.
      if (!backoff.within(deadline)) throw deadline.refusal();
      log = logOf(partition, deadline);
    }
    OffsetAndMetadata end = position(partition, OffsetSpec.latest(), deadline);
    // Changes below the end are not sent, so wait until they are committed and can be queried.
    ListOffsetsOptions committed = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED);
    while (true) {
      var asked = brokers.admin().listOffsets(Map.of(partition, OffsetSpec.latest()), committed);
      if (KafkaClients.await(asked.partitionResult(partition), deadline).offset() >= end.offset()) {
        break;
      }
      if (!backoff.within(deadline)) throw deadline.refusal();
    }
    return new EventId(
        log.getAsInt() ^ spellOf(collection),
        collection.lineage(),
        end.offset(),
        end.leaderEpoch());
  }

  private EventId resumed(String name, EventId id, Deadline deadline) {
    if (!isOf(id, () -> catalog.current(name, deadline))) {
      throw gone("is of a collection that has been dropped, or of another one");
    }
    TopicPartition partition = partitionOf(id.lineage());
    if (!hasTopicOf(id, catalog.cached(name, deadline).entry(), deadline)) {
      throw gone(
          "is from before changes were turned off or their topic was deleted, or of another cluster");
    }
    // Read the epoch before the checks, so that any later leader causes another check.
    Optional<Integer> epoch = position(partition, OffsetSpec.latest(), deadline).leaderEpoch();
    Optional<String> loss = lossAt(id, deadline);
    if (loss.isPresent()) throw gone(loss.get());
    return id.at(id.next(), epoch);
  }

  /** Why a listener cannot resume from this id without missing changes, or empty if it can. */
  private Optional<String> lossAt(EventId id, Deadline deadline) {
    TopicPartition partition = partitionOf(id.lineage());
    // Check for a gap first, since a gap is forgotten once all records before it have been deleted.
    if (ends.hasGap(partition, deadline)
        || TruncationCheck.find(brokers, partition, id.position(), deadline).isPresent()) {
      return Optional.of("is from before Kafka lost some changes");
    }
    if (id.next() >= position(partition, OffsetSpec.earliest(), deadline).offset()) {
      return Optional.empty();
    }
    return Optional.of(
        "is too old: changes are kept for half of --purge-within, which makes 7 days by default, unless Kafka loses some");
  }

  private boolean hasTopicOf(EventId id, CollectionEntry collection, Deadline deadline) {
    return logOf(partitionOf(id.lineage()), deadline)
        .equals(OptionalInt.of(id.log() ^ spellOf(collection)));
  }

  /**
   * Tells the times apart for which a collection had changes turned on, since no stream may pass
   * over what lies between them.
   */
  private static int spellOf(CollectionEntry collection) {
    return Objects.hashCode(collection.flows().changesSince());
  }

  /**
   * The {@link EventId#log} of the present changes topic, or empty if the partition does not exist.
   * For the cluster's first changes topic, it comes from the cluster's identity alone.
   */
  private OptionalInt logOf(TopicPartition partition, Deadline deadline) {
    TopicDescription found = brokers.describe(topic, deadline).orElse(null);
    if (found == null || found.partitions().size() <= partition.partition()) {
      return OptionalInt.empty();
    }
    long bits = facts.identity().getLeastSignificantBits();
    if (!found.topicId().equals(facts.firstChanges())) {
      bits ^= found.topicId().getLeastSignificantBits();
    }
    return OptionalInt.of((int) bits);
  }

  private final class OfCollection implements Subscription.Surroundings {
    private CollectionEntry collection;

    OfCollection(CollectionEntry collection) {
      this.collection = collection;
    }

    @Override
    public List<FieldPath> keyFields() {
      return collection.layout().key().pattern().paths();
    }

    @Override
    public Optional<String> presentName() {
      Map<String, CollectionMetadata> all = catalog.known().collections();
      return Stream.concat(Stream.ofNullable(all.get(collection.name())), all.values().stream())
          .map(CollectionMetadata::entry)
          .filter(each -> each.lineage() == collection.lineage())
          .map(CollectionEntry::name)
          .findFirst();
    }

    @Override
    public OptionalLong endIfDropped(EventId id) {
      Deadline deadline = Deadlines.standard();
      CollectionMetadata now = catalog.known().collections().get(collection.name());
      if (now != null && isOf(id, () -> now) && spellOf(now.entry()) == spellOf(collection)) {
        collection = now.entry();
        return OptionalLong.empty();
      }
      return OptionalLong.of(
          position(partitionOf(id.lineage()), OffsetSpec.latest(), deadline).offset());
    }

    @Override
    public ChangeReader readerAt(EventId id) {
      TopicPartition partition = partitionOf(id.lineage());
      OptionalInt log = OptionalInt.of(id.log() ^ spellOf(collection));
      return new ChangeReader(
          brokers,
          partition,
          id.position(),
          new ChangeReader.TopicChecks() {
            @Override
            public boolean isSameTopic() {
              return logOf(partition, Deadlines.standard()).equals(log);
            }

            @Override
            public boolean hasAllAfter(OffsetAndMetadata position) {
              return lossAt(id.at(position.offset(), position.leaderEpoch()), Deadlines.standard())
                  .isEmpty();
            }
          });
    }

    @Override
    public Optional<SharedTail> joinTail(EventId id, boolean isAtEnd) {
      List<Integer> which =
          List.of(id.log() ^ spellOf(collection), ChangeTopic.partitionOf(id.lineage()));
      synchronized (tails) {
        tails.values().removeIf(SharedTail::hasEnded);
        if (isAtEnd) tails.computeIfAbsent(which, none -> new SharedTail(readerAt(id), id.next()));
        return Optional.ofNullable(tails.get(which)).filter(tail -> tail.join(id.next()));
      }
    }

    @Override
    public String textOf(EventId id) {
      boolean keepsEpoch = catalog.plan().level() >= EPOCHS_LEVEL;
      return (keepsEpoch ? id : id.at(id.next(), Optional.empty())).toString();
    }
  }

  private static boolean isOf(EventId id, Supplier<CollectionMetadata> collection) {
    try {
      CollectionEntry entry = collection.get().entry();
      return entry.changes() && entry.lineage() == id.lineage();
    } catch (Refusal refusal) {
      if (refusal.kind() == Refusal.Kind.NOT_FOUND) return false;
      throw refusal;
    }
  }

  private TopicPartition partitionOf(int lineage) {
    return new TopicPartition(topic, ChangeTopic.partitionOf(lineage));
  }

  private OffsetAndMetadata position(
      TopicPartition partition, OffsetSpec which, Deadline deadline) {
    return requireNonNull(brokers.positions(List.of(partition), which, deadline).get(partition));
  }

  private static Refusal gone(String reason) {
    return new Refusal(
        ErrorCode.CHANGES_GONE,
        "The Last-Event-ID or resume token %s. Listen without it, and then read the collection afresh."
            .formatted(reason));
  }
}
