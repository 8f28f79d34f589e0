package dev.sheaf.api.service;

import static dev.sheaf.api.access.Role.READ;

import dev.sheaf.engine.aggregate.plan.PlanNode;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.query.AggregateCursor;
import dev.sheaf.engine.query.DocumentStream;
import dev.sheaf.engine.query.FindCursor;
import dev.sheaf.engine.query.QueryEngine;
import dev.sheaf.engine.query.ReadMeta;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.query.ReadRequest.AggregateRequest;
import dev.sheaf.engine.query.ReadRequest.CountRequest;
import dev.sheaf.engine.query.ReadRequest.DistinctRequest;
import dev.sheaf.engine.query.ReadRequest.FindRequest;
import dev.sheaf.engine.query.ReadRequest.LookupRequest;
import dev.sheaf.engine.query.ReadResult;
import dev.sheaf.engine.query.ReadResult.Paged;
import dev.sheaf.engine.query.ReadResult.ShardPlan;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.admin.CollectionAdmin;
import dev.sheaf.topology.admin.ViewAdmin;
import dev.sheaf.topology.admin.ViewAdvice;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Lookups and queries. A {@code cursor} is null for a query's first page. */
public final class ReadService {
  /** {@code cursor} gives the next page, and is null on the last. */
  public record DocumentPage(
      BsonArray documents, @Nullable String cursor, ReadMeta meta, Optional<Explanation> plan) {}

  public record DocumentCount(long count, ReadMeta meta, Optional<Explanation> plan) {}

  public record FieldValues(BsonArray values, ReadMeta meta, Optional<Explanation> plan) {}

  /**
   * A read's plan. That of a broadcast also has the views that would target it, or suggests one.
   */
  public record Explanation(
      String reason,
      List<ShardPlan> shards,
      Optional<List<PlanNode>> tree,
      Optional<List<ViewAdvice.TargetingView>> views,
      Optional<BsonDocument> suggestedView) {}

  private final QueryEngine queries;
  private final ViewAdmin views;
  private final FieldService fields;
  private final CollectionAdmin collections;
  private final PipelineOutput output;
  private final Overload overload;

  ReadService(
      QueryEngine queries,
      ViewAdmin views,
      FieldService fields,
      CollectionAdmin collections,
      PipelineOutput output,
      Overload overload) {
    this.overload = overload;
    this.collections = collections;
    this.output = output;
    this.queries = queries;
    this.views = views;
    this.fields = fields;
  }

  public BsonDocument lookup(Caller caller, String collection, LookupRequest request) {
    caller.require(READ, collection);
    return queries.lookup(collection, request, caller);
  }

  /** The fields that a lookup may name besides the id. */
  public List<String> shardKeyFields(Caller caller, String collection) {
    caller.require(READ, collection);
    return queries.layoutOf(collection).key().pattern().paths().stream()
        .map(FieldPath::toString)
        .toList();
  }

  /** How many documents a view lacks, for a lookup or a stream, which has no {@link ReadMeta}. */
  public long skippedBy(Caller caller, String collection) {
    caller.require(READ, collection);
    return queries.skippedBy(collection);
  }

  /** What {@link ReadMeta#filling} would say, for a lookup or a stream. Ask before the read. */
  public boolean isFilling(Caller caller, String collection) {
    caller.require(READ, collection);
    return collections.isFilling(collection);
  }

  public DocumentPage find(
      Caller caller, String collection, FindRequest request, @Nullable String cursor) {
    caller.require(READ, collection);
    FindCursor from = cursor == null ? null : Cursors.open(collection, request, cursor);
    boolean isFilling = collections.isFilling(collection);
    ReadResult<Paged<FindCursor>> result =
        overload.read(() -> queries.find(collection, request, from, caller));
    FindCursor next = result.value().next();
    return new DocumentPage(
        result.value().documents(),
        next == null ? null : Cursors.seal(collection, request, next),
        metaOf(result, isFilling),
        explain(caller, collection, result));
  }

  public DocumentStream streamFind(
      Caller caller, String collection, FindRequest request, @Nullable String cursor) {
    caller.require(READ, collection);
    FindCursor from = cursor == null ? null : Cursors.open(collection, request, cursor);
    return queries.streamFind(collection, request, from, caller);
  }

