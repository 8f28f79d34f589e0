package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Expression;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * One output of {@code $setWindowFields}.
 *
 * @param inputs what it reads of each row
 * @param results for a partition, gives the result of each row, which must be asked for in order
 */
record WindowFunction(
    List<Expression> inputs,
    Function<WindowFunction.PartitionValues, IntFunction<BsonValue>> results) {
  /** Each input's value in each row of one partition. */
  record PartitionValues(int size, Map<Expression, List<@Nullable BsonValue>> columns) {
    /** Null where the value is missing. */
    List<@Nullable BsonValue> raw(Expression input) {
      return Objects.requireNonNull(columns.get(input));
    }

    /** With null for a missing value. */
    IntFunction<BsonValue> of(Expression input) {
      List<@Nullable BsonValue> values = raw(input);
      return row -> Objects.requireNonNullElse(values.get(row), BsonNull.VALUE);
    }
  }

  /** A result for the rows in a window, which only ever slides forward. */
  @FunctionalInterface
  interface WindowState {
    /** {@code sign} is 1 for a row that enters the window, and -1 for one that leaves it. */
    default void change(int row, int sign) {}

    BsonValue result(int from, int to);
  }

  static Refusal invalid(String detail) {
    return new Refusal(ErrorCode.INVALID_WINDOW, detail);
  }
}
