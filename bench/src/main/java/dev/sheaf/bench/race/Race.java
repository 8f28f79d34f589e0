package dev.sheaf.bench.race;

import static dev.sheaf.bench.workload.Orders.COLLECTION;

import dev.sheaf.bench.client.MongoDbClient;
import dev.sheaf.bench.client.SheafClient;
import dev.sheaf.bench.client.Topic;
import dev.sheaf.bench.result.Engine;
import dev.sheaf.bench.result.Figure;
import dev.sheaf.bench.result.Results;
import dev.sheaf.bench.server.MongoCluster;
import dev.sheaf.bench.server.Scratch;
import dev.sheaf.bench.server.Server;
import dev.sheaf.bench.server.SheafCluster;
import dev.sheaf.bench.workload.Corpus;
import dev.sheaf.bench.workload.Orders;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.json.JsonMode;

/**
 * One run of the benchmark. Engines take turns: each is started, loaded, timed and stopped before
 * the next, so that none takes a core or memory from another.
 */
public final class Race {
  private static final int CORES = Runtime.getRuntime().availableProcessors();

  private final Plan plan;
  private final Results results = new Results();
  private final Agreement agreement = new Agreement();
  private final Set<String> versions = new LinkedHashSet<>();

  /** For native code, where only caches and the client in this process have to warm up. */
  private final Duration shortWarmUp;

  public Race(Plan plan) {
    this.plan = plan;
    shortWarmUp = plan.warmUp().dividedBy(3);
    versions.add("Java " + System.getProperty("java.version"));
  }

  public Results results() {
    return results;
  }

  /** What was run, on what, and how many answers were compared. */
  public String describe() {
    return String.format(
        Locale.ROOT,
        "%,d orders (seed %d) on %d cores; %s. %,d answers were compared with another engine's, and"
            + " all agreed.",
        plan.orders().count(),
        plan.orders().seed(),
        CORES,
        String.join(", ", versions),
        agreement.compared());
  }

  /** Times a cluster that was started for this run, and weighs it. */
  public void runSheaf(SheafCluster cluster, Scratch scratch) {
    runSheaf(cluster.urls(), cluster.kafka(), scratch::settle, Optional.of(cluster));
  }

  /** Times a cluster whose processes are not this run's, and whose broker is left as it is. */
  public void runSheaf(List<URI> urls, String kafka) {
    runSheaf(urls, kafka, () -> {}, Optional.empty());
  }

  private static void weigh(EngineTurn turn, SheafCluster cluster) {
    List<Server> broker = List.of(cluster.broker());
    turn.weigh(Figure.RESIDENT, cluster.instances(), Server::residentBytes);
    turn.weigh(Figure.DISK, cluster.instances(), Server::diskBytes);
    turn.weigh(Figure.HEAP, cluster.instances(), Server::liveHeapBytes);
    turn.weigh(Figure.BROKER_RESIDENT, broker, Server::residentBytes);
    turn.weigh(Figure.BROKER_DISK, broker, Server::diskBytes);
  }

  private void runSheaf(List<URI> urls, String kafka, Runnable settle, Optional<SheafCluster> own) {
    try (SheafClient client = new SheafClient(urls, JsonMode.RELAXED);
        Topic topic = new Topic(kafka, OrderTopic.NAME)) {
      EngineTurn turn =
          new EngineTurn(Engine.SHEAF, plan, results, agreement, EngineTurn.TimedReader.of(client));
      OrderTopic orders = new OrderTopic(topic);
      SheafTurn sheaf = new SheafTurn(plan, turn, client, orders);
      sheaf.load();
      settle.run();
      turn.timeQueries(plan.warmUp(), plan.warmUp());
      own.filter(cluster -> plan.has(RacePart.DRIVER))
          .ifPresent(
              cluster -> {
                try (MongoDbClient driver =
                    new MongoDbClient("127.0.0.1:" + cluster.mongoPort(), true)) {
                  turn.timeDriverLookup(driver, plan.warmUp().dividedBy(2));
                }
              });
      sheaf.timeTail();
      sheaf.timeScansUnderUpdates();
      // After the queries, since a full collection shrinks the heap that they have grown into.
      own.ifPresent(cluster -> weigh(turn, cluster));
      turn.timeWrites(client, plan.warmUp());
      own.ifPresent(
          cluster -> turn.timeUnflushedWrites(client, plan.warmUp().dividedBy(6), cluster));
      new Contention(plan, turn, client).time(settle);
      // After the weighing, which is of the orders alone, and before their shard key changes.
      turn.timeJoinAndSearch(corpus -> loadOnce(client, kafka, corpus), settle, plan.warmUp());
      Copying copying = new Copying(plan, turn, client, orders, settle);
      copying.timeMove();
      copying.timeView();
      copying.timeReshard();
      new Rekeys(plan, turn, client, kafka).time();
    }
  }

