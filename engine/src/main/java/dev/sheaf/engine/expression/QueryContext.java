package dev.sheaf.engine.expression;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Members;
import org.bson.BsonDocument;

/**
 * What a request gives to all its filters and expressions.
 *
 * @param let variables, by name, as expressions
 * @param nowMillis the value of {@code $$NOW}
 */
public record QueryContext(Collation collation, BsonDocument let, long nowMillis) {
  public static final QueryContext NONE = new QueryContext(Collation.SIMPLE, new BsonDocument(), 0);

  /** Reads a request's {@code collation} and {@code let}. */
  public static QueryContext of(Members request, long nowMillis) {
    return new QueryContext(
        Collation.parse(request.value("collation").orElse(null)),
        request.document("let").orElseGet(BsonDocument::new),
        nowMillis);
  }

  public QueryContext at(long millis) {
    return new QueryContext(collation, let, millis);
  }

  public Variables variables(Deadline deadline) {
    return Variables.at(nowMillis).with(let, collation, deadline);
  }
}
