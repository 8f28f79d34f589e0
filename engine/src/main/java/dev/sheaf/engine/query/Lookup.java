package dev.sheaf.engine.query;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.query.scatter.Scatter;
import dev.sheaf.engine.query.task.FindQuery;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Excerpt;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/** Finds one document by its id and shard key, each of which may have several readings. */
record Lookup(List<BsonValue> id, Map<String, List<BsonValue>> shardKey) {
  /** Asks first for the likeliest reading alone, which needs only one shard. */
  RawBsonDocument run(Scatter scatter) {
    Optional<RawBsonDocument> found =
        first(scatter, filterFor(id.get(0), (field, values) -> is(field, values.get(0))));
    boolean keyIsAmbiguous = shardKey.values().stream().anyMatch(values -> values.size() > 1);
    for (int i = keyIsAmbiguous ? 0 : 1; found.isEmpty() && i < id.size(); i++) {
      found = first(scatter, filterFor(id.get(i), Lookup::isAny));
    }
    return found.orElseThrow(() -> notFound(scatter));
  }

  private static Optional<RawBsonDocument> first(Scatter scatter, BsonDocument filter) {
    return FindExecutor.first(scatter, new FindQuery(filter, Collation.SIMPLE, Hint.NONE));
  }

  private BsonDocument filterFor(
      BsonValue oneId, BiFunction<String, List<BsonValue>, BsonDocument> keyClause) {
    List<BsonDocument> clauses = new ArrayList<>(List.of(is("_id", oneId)));
    shardKey.forEach((field, values) -> clauses.add(keyClause.apply(field, values)));
    return new BsonDocument("$and", new BsonArray(clauses));
  }

  private static BsonDocument is(String field, BsonValue value) {
    // With $eq, an object of operators or a pattern is only a value.
    return new BsonDocument(field, new BsonDocument("$eq", value));
  }

  private static BsonDocument isAny(String field, List<BsonValue> values) {
    return new BsonDocument(
        "$or", new BsonArray(values.stream().map(value -> is(field, value)).toList()));
  }

  private Refusal notFound(Scatter scatter) {
    String narrowed =
        shardKey.isEmpty() ? "" : " and that " + String.join(" and ", shardKey.keySet());
    long skipped = scatter.skipped();
    String doubt =
        skipped == 0 ? "" : " The view has skipped %d of its base's documents.".formatted(skipped);
    return new Refusal(
        ErrorCode.DOCUMENT_NOT_FOUND,
        "No document in '%s' has the _id %s%s.%s"
            .formatted(scatter.layout().name(), Excerpt.of(id.get(0)), narrowed, doubt));
  }
}
