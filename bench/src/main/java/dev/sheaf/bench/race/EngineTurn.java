package dev.sheaf.bench.race;

import static dev.sheaf.bench.result.Figure.FigureTable.COLD;
import static dev.sheaf.bench.result.Figure.FigureTable.LATENCY;
import static dev.sheaf.bench.result.Figure.FigureTable.THROUGHPUT;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.client.Answer;
import dev.sheaf.bench.client.Database;
import dev.sheaf.bench.client.MongoDbClient;
import dev.sheaf.bench.client.QueryRoute;
import dev.sheaf.bench.result.Engine;
import dev.sheaf.bench.result.Figure;
import dev.sheaf.bench.result.Results;
import dev.sheaf.bench.result.ResultsReport;
import dev.sheaf.bench.result.Samples;
import dev.sheaf.bench.server.Server;
import dev.sheaf.bench.server.SheafCluster;
import dev.sheaf.bench.workload.Articles;
import dev.sheaf.bench.workload.BroadQuery;
import dev.sheaf.bench.workload.Corpus;
import dev.sheaf.bench.workload.OrderReferences;
import dev.sheaf.bench.workload.Orders;
import dev.sheaf.bench.workload.Query;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;

/**
 * The measurements that are taken of every engine in the same way.
 *
 * <p>Requests whose answers are compared are numbered from 0, so that engines get the same ones.
 * The cold run is number -1, and all others count down from there.
 */
final class EngineTurn {
  private static final long COLD_REQUEST = -1;
  private static final int ANSWERS_COMPARED_PER_QUERY = 200;
  private static final int THROUGHPUT_ROUNDS = 5;
  private static final String WRITTEN_COLLECTION = "written";

  private final Engine engine;
  private final Plan plan;
  private final Results results;
  private final Agreement agreement;
  private final TimedReader reader;
  private final AtomicLong unusedRequest = new AtomicLong(COLD_REQUEST);

  /** A query with its parameters, ready to be sent. */
  @FunctionalInterface
  interface TimedRequest {
    Answer send();

    /** The query's requests to a database, by their numbers. */
    static LongFunction<TimedRequest> numbered(BroadQuery query, long seed, Database database) {
      return number -> {
        BsonDocument request = query.request(seed, number);
        return () -> database.send(query.collection(), query.route(), request);
      };
    }
  }

  /** How an engine is asked a query: preparing is not timed, getting the answer is. */
  @FunctionalInterface
  interface TimedReader {
    TimedRequest prepare(Query query, BsonDocument parameters);

    static TimedReader of(Database database) {
      return (query, parameters) -> {
        BsonDocument request = query.request(parameters);
        return () -> database.send(query.collection(), query.route(), request);
      };
    }
  }

  EngineTurn(Engine engine, Plan plan, Results results, Agreement agreement, TimedReader reader) {
    this.engine = engine;
    this.plan = plan;
    this.results = results;
    this.agreement = agreement;
    this.reader = reader;
  }

  void record(Figure figure, double value) {
    results.put(engine, figure, value);
    System.err.printf(
        "%s: %s, %s: %s%n",
        engine.title(), figure.table(), figure.title(), ResultsReport.number(value));
  }

  void timeLoad(Runnable load) {
    record(Figure.LOAD, plan.orders().count() * 1000.0 / Clients.millisOf(load));
  }

  void checkCount(Database database, String collection, long expected) {
    long count = database.count(collection);
    if (count != expected) {
      throw new BenchFailure(
          "%s has %d documents in %s, not %d"
              .formatted(engine.title(), count, collection, expected));
    }
  }

  /**
   * The indexed queries warm up before the scans with one client, which leaves a core to the JIT
   * compilers, and again after them with many.
   */
  void timeQueries(Duration indexedWarmUp, Duration scanWarmUp) {
    boolean indexed =
        Stream.of(
                RacePart.INDEXED,
                RacePart.THROUGHPUT,
                RacePart.TAIL,
                RacePart.MOVE,
                RacePart.RESHARD)
            .anyMatch(plan::has);
    if (indexed) warmUp(plan.indexed(), 1, indexedWarmUp);
    timeScans(scanWarmUp);
    if (indexed) timeIndexed(indexedWarmUp.dividedBy(2));
  }

