package dev.sheaf.engine.aggregate.stage;

import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.FieldPath;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** A {@code $graphLookup}. {@code foreign} has its {@code restrictSearchWithMatch}. */
public record GraphStage(
    BsonDocument spec,
    ForeignRows foreign,
    Expression startWith,
    FieldPath connectFrom,
    FieldPath connectTo,
    FieldPath as,
    long maxDepth,
    @Nullable FieldPath depthField,
    Collation collation)
    implements Stage {
  @Override
  public boolean preserves(FieldPath path) {
    return !path.part(0).equals(as.part(0));
  }
}
