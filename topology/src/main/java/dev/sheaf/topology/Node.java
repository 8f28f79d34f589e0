package dev.sheaf.topology;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.HeapShares;
import dev.sheaf.engine.limit.Spill;
import dev.sheaf.engine.peer.PeerHandler;
import dev.sheaf.engine.peer.Peers;
import dev.sheaf.engine.query.QueryEngine;
import dev.sheaf.engine.query.QuerySettings;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.admin.Backups;
import dev.sheaf.topology.admin.CatalogClient;
import dev.sheaf.topology.admin.CollectionAdmin;
import dev.sheaf.topology.admin.IndexAdmin;
import dev.sheaf.topology.admin.InstanceStats;
import dev.sheaf.topology.admin.OperationAdmin;
import dev.sheaf.topology.admin.SourceAdmin;
import dev.sheaf.topology.admin.ViewAdmin;
import dev.sheaf.topology.changes.ChangeEnds;
import dev.sheaf.topology.changes.ChangeStreams;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.cluster.ClusterStatus;
import dev.sheaf.topology.cluster.CommandClient;
import dev.sheaf.topology.cluster.CommittedReader;
import dev.sheaf.topology.cluster.ParkedShards;
import dev.sheaf.topology.cluster.PeerCall.Network;
import dev.sheaf.topology.cluster.QueryDirectory;
import dev.sheaf.topology.cluster.ShardCall;
import dev.sheaf.topology.cluster.ShardOwners;
import dev.sheaf.topology.cluster.Upgrades;
import dev.sheaf.topology.kafka.ClusterFacts;
import dev.sheaf.topology.kafka.ClusterTopics;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.kafka.TopicWatch;
import dev.sheaf.topology.kafka.TopicWatch.TopicFault;
import dev.sheaf.topology.placement.ShardPlacement;
import dev.sheaf.topology.source.HeldSourceWork;
import dev.sheaf.topology.source.SourceDrains;
import dev.sheaf.topology.source.SourceReaders;
import dev.sheaf.topology.source.SourceSettings;
import dev.sheaf.topology.source.SourceStarts;
import dev.sheaf.topology.source.SourceStatus;
import dev.sheaf.topology.source.format.SchemaRegistry;
import dev.sheaf.topology.source.preview.TopicBrowser;
import dev.sheaf.topology.store.DiskSpill;
import dev.sheaf.topology.streams.ActiveShards;
import dev.sheaf.topology.streams.Replicas;
import dev.sheaf.topology.write.WriteRouter;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.streams.errors.StreamsException;

/** One instance of a cluster: it runs its share of the shards, and answers for all of them. */
public final class Node implements AutoCloseable {
  private static final long START_MILLIS = 20_000;

  /** The newest first, which is the order to close them in. */
  private final Deque<Runnable> parts;

  private final Map<String, PeerHandler> peerHandlers = new HashMap<>();
  private final Network network;
  private final TopicWatch topicWatch;
  private final CatalogFollower catalog;
  private final QueryEngine queries;
  private final WriteRouter writes;
  private final SourceStatus sources;
  private final ViewAdmin views;
  private final ChangeStreams changes;
  private final CollectionAdmin collections;
  private final SourceAdmin sourceAdmin;
  private final TopicBrowser topicBrowser;
  private final Backups backups;
  private final IndexAdmin indexes;
  private final OperationAdmin operations;
  private final ClusterStatus cluster;
  private final ParkedShards parked;
  private final InstanceStats stats;
  private final ShardPlacement placement;

  /** Returns once Kafka has answered. The shards come up in the background. */
  public static Node start(NodeConfig config, Peers peers) {
    Deque<Runnable> parts = new ConcurrentLinkedDeque<>();
    try {
      return new Node(config, peers, parts);
    } catch (Refusal | KafkaException failure) {
      closeAll(parts);
      // Without its cause, which may quote a secret.
      throw new StartupFailure(explain(failure, config));
    }
  }

  private Node(NodeConfig config, Peers peers, Deque<Runnable> parts) {
    this.parts = parts;

    TopicNames topics = new TopicNames(config.cluster());
    KafkaClients brokers = new KafkaClients(config.kafka());
    parts.push(brokers::close);
    ClusterTopics clusterTopics = new ClusterTopics(brokers, topics, patience());
    ClusterFacts facts = clusterTopics.establish(config.shards(), patience());
    topicWatch = new TopicWatch(clusterTopics);
    parts.push(topicWatch::close);
    topicWatch.start();
    DocumentLimit documents = facts.fit(config.limits().documents());

    ShardHosting hosting = new ShardHosting(config, brokers, topics);
    ActiveShards local = hosting.local();
    Replicas replicas = hosting.replicas();
    ShardOwners owners = hosting.owners();
    network = new Network(owners.self(), peers);
    CommittedReader committed = new CommittedReader(owners, local, network);
    CommandClient commands = new CommandClient(brokers, topics, facts, committed);
    parts.push(commands::close);

    catalog = new CatalogFollower(brokers, topics, commands, facts.shards());
    parts.push(catalog::close);
    catalog.start(patience());
    clusterTopics.follow(() -> catalog.plan().purging(), patience());
    hosting.start(clusterTopics, facts, commands, catalog, parts::push);

    SchemaRegistry registry = new SchemaRegistry(config.options().registry());
    var feeding =
        new SourceSettings(brokers, topics, facts, commands, catalog, documents, registry);
    sources = startSources(feeding, local);

    QueryDirectory map = new QueryDirectory(owners, catalog);
    queries = new QueryEngine(map, local, replicas, peers, querySettings(config), System::nanoTime);
    parts.push(queries::close);
    queries.observe(local.traffic());

    writes = new WriteRouter(commands, catalog, queries, documents);

    views = new ViewAdmin(catalog, commands);
    changes = startChanges(brokers, topics, facts);
    CatalogClient catalogClient = new CatalogClient(catalog, commands);
    collections = new CollectionAdmin(catalogClient, new SourceStarts(feeding), sources, views);
    indexes = new IndexAdmin(catalogClient);
    operations = new OperationAdmin(catalogClient, clusterTopics);
    sourceAdmin = new SourceAdmin(catalogClient, operations, new SourceStarts(feeding));
    topicBrowser = new TopicBrowser(feeding);
    ShardCall.Coverage coverage = new ShardCall.Coverage(owners, local, network);
    backups = new Backups(catalogClient, operations, coverage);
    parts.push(backups::close);
    cluster =
        new ClusterStatus(owners, local, replicas, network, catalog, config.zone(), topicWatch);
    parked = new ParkedShards(local, network, cluster);
    Upgrades upgrades = new Upgrades(catalog, cluster, config.options().purgeWithin());
    parts.push(upgrades::close);
    upgrades.start();
    stats = new InstanceStats(local, catalog, brokers, topics, sources, clusterTopics.trimmer());
    placement = ShardPlacement.start(catalog, operations, coverage);
    parts.push(placement::close);

    Stream.of(
            queries.peerHandlers(),
            placement.peerHandlers(),
            committed.peerHandlers(),
            cluster.peerHandlers(),
            parked.peerHandlers(),
            backups.peerHandlers())
        .forEach(peerHandlers::putAll);
  }

