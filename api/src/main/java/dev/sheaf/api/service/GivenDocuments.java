package dev.sheaf.api.service;

import dev.sheaf.api.access.Role;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.projection.Projection;
import dev.sheaf.engine.query.QueryEngine;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.query.ReadRequest;
import dev.sheaf.engine.query.SkipLimit;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.kafka.Deadlines;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Answers reads from documents that are in hand, and not in a collection: a transaction's, a
 * report's, or none at all.
 */
public final class GivenDocuments {
  private final QueryEngine queries;

  GivenDocuments(QueryEngine queries) {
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
    return queries.evaluate(documents, pipeline, options, caller);
  }

  public BsonArray find(
      Caller caller, List<? extends BsonValue> documents, ReadRequest.FindRequest request) {
    BsonArray found =
        aggregate(
            caller,
            documents,
            stagesOf(request.filter(), request.sort(), request.slice()),
            request.options());
    if (request.projection().isEmpty()) return found;
    Deadline deadline = Deadlines.in(request.options().timeoutMillis());
    QueryContext context = request.options().context();
    Variables variables = context.variables(deadline);
    Projection projection =
        Projection.forFind(
            variables.inProjection(request.projection()),
            Filter.parse(variables.inFilter(request.filter()), context.collation()),
            context.collation());
    return new BsonArray(
        found.stream().map(each -> projection.apply(each.asDocument(), deadline)).toList());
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
    String reached = "";
    for (int part = 0; part < path.length(); part++) {
      reached += (part == 0 ? "" : ".") + path.part(part);
      stages.add(
          new BsonDocument(
              "$unwind",
              new BsonDocument("path", new BsonString("$" + reached))
                  .append("preserveNullAndEmptyArrays", BsonBoolean.TRUE)));
    }
    stages.add(
        new BsonDocument(
            "$match", new BsonDocument(reached, new BsonDocument("$exists", BsonBoolean.TRUE))));
    stages.add(new BsonDocument("$group", new BsonDocument("_id", new BsonString("$" + reached))));
    stages.add(new BsonDocument("$sort", new BsonDocument("_id", new BsonInt32(1))));
    return new BsonArray(
        aggregate(caller, documents, stages, request.options()).stream()
            .map(group -> group.asDocument().get("_id"))
            .toList());
  }

  static BsonArray stagesOf(BsonDocument filter, BsonDocument sort, SkipLimit slice) {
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
