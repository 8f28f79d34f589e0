package dev.sheaf.engine.expression;

import java.util.Optional;
import java.util.function.LongUnaryOperator;
import org.bson.BsonDateTime;
import org.bson.BsonInt32;
import org.bson.BsonValue;

/**
 * An operator that reads one date and whose other arguments are constants, such as {@code $year} or
 * {@code $dateTrunc}, so that a column of epoch milliseconds can be mapped without objects.
 *
 * @param ofMillis throws ArithmeticException or DateTimeException if the result is out of range
 * @param givesDate whether the result is a date's milliseconds, rather than an int
 */
public record DateFunction(Expression date, LongUnaryOperator ofMillis, boolean givesDate)
    implements Evaluator {
  public static Optional<DateFunction> of(Expression expression) {
    return expression instanceof Expression.Call call
            && call.evaluator() instanceof DateFunction function
        ? Optional.of(function)
        : Optional.empty();
  }

  @Override
  public BsonValue evaluate(Scope scope) {
    BsonValue value = Operands.value(date, scope);
    if (value.isNull()) return value;
    long result = ofMillis.applyAsLong(Operands.date(value));
    return givesDate ? new BsonDateTime(result) : new BsonInt32((int) result);
  }
}
