package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.group.ReversibleSum;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.DateUnit;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Values;
import java.util.function.IntFunction;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A value plotted against the sort's field, for {@code $derivative} and {@code $integral}. With a
 * unit, that field holds dates.
 */
record Curve(
    String operator,
    IntFunction<BsonValue> xs,
    IntFunction<BsonValue> ys,
    @Nullable DateUnit unit) {
  BsonValue slope(int from, int to) {
    if (from == to) return BsonNull.VALUE;
    BsonValue run = run(from, to - 1);
    boolean areDates = ys.apply(from).isDateTime() && ys.apply(to - 1).isDateTime();
    BsonValue rise =
        areDates
            ? Arithmetic.subtract(millisOf(ys.apply(to - 1)), millisOf(ys.apply(from)))
            : Arithmetic.subtract(y(to - 1), y(from));
    return Values.equal(run, new BsonInt32(0)) ? BsonNull.VALUE : Arithmetic.divide(rise, run);
  }

  /**
   * By the trapezoid rule. Each row but the window's first brings the strip between it and the row
   * before.
   */
  WindowFunction.WindowState area() {
    ReversibleSum strips = new ReversibleSum();
    int[] end = {0};
    int[] start = {0};
    return (from, to) -> {
      if (from == to) return BsonNull.VALUE;
      run(from, from);
      if (Double.isNaN(Arithmetic.doubleOf(y(from)))) return y(from);
      for (; start[0] < from; start[0]++) {
        if (start[0] < end[0]) strips.change(strip(start[0]), -1);
      }
      for (end[0] = Math.max(end[0], from); end[0] < to - 1; end[0]++) {
        strips.change(strip(end[0]), 1);
      }
      return strips.result(false);
    };
  }

  private BsonValue strip(int left) {
    return Arithmetic.divide(
        Arithmetic.multiply(Arithmetic.add(y(left), y(left + 1)), run(left, left + 1)),
        new BsonDouble(2));
  }

  private BsonValue run(int from, int to) {
    BsonValue run = Arithmetic.subtract(x(to), x(from));
    return unit == null ? run : Arithmetic.divide(run, new BsonInt64(unit.millis()));
  }

  private BsonValue x(int row) {
    BsonValue value = xs.apply(row);
    if (unit == null ? Arithmetic.isNumber(value) : value.isDateTime()) {
      return unit == null ? value : millisOf(value);
    }
    throw new Refusal(
        ErrorCode.WRONG_TYPE,
        "%s sorts by numbers, or with a 'unit' by dates, but one document has %s."
            .formatted(operator, Excerpt.of(value)));
  }

  private BsonValue y(int row) {
    BsonValue value = ys.apply(row);
    if (Arithmetic.isNumber(value)) return value;
    throw new Refusal(
        ErrorCode.WRONG_TYPE,
        "The 'input' of %s must be a number, but for one document it is %s."
            .formatted(operator, Excerpt.of(value)));
  }

  static BsonValue millisOf(BsonValue date) {
    return new BsonInt64(date.asDateTime().getValue());
  }
}
