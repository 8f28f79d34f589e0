package dev.sheaf.api.service;

import dev.sheaf.api.access.Role;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.IndexBinding;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.projection.Projection;
import dev.sheaf.engine.query.QueryEngine;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.query.ReadRequest;
import dev.sheaf.engine.query.SkipLimit;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.PathValues;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.write.WriteRequest;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;

/**
 * Answers reads from documents that are in hand, and not in a collection: a transaction's, a
 * report's, or none at all.
 */
public final class GivenDocuments {
  private final QueryEngine queries;
  private final PipelineOutput output;

  GivenDocuments(QueryEngine queries, PipelineOutput output) {
    this.output = output;
    this.queries = queries;
  }

  public BsonArray aggregate(
      Caller caller, List<? extends BsonValue> documents, BsonArray pipeline, ReadOptions options) {
    return evaluate(
        caller, new BsonDocument("$literal", new BsonArray(documents)), pipeline, options);
  }

  /** {@code documents} is an expression, as in {@code $documents}. */
  public BsonArray evaluate(
      Caller caller, BsonValue documents, BsonArray pipeline, ReadOptions options) {
    NamedCollections.in(pipeline).forEach(name -> caller.require(Role.READ, name));
    var request = new ReadRequest.AggregateRequest(pipeline, 1, options);
    if (!PipelineOutput.isAskedBy(request)) return resultOf(caller, documents, pipeline, options);
    output.runOn(caller, request, head -> resultOf(caller, documents, head, options));
    return new BsonArray();
  }

  private BsonArray resultOf(
      Caller caller, BsonValue documents, BsonArray pipeline, ReadOptions options) {
    try {
      return queries.evaluate(documents, pipeline, options, caller);
    } catch (Refusal refusal) {
      // Only a search asks for a collection's indexes.
      throw refusal.code() == ErrorCode.COLLECTION_NOT_FOUND ? noIndexes() : refusal;
    }
  }

  public BsonArray find(
      Caller caller, List<? extends BsonValue> documents, ReadRequest.FindRequest request) {
    UnaryOperator<BsonDocument> projector = projector(request.projection(), request);
    BsonArray found =
        aggregate(
            caller,
            documents,
            stagesOf(request.filter(), request.sort(), request.slice()),
            request.options());
    return new BsonArray(found.stream().map(each -> projector.apply(each.asDocument())).toList());
  }

  /** Refuses a malformed update or delete, where there is no collection whose shards would. */
  public void check(Caller caller, WriteRequest.FindAndModifyRequest request) {
    long now = System.currentTimeMillis();
    find(caller, List.of(), OpenTransaction.searchOf(request, now));
    if (request.change() instanceof WriteRequest.UpdateRequest update) ObjectIds.parse(update, now);
  }

  /** Projects the documents that the request has found. */
  static UnaryOperator<BsonDocument> projector(BsonDocument spec, ReadRequest.FindRequest request) {
    Filter filter = filterOf(request);
    if (spec.isEmpty()) return UnaryOperator.identity();
    Deadline deadline = Deadlines.in(request.options().timeoutMillis());
    QueryContext context = request.options().context();
    Projection projection =
        Projection.forFind(
            context.variables(deadline).inProjection(spec), filter, context.collation());
    return document -> projection.apply(document, deadline);
  }

  /** Refuses a filter that needs an index. */
  static Filter filterOf(ReadRequest.FindRequest request) {
    Deadline deadline = Deadlines.in(request.options().timeoutMillis());
    QueryContext context = request.options().context();
    IndexBinding none =
        new IndexBinding(
            name -> {
              throw noIndexes();
            },
            deadline);
    return Filter.parse(
        none.inFilter("", context.variables(deadline).inFilter(request.filter())).filter(),
        context.collation());
  }

  private static Refusal noIndexes() {
    return new Refusal(
        ErrorCode.INDEX_NOT_FOUND,
        "$text, $near and $geoNear need an index, so they work neither in a transaction nor on a collection that does not exist.");
  }

  public long count(
      Caller caller, List<? extends BsonValue> documents, ReadRequest.CountRequest request) {
    return aggregate(
            caller,
            documents,
            stagesOf(request.filter(), new BsonDocument(), request.slice()),
            request.options())
        .size();
  }

  public BsonArray distinct(
      Caller caller, List<? extends BsonValue> documents, ReadRequest.DistinctRequest request) {
    BsonArray stages = stagesOf(request.filter(), new BsonDocument(), SkipLimit.ALL);
    FieldPath path = FieldPath.parse(request.field());
    Collation collation = request.options().context().collation();
    SortedMap<ByteKey, BsonValue> byKey = new TreeMap<>();
    for (BsonValue match : aggregate(caller, documents, stages, request.options())) {
      PathValues.forEach(
          match.asDocument(),
          path,
          value -> byKey.putIfAbsent(ByteKey.of(collation.keyOf(value)), value));
    }
    return new BsonArray(List.copyOf(byKey.values()));
  }

  private static BsonArray stagesOf(BsonDocument filter, BsonDocument sort, SkipLimit slice) {
    BsonArray stages = new BsonArray();
    stages.add(new BsonDocument("$match", filter));
    if (!sort.isEmpty()) stages.add(new BsonDocument("$sort", sort));
    if (slice.skip() > 0) stages.add(new BsonDocument("$skip", new BsonInt64(slice.skip())));
    if (slice.limit() != SkipLimit.ALL.limit()) {
      stages.add(new BsonDocument("$limit", new BsonInt64(slice.limit())));
    }
    return stages;
  }
}
