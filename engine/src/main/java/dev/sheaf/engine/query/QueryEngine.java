package dev.sheaf.engine.query;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.StageParser;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.stage.ForeignRows;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.limit.WaitingClient;
import dev.sheaf.engine.peer.PeerHandler;
import dev.sheaf.engine.peer.Peers;
import dev.sheaf.engine.query.ReadRequest.AggregateRequest;
import dev.sheaf.engine.query.ReadRequest.CountRequest;
import dev.sheaf.engine.query.ReadRequest.DistinctRequest;
import dev.sheaf.engine.query.ReadRequest.FindRequest;
import dev.sheaf.engine.query.ReadRequest.LookupRequest;
import dev.sheaf.engine.query.ReadResult.Paged;
import dev.sheaf.engine.query.scatter.ReadObserver;
import dev.sheaf.engine.query.scatter.ReadRuntime;
import dev.sheaf.engine.query.scatter.Scatter;
import dev.sheaf.engine.query.scatter.StandbyShards;
import dev.sheaf.engine.query.task.CountTask;
import dev.sheaf.engine.query.task.DistinctTask;
import dev.sheaf.engine.query.task.FindQuery;
import dev.sheaf.engine.query.task.HeldPartitions;
import dev.sheaf.engine.query.task.ReadTasks;
import dev.sheaf.engine.scan.LocalShards;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.Documents;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.bson.BsonArray;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** Answers reads on one instance, from the shards of all. Safe for many threads. */
public final class QueryEngine implements AutoCloseable {
  private static final Scatter.Policy COMPLETE =
      new Scatter.Policy(false, true, false, Optional.empty());

  /** How long a collection's size is remembered, for choosing among joins. */
  private static final Duration SIZES_KEPT = Duration.ofSeconds(5);

  private final ClusterDirectory cluster;
  private final ReadRuntime readRuntime;
  private final HeldResults held;
  private final HeldPages heldPages;
  private final NestedReads.AggregateServices aggregates;

  public QueryEngine(
      ClusterDirectory cluster,
      LocalShards shards,
      StandbyShards standbys,
      Peers peers,
      QuerySettings settings,
      LongSupplier nanoClock) {
    this.cluster = cluster;
    Function<Deadline, QueryLimits> limits = settings.limits();
    Cache<Integer, Long> sizes =
        Caffeine.newBuilder()
            .expireAfterWrite(SIZES_KEPT)
            .ticker(nanoClock::getAsLong)
            .executor(Runnable::run)
            .build();
    this.aggregates =
        new NestedReads.AggregateServices(
            new HeldPartitions(), sizes, limits, settings.queryBytes());
    this.readRuntime =
        new ReadRuntime(
            cluster, shards, standbys, peers, limits, settings.scanThreads(), nanoClock);
    this.held = new HeldResults(settings.spill(), nanoClock);
    this.heldPages = new HeldPages(cluster, readRuntime, held);

    readRuntime.repeat(held::dropIdle);
    readRuntime.repeat(() -> cluster.longestKept().ifPresent(held::dropOlderThan));
  }

  /** What other instances call, by route. */
  public Map<String, PeerHandler> peerHandlers() {
    ReadTasks.ForeignAccess foreign =
        (deadline, collation) ->
            new NestedReads(
                aggregates,
                name -> new Scatter(readRuntime, name, deadline, COMPLETE),
                deadline,
                collation,
                false);
    Map<String, PeerHandler> handlers =
        new HashMap<>(
            readRuntime.peerHandlers(task -> ReadTasks.fromBson(task, aggregates.held(), foreign)));
    handlers.put(HeldPages.ROUTE, heldPages);
    return Map.copyOf(handlers);
  }

  public void observe(ReadObserver observer) {
    readRuntime.observe(observer);
  }

  /** {@code cursor} is null for the first page. */
  public ReadResult<Paged<FindCursor>> find(
      String collection, FindRequest request, @Nullable FindCursor cursor, WaitingClient caller) {
    RunningRead read = start(collection, request.options(), caller);
    FindExecutor find = new FindExecutor(read, request, cursor);
    return read.answer("find", find::page);
  }

  public DocumentStream streamFind(
      String collection, FindRequest request, @Nullable FindCursor cursor, WaitingClient caller) {
    RunningRead read = start(collection, request.options().forStream(), caller);
    FindExecutor find = new FindExecutor(read, request, cursor);
    return read.stream("find", find::stream);
  }

  /** {@code cursor} is null for the first page. */
  public ReadResult<Paged<AggregateCursor>> aggregate(
      String collection,
      AggregateRequest request,
      @Nullable AggregateCursor cursor,
      WaitingClient caller) {
    RunningRead read = start(collection, request.options(), caller);
    AggregateExecutor aggregate = new AggregateExecutor(read, request, aggregates);
    return read.answer(
        "aggregate",
        () ->
            cursor == null
                ? aggregate.firstPage(held, cluster.self())
                : aggregate.laterPage(heldPages, cursor));
  }