  private void timeIndexed(Duration warmUp) {
    warmUp(plan.indexed(), Clients.MANY, warmUp);
    if (plan.has(RacePart.THROUGHPUT)) timeThroughput();
    if (plan.has(RacePart.INDEXED)) plan.indexed().forEach(this::timeAndCompare);
  }

  /** The median of several rounds, since one compaction or collection can halve a short window. */
  private void timeThroughput() {
    Map<Query, DoubleStream.Builder> rates = new EnumMap<>(Query.class);
    for (int round = 0; round < THROUGHPUT_ROUNDS; round++) {
      for (Query query : plan.indexed()) {
        rates
            .computeIfAbsent(query, first -> DoubleStream.builder())
            .add(Clients.throughput(Clients.MANY, plan.window(), unused -> fresh(query).run()));
      }
    }
    rates.forEach(
        (query, each) -> record(THROUGHPUT.of(query), new Samples(each.build()).median()));
  }

  /**
   * Each loads the collections that it adds. They warm up apart, since in rotation the slower one
   * would leave the other few runs.
   */
  void timeJoinAndSearch(Consumer<Corpus> load, Runnable settle, Duration warmUp) {
    if (plan.has(RacePart.JOIN) && plan.queries().contains(Query.ORDER_DETAILS)) {
      new OrderReferences(plan.orders()).corpora().forEach(load);
      settle.run();
      timeAlone(Query.ORDER_DETAILS, warmUp.dividedBy(2));
    }
    if (plan.has(RacePart.SEARCH) && plan.queries().contains(Query.TEXT_SEARCH)) {
      load.accept(Articles.beside(plan.orders()).corpus());
      settle.run();
      timeAlone(Query.TEXT_SEARCH, warmUp.dividedBy(2));
    }
  }

  private void timeAlone(Query query, Duration warmUp) {
    warmUp(List.of(query), 1, warmUp);
    warmUp(List.of(query), Clients.MANY, warmUp.dividedBy(2));
    timeAndCompare(query);
  }

  void timeDriverLookup(MongoDbClient driver, Duration warmUp) {
    EngineTurn turn =
        new EngineTurn(engine, plan, new Results(), agreement, TimedReader.of(driver));
    turn.warmUp(List.of(Query.POINT_LOOKUP), Clients.MANY, warmUp);
    turn.warmUp(List.of(Query.POINT_LOOKUP), 1, warmUp.dividedBy(2));
    record(Figure.DRIVER_LOOKUP, turn.medianOf(Query.POINT_LOOKUP));
  }

  void timeScans(Duration warmUp) {
    if (!plan.has(RacePart.SCANS)) return;
    for (Query scan : plan.scans()) record(COLD.of(scan), askAndCompare(scan));
    warmUp(plan.scans(), 1, warmUp);
    plan.scans().forEach(this::timeAndCompare);
  }

  /** Asks the cold run's request, compares the answer, and returns the milliseconds it took. */
  double askAndCompare(Query query) {
    TimedRequest request = prepare(query, COLD_REQUEST);
    List<Answer> answer = new ArrayList<>();
    double millis = Clients.millisOf(() -> answer.add(request.send()));
    agreement.check(engine, query, COLD_REQUEST, answer.get(0).decode());
    return millis;
  }

  /** One client's latencies, for requests whose answers are read and then dropped. */
  Samples latencies(Query query, Duration window) {
    return Clients.latencies(window, plan.repeats(), unused -> fresh(query));
  }

  /** A request with parameters that have not been drawn before. */
  Runnable fresh(Query query) {
    return prepare(query, unusedRequest.decrementAndGet())::send;
  }

