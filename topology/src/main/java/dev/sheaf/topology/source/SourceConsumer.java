package dev.sheaf.topology.source;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.cluster.LogPosition;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.SourceCommand.Account;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Reach;
import dev.sheaf.topology.store.CollectionMetadata;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The poll loop of one member of a source's consumer group. {@linkplain dev.sheaf.topology.source
 * The package} describes its threads, a partition's states and a record's way to the shards.
 *
 * <p>Before it sends a partition's records, it checks that the present leader still has every
 * record that the shards may have taken. It checks again whenever the leader epoch rises.
 */
final class SourceConsumer implements ConsumerRebalanceListener, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SourceConsumer.class);

  private static final Duration IDLE_POLL = Duration.ofMillis(500);
  private static final Duration HELD_POLL = Duration.ofMillis(10);
  private static final int METADATA_MILLIS = 2_000;

  private static final long PATIENCE_MILLIS = 60_000;

  private final SourceSettings settings;
  private final Supplier<CollectionMetadata> latest;
  private final InFlightCommands inFlight;
  private final SourcePace pace;
  private final PartitionPauses pauses;
  private final String readingId;

  private final KafkaConsumer<byte[], byte[]> consumer;
  private final Map<TopicPartition, PartitionBatcher> batchers = new HashMap<>();

  /** The partitions that have lost no records, each with the leader epoch of that check. */
  private final Map<TopicPartition, Optional<Integer>> intact = new HashMap<>();

  private final Deque<SentBatch> unsettled = new ArrayDeque<>();

  private CollectionMetadata collection;
  private TopicDescription topic;
  private TopicPolicy policy;
  private boolean isSecondLevel;
  private boolean isStarted;

  private Deadline nextLook = Deadlines.in(0);
  private Deadline nextPolicyLook = Deadlines.in(0);

  SourceConsumer(
      SourceSettings settings, Supplier<CollectionMetadata> latest, TopicDescription topic) {
    this.settings = settings;
    this.latest = latest;
    this.collection = latest.get();
    this.topic = topic;
    this.readingId = SourceSettings.readingIdOf(collection.entry(), topic);
    this.policy = TopicPolicy.of(settings.brokers(), topic.name(), patience());
    this.inFlight = new InFlightCommands(settings.catalog(), settings.commandClient());
    this.pace = new SourcePace(settings);
    this.pauses = new PartitionPauses(settings, collection.entry());

    Map<String, Object> defaults =
        Map.of(
            "session.timeout.ms",
            settings.facts().sessionMillis(),
            "heartbeat.interval.ms",
            500,
            "metadata.max.age.ms",
            METADATA_MILLIS,
            "max.poll.records",
            SourcePace.POLL_RECORDS,
            "fetch.max.bytes",
            8 << 20);
    Map<String, Object> fixed =
        Map.of(
            "group.id",
            settings.groupOf(collection.entry()),
            "group.protocol",
            "classic",
            // An eager assignor, so that every rebalance restarts all partitions.
            "partition.assignment.strategy",
            RoundRobinAssignor.class.getName(),
            "auto.offset.reset",
            "none");
    this.consumer = settings.brokers().consumer(defaults, fixed);
  }

  /**
   * Reads until the topic is deleted or recreated, or has been read to its end and is quiet. In
   * that case, gives that end. An interrupt ends it with an exception.
   */
  Optional<RestingSources.TopicEnd> run(Runnable onProgress) {
    consumer.subscribe(List.of(topic.name()), this);
    while (true) {
      try {
        if (!(isStarted ? readRound() : start())) return Optional.empty();
        if (!consumer.assignment().isEmpty()) onProgress.run();
        Optional<RestingSources.TopicEnd> end =
            consumer.paused().isEmpty()
                ? pace.restIfDue(collection.entry(), topic, policy)
                : Optional.empty();
        if (end.isPresent()) return end;
      } catch (OffsetOutOfRangeException | WakeupException changed) {
        // Retention passed the position, the log was truncated, or partitions were assigned.
        isStarted = false;
      }
    }
  }

  /** Polls once and sends the records. Returns false if the topic was deleted or recreated. */
  private boolean readRound() {
    Duration idle = isHeld() ? HELD_POLL : IDLE_POLL;
    ConsumerRecords<byte[], byte[]> records =
        pace.poll(consumer, unsettled.isEmpty() ? idle : Duration.ZERO);
    if (!follow(latest.get())) return true;
    boolean isTimeToLook = nextLook.passed();
    if (isTimeToLook || hasNews()) {
      // Check after the poll, so that a recreated topic's records never pass for the old one's.
      if (!isSameTopic()) return false;
      if (isTimeToLook) nextLook = Deadlines.in(METADATA_MILLIS);
    }
    if (isOfALaterLeader(records) || (!records.isEmpty() && policyChanged())) return start();
    Map<TopicPartition, PartitionBatcher.Stop> stops = send(records);
    boolean detourIsDue =
        !stops.isEmpty() || batchers.keySet().stream().anyMatch(this::isComparisonDue);
    int ahead = pace.runsAheadAfter(records.count()) && !detourIsDue ? 1 : 0;
    while (unsettled.size() > ahead) {
      if (!settle(unsettled.remove())) return true;
    }
    if (detourIsDue) startPauses(stops);
    return true;
  }

  private boolean policyChanged() {
    if (!nextPolicyLook.passed()) return false;
    nextPolicyLook = Deadlines.in(METADATA_MILLIS);
    TopicPolicy before = policy;
    policy = TopicPolicy.of(settings.brokers(), topic.name(), patience());
    return !policy.equals(before);
  }

  private boolean isComparisonDue(TopicPartition partition) {
    return pauses.isComparisonDue(
        partition, requireNonNull(batchers.get(partition)).next(), limitOf(partition));
  }

  private void startPauses(Map<TopicPartition, PartitionBatcher.Stop> stops) {
    stops.forEach(
        (partition, stop) -> {
          if (!pauses.start(topic, originOf(partition), stop)) batchers.remove(partition);
        });
    for (TopicPartition partition : batchers.keySet()) {
      if (!isComparisonDue(partition)) continue;
      pauses.startComparing(partition, originOf(partition));
      consumer.pause(List.of(partition));
    }
  }

  private boolean isHeld() {
    return consumer.paused().stream().anyMatch(batchers::containsKey);
  }

  private boolean isOfALaterLeader(ConsumerRecords<byte[], byte[]> records) {
    return records.nextOffsets().entrySet().stream()
        .anyMatch(
            next ->
                next.getValue().leaderEpoch().orElse(-1)
                    > epochOf(next.getKey()).orElse(Integer.MAX_VALUE));
  }

  private Optional<Integer> epochOf(TopicPartition partition) {
    return intact.getOrDefault(partition, Optional.empty());
  }

  /** Adopts the latest metadata. False if routing changed, so the poll must be read again. */
  private boolean follow(CollectionMetadata now) {
    CollectionMetadata before = collection;
    collection = now;
    if (!now.equals(before)) consumer.resume(batchers.keySet());
    if (isSecondLevel != settings.isSecondLevel()
        || now.entry().isSequenced() != before.entry().isSequenced()) {
      isStarted = false;
      return false;
    }
    if (now.id() == before.id()
        && now.layout().chunks().version() == before.layout().chunks().version()) {
      return true;
    }
    startAgain();
    return false;
  }

  /**
   * Checks the assigned partitions for lost records, and starts the intact ones at their committed
   * offsets. Returns false if the topic was deleted or recreated.
   */
  private boolean start() {
    if (!isSameTopic()) return false;
    Set<TopicPartition> partitions = consumer.assignment();
    hold(partitions);
    Deadline deadline = patience();
    isSecondLevel = settings.isSecondLevel();
    // Routing may have changed, and new records must not overtake those still between shards.
    if (isSecondLevel && collection.tracksIds() && !partitions.isEmpty()) {
      inFlight.awaitAll(collection.entry().name(), deadline);
    }
    Map<TopicPartition, OffsetAndMetadata> committed = consumer.committed(partitions);
    // Read the epochs before the check, so that a leader elected after it has a higher epoch.
    Map<TopicPartition, OffsetAndMetadata> ends =
        settings.brokers().positions(partitions, OffsetSpec.latest(), deadline);
    Set<Integer> shards = partitions.stream().map(this::ledgerShard).collect(Collectors.toSet());
    List<LogPosition> marks = settings.commandClient().endPositions(shards, deadline);
    Map<TopicPartition, Long> lost =
        new LostTails(settings, collection.entry(), topic).among(partitions, marks, deadline);
    intact.clear();
    ends.forEach(
        (partition, end) -> {
          if (SourceSettings.readTo(collection.entry(), topic, partition, committed.get(partition))
              > end.offset()) {
            lost.putIfAbsent(partition, end.offset());
          }
          if (!lost.containsKey(partition)) intact.put(partition, end.leaderEpoch());
        });
    lost.forEach((partition, lostFrom) -> stall(partition, lostFrom, deadline));
    pauses.watch(topic, intact.keySet(), marks, deadline);
    startAgain(committed);
    isStarted = true;
    return true;
  }

  private void hold(Collection<TopicPartition> partitions) {
    // Seek first, since poll() needs a position even for a paused partition.
    partitions.forEach(partition -> consumer.seek(partition, 0));
    consumer.pause(partitions);
  }

  /** Records the loss in the ledger, since retention will later erase the topic's evidence. */
  private void stall(TopicPartition partition, long lostFrom, Deadline deadline) {
    LOG.error("{}", LostTails.describe(partition, lostFrom));
    Account loss = new Account(originOf(partition), 0, 0, 0, List.of(), null, lostFrom);
    settings.commandClient().send(ledgerShard(partition), loss).mark(deadline);
  }

  private void startAgain() {
    startAgain(consumer.committed(Set.copyOf(intact.keySet())));
  }

  private void startAgain(Map<TopicPartition, OffsetAndMetadata> committed) {
    unsettled.clear();
    batchers.clear();
    consumer.resume(intact.keySet());
    RecordRouter router = new RecordRouter(collection, settings, policy, isSecondLevel);
    settings
        .brokers()
        .offsets(intact.keySet(), OffsetSpec.earliest(), patience())
        .forEach(
            (partition, oldest) -> {
              // If retention deleted unread offsets, the ledger counts them as skipped.
              long from =
                  Math.max(
                      oldest,
                      SourceSettings.readTo(
                          collection.entry(), topic, partition, committed.get(partition)));
              seek(partition, from);
              batchers.put(
                  partition,
                  new PartitionBatcher(
                      originOf(partition), router, collection.entry(), settings.facts(), from));
            });
  }

  /** Seeks with the leader epoch, so that the consumer detects truncation by a new leader. */
  private void seek(TopicPartition partition, long offset) {
    consumer.seek(partition, new OffsetAndMetadata(offset, epochOf(partition), ""));
  }

  private Origin originOf(TopicPartition partition) {
    return Origin.of(collection.entry(), readingId, partition.partition());
  }

  private int ledgerShard(TopicPartition partition) {
    return LostTails.ledgerShard(collection.entry(), partition.partition());
  }

  private boolean hasNews() {
    return batchers.entrySet().stream()
        .filter(feed -> !consumer.paused().contains(feed.getKey()))
        .anyMatch(feed -> feed.getValue().hasNewsAt(consumer.position(feed.getKey())));
  }

  private boolean isSameTopic() {
    Optional<TopicDescription> same =
        settings
            .brokers()
            .describe(topic.name(), patience())
            .filter(found -> found.topicId().equals(topic.topicId()));
    topic = same.orElse(topic);
    return same.isPresent();
  }

  /** Sends the records, and returns the partitions that paused at a record for slow work. */
  private Map<TopicPartition, PartitionBatcher.Stop> send(ConsumerRecords<byte[], byte[]> records) {
    SentBatch sent = new SentBatch(settings.commandClient());
    Map<TopicPartition, PartitionBatcher.Stop> stops = new HashMap<>();
    List<Runnable> sends = new ArrayList<>();
    batchers.forEach(
        (partition, batcher) -> {
          // The position also passes offsets without a record, such as transaction markers.
          long position = consumer.position(partition);
          long limit = limitOf(partition);
          if (position > limit) holdAt(partition, Math.max(limit, batcher.next()));
          if (batcher.next() > limit) return;
          PartitionBatcher.PendingRecords batch =
              batcher.decode(
                  records.records(partition).stream()
                      .takeWhile(record -> record.offset() < limit)
                      .toList(),
                  pauses.passed(partition));
          if (batch.stop() != null) {
            holdAt(partition, batch.stop().offset());
            stops.put(partition, batch.stop());
          }
          long through = consumer.position(partition);
          if (!batcher.hasNewsAt(through)) return;
          if (isSecondLevel && batch.records() < through - batcher.next()) {
            pauses.sawGap(partition, policy, through + consumer.currentLag(partition).orElse(0));
          }
          // A user's interceptor may drop the epochs, and a wrong epoch would look like a loss.
          boolean isSure =
              through == batcher.next() || records.nextOffsets().containsKey(partition);
          Reach reach = new Reach(through, isSure ? epochOf(partition).orElse(null) : null);
          batcher.announce(reach, sent::send);
          sends.add(() -> batcher.send(batch, reach, sent::send));
          if (pauses.mayCommit(partition)) {
            sent.reach(partition, new OffsetAndMetadata(through, readingId));
          }
        });
    sent.awaitAppended(patience());
    sends.forEach(Runnable::run);
    followPauses(sent, stops.keySet());
    if (!sent.isEmpty()) unsettled.add(sent);
    return stops;
  }

  /** Resumes the partitions whose slow work is done, and notes how far the others have come. */
  private void followPauses(SentBatch sent, Set<TopicPartition> stopped) {
    Set<TopicPartition> finished = pauses.takeFinished();
    stopped.removeAll(finished);
    batchers.forEach(
        (partition, batcher) -> {
          if (finished.contains(partition)) {
            consumer.resume(List.of(partition));
            if (pauses.mayCommit(partition)) {
              sent.reach(partition, new OffsetAndMetadata(batcher.next(), readingId));
            }
          } else if (isSecondLevel && !consumer.paused().contains(partition)) {
            pauses.reached(partition, originOf(partition), batcher.next(), policy);
          }
        });
  }

  /** The offset at which a move or a reshard holds the partition, if one is cutting over. */
  private long limitOf(TopicPartition partition) {
    return collection.entry().sourceLimit(readingId, partition.partition());
  }

  private void holdAt(TopicPartition partition, long offset) {
    seek(partition, offset);
    consumer.pause(List.of(partition));
  }

  /** Waits for the shards, then commits the offsets. False if the records must be read again. */
  private boolean settle(SentBatch batch) {
    if (!batch.wasTaken(patience())) {
      // Wait a moment: this instance may not yet know of the change that caused the refusal.
      LockSupport.parkNanos(HELD_POLL.toNanos());
      startAgain();
      return false;
    }
    try {
      consumer.commitSync(batch.reached());
    } catch (RebalanceInProgressException | CommitFailedException reassigned) {
      unsettled.clear(); // The partitions' next readers repeat these records.
      return false;
    }
    inFlight.awaitRoom(collection.entry(), patience());
    return true;
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    // Leave start() to the poll loop: it waits for the shards, and would hold up the rebalance.
    hold(partitions);
    isStarted = false;
    consumer.wakeup();
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    pauses.cancel();
    intact.clear();
    batchers.clear();
    unsettled.clear();
  }

  private static Deadline patience() {
    return Deadlines.in(PATIENCE_MILLIS);
  }

  @Override
  public void close() {
    pauses.close();
    Thread.interrupted(); // An interrupted consumer could not leave its group.
    consumer.close(org.apache.kafka.clients.consumer.CloseOptions.timeout(Duration.ofSeconds(2)));
  }
}
