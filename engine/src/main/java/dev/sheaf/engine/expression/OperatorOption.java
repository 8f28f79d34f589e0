package dev.sheaf.engine.expression;

import java.util.function.Function;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** A setting of an operator, such as a time zone, which is nearly always a constant. */
final class OperatorOption<T> {
  private final String name;
  private final Expression expression;
  private final Function<BsonValue, T> reader;
  private final @Nullable T constant;

  private OperatorOption(
      String name, Expression expression, Function<BsonValue, T> reader, boolean readAhead) {
    this.name = name;
    this.expression = expression;
    this.reader = reader;
    this.constant =
        readAhead && expression instanceof Expression.Literal literal
            ? read(literal.value())
            : null;
  }

  /** Reads a constant once, so a bad one is refused before any document is read. */
  static <T> OperatorOption<T> readAhead(
      String name, Expression expression, Function<BsonValue, T> reader) {
    return new OperatorOption<>(name, expression, reader, true);
  }

  /** A bad constant is refused only when a document needs it. */
  static <T> OperatorOption<T> readOnUse(
      String name, Expression expression, Function<BsonValue, T> reader) {
    return new OperatorOption<>(name, expression, reader, false);
  }

  /** The option's value if it is a constant that was read ahead, and otherwise null. */
  @Nullable T constant() {
    return constant;
  }

  /** The option's value, or null if the expression gives null or missing. */
  @Nullable T get(EvaluationScope scope) {
    return constant != null ? constant : read(Operands.read(expression, scope));
  }

  private @Nullable T read(@Nullable BsonValue value) {
    try {
      return value == null || value.isNull() ? null : reader.apply(value);
    } catch (BadOperand bad) {
      throw bad.at(name);
    }
  }
}
