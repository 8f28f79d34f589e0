package dev.sheaf.topology.shard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.ChunkMap;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.scan.RekeyRounds;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.topology.catalog.CatalogState;
import dev.sheaf.topology.catalog.OperationQueue;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.ChangeEvent;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.RequestId;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.statemachine.StateMachine;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** The catalog and some shards in memory. A seed decides which runs when, stalls or crashes. */
public final class Simulation {
  static final int SHARDS = 3;

  private final Random random;
  private final SortedMap<Integer, SimulatedLog> logs = new TreeMap<>();
  private final List<Runnable> clients = new ArrayList<>();
  private final List<ChangeEvent> changes = new ArrayList<>();
  private UnaryOperator<Command> damage = UnaryOperator.identity();
  private int stalled = Integer.MIN_VALUE;
  private boolean expectsRejections;
  private int operations;
  private long now = Rig.NOW;

  public Simulation(long seed) {
    random = new Random(seed);
    decide(new CatalogCommand.Found(SHARDS, FormatLevel.LATEST));
  }

  /** Of all collections that keep them, as they were committed. */
  public List<ChangeEvent> changes() {
    return changes;
  }

  public long now() {
    return now;
  }

  public void tickAfter(Duration pause) {
    now += pause.toMillis();
    shards().forEach(shard -> shard.append(new Command.Tick(), null));
  }

  public Random random() {
    return random;
  }

  SimulatedLog log(int shard) {
    if (!logs.containsKey(shard)) logs.put(shard, new SimulatedLog(shard, this));
    return logs.get(shard);
  }

  public Collection<SimulatedLog> shards() {
    return logs.tailMap(0).values();
  }

  /** It gets a turn after each transaction, and must not wait. */
  public void add(Runnable client) {
    clients.add(client);
  }

  /** Plants a fault in what the shards send. */
  void damage(UnaryOperator<Command> change) {
    damage = change;
  }

  public void expectRejections() {
    expectsRejections = true;
  }

  void checkRejectionsAreExpected() {
    assertThat(expectsRejections).as("a record may be rejected").isTrue();
  }

  Command inTransit(Command command) {
    assertThat(command)
        .as("a view never misses a removal")
        .isNotInstanceOf(CatalogCommand.DistrustView.class);
    return damage.apply(command);
  }

  public void step() {
    if (random.nextInt(40) == 0) stalled = random.nextInt(2 * logs.size()) - 1;
    List<Integer> busy =
        logs.keySet().stream().filter(shard -> shard != stalled && !log(shard).isIdle()).toList();
    if (!busy.isEmpty()) {
      log(busy.get(random.nextInt(busy.size())))
          .run(1 + random.nextInt(6), random.nextInt(60) == 0);
    }
    clients.forEach(Runnable::run);
  }

  public void runUntil(BooleanSupplier reached) {
    for (int steps = 0; !reached.getAsBoolean(); steps++) {
      assertThat(steps).as("steps without reaching the goal").isLessThan(200_000);
      step();
    }
  }

  public void settle() {
    runUntil(this::isIdle);
  }

  boolean isIdle() {
    return logs.values().stream().allMatch(SimulatedLog::isIdle);
  }

  Outcome call(int shard, Command command) {
    RequestId id = RequestId.fresh(now);
    int offset = log(shard).append(command, id);
    runUntil(() -> log(shard).hasCommitted(offset));
    return outcomeOf(shard, id);
  }

  Outcome outcomeOf(int shard, RequestId id) {
    return log(shard).committed(StateMachine.outcomeKey(id.toBytes()), Outcome.class).orElseThrow();
  }

  public Outcome decide(Command command) {
    return call(TopicNames.CATALOG, command);
  }

  public void create(String name, String definition) {
    decide(new CatalogCommand.CreateCollection(name, Rig.json(definition), "fill " + name, null))
        .check();
  }

