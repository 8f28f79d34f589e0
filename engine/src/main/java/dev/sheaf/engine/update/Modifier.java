package dev.sheaf.engine.update;

import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** What an operator does to one field. */
@FunctionalInterface
interface Modifier {
  /** Makes the field's new value without altering the old. Null is a missing field. */
  @Nullable BsonValue apply(@Nullable BsonValue current, long now);
}
