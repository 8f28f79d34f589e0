package dev.sheaf.engine.kernel.function;

import dev.sheaf.engine.expression.BucketBoundaries;
import dev.sheaf.engine.expression.DateArithmetic;
import dev.sheaf.engine.expression.DateFunction;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.PatternFind;
import dev.sheaf.engine.expression.PatternMatch;
import dev.sheaf.engine.filter.Comparison;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.vector.Vector;
import java.math.RoundingMode;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Every operator that has a function on vectors of plain values. */
public final class VectorFunctions {
  private VectorFunctions() {}

  public static VectorFunction equality() {
    return ComparisonFunctions.of(Comparison.EQ::holds);
  }

  /** Null if the call has none, and always goes to the row evaluator. */
  public static @Nullable VectorFunction of(
      Expression.OperatorCall call, BooleanSupplier mayCache, Deadline deadline) {
    if (call.evaluator() instanceof DateFunction function) {
      return DateFunctions.of(call.operator(), function, mayCache.getAsBoolean());
    }
    if (call.evaluator() instanceof DateArithmetic function) return DateFunctions.of(function);
    if (call.evaluator() instanceof PatternMatch match) {
      return PatternFunctions.matching(match.regex(), deadline);
    }
    if (call.evaluator() instanceof PatternFind find) {
      return PatternFunctions.finding(find.regex(), deadline);
    }
    if (call.evaluator() instanceof BucketBoundaries buckets) {
      return ComparisonFunctions.bucketOf(buckets);
    }
    int arguments = call.arguments().size();
    return switch (call.operator()) {
      case "$add", "$subtract", "$multiply", "$divide", "$mod" ->
          arguments < 2 ? null : new ArithmeticFunction(call.operator());
      case "$eq" -> equality();
      case "$ne" -> ComparisonFunctions.of(order -> order != 0);
      case "$lt" -> ComparisonFunctions.of(Comparison.LT::holds);
      case "$lte" -> ComparisonFunctions.of(Comparison.LTE::holds);
      case "$gt" -> ComparisonFunctions.of(Comparison.GT::holds);
      case "$gte" -> ComparisonFunctions.of(Comparison.GTE::holds);
      case "$not" -> VectorFunction.ofEach(Truth::negate);
      case "$sum", "$avg", "$min", "$max" ->
          arguments < 2 ? null : ArraySummary.named(call.operator()).overArguments();
      case "$floor" -> RoundingFunctions.of(RoundingMode.FLOOR);
      case "$ceil" -> RoundingFunctions.of(RoundingMode.CEILING);
      case "$round" -> RoundingFunctions.of(RoundingMode.HALF_EVEN);
      case "$trunc" -> RoundingFunctions.of(RoundingMode.DOWN);
      case "$abs" -> VectorFunction.ofEach(NumberFunctions::abs);
      case "$sqrt" -> NumberFunctions.ofPositive(Math::sqrt);
      case "$ln" -> NumberFunctions.ofPositive(Math::log);
      case "$log10" -> NumberFunctions.ofPositive(Math::log10);
      case "$exp" -> NumberFunctions.ofPositive(Math::exp);
      case "$pow" -> VectorFunction.ofEach(NumberFunctions::power);
      case "$isNumber" -> VectorFunction.ofEach(NumberFunctions::isNumber);
      case "$toInt" -> NumberFunctions.toWhole(Vector.INT);
      case "$toLong" -> NumberFunctions.toWhole(Vector.LONG);
      case "$toDate" -> NumberFunctions.toWhole(Vector.DATE);
      case "$toDouble" -> VectorFunction.ofEach(NumberFunctions::toDouble);
      case "$toDecimal" -> NumberFunctions.toDecimal();
      default -> TextFunctions.of(call.operator(), arguments);
    };
  }
}
