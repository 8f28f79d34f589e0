package dev.sheaf.engine.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.layout.CollectionLayout.DocumentLocation;
import dev.sheaf.engine.layout.Layouts;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.MemorySpill;
import dev.sheaf.engine.scan.RekeyRounds;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.engine.value.Documents;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Real query engines over shards in memory, with a collection "c", and any others to join it with.
 * Time stands still unless a test moves it. Closing checks that every snapshot, iterator, reply and
 * spill file was released.
 */
final class FakeCluster implements AutoCloseable {
  static final String NAME = "c";

  /** The time that passes whenever a router looks for a shard that no instance serves. */
  static final long SEARCH_MILLIS = 50;

  /** What the one valid token names in the log of shard 1. */
  static final long TOKEN_OFFSET = 7;

  final FakeNetwork network = new FakeNetwork();
  final MemorySpill spill = new MemorySpill();
  final List<FakeShard> shards;
  final AtomicInteger refreshes = new AtomicInteger();

  private final List<QueryEngine> engines = new ArrayList<>();
  private final Map<String, CollectionLayout> catalog = new ConcurrentHashMap<>();
  private final Map<Integer, String> hosts = new ConcurrentHashMap<>();
  private final Map<Integer, String> rumours = new ConcurrentHashMap<>();
  private final Map<Integer, Standby> standbys = new ConcurrentHashMap<>();
  private final List<String> members = new CopyOnWriteArrayList<>();
  private final AtomicLong nanos = new AtomicLong();
  private volatile RekeyRounds rounds = RekeyRounds.NONE;
  private int lastId;

  /** False stands for an upgrade that is under way. */
  volatile boolean runsFragments = true;

  private record Standby(String instance, FakeShard copy, long lag, long logOffset) {}

  FakeCluster(int instances, int shards) {
    this(instances, shards, MemoryBudget.DEFAULT_BYTES);
  }

  FakeCluster(int instances, int shardCount, long queryBytes) {
    shards = IntStream.range(0, shardCount).mapToObj(FakeShard::new).toList();
    for (int shard = 0; shard < shardCount; shard++) hosts.put(shard, url(shard % instances));
    for (int instance = 0; instance < instances; instance++) {
      String self = url(instance);
      QuerySettings settings = new QuerySettings(queryBytes, 2, spill);
      QueryEngine engine =
          new QueryEngine(
              new FakeDirectory(self),
              shard -> open(self, shard),
              (shard, maxLag, offset) -> openStandby(self, shard, maxLag, offset),
              network,
              settings,
              nanos::get);
      engines.add(engine);
      members.add(self);
      network.join(self, engine.peerHandlers());
    }
  }

  static String url(int instance) {
    return "http://instance-" + instance;
  }

  static void eventually(String what, BooleanSupplier condition) {
    long giveUp = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
    while (!condition.getAsBoolean()) {
      assertThat(System.nanoTime() - giveUp).as(what).isNegative();
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
    }
  }

  QueryEngine engine(int instance) {
    return engines.get(instance % engines.size());
  }

  CollectionLayout layout() {
    return catalog.get(NAME);
  }

  long millis() {
    return TimeUnit.NANOSECONDS.toMillis(nanos.get());
  }

  void advance(long millis) {
    nanos.addAndGet(TimeUnit.MILLISECONDS.toNanos(millis));
  }

  FakeCluster create(String definition, List<BsonDocument> documents) {
    return create(NAME, definition, documents);
  }

  FakeCluster create(String name, String definition, List<BsonDocument> documents) {
    publish(Layouts.define(++lastId, name, BsonDocument.parse(definition), shards.size()));
    insert(name, documents);
    return this;
  }

  void drop() {
    catalog.remove(NAME);
    shards.forEach(FakeShard::drop);
  }

  void insert(List<BsonDocument> documents) {
    insert(NAME, documents);
  }

  private void insert(String name, List<BsonDocument> documents) {
    for (BsonDocument document : documents) {
      byte[] bson = Documents.bytesOf(document);
      DocumentLocation placement = catalog.get(name).place(bson);
      shards.get(placement.shard()).put(placement.storedKey(), bson);
    }
  }

  int shardOf(BsonDocument document) {
    return layout().place(Documents.bytesOf(document)).shard();
  }

  /** Gives one shard's chunks to another, in a new epoch for both. Routers are not told. */
  void moveChunks(int from, int to) {
    moveChunks(NAME, from, to);
  }

  void moveChunks(String name, int from, int to) {
    CollectionLayout layout = catalog.get(name);
    List<BsonDocument> moved = shards.get(from).documents(layout);
    publish(layout.withChunks(layout.chunks().withOwner(layout.chunks().ownedBy(from), to)));
    // The donor keeps its copies, as it does until it has cleaned up.
    insert(name, moved);
  }

  /** As if a document had changed its key on this shard. Routers are not told. */
  void passRound(int shard) {
    rounds = rounds.with(List.of(shard), RekeyRounds.after(rounds.of(shard)));
    shards.get(shard).reach(rounds.of(shard));
  }

