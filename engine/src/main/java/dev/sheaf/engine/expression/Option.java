package dev.sheaf.engine.expression;

import java.util.function.Function;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** A setting of an operator, such as a time zone, which is nearly always a constant. */
final class Option<T> {
  private final Expression expression;
  private final Function<BsonValue, T> reader;
  private final @Nullable T constant;

  Option(Expression expression, Function<BsonValue, T> reader) {
    this.expression = expression;
    this.reader = reader;
    this.constant = expression instanceof Expression.Literal literal ? read(literal.value()) : null;
  }

  /** Its value if that is the same for every document, and not null. */
  @Nullable T constant() {
    return constant;
  }

  /** Its value, or null if the expression gives null or nothing. */
  @Nullable T get(Scope scope) {
    return constant != null ? constant : read(Operands.read(expression, scope));
  }

  private @Nullable T read(@Nullable BsonValue value) {
    return value == null || value.isNull() ? null : reader.apply(value);
  }
}