  /** Lets go of a result that this instance holds, and that nobody will read further. */
  public void release(AggregateCursor cursor) {
    held.drop(cursor.result());
  }

  public DocumentStream streamAggregate(
      String collection, AggregateRequest request, WaitingClient caller) {
    RunningRead read = start(collection, request.options().forStream(), caller);
    AggregateExecutor aggregate = new AggregateExecutor(read, request, aggregates);
    return read.stream("aggregate", aggregate::stream);
  }

  /**
   * Runs a pipeline on the documents that an expression gives, in place of a collection's. The
   * whole result must fit a query's memory.
   */
  public BsonArray evaluate(
      BsonValue documents, BsonArray pipeline, ReadOptions options, WaitingClient caller) {
    RunningRead read = start("", options, caller);
    ForeignRows rows =
        new ForeignRows(
            null,
            Expression.parse(
                options.context().variables(read.deadline()).inExpression(documents),
                read.collation()),
            new StageParser(read.collation()).parse(read.bind(pipeline)));
    BsonArray result = new BsonArray();
    long bytes = 0;
    try (NestedReads reads =
        new NestedReads(
            aggregates,
            name -> new Scatter(readRuntime, name, read.deadline(), COMPLETE),
            read.deadline(),
            read.collation(),
            false)) {
      RowStream<Keyed> items = reads.open(rows, Exchange.Rows.ALL, true);
      for (Keyed item = items.next(); item != null; item = items.next()) {
        bytes += item.heldBytes();
        if (bytes > aggregates.queryBytes()) {
          throw new Refusal(
              ErrorCode.RESULT_TOO_LARGE,
              "The result does not fit the memory of a query. Ask for less.");
        }
        result.add(new RawBsonDocument(item.value()));
      }
    }
    return result;
  }

  public ReadResult<Long> count(String collection, CountRequest request, WaitingClient caller) {
    RunningRead read = start(collection, request.options(), caller);
    SkipLimit slice = request.slice();
    CountTask task =
        new CountTask(
            read.bind(request.filter()).filter(), read.collation(), request.hint(), slice.end());
    return read.answer(
        "count",
        () -> {
          Scatter scatter = read.scatter();
          request.options().checkHint(scatter);
          long matches = scatter.whole(task, CountTask::total);
          return read.resultOf(
              Math.min(Math.max(0, matches - slice.skip()), slice.limit()), scatter);
        });
  }

  public ReadResult<BsonArray> distinct(
      String collection, DistinctRequest request, WaitingClient caller) {
    RunningRead read = start(collection, request.options(), caller);
    DistinctTask task =
        new DistinctTask(
            read.bind(request.filter()).filter(),
            read.collation(),
            request.hint(),
            request.field());
    return read.answer(
        "distinct",
        () -> {
          Scatter scatter = read.scatter();
          request.options().checkHint(scatter);
          return read.resultOf(
              scatter.whole(task, items -> task.values(items, read::makeRoom)), scatter);
        });
  }

  /** Refuses if there is no such document. */
  public RawBsonDocument lookup(String collection, LookupRequest request, WaitingClient caller) {
    RunningRead read = start(collection, request.options().withoutStandbys(), caller);
    Lookup lookup = new Lookup(request.id(), request.shardKey());
    return read.answer("lookup", () -> read.withRoom(() -> lookup.run(read.scatter())));
  }

  /** As this instance last saw it. Refuses if the collection does not exist. */
  public CollectionLayout layoutOf(String collection) {
    return cluster.collection(
        collection, Deadline.after(Deadline.DEFAULT_MILLIS, readRuntime.nanoClock()));
  }

  /** How many documents a view lacks, for an answer that has no {@code meta} to say it in. */
  public long skippedBy(String collection) {
    return cluster.skippedBy(layoutOf(collection).id());
  }

  /** The first document that matched a query a moment ago, under its stored key. */
  public Optional<Keyed> candidate(String collection, FindQuery query, Deadline deadline) {
    Scatter scatter = new Scatter(readRuntime, collection, deadline, COMPLETE);
    return FindExecutor.first(scatter, query)
        .map(Documents::bytesOf)
        .map(match -> new Keyed(scatter.layout().place(match).storedKey(), match));
  }

  @Override
  public void close() {
    readRuntime.close();
    held.close();
  }

  private RunningRead start(String collection, ReadOptions options, WaitingClient caller) {
    return new RunningRead(readRuntime, cluster, collection, options, caller);
  }
}