  /** The shard is served by this instance from now on, and reads that it has under way fail. */
  void host(int shard, int instance) {
    hosts.put(shard, url(instance));
    shards.get(shard).loseSnapshots();
  }

  /** Gives the instance a copy of the shard as it is now, which never catches up. */
  FakeShard standby(int shard, int instance, long lag, long logOffset) {
    FakeShard copy = new FakeShard(shard);
    copy.define(layout());
    for (BsonDocument document : shards.get(shard).documents(layout())) {
      byte[] bson = Documents.bytesOf(document);
      copy.put(layout().place(bson).storedKey(), bson);
    }
    standbys.put(shard, new Standby(url(instance), copy, lag, logOffset));
    return copy;
  }

  /** The next router that looks for the shard is sent to this instance. */
  void misdirectOnce(int shard, int instance) {
    rumours.put(shard, url(instance));
  }

  void unhost(int shard) {
    hosts.remove(shard);
    shards.get(shard).loseSnapshots();
  }

  /** Takes the instance out of the cluster, and gives its shards to another. */
  void failOver(int instance, int heir) {
    members.remove(url(instance));
    hosts.forEach(
        (shard, host) -> {
          if (host.equals(url(instance))) host(shard, heir);
        });
  }

  /** Calls off the faults that have yet to happen. */
  void heal() {
    network.heal();
    shards.forEach(shard -> shard.onRead(() -> {}));
    awaitIdle();
  }

  void awaitIdle() {
    eventually("handlers end", () -> network.runningHandlers.get() == 0);
    if (standbys.isEmpty()) {
      assertThat(network.openReplies).hasValue(0);
      shards.forEach(FakeShard::assertIdle);
      return;
    }
    // A call that lost to a hedge, local or not, starts and ends on a thread of its own.
    eventually("replies are closed", () -> network.openReplies.get() == 0);
    standbys.values().forEach(standby -> eventually("standbys are idle", standby.copy()::isIdle));
    shards.forEach(shard -> eventually("shards are idle", shard::isIdle));
  }

  @Override
  public void close() {
    awaitIdle();
    engines.forEach(QueryEngine::close);
    network.close();
    eventually("spill files are closed", () -> spill.openFiles() == 0);
  }

  private void publish(CollectionLayout layout) {
    catalog.put(layout.name(), layout);
    shards.forEach(shard -> shard.define(layout));
  }

  private ShardSnapshot open(String instance, int shard) {
    if (!instance.equals(hosts.get(shard))) throw new ShardLost(shard);
    return shards.get(shard).open();
  }

  private ShardSnapshot openStandby(String instance, int shard, long maxLag, long logOffset) {
    Standby standby = standbys.get(shard);
    if (standby == null
        || !standby.instance().equals(instance)
        || standby.lag() > maxLag
        || standby.logOffset() < logOffset) {
      throw new ShardLost(shard);
    }
    return standby.copy().open();
  }

  /** One instance's knowledge, whose layouts are cached until it asks for a fresh one. */
  private final class FakeDirectory implements ClusterDirectory {
    private final String self;
    private final Map<String, CollectionLayout> cache = new ConcurrentHashMap<>();
    private volatile RekeyRounds knownRounds = RekeyRounds.NONE;

    FakeDirectory(String self) {
      this.self = self;
    }

    @Override
    public String self() {
      return self;
    }

    @Override
    public Optional<String> ownerOf(int shard) {
      String rumour = rumours.remove(shard);
      String owner = rumour == null ? hosts.get(shard) : rumour;
      if (owner == null) advance(SEARCH_MILLIS);
      return Optional.ofNullable(owner);
    }

    @Override
    public List<String> standbysOf(int shard) {
      return Stream.ofNullable(standbys.get(shard)).map(Standby::instance).toList();
    }

    @Override
    public CollectionLayout collection(String name, Deadline deadline) {
      return cache.computeIfAbsent(name, this::read);
    }

    @Override
    public CollectionLayout refreshed(String name, Deadline deadline) {
      refreshes.incrementAndGet();
      cache.remove(name);
      return collection(name, deadline);
    }

    @Override
    public RekeyRounds roundsOf(int collection) {
      return knownRounds;
    }

    private CollectionLayout read(String name) {
      knownRounds = rounds;
      CollectionLayout layout = catalog.get(name);
      if (layout == null) throw new Refusal(ErrorCode.COLLECTION_NOT_FOUND, name);
      return layout;
    }

    @Override
    public boolean isMember(String url) {
      return members.contains(url);
    }

    @Override
    public boolean runsFragments() {
      return runsFragments;
    }

    @Override
    public Map<Integer, Long> offsetsOf(String token) {
      if (!token.equals("token")) throw new Refusal(ErrorCode.INVALID_TOKEN, token);
      return Map.of(1, TOKEN_OFFSET);
    }
  }
}
