package dev.sheaf.engine.update;

import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.update.FieldEdit.Modifier;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.LongBinaryOperator;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;

/** The operators that compute a field's value from the one it has, or from the time. */
final class FieldModifiers {
  private static final BsonValue ZERO = new BsonInt32(0);
  private static final BsonValue AS_DATE = new BsonDocument("$type", new BsonString("date"));
  private static final BsonValue AS_TIMESTAMP =
      new BsonDocument("$type", new BsonString("timestamp"));

  private FieldModifiers() {}

  static Modifier increment(UpdateClause clause) {
    BsonValue amount = number(clause);
    return (current, now) -> current == null ? amount : calculate(clause, current, Arithmetic::add);
  }

  static Modifier multiply(UpdateClause clause) {
    BsonValue zero = Arithmetic.multiply(number(clause), ZERO);
    return (current, now) ->
        current == null ? zero : calculate(clause, current, Arithmetic::multiply);
  }

  /** {@code $min} for a direction of -1, and {@code $max} for 1. */
  static Modifier extreme(UpdateClause clause, int direction, Collation collation) {
    BsonValue bound = clause.operand();
    return (current, now) ->
        current == null || Integer.signum(collation.compare(bound, current)) == direction
            ? bound
            : current;
  }

  static Modifier currentDate(UpdateClause clause) {
    BsonValue kind = clause.operand();
    if (kind.isBoolean() || AS_DATE.equals(kind)) return (current, now) -> new BsonDateTime(now);
    if (AS_TIMESTAMP.equals(kind)) {
      // The ordinal comes from the milliseconds, so that a later write sorts later.
      return (current, now) -> new BsonTimestamp((int) (now / 1000), (int) (now % 1000) + 1);
    }
    throw clause.needs("true, {\"$type\": \"date\"} or {\"$type\": \"timestamp\"}");
  }

  static Modifier bit(UpdateClause clause) {
    if (!(clause.operand() instanceof BsonDocument spec) || spec.isEmpty()) {
      throw clause.needs("an object with 'and', 'or' or 'xor'");
    }
    List<BitStep> steps = new ArrayList<>();
    Documents.forEach(spec, (name, mask) -> steps.add(bitStep(clause, name, mask)));
    return (current, now) -> {
      BsonValue bits = current == null ? ZERO : current;
      if (!Values.isIntegral(bits)) throw clause.fieldIsNot("an integer", bits);
      for (BitStep step : steps) bits = step.apply(bits);
      return bits;
    };
  }

  private record BitStep(LongBinaryOperator operation, BsonValue mask) {
    BsonValue apply(BsonValue bits) {
      long result = operation.applyAsLong(bits.asNumber().longValue(), mask.asNumber().longValue());
      return bits.isInt32() && mask.isInt32() ? new BsonInt32((int) result) : new BsonInt64(result);
    }
  }

  private static BitStep bitStep(UpdateClause clause, String name, BsonValue mask) {
    if (!Values.isIntegral(mask)) throw clause.needs("an integer mask", mask);
    return switch (name) {
      case "and" -> new BitStep((left, right) -> left & right, mask);
      case "or" -> new BitStep((left, right) -> left | right, mask);
      case "xor" -> new BitStep((left, right) -> left ^ right, mask);
      default -> throw clause.needs("'and', 'or' or 'xor'", new BsonString(name));
    };
  }

  private static BsonValue number(UpdateClause clause) {
    if (!Arithmetic.isNumber(clause.operand())) throw clause.needs("a number");
    return clause.operand();
  }

  private static BsonValue calculate(
      UpdateClause clause, BsonValue current, BinaryOperator<BsonValue> operation) {
    if (!Arithmetic.isNumber(current)) throw clause.fieldIsNot("a number", current);
    BsonValue result = operation.apply(current, clause.operand());
    // An expression would overflow into a double, but a stored integer must not lose digits.
    if (result.isDouble() && !current.isDouble() && !clause.operand().isDouble()) {
      throw UpdateErrors.inapplicable(
          "%s on '%s' would take %s beyond a 64-bit integer. Use a decimal operand."
              .formatted(clause.operator(), clause.path(), Excerpt.of(current)));
    }
    // As in MongoDB, neither a zero's sign nor a decimal's trailing zeros count as a change.
    boolean same = result.getBsonType() == current.getBsonType() && Values.equal(result, current);
    return same ? current : result;
  }
}