  /** Gives the operation's id. */
  public String submit(Job job) {
    return decide(new CatalogCommand.Submit("operation " + operations++, job))
        .answerAs(CatalogCommand.Started.class)
        .operation();
  }

  Operation operation(String id) {
    return log(TopicNames.CATALOG)
        .committed(OperationQueue.keyOf(id), Operation.class)
        .orElseThrow();
  }

  public Operation await(String id) {
    runUntil(() -> !operation(id).isRunning());
    return operation(id);
  }

  public boolean hasOperations() {
    return !log(TopicNames.CATALOG).committed(KeyPrefix.QUEUE.whole()).isEmpty();
  }

  ClusterPlan plan() {
    return log(TopicNames.CATALOG).committed(CatalogState.PLAN, ClusterPlan.class).orElseThrow();
  }

  /** As the catalog has it now. */
  public CollectionMetadata collection(String name) {
    return log(TopicNames.CATALOG).committedCollections().values().stream()
        .filter(metadata -> metadata.entry().name().equals(name) && !metadata.entry().isSuccessor())
        .findAny()
        .orElseThrow();
  }

  /** A move of the run of one shard's chunks that starts at a random one, to a random shard. */
  public Job randomMove(String name) {
    CollectionLayout layout = collection(name).layout();
    int to = random.nextInt(plan().shards());
    if (!layout.key().sharded()) return new Job.MovePrimary(to, null);
    List<ChunkMap.Chunk> chunks = layout.chunks().chunks();
    int first = random.nextInt(chunks.size());
    List<KeyRange> run =
        chunks.stream()
            .skip(first)
            .takeWhile(chunk -> chunk.shard() == chunks.get(first).shard())
            .map(ChunkMap.Chunk::keys)
            .toList();
    return new Job.Move(name, run, to, null);
  }

  /** What a router with that layout reads from a shard, or empty if the shard refuses. */
  Optional<List<BsonDocument>> read(CollectionLayout routed, int shard, KeyRanges keys) {
    CollectionMetadata metadata = log(shard).committedCollections().get(routed.id());
    if (metadata == null
        || !metadata.entry().isReadableOn(shard)
        || metadata.layout().chunks().epochOf(shard) != routed.chunks().epochOf(shard)) {
      return Optional.empty();
    }
    return Optional.of(
        metadata.layout().ownedKeys(shard).intersect(keys).list().stream()
            .flatMap(range -> log(shard).committed(range).values().stream())
            .<BsonDocument>map(RawBsonDocument::new)
            .toList());
  }

  /** What a broadcast gives now, or empty if a shard refuses or is not at the catalog's round. */
  public Optional<List<BsonDocument>> readAll(String name) {
    CollectionLayout layout = collection(name).layout();
    RekeyRounds rounds =
        log(TopicNames.CATALOG)
            .committed(KeyPrefix.ROUNDS.key(layout.id()).build(), RekeyRounds.class)
            .orElse(RekeyRounds.NONE);
    KeyRanges all = KeyRanges.of(KeyRange.startingWith(KeySpace.DOCUMENTS.start(layout.id())));
    List<BsonDocument> documents = new ArrayList<>();
    for (int shard : layout.chunks().shards()) {
      long reached =
          log(shard)
              .committed(KeyPrefix.ROUND.key(layout.id()).build(), MachineState.StoredCount.class)
              .map(MachineState.StoredCount::value)
              .orElse(0L);
      Optional<List<BsonDocument>> part = read(layout, shard, all);
      if (part.isEmpty() || reached != rounds.of(shard)) return Optional.empty();
      documents.addAll(part.get());
    }
    return Optional.of(documents);
  }

  /** All that the shards store under the collection's id, whether they own it or not. */
  public List<BsonDocument> stored(String name) {
    KeyRange all = KeyRange.startingWith(KeySpace.DOCUMENTS.start(collection(name).id()));
    return shards().stream()
        .flatMap(shard -> shard.committed(all).values().stream())
        .<BsonDocument>map(RawBsonDocument::new)
        .toList();
  }
}
