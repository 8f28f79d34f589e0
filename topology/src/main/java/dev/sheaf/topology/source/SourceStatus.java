package dev.sheaf.topology.source;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.cluster.CommittedReader;
import dev.sheaf.topology.cluster.LogPosition;
import dev.sheaf.topology.kafka.Backoff;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.SourcePosition;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.shard.ingest.ShardIngest.Ledger;
import dev.sheaf.topology.store.KeyPrefix;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/** Reports on a collection's source, and waits for the collection to catch up with it. */
public final class SourceStatus {
  /** A description should come soon, even if it then lacks some of the status. */
  private static final long STATUS_MILLIS = 3_000;

  /** A topic that was just created may not have reached the broker that is asked. */
  private static final long NEW_TOPIC_MILLIS = 500;

  /** How often a sync that waits looks whether the source has stalled for good. */
  private static final long LOSS_MILLIS = 1_000;

  /** {@code WAITING} means that the topic does not exist yet. */
  public enum SourceState {
    RUNNING,
    WAITING,
    PAUSED,
    STALLED
  }

  /**
   * How a source is doing. A count is null if it could not be learnt in time.
   *
   * @param skipped how many offsets Kafka deleted before they were read
   * @param error why it has stalled
   */
  public record SourceHealth(
      SourceState state,
      @Nullable Long lag,
      @Nullable Long skipped,
      @Nullable Long rejected,
      Optional<String> error,
      Optional<String> warning) {}

  private final SourceSettings settings;
  private final CatalogFollower catalog;
  private final SourceReaders readers;
  private final TypeSamples types;

  public SourceStatus(SourceSettings settings, CatalogFollower catalog, SourceReaders readers) {
    this.settings = settings;
    this.catalog = catalog;
    this.readers = readers;
    this.types = new TypeSamples(settings);
  }

  /**
   * Returns once what was in the source, or the given records, can be queried. It refuses if some
   * never can be.
   *
   * @param acceptSkipped how many offsets the caller knows to be gone before they were read
   */
  public List<LogPosition> sync(
      CollectionEntry collection,
      Optional<BsonDocument> offsets,
      long acceptSkipped,
      Deadline deadline) {
    SourceSpec source = collection.source();
    if (source == null) {
      if (offsets.filter(given -> !given.isEmpty()).isPresent()) {
        throw badOffsets("the collection has no source");
      }
      return settle(deadline);
    }
    TopicDescription topic = awaitTopic(source.topic(), deadline);
    Map<TopicPartition, Long> targets =
        offsets.isPresent() ? targets(topic, offsets.get()) : ends(topic, deadline);
    awaitRead(collection, topic, targets, deadline);
    noteIfCaughtUp(catalog.cached(collection.name(), deadline).entry(), deadline);
    List<LogPosition> ends = inFlight().awaitSentOn(collection.name(), deadline);
    requireTails(collection, topic, ends, deadline);
    long skipped = skipped(collection, ends, deadline);
    if (skipped <= acceptSkipped) return ends;
    String detail =
        "Kafka deleted %d offsets of the topic %s before Sheaf had read them, so their records are"
            + " missing. All the others can be queried. To go on without them, add \"acceptSkipped\":"
            + " %1$d to the request.";
    throw new Refusal(ErrorCode.SOURCE_SKIPPED, detail.formatted(skipped, topic.name()))
        .with("skipped", new BsonInt64(skipped));
  }

  InFlightCommands inFlight() {
    return new InFlightCommands(catalog, settings.commandClient());
  }

  private List<LogPosition> settle(Deadline deadline) {
    return settings.commandClient().settle(catalog.plan(deadline).allShards(), deadline);
  }

  private TopicDescription awaitTopic(String name, Deadline deadline) {
    Deadline grace = Deadlines.in(Math.min(NEW_TOPIC_MILLIS, deadline.remainingMillis() / 2));
    Backoff backoff = new Backoff();
    do {
      Optional<TopicDescription> topic = settings.brokers().describe(name, deadline);
      if (topic.isPresent()) return topic.get();
    } while (backoff.within(grace));
    throw topicMissing(name);
  }