  public DocumentPage aggregate(
      Caller caller, String collection, AggregateRequest request, @Nullable String cursor) {
    boolean isFilling =
        reach(caller, collection, request).stream().anyMatch(collections::isFilling);
    AggregateCursor from = cursor == null ? null : Cursors.open(collection, request, cursor);
    if (PipelineOutput.isAskedBy(request)) {
      ReadResult<?> written = output.run(caller, collection, request, UnaryOperator.identity());
      return new DocumentPage(
          new BsonArray(), null, metaOf(written, isFilling), explain(caller, collection, written));
    }
    ReadResult<Paged<AggregateCursor>> result =
        overload.read(() -> queries.aggregate(collection, request, from, caller));
    AggregateCursor next = result.value().next();
    return new DocumentPage(
        result.value().documents(),
        next == null ? null : Cursors.seal(collection, request, next),
        metaOf(result, isFilling),
        explain(caller, collection, result));
  }

  /** Frees the result that a cursor of {@link #aggregate} on this instance points into. */
  public void release(String collection, AggregateRequest request, String cursor) {
    queries.release(Cursors.open(collection, request, cursor));
  }

  /** Whether the pipeline ends in {@code $out} or {@code $merge}. */
  public static boolean writes(AggregateRequest request) {
    return PipelineOutput.isAskedBy(request);
  }

  /** Runs a pipeline that {@link #writes}. A new document without an id gets an ObjectId. */
  public void writeWithObjectIds(Caller caller, String collection, AggregateRequest request) {
    reach(caller, collection, request);
    output.run(caller, collection, request, ObjectIds::forOutput);
  }

  /** A pipeline's stream cannot go on from a page, so this refuses a cursor. */
  public DocumentStream streamAggregate(
      Caller caller, String collection, AggregateRequest request, @Nullable String cursor) {
    reach(caller, collection, request);
    if (cursor != null) throw ReadOptions.notInStream("cursor");
    if (!PipelineOutput.isAskedBy(request)) {
      return queries.streamAggregate(collection, request, caller);
    }
    if (request.options().explain()) throw ReadOptions.notInStream("explain");
    output.run(caller, collection, request, UnaryOperator.identity());
    return DocumentStream.EMPTY;
  }

  /** Refuses an aggregation that an idempotency key would not make safe to retry. */
  public void checkRetryable(AggregateRequest request) {
    PipelineOutput.checkKeyless(request);
  }

  public DocumentCount count(Caller caller, String collection, CountRequest request) {
    caller.require(READ, collection);
    boolean isFilling = collections.isFilling(collection);
    ReadResult<Long> result = overload.read(() -> queries.count(collection, request, caller));
    return new DocumentCount(
        result.value(), metaOf(result, isFilling), explain(caller, collection, result));
  }

  public FieldValues distinct(Caller caller, String collection, DistinctRequest request) {
    caller.require(READ, collection);
    boolean isFilling = collections.isFilling(collection);
    ReadResult<BsonArray> result =
        overload.read(() -> queries.distinct(collection, request, caller));
    return new FieldValues(
        result.value(), metaOf(result, isFilling), explain(caller, collection, result));
  }

  /** Checks that the caller may read every collection that the pipeline names, and gives them. */
  private static Set<String> reach(Caller caller, String collection, AggregateRequest request) {
    Set<String> names = NamedCollections.in(request.pipeline());
    names.add(collection);
    names.forEach(name -> caller.require(READ, name));
    return names;
  }

  /** {@code isFilling} must be from before the read, since the filling may end while it runs. */
  private static ReadMeta metaOf(ReadResult<?> result, boolean isFilling) {
    return isFilling ? result.meta().whileFilling() : result.meta();
  }

  private ViewAdvice adviceFor(Caller caller, String collection, Filter filter, ReadMeta meta) {
    // A sample would wait for the shard that this read did without.
    boolean lacksShard = meta.partial() || meta.stale();
    return views.adviceFor(
        collection,
        filter,
        caller.require(READ)::reaches,
        path -> lacksShard || fields.canBeKey(caller, collection, path));
  }

  private Optional<Explanation> explain(Caller caller, String collection, ReadResult<?> result) {
    return result
        .plan()
        .map(
            plan -> {
              Optional<ViewAdvice> advice =
                  result.meta().routing() == ReadMeta.Routing.BROADCAST
                      ? Optional.of(adviceFor(caller, collection, plan.filter(), result.meta()))
                      : Optional.empty();
              return new Explanation(
                  plan.reason(),
                  plan.shards(),
                  Optional.of(plan.tree()).filter(tree -> !tree.isEmpty()),
                  advice.map(ViewAdvice::views),
                  advice.flatMap(ViewAdvice::suggestedView));
            });
  }
}