  /** An earlier run on the same cluster may have left the collection there. */
  private static void loadOnce(SheafClient client, String kafka, Corpus corpus) {
    if (client.has(corpus.collection())) return;
    CorpusLoader.load(
        client, kafka, corpus, corpus.documents().get().map(BsonDocument::toJson).iterator());
  }

  /** Loads a cluster that has standbys, and stalls its last instance. */
  public void runStalls(SheafCluster cluster, Scratch scratch) {
    int last = cluster.urls().size() - 1;
    try (SheafClient client = new SheafClient(cluster.urls().subList(0, last), JsonMode.RELAXED);
        Topic topic = new Topic(cluster.kafka(), OrderTopic.NAME)) {
      EngineTurn.TimedReader reader = EngineTurn.TimedReader.of(client);
      // This load also feeds the standbys, so its figure must not replace the other's.
      EngineTurn unreported = new EngineTurn(Engine.SHEAF, plan, new Results(), agreement, reader);
      new SheafTurn(plan, unreported, client, new OrderTopic(topic)).load();
      scratch.settle();
      EngineTurn turn = new EngineTurn(Engine.SHEAF, plan, results, agreement, reader);
      new Stalls(plan, turn, client, cluster.instances().get(last)).time();
    }
  }

  /** Times {@link Engine#SHARDED} or {@link Engine#MONGOD}. */
  public void runMongoDb(Engine engine) throws IOException {
    try (Scratch scratch = new Scratch()) {
      MongoCluster cluster = new MongoCluster(scratch);
      try (MongoDbClient client =
          engine == Engine.SHARDED ? cluster.startSharded() : cluster.startSingle()) {
        versions.add("MongoDB " + client.version());
        EngineTurn turn =
            new EngineTurn(engine, plan, results, agreement, EngineTurn.TimedReader.of(client));
        bulkLoad(turn, client, scratch.path("orders.bson"));
        scratch.settle();
        // The cold run is all the warm-up that a scan of seconds needs.
        turn.timeQueries(shortWarmUp, Duration.ZERO);
        if (plan.has(RacePart.DRIVER)) turn.timeDriverLookup(client, shortWarmUp.dividedBy(2));
        turn.weigh(Figure.RESIDENT, cluster.servers(), Server::residentBytes);
        turn.weigh(Figure.DISK, cluster.servers(), Server::diskBytes);
        turn.timeWrites(client, shortWarmUp.dividedBy(2));
        turn.timeJoinAndSearch(
            corpus -> CorpusLoader.load(client, corpus), scratch::settle, shortWarmUp);
      }
    }
  }

  public void runDuckDb() throws IOException, SQLException {
    if (!plan.has(RacePart.SCANS)) return;
    try (Scratch scratch = new Scratch();
        DuckDb duckDb = new DuckDb(plan.orders(), scratch.path("orders.jsonl"))) {
      versions.add("DuckDB " + duckDb.version());
      new EngineTurn(Engine.DUCKDB, plan, results, agreement, duckDb).timeScans(shortWarmUp);
    }
  }

  private void bulkLoad(EngineTurn turn, MongoDbClient client, Path file) throws IOException {
    try (BsonFile orders = new BsonFile(file, plan.orders())) {
      Runnable loader =
          () ->
              Stream.generate(orders::nextBatch)
                  .takeWhile(batch -> !batch.isEmpty())
                  .forEach(batch -> client.bulkLoad(COLLECTION, batch));
      turn.timeLoad(
          () -> {
            client.create(COLLECTION, Orders.definition());
            Clients.inParallel(CORES, loader);
          });
    }
    Files.delete(file);
    turn.checkCount(client, COLLECTION, plan.orders().count());
  }
}