  static Refusal topicMissing(String name) {
    return new Refusal(
        ErrorCode.SOURCE_TOPIC_MISSING,
        "The source's topic %s does not exist. Check its spelling, or create it and try again."
            .formatted(name));
  }

  private void requireTails(
      CollectionEntry collection,
      TopicDescription topic,
      List<LogPosition> marks,
      Deadline deadline) {
    Optional<Refusal> stall = new LostTails(settings, collection, topic).find(marks, deadline);
    if (stall.isPresent()) throw stall.get();
  }

  private long skipped(CollectionEntry collection, List<LogPosition> ends, Deadline deadline) {
    CommittedReader committed = settings.commandClient().committedReader();
    return ends.stream()
        .flatMap(
            end ->
                committed
                    .read(end, KeyPrefix.LEDGER.of(collection.lineage()), Ledger.class, deadline)
                    .stream())
        .mapToLong(Ledger::skipped)
        .sum();
  }

  private static Map<TopicPartition, Long> targets(TopicDescription topic, BsonDocument offsets) {
    Map<String, TopicPartition> partitions = new HashMap<>();
    KafkaClients.partitionsOf(topic).forEach(each -> partitions.put("" + each.partition(), each));
    Members given = Members.of("'offsets'", offsets, offsets.keySet().toArray(String[]::new));
    Map<TopicPartition, Long> targets = new HashMap<>();
    for (String number : offsets.keySet()) {
      TopicPartition partition = partitions.get(number);
      if (partition == null) {
        throw badOffsets(
            "the topic has partitions 0 to %d, and none is %s"
                .formatted(partitions.size() - 1, Excerpt.of(new BsonString(number))));
      }
      given
          .whole(number, 0, Long.MAX_VALUE - 1)
          .ifPresent(last -> targets.put(partition, last + 1));
    }
    return targets;
  }

  private static Refusal badOffsets(String reason) {
    return new Refusal(
        ErrorCode.INVALID_OFFSETS, "Cannot wait for 'offsets': %s.".formatted(reason));
  }

  private void awaitRead(
      CollectionEntry collection,
      TopicDescription topic,
      Map<TopicPartition, Long> targets,
      Deadline deadline) {
    Backoff backoff = new Backoff();
    Deadline nextLook = Deadlines.in(LOSS_MILLIS);
    for (CollectionEntry now = collection; settings.unread(now, topic, targets, deadline) > 0; ) {
      if (now.requireSource().isPaused()) {
        throw new Refusal(
            ErrorCode.SOURCE_PAUSED,
            "The source is paused, and its topic has records that it has not read. Set \"paused\": false first.");
      }
      if (!backoff.within(deadline)) throw deadline.refusal();
      if (nextLook.passed() && deadline.remainingMillis() > SourceSettings.SHORTEST_CALL_MILLIS) {
        requireTails(now, topic, List.of(), deadline);
        nextLook = Deadlines.in(LOSS_MILLIS);
      }
      now = catalog.cached(collection.name(), deadline).entry();
      if (now.lineage() != collection.lineage()) throw CollectionEntry.notFound(collection.name());
      if (!now.requireSource().topic().equals(topic.name())) {
        throw new Refusal(
            ErrorCode.NO_SOURCE, "The source was given another topic meanwhile. Sync again.");
      }
    }
  }

  /**
   * Tells the catalog if the collection has now taken in the backlog with which its source began.
   */
  void noteIfCaughtUp(CollectionEntry collection, Deadline deadline) {
    List<SourcePosition> backlog = collection.reading().backlog();
    if (backlog.isEmpty() || !hasReached(collection, backlog, deadline)) return;
    inFlight().awaitSentOn(collection.name(), deadline);
    catalog.decide(
        new CatalogCommand.CaughtUp(collection.id(), collection.reading().startedAt()), deadline);
  }

