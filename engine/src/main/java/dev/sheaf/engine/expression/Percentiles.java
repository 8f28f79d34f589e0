package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.value.Members;
import java.util.List;
import java.util.Optional;
import java.util.function.LongToDoubleFunction;
import org.bson.BsonArray;
import org.bson.BsonDouble;
import org.bson.BsonNull;
import org.bson.BsonValue;

/**
 * The argument of {@code $median} or {@code $percentile}. Both go by the nearest rank: the least
 * number that this fraction of the numbers does not exceed.
 */
public record Percentiles(BsonValue input, List<Double> fractions, boolean isMedian) {
  public static Percentiles parse(String operator, BsonValue spec) {
    boolean isMedian = operator.equals("$median");
    Members members =
        isMedian
            ? Members.of(operator, spec, "input", "method")
            : Members.of(operator, spec, "input", "p", "method");
    BsonValue input = spec.asDocument().get("input");
    if (input == null) {
      throw new BadOperand(Flaw.MISSING_FIELD, "needs the field 'input'").refusal(operator);
    }
    if (!members.string("method").equals(Optional.of("approximate"))) {
      throw new BadOperand(Flaw.UNKNOWN_VALUE, "needs \"approximate\" as 'method'")
          .refusal(operator);
    }
    if (isMedian) return new Percentiles(input, List.of(0.5), true);
    if (!(Expression.parse(members.value("p").orElse(BsonNull.VALUE)).constant()
            instanceof BsonArray given)
        || given.isEmpty()) {
      throw new BadOperand(Flaw.NOT_CONSTANT, "needs an array of constants as 'p'")
          .refusal(operator);
    }
    for (BsonValue each : given) {
      if (!Arithmetic.isNumber(each)
          || !(Arithmetic.doubleOf(each) >= 0 && Arithmetic.doubleOf(each) <= 1)) {
        throw BadOperand.expected(Flaw.OUT_OF_RANGE, "numbers from 0 to 1 in 'p'", each)
            .refusal(operator);
      }
    }
    return new Percentiles(input, given.stream().map(Arithmetic::doubleOf).toList(), false);
  }

  /** The result for so many numbers. {@code withRank} gives the one that has so many before it. */
  public BsonValue of(long count, LongToDoubleFunction withRank) {
    List<BsonValue> results =
        fractions.stream()
            .<BsonValue>map(
                fraction ->
                    count == 0
                        ? BsonNull.VALUE
                        : new BsonDouble(
                            withRank.applyAsDouble(
                                Math.max(0, (long) Math.ceil(fraction * (double) count) - 1))))
            .toList();
    return isMedian ? results.get(0) : new BsonArray(results);
  }
}