  void timeWrites(Database database, Duration warmUp) {
    if (!plan.has(RacePart.WRITES)) return;
    timeInserts(
        database, warmUp, Figure.CONCURRENT_WRITES, Figure.LONE_WRITE, Figure.LONE_WRITE_P99);
    database.create(WRITTEN_COLLECTION, Orders.definition());
    AtomicInteger nextId = new AtomicInteger();
    LongConsumer insert =
        unused ->
            database.send(
                WRITTEN_COLLECTION, QueryRoute.INSERT, insertOf(nextId.getAndIncrement()));
    Clients.throughput(4 * Clients.MANY, warmUp.dividedBy(3), insert);
    record(Figure.CROWDED_WRITES, Clients.throughput(4 * Clients.MANY, plan.window(), insert));
    LongConsumer readOrUpdate =
        number -> {
          BsonDocument lookup =
              Query.POINT_LOOKUP.request(
                  plan.orders().get(ThreadLocalRandom.current().nextInt(nextId.get())));
          if (number % 2 == 0) {
            database.send(WRITTEN_COLLECTION, QueryRoute.FIND, lookup);
          } else {
            database.send(
                WRITTEN_COLLECTION,
                QueryRoute.UPDATE,
                new BsonDocument("filter", lookup.get("filter"))
                    .append(
                        "update",
                        new BsonDocument("$inc", new BsonDocument("total", new BsonInt32(1)))));
          }
        };
    Clients.throughput(Clients.MANY, warmUp.dividedBy(3), readOrUpdate);
    record(Figure.READS_AND_UPDATES, Clients.throughput(Clients.MANY, plan.window(), readOrUpdate));
    database.drop(WRITTEN_COLLECTION);
  }

  BsonDocument insertOf(int order) {
    return new BsonDocument("documents", new BsonArray(List.of(plan.orders().get(order))));
  }

  /** The same again, to show what durability costs. */
  void timeUnflushedWrites(Database database, Duration warmUp, SheafCluster cluster) {
    if (!plan.has(RacePart.WRITES)) return;
    cluster.withoutFlushing(
        () ->
            timeInserts(
                database,
                warmUp,
                Figure.UNFLUSHED_WRITES,
                Figure.UNFLUSHED_WRITE,
                Figure.UNFLUSHED_WRITE_P99));
  }

  /** Inserts one order to a request, into an empty collection that is defined as the orders are. */
  private void timeInserts(
      Database database, Duration warmUp, Figure rate, Figure median, Figure p99) {
    database.create(WRITTEN_COLLECTION, Orders.definition());
    AtomicInteger nextId = new AtomicInteger();
    Supplier<Runnable> insert =
        () -> {
          BsonDocument request = insertOf(nextId.getAndIncrement());
          return () -> database.send(WRITTEN_COLLECTION, QueryRoute.INSERT, request);
        };
    Clients.throughput(Clients.MANY, warmUp, unused -> insert.get().run());
    record(rate, Clients.throughput(Clients.MANY, plan.window(), unused -> insert.get().run()));
    Samples lone = Clients.latencies(plan.window(), plan.repeats(), unused -> insert.get());
    record(median, lone.median());
    record(p99, lone.percentile(99));
    checkCount(database, WRITTEN_COLLECTION, nextId.get());
    database.drop(WRITTEN_COLLECTION);
  }

  void weigh(Figure figure, List<Server> servers, ToLongFunction<Server> bytes) {
    if (!plan.has(RacePart.FOOTPRINT)) return;
    double mebibytes = servers.stream().mapToLong(bytes).sum() / (double) (1 << 20);
    record(figure, mebibytes * 1e6 / plan.orders().count());
  }

  /** In rotation, so that a compiler sees all of them before it specialises for one. */
  void warmUp(List<Query> queries, int clients, Duration time) {
    if (queries.isEmpty()) return;
    Clients.throughput(clients, time, n -> fresh(queries.get((int) (n % queries.size()))).run());
  }

  private void timeAndCompare(Query query) {
    record(LATENCY.of(query), medianOf(query));
  }

  /** Also compares the first answers with the other engines'. */
  private double medianOf(Query query) {
    List<Answer> answers = new ArrayList<>();
    Samples millis =
        Clients.latencies(
            plan.window(),
            plan.repeats(),
            number -> {
              TimedRequest request = prepare(query, number);
              return number < ANSWERS_COMPARED_PER_QUERY
                  ? () -> answers.add(request.send())
                  : request::send;
            });

    for (int i = 0; i < answers.size(); i++) {
      agreement.check(engine, query, i, answers.get(i).decode());
    }
    return millis.median();
  }

  private TimedRequest prepare(Query query, long number) {
    return reader.prepare(query, query.parameters(plan.orders(), number));
  }
}