  /** How many of the source's offsets the shards have yet to commit. */
  public long lag(CollectionEntry collection, Deadline deadline) {
    return topicOf(collection, deadline)
        .map(found -> settings.unread(collection, found, ends(found, deadline), deadline))
        .orElse(0L);
  }

  /** Whether the shards have committed all below the positions that can still be read. */
  boolean hasReached(CollectionEntry collection, List<SourcePosition> cut, Deadline deadline) {
    TopicDescription topic = topicOf(collection, deadline).orElse(null);
    if (topic == null) return true;
    Map<TopicPartition, Long> targets = new HashMap<>();
    settings
        .brokers()
        .offsets(KafkaClients.partitionsOf(topic), OffsetSpec.earliest(), deadline)
        .forEach(
            (partition, oldest) -> {
              long target =
                  SourcePosition.offsetIn(
                      cut, SourceSettings.readingIdOf(collection, topic), partition.partition());
              if (target > oldest) targets.put(partition, target);
            });
    if (settings.unread(collection, topic, targets, deadline) == 0) return true;
    // A partition that lost its tail would never get there.
    LostTails tails = new LostTails(settings, collection, topic);
    Set<TopicPartition> lost = tails.among(targets.keySet(), List.of(), deadline).keySet();
    return targets.keySet().removeAll(lost)
        && settings.unread(collection, topic, targets, deadline) == 0;
  }

  public SourceHealth status(CollectionEntry collection) {
    Deadline deadline = Deadlines.in(STATUS_MILLIS);
    SourceState state =
        collection.requireSource().isPaused() ? SourceState.PAUSED : SourceState.RUNNING;
    Long lag = null;
    Long skipped = null;
    Long rejected = null;
    SourceSpec source = requireNonNull(collection.source());
    Optional<String> warning = source.warning();
    Optional<String> failure = readers.failureOf(collection);
    try {
      Optional<TopicDescription> topic = topicOf(collection, deadline);
      if (topic.isEmpty() && !source.isPaused()) state = SourceState.WAITING;
      if (topic.isPresent()) {
        Optional<String> loss =
            new LostTails(settings, collection, topic.get())
                .find(List.of(), deadline)
                .map(Refusal::detail);
        if (loss.isPresent()) {
          failure = loss;
        } else if (failure.isEmpty() && !source.isPaused()) {
          failure = new LostTails(settings, collection, topic.get()).blockage(deadline);
        }
      }
      lag = lag(collection, deadline);
      List<LogPosition> ends = endPositions(deadline);
      skipped = skipped(collection, ends, deadline);
      rejected = new Rejections(settings, collection, ends, deadline).total();
      warning = warning.or(() -> topic.flatMap(found -> types.warning(source, found, deadline)));
    } catch (Refusal unanswered) {
      if (failure.isEmpty() && isOutage(unanswered)) failure = Optional.of(unanswered.detail());
    }
    return new SourceHealth(
        failure.isPresent() ? SourceState.STALLED : state,
        lag,
        skipped,
        rejected,
        failure,
        warning);
  }

  /** Whether a status check failed for more than its own short deadline. */
  public static boolean isOutage(Refusal unanswered) {
    return unanswered.kind() != Refusal.Kind.DEADLINE
        && unanswered.code() != ErrorCode.KAFKA_UNAVAILABLE;
  }

  private List<LogPosition> endPositions(Deadline deadline) {
    return settings.commandClient().endPositions(catalog.plan().allShards(), deadline);
  }

  private Optional<TopicDescription> topicOf(CollectionEntry collection, Deadline deadline) {
    return Optional.ofNullable(collection.source())
        .flatMap(source -> settings.brokers().describe(source.topic(), deadline));
  }

  private Map<TopicPartition, Long> ends(TopicDescription topic, Deadline deadline) {
    return settings
        .brokers()
        .offsets(KafkaClients.partitionsOf(topic), OffsetSpec.latest(), deadline);
  }
}
