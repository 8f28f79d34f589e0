package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.value.Values;
import java.math.BigDecimal;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Reads an operand as the type that an operator needs, or throws {@link BadOperand}. */
final class Operands {
  private static final BsonValue BELOW_NULL = new BsonUndefined();

  private Operands() {}

  static BsonValue orNull(@Nullable BsonValue value) {
    return value == null ? BsonNull.VALUE : value;
  }

  /** Evaluates for an operator to which missing and null are the same. */
  static BsonValue value(Expression expression, EvaluationScope scope) {
    return orNull(read(expression, scope));
  }

  /** Evaluates an operand, and charges the deadline for one pass over the whole value. */
  static @Nullable BsonValue read(Expression expression, EvaluationScope scope) {
    BsonValue value = expression.evaluate(scope);
    scope.stepThrough(value);
    return value;
  }

  /** The order of values, in which missing comes just before null. */
  static int compare(@Nullable BsonValue left, @Nullable BsonValue right, EvaluationScope scope) {
    return scope
        .collation()
        .compare(left == null ? BELOW_NULL : left, right == null ? BELOW_NULL : right);
  }

  static BsonValue number(BsonValue value) {
    if (!Arithmetic.isNumber(value)) throw BadOperand.expected(Flaw.NOT_NUMBER, "a number", value);
    return value;
  }

  static long int64(BsonValue value) {
    if (Values.isIntegral(value)) return value.asNumber().longValue();
    if (Arithmetic.isNumber(value) && Values.isFinite(value)) {
      BigDecimal exact = Values.exact(value);
      if (exact.compareTo(BigDecimal.valueOf(exact.longValue())) == 0) return exact.longValue();
    }
    throw BadOperand.expected(
        Arithmetic.isNumber(value) ? Flaw.NOT_WHOLE : Flaw.NOT_NUMBER, "a whole number", value);
  }

  static int int32(BsonValue value) {
    long whole = int64(value);
    if (whole != (int) whole) {
      throw BadOperand.expected(Flaw.NOT_WHOLE, "a whole number of 32 bits", value);
    }
    return (int) whole;
  }

  static int atLeast(int min, BsonValue value) {
    int whole = int32(value);
    if (whole < min) {
      throw BadOperand.expected(Flaw.OUT_OF_RANGE, "a whole number of at least " + min, value);
    }
    return whole;
  }

  static String string(BsonValue value) {
    if (!value.isString()) throw BadOperand.expected(Flaw.NOT_STRING, "a string", value);
    return value.asString().getValue();
  }

  static BsonArray array(BsonValue value) {
    if (!value.isArray()) throw BadOperand.expected(Flaw.NOT_ARRAY, "an array", value);
    return value.asArray();
  }

  static BsonDocument object(BsonValue value) {
    if (!value.isDocument()) throw BadOperand.expected(Flaw.NOT_OBJECT, "an object", value);
    return value.asDocument();
  }

  /** The epoch milliseconds of a date, a timestamp or an ObjectId. */
  static long date(BsonValue value) {
    return switch (value.getBsonType()) {
      case DATE_TIME -> value.asDateTime().getValue();
      case TIMESTAMP -> Integer.toUnsignedLong(value.asTimestamp().getTime()) * 1000;
      case OBJECT_ID -> Integer.toUnsignedLong(value.asObjectId().getValue().getTimestamp()) * 1000;
      default -> throw BadOperand.expected(Flaw.NOT_DATE, "a date", value);
    };
  }
}
