package dev.sheaf.bench.race;

import dev.sheaf.bench.client.QueryRoute;
import dev.sheaf.bench.client.SheafClient;
import dev.sheaf.bench.result.Figure;
import dev.sheaf.bench.result.Samples;
import dev.sheaf.bench.workload.Orders;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.hc.core5.http.Method;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** What else slows Sheaf's inserts down: idempotency keys, a backlog, listeners and a reshard. */
final class Contention {
  private static final String WRITTEN = "contended";
  private static final String LOADED = "backlog";
  private static final int LISTENERS = 200;

  private final Plan plan;
  private final EngineTurn turn;
  private final SheafClient client;
  private final AtomicInteger nextId = new AtomicInteger();

  Contention(Plan plan, EngineTurn turn, SheafClient client) {
    this.plan = plan;
    this.turn = turn;
    this.client = client;
  }

  void time(Runnable settle) {
    if (!plan.has(RacePart.CONTENTION)) return;
    client.create(WRITTEN, Orders.definition());
    Clients.throughput(Clients.MANY, plan.warmUp().dividedBy(6), unused -> keyedInsert().run());
    turn.record(
        Figure.KEYED_WRITES,
        Clients.throughput(Clients.MANY, plan.window(), unused -> keyedInsert().run()));
    turn.record(
        Figure.KEYED_WRITE,
        Clients.latencies(plan.window(), plan.repeats(), unused -> keyedInsert()).median());
    timeCutover();
    timeListeners();
    // Last, since the shards go on deleting a dropped backlog for a while.
    client.create(WRITTEN, Orders.definition());
    Samples beside = Clients.latenciesDuring(() -> load(Figure.YIELDING_LOAD, true), this::insert);
    turn.record(Figure.BACKLOG_WRITE_P99, beside.percentile(99));
    client.drop(WRITTEN);
    client.drop(LOADED);
    settle.run();
    load(Figure.LOOSE_LOAD, false);
    client.drop(LOADED);
    settle.run();
  }

  private void load(Figure rate, boolean fixedKey) {
    BsonDocument source =
        new BsonDocument("topic", new BsonString(OrderTopic.NAME))
            .append("fixedKey", BsonBoolean.valueOf(fixedKey));
    double millis =
        Clients.millisOf(
            () -> {
              client.create(LOADED, Orders.definition().append("source", source));
              client.sync(LOADED);
            });
    turn.record(rate, plan.orders().count() * 1000.0 / millis);
  }

  /** The collection is small, so the reshard is little more than its cutover. */
  private void timeCutover() {
    Samples during =
        Clients.latenciesDuring(
            () ->
                client.ask(
                    Method.POST,
                    "/v1/collections/" + WRITTEN + "/reshard?wait=true",
                    BsonDocument.parse("{shardKey: {_id: 'hashed'}}")),
            this::insert);
    turn.record(Figure.CUTOVER_INSERT, during.max());
  }

  private void timeListeners() {
    client.ask(Method.PATCH, "/v1/collections/" + WRITTEN, BsonDocument.parse("{changes: true}"));
    turn.record(Figure.UNHEARD_WRITES, warmRate());
    List<CompletableFuture<Long>> listeners =
        Stream.generate(() -> client.listen(WRITTEN)).limit(LISTENERS).toList();
    turn.record(Figure.HEARD_WRITES, warmRate());
    turn.checkCount(client, WRITTEN, nextId.get());
    client.drop(WRITTEN);
    listeners.forEach(CompletableFuture::join);
  }

  private double warmRate() {
    Clients.throughput(Clients.MANY, plan.warmUp().dividedBy(6), unused -> insert().run());
    return Clients.throughput(Clients.MANY, plan.window(), unused -> insert().run());
  }

  private Runnable insert() {
    BsonDocument request = turn.insertOf(nextId.getAndIncrement());
    return () -> client.send(WRITTEN, QueryRoute.INSERT, request);
  }

  private Runnable keyedInsert() {
    BsonDocument order = plan.orders().get(nextId.getAndIncrement());
    return () -> client.insertUnderKey(WRITTEN, order);
  }
}