  private SourceStatus startSources(SourceSettings settings, ActiveShards local) {
    SourceReaders readers = new SourceReaders(settings);
    parts.push(readers::close);
    catalog.onChange(() -> readers.follow(catalog.known().collections().values()));
    SourceStatus status = new SourceStatus(settings, catalog, readers);
    parts.push(new SourceDrains(catalog, status)::close);
    parts.push(new HeldSourceWork(settings, status, () -> local.runs(TopicNames.CATALOG))::close);
    return status;
  }

  private ChangeStreams startChanges(KafkaClients brokers, TopicNames topics, ClusterFacts facts) {
    ChangeEnds ends = new ChangeEnds(brokers, topics.changes(), facts);
    parts.push(ends::close);
    ends.start();
    return new ChangeStreams(brokers, topics.changes(), facts, catalog, ends);
  }

  private static QuerySettings querySettings(NodeConfig config) {
    Spill spill = new DiskSpill(config.dataDir().resolve("spill"));
    int threads =
        HeapShares.OF_THIS_PROCESS.scanThreads(Runtime.getRuntime().availableProcessors());
    return new QuerySettings(config.limits().queryBytes(), threads, spill);
  }

  private static Deadline patience() {
    return Deadlines.in(START_MILLIS);
  }

  private static String explain(RuntimeException failure, NodeConfig config) {
    if (failure instanceof Refusal refusal && refusal.code() == ErrorCode.NEWER_FORMAT) {
      return refusal.detail();
    }
    String reason = KafkaClients.reasonOf(failure);
    if (failure instanceof StreamsException) {
      return "Cannot use %s. Give each instance a writable --data-dir of its own. (%s)"
          .formatted(config.dataDir(), reason);
    }
    return "Cannot use Kafka at %s. %s".formatted(config.kafka().get("bootstrap.servers"), reason);
  }

  /** Whether it can read the catalog, without which it can route no request. */
  public boolean canRoute() {
    // A short look first, since a dead instance's open transaction holds up any look to its end.
    return readsCatalog(250) || readsCatalog(3_000);
  }

  private boolean readsCatalog(long withinMillis) {
    try {
      catalog.latest(Deadlines.in(withinMillis));
      return true;
    } catch (Refusal refusal) {
      boolean onlyAwaitsACommit = refusal.kind() == Refusal.Kind.DEADLINE;
      return onlyAwaitsACommit;
    }
  }

  /** What other instances call, by route. */
  public Map<String, PeerHandler> peerHandlers() {
    return Map.copyOf(peerHandlers);
  }

  public Network network() {
    return network;
  }

  public QueryEngine queries() {
    return queries;
  }

  public WriteRouter writes() {
    return writes;
  }

  public SourceStatus sources() {
    return sources;
  }

  public ViewAdmin views() {
    return views;
  }

  public ChangeStreams changes() {
    return changes;
  }

  public CollectionAdmin collections() {
    return collections;
  }

  public SourceAdmin sourceAdmin() {
    return sourceAdmin;
  }

  public TopicBrowser topicBrowser() {
    return topicBrowser;
  }

  public Backups backups() {
    return backups;
  }

  public IndexAdmin indexes() {
    return indexes;
  }

  public OperationAdmin operations() {
    return operations;
  }

  /** What is wrong with the cluster's topics, and cannot be put right. */
  public List<TopicFault> topicFaults() {
    return topicWatch.faults();
  }

  public ParkedShards parked() {
    return parked;
  }

  public InstanceStats stats() {
    return stats;
  }

  public ShardPlacement placement() {
    return placement;
  }

  public ClusterStatus cluster() {
    return cluster;
  }

  /** Hands its shards over to the other instances. */
  @Override
  public void close() {
    closeAll(parts);
  }

  private static void closeAll(Deque<Runnable> parts) {
    for (Runnable close = parts.poll(); close != null; close = parts.poll()) close.run();
  }

  /** An instance cannot start, for a reason that its message gives the user in one line. */
  public static final class StartupFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    StartupFailure(String message) {
      super(message);
    }
  }
}
