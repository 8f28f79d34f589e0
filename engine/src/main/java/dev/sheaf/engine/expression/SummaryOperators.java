package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.value.Values;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonValue;

/** The accumulators, as expressions over an array or over their arguments. */
final class SummaryOperators {
  private SummaryOperators() {}

  static void defineIn(Operators table) {
    summary(table, "$sum", items -> sum(numbers(items)));
    summary(table, "$avg", items -> average(numbers(items)));
    table.positional(
        "$min",
        0,
        OperatorArguments.ANY_NUMBER,
        (values, scope) -> present(itemsOf(values)).min(scope::compare).orElse(BsonNull.VALUE));
    table.positional(
        "$max",
        0,
        OperatorArguments.ANY_NUMBER,
        (values, scope) -> present(itemsOf(values)).max(scope::compare).orElse(BsonNull.VALUE));
    summary(table, "$stdDevPop", items -> deviation(numbers(items), 0));
    summary(table, "$stdDevSamp", items -> deviation(numbers(items), 1));
    table.define("$median", arguments -> percentiles("$median", arguments));
    table.define("$percentile", arguments -> percentiles("$percentile", arguments));

    some(table, "$firstN", (array, n, order) -> Slices.of(array, 0, n));
    some(table, "$lastN", (array, n, order) -> Slices.of(array, -n, n));
    some(table, "$minN", (array, n, order) -> least(array, n, order));
    some(table, "$maxN", (array, n, order) -> least(array, n, order.reversed()));
  }

  /** A lone argument that is an array stands for its items. */
  static List<BsonValue> itemsOf(List<BsonValue> values) {
    return values.size() == 1 && values.get(0) instanceof BsonArray items ? items : values;
  }

  private static void summary(
      Operators table, String name, Function<List<BsonValue>, BsonValue> function) {
    table.positional(
        name, 0, OperatorArguments.ANY_NUMBER, (values, scope) -> function.apply(itemsOf(values)));
  }

  @FunctionalInterface
  private interface ItemChoice {
    BsonValue apply(BsonArray array, long count, Comparator<BsonValue> order);
  }

  private static void some(Operators table, String name, ItemChoice choose) {
    table.define(
        name,
        arguments -> {
          arguments.allow("input", "n");
          Expression input = arguments.required("input");
          Expression count = arguments.required("n");
          return scope -> {
            BsonValue n = Operands.value(count, scope);
            if (Operands.int64(n) < 1) {
              throw BadOperand.expected(Flaw.OUT_OF_RANGE, "a positive 'n'", n);
            }
            return choose.apply(
                Operands.array(Operands.value(input, scope)), Operands.int64(n), scope::compare);
          };
        });
  }

  private static Evaluator percentiles(String operator, OperatorArguments arguments) {
    Percentiles wanted = Percentiles.parse(operator, arguments.spec());
    Expression input = arguments.required("input");
    return scope -> {
      double[] sorted = sorted(Operands.value(input, scope));
      return wanted.of(sorted.length, rank -> sorted[(int) rank]);
    };
  }

  private static double[] sorted(BsonValue input) {
    return numbers(itemsOf(List.of(input))).stream()
        .mapToDouble(Arithmetic::doubleOf)
        .filter(number -> !Double.isNaN(number))
        .sorted()
        .toArray();
  }

  private static BsonValue least(BsonArray array, long count, Comparator<BsonValue> order) {
    return new BsonArray(present(array).sorted(order).limit(count).toList());
  }

  private static Stream<BsonValue> present(List<BsonValue> items) {
    return items.stream().filter(item -> !item.isNull());
  }

  private static List<BsonValue> numbers(List<BsonValue> items) {
    return items.stream().filter(Arithmetic::isNumber).toList();
  }

  /** Adds twice: plain addition decides the result's type, and an exact total gives its digits. */
  private static BsonValue sum(List<BsonValue> numbers) {
    BsonValue plain = numbers.stream().reduce(new BsonInt32(0), Arithmetic::add);
    if (plain.isInt32() || !Values.isFinite(plain)) return plain;
    BigDecimal total = BigDecimal.ZERO;
    for (BsonValue number : numbers) {
      total =
          plain.isDecimal128()
              ? total.add(Values.exact(number), Decimals.PRECISION)
              : total.add(Values.exact(number));
    }
    if (plain.isDecimal128()) return Decimals.nearest(total);
    boolean whole = numbers.stream().allMatch(Values::isIntegral);
    int bits = total.toBigInteger().bitLength();
    if (!whole || bits >= Long.SIZE) return new BsonDouble(total.doubleValue());
    return bits < Integer.SIZE && numbers.stream().allMatch(BsonValue::isInt32)
        ? new BsonInt32(total.intValue())
        : new BsonInt64(total.longValue());
  }

  private static BsonValue average(List<BsonValue> numbers) {
    if (numbers.isEmpty()) return BsonNull.VALUE;
    return Arithmetic.divide(sum(numbers), new BsonInt32(numbers.size()));
  }

  /** The standard deviation, by Welford's method. */
  private static BsonValue deviation(List<BsonValue> numbers, int lostDegrees) {
    if (numbers.size() <= lostDegrees) return BsonNull.VALUE;
    double mean = 0;
    double squares = 0;
    for (int i = 0; i < numbers.size(); i++) {
      double number = Arithmetic.doubleOf(numbers.get(i));
      double delta = number - mean;
      mean += delta / (i + 1);
      squares += delta * (number - mean);
    }
    return new BsonDouble(Math.sqrt(squares / (numbers.size() - lostDegrees)));
  }
}
