package dev.sheaf.topology.streams;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.apache.kafka.streams.CloseOptions.GroupMembershipOperation.LEAVE_GROUP;
import static org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse.REPLACE_THREAD;
import static org.apache.kafka.streams.state.Stores.keyValueStoreBuilder;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.topology.kafka.ChangeTopic;
import dev.sheaf.topology.kafka.ClusterFacts;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.store.rocks.RocksResources;
import dev.sheaf.topology.store.rocks.StoreFailure;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.StreamsMetadata;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The Kafka Streams application that runs the shards and the catalog, exactly once. */
public final class StreamsApplication implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(StreamsApplication.class);
  private static final Duration CLOSE_WAIT = Duration.ofSeconds(20);

  /** Keeps a failure that repeats from flooding the log and using up the CPU. */
  private static final long RESTART_PAUSE_NANOS = SECONDS.toNanos(1);

  /**
   * This instance as a member of the application. {@code address} is its HTTP host and port. {@code
   * barrier} appends a barrier to a shard's log, and gives its offset.
   */
  public record GroupMember(
      String address,
      Path directory,
      DataDisk disk,
      int threads,
      int standbys,
      @Nullable String zone,
      Supplier<ClusterPlan> plan,
      IntToLongFunction barrier,
      long storeBytes,
      long columnBytes) {}

  private final TopicNames topics;
  private final ExecutorService auditors = pool(4, "sheaf-audit");

  /**
   * Runs slow writes. The pool is unbounded so that no shard waits for another, and each shard
   * submits only one write at a time.
   */
  private final ExecutorService workers =
      Executors.newCachedThreadPool(work -> new Thread(work, "sheaf-slow-writes"));

  private final AssignorInputs inputs;
  private final DataDisk disk;
  private final RocksResources rocks;
  private final KafkaStreams streams;
  private volatile boolean closing;

  public StreamsApplication(
      KafkaClients brokers,
      TopicNames topics,
      ClusterFacts facts,
      GroupMember member,
      ActiveShards active,
      Replicas replicas) {
    this.topics = topics;
    this.inputs = new AssignorInputs(member.zone());
    this.disk = member.disk();
    AdaptiveTimeouts sessions = new AdaptiveTimeouts("sessions", System::nanoTime);
    AdaptiveTimeouts transactions = new AdaptiveTimeouts("transactions", System::nanoTime);
    rocks = new RocksResources(member.storeBytes());
    StoreFactory.StoreResources shared =
        new StoreFactory.StoreResources(
            rocks,
            new BlockCache(member.columnBytes()),
            active,
            replicas,
            () -> closing,
            member.plan(),
            facts.maxRecordBytes(),
            new SteadyClock(System::currentTimeMillis, System::nanoTime),
            transactions,
            new LogAudit(brokers, topics),
            member.barrier(),
            auditors,
            workers);
    Topology topology = new Topology();
    addLog(topology, topics.commands(), new StoreFactory(TopicNames.SHARD_STORE, shared));
    addLog(topology, topics.catalogCommands(), new StoreFactory(TopicNames.CATALOG_STORE, shared));
    Map<String, Object> settings = brokers.settings(defaults(facts), fixed(facts, member));
    TransactionFencer fencer = new TransactionFencer(brokers.admin(), topics);
    settings.put(
        WarmAssignor.Wiring.SETTING,
        new WarmAssignor.Wiring(inputs, fencer, () -> member.plan().get().level()));
    StreamsConfig config =
        new StreamsConfig(settings) {
          @Override
          public Map<String, String> getClientTags() {
            return inputs.tags();
          }
        };
    streams =
        new KafkaStreams(
            topology, config, new StreamClients(topics, inputs, replicas, sessions, transactions));
  }

  private static ExecutorService pool(int threads, String name) {
    var pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            10,
            SECONDS,
            new LinkedBlockingQueue<>(),
            work -> new Thread(work, name));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /** {@code repair} runs after each failure, before the shards start again. */
  public void start(Runnable repair) {
    streams.setUncaughtExceptionHandler(
        failure -> {
          LOG.error("This instance's shards stopped, and will start again", failure);
          if (isOfAStore(failure)) disk.storeFailed();
          checkDisk();
          try {
            repair.run();
          } catch (Refusal unreachable) {
            LOG.warn("Cannot check the cluster's topics: {}", unreachable.getMessage());
          }
          LockSupport.parkNanos(RESTART_PAUSE_NANOS);
          return REPLACE_THREAD;
        });
    checkDisk();
    streams.start();
  }

  /**
   * Gives up this instance's shards if its disk is full, and takes shards again once there is room.
   */
  public void checkDisk() {
    inputs.setDiskUsable(disk.look());
  }

  private static boolean isOfAStore(@Nullable Throwable failure) {
    return failure != null && (failure instanceof StoreFailure || isOfAStore(failure.getCause()));
  }

  /** Sets each shard's zones, by shard number. A change triggers a rebalance. */
  public void placeBy(List<List<String>> zonesOfShards) {
    inputs.setZones(zonesOfShards);
  }

  /** Every instance and its tasks, as of the last rebalance that this one took part in. */
  public Collection<StreamsMetadata> members() {
    return streams.state().isRunningOrRebalancing()
        ? streams.metadataForAllStreamsClients()
        : List.of();
  }

  private void addLog(Topology topology, String log, StoreFactory stores) {
    String name = stores.name();
    String machine = name + "-machine";
    ShardProcessor.Sinks sinks =
        new ShardProcessor.Sinks(name + "-to-shards", name + "-to-catalog", name + "-to-changes");
    Serializer<byte[]> bytes = new ByteArraySerializer();
    Serializer<Integer> noKey = (topic, shard) -> null;
    Serializer<Integer> lineageKey = (topic, lineage) -> ChangeTopic.keyOf(lineage);
    ByNumber byLineage = new ByNumber(ChangeTopic::partitionOf);

    topology
        .addSource(name + "-log", new ByteArrayDeserializer(), new ByteArrayDeserializer(), log)
        .addProcessor(machine, () -> new ShardProcessor(stores, sinks), name + "-log")
        .addStateStore(keyValueStoreBuilder(stores, Serdes.Bytes(), Serdes.ByteArray()), machine)
        .addSink(
            sinks.shards(), topics.commands(), noKey, bytes, new ByNumber(shard -> shard), machine)
        .addSink(sinks.catalog(), topics.catalogCommands(), noKey, bytes, machine)
        .addSink(sinks.changes(), topics.changes(), lineageKey, bytes, byLineage, machine);
  }

  private record ByNumber(IntUnaryOperator partitionOf)
      implements StreamPartitioner<Integer, byte[]> {
    @Override
    @SuppressWarnings("removal") // Deprecated, but still the interface's only abstract method.
    public Optional<Set<Integer>> partitions(
        String topic, Integer number, byte[] value, int count) {
      return Optional.of(Set.of(partitionOf.applyAsInt(number)));
    }
  }

  private static Map<String, Object> defaults(ClusterFacts facts) {
    Map<String, Object> settings = new HashMap<>();
    settings.put("session.timeout.ms", facts.sessionMillis());
    // Nothing commits during a rebalance, so all members must learn of one well within a lease.
    settings.put("heartbeat.interval.ms", 300);
    // Longer than a rebalance that waits for a dead member.
    settings.put("producer.transaction.timeout.ms", 2 * facts.sessionMillis());
    // The group's leader notices added shards when it next reads the metadata.
    settings.put("main.consumer.metadata.max.age.ms", 1_000);
    settings.put("producer.batch.size", 256 << 10);
    // Lingering delays nothing: a commit flushes at once, and no record is visible before it.
    settings.put("producer.linger.ms", 250);
    settings.put("producer.retry.backoff.ms", KafkaClients.RETRY_BACKOFF_MILLIS);
    settings.put("restore.consumer.max.poll.records", 10_000);
    settings.put("state.cleanup.delay.ms", 60_000);
    return settings;
  }

  private Map<String, Object> fixed(ClusterFacts facts, GroupMember member) {
    Map<String, Object> settings = new HashMap<>();
    settings.put("application.id", topics.application());
    settings.put("application.server", member.address());
    settings.put("state.dir", member.directory().resolve(facts.identity().toString()).toString());
    settings.put("processing.guarantee", StreamsConfig.EXACTLY_ONCE_V2);
    settings.put("enable.transactional.statestores", true);
    settings.put("num.stream.threads", member.threads());
    // TurnScheduler commits sooner unless there is a backlog. The interval is long because each
    // commit flushes every log that it touched.
    settings.put("commit.interval.ms", 250);
    settings.put("poll.ms", 25);
    settings.put("max.task.idle.ms", -1);
    settings.put("statestore.cache.max.bytes", 0);
    settings.put("producer.max.request.size", facts.maxRecordBytes());

    // The newer protocol would ignore the assignor, and move shards before their copies are warm.
    settings.put("group.protocol", "classic");
    settings.put("task.assignor.class", WarmAssignor.class.getName());

    settings.put("num.standby.replicas", member.standbys());

    return settings;
  }

  /** Leaves the group, so that the other instances take over at once. */
  @Override
  public void close() {
    closing = true;
    if (streams.close(CloseOptions.groupMembershipOperation(LEAVE_GROUP).withTimeout(CLOSE_WAIT))) {
      rocks.close();
    }
    auditors.shutdownNow();
    workers.shutdownNow();
  }
}
