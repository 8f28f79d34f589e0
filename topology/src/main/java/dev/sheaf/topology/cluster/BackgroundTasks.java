package dev.sheaf.topology.cluster;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Periodic;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.HangingTransactions;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.LogTrimmer;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.streams.ActiveShards;
import dev.sheaf.topology.streams.Replicas;
import dev.sheaf.topology.streams.StreamsApplication;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An instance's periodic tasks: following rebalances, sending ticks to its shards, watching its
 * disk, its copies' lag and hanging transactions, trimming logs and purging stores.
 */
public final class BackgroundTasks implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BackgroundTasks.class);
  private static final long FOLLOW_MILLIS = 100;

  private static final long TICK_MILLIS = 250;

  /**
   * Resting shards get their ticks together and seldom, since each commit writes to Kafka's logs.
   */
  private static final long REST_TICK_MILLIS = 15_000;

  private static final long DISK_MILLIS = 250;
  private static final int LAG_MILLIS = 500;
  private static final long HANGING_MILLIS = 3_000;
  private static final long TRIM_MILLIS = 10_000;
  private static final long PURGE_MILLIS = 1_000;

  private final KafkaClients brokers;
  private final TopicNames topics;
  private final ActiveShards local;
  private final Replicas replicas;
  private final CommandClient commands;
  private final Map<Integer, CommandClient.Sent> ticks = new HashMap<>();
  private final Map<Integer, Integer> changelogEpochs = new ConcurrentHashMap<>();
  private final Supplier<PurgePolicy> purging;
  private int turn;
  private long restTickAt = System.nanoTime();

  /** Three threads, since two of the tasks can block on Kafka. */
  private final ScheduledExecutorService timer =
      Executors.newScheduledThreadPool(3, work -> new Thread(work, "sheaf-background"));

  public BackgroundTasks(
      KafkaClients brokers,
      TopicNames topics,
      ActiveShards local,
      Replicas replicas,
      CommandClient commands,
      Supplier<PurgePolicy> purging) {
    this.purging = purging;
    this.replicas = replicas;
    this.brokers = brokers;
    this.topics = topics;
    this.local = local;
    this.commands = commands;
  }

  public void start(StreamsApplication shards, ShardOwners owners, LogTrimmer trimmer) {
    every(FOLLOW_MILLIS, () -> owners.update(shards.members()));
    every(DISK_MILLIS, shards::checkDisk);
    every(TICK_MILLIS, this::tick);
    every(LAG_MILLIS, this::measureLag);
    every(HANGING_MILLIS, this::findHanging);
    every(PURGE_MILLIS, () -> replicas.purgeIfDue(purging.get()));
    // Trimming is safe, since the changelog holds all the effects of these commands.
    every(TRIM_MILLIS, () -> trimmer.trim(local.trimmableOffsets()));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task runs until the timer is shut down.
  private void every(long millis, Runnable periodicTask) {
    Periodic.repeat(
        timer,
        millis,
        periodicTask,
        failure -> LOG.warn("A chore failed, and will be tried again", failure));
  }

  /**
   * Sends a tick to the next shard in rotation, and to any that has yet to commit. Committing a
   * tick proves that this instance still owns the shard.
   */
  private void tick() {
    Map<Integer, Long> committed = local.publishedOffsets();
    committed.keySet().removeAll(local.parked().keySet());
    int position = 0;
    // Under a short --purge-within, each shard must have a tick in time to note that it is current.
    int each = 1 + (int) (2L * committed.size() * TICK_MILLIS / purging.get().rollMillis());
    turn = turn + each < committed.size() ? turn + each : 0;
    boolean isRestTick =
        TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - restTickAt)
            >= Math.min(REST_TICK_MILLIS, purging.get().rollMillis() / 2);
    if (isRestTick) restTickAt = System.nanoTime();
    for (Map.Entry<Integer, Long> shard : committed.entrySet()) {
      boolean hasTurn =
          local.isResting(shard.getKey()) ? isRestTick : position >= turn && position < turn + each;
      position++;
      CommandClient.Sent last = ticks.get(shard.getKey());
      if ((hasTurn || shard.getValue() < 0) && (last == null || last.appended().isDone())) {
        ticks.put(shard.getKey(), commands.send(shard.getKey(), new Command.Tick()));
      }
    }
  }

  /**
   * Asks for the changelogs' end offsets without waiting, so that a partition without a leader
   * delays neither the other partitions nor the ticks.
   */
  @SuppressWarnings(
      "FutureReturnValueIgnored") // After a failure, the last known end grows too old to count.
  private void measureLag() {
    long now = System.nanoTime();
    Map<TopicPartition, OffsetSpec> asked = new HashMap<>();
    replicas.shards().forEach(shard -> asked.put(topics.changelogOf(shard), OffsetSpec.latest()));
    var options = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED).timeoutMs(4 * LAG_MILLIS);
    ListOffsetsResult ends = brokers.admin().listOffsets(asked, options);
    for (TopicPartition changelog : asked.keySet()) {
      ends.partitionResult(changelog)
          .toCompletionStage()
          .thenAccept(
              end -> {
                replicas.sawEnd(topics.shardOf(changelog), end.offset(), now);
                end.leaderEpoch().ifPresent(epoch -> sawLeader(topics.shardOf(changelog), epoch));
              });
    }
  }

  private void findHanging() {
    HangingTransactions hanging = local.hanging();
    Map<Integer, HangingTransactions.Hanging> before = hanging.found();
    try {
      hanging.look(replicas.shards(), Deadlines.in(HANGING_MILLIS));
    } catch (Refusal kafkaIsAway) {
      return;
    }
    hanging
        .found()
        .forEach(
            (shard, found) -> {
              if (!before.containsKey(shard)) {
                LOG.error("{} is parked. {}", TopicNames.nameOf(shard), found.cause());
              }
            });
  }

  /**
   * Has the shard's logs audited when its changelog's leader changes, since only then can records
   * be lost.
   */
  private void sawLeader(int shard, int epoch) {
    Integer before = changelogEpochs.put(shard, epoch);
    if (before != null && before != epoch) local.suspect(shard);
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }
}
