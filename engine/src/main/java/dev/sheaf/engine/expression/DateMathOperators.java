package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import java.time.DayOfWeek;
import java.time.ZoneId;
import java.util.Locale;
import java.util.function.LongUnaryOperator;
import org.bson.BsonDateTime;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Adding to, subtracting and truncating dates by calendar units. */
final class DateMathOperators {
  private DateMathOperators() {}

  static void defineIn(Operators table) {
    table.define("$dateAdd", arguments -> add(arguments, 1));
    table.define("$dateSubtract", arguments -> add(arguments, -1));
    table.define("$dateDiff", DateMathOperators::difference);
    table.define("$dateTrunc", DateMathOperators::truncate);
  }

  private static Evaluator add(OperatorArguments arguments, int sign) {
    arguments.allow("startDate", "unit", "amount", "timezone");
    Expression start = arguments.required("startDate");
    OperatorOption<DateUnit> unit = arguments.option("unit", DateUnit::parse);
    Expression amount = arguments.required("amount");
    OperatorOption<ZoneId> timezone = TimeZones.option(arguments);
    DateUnit fixedUnit = unit.constant();
    ZoneId fixedZone = timezone.constant();
    if (fixedUnit != null && fixedZone != null) {
      return new DateArithmetic(
          start,
          amount,
          false,
          (date, count) -> fixedUnit.add(date, Math.multiplyExact(count, sign), fixedZone));
    }
    return scope -> {
      BsonValue date = Operands.value(start, scope);
      BsonValue count = Operands.value(amount, scope);
      if (date.isNull() || count.isNull()) return BsonNull.VALUE;
      DateUnit by = unit.get(scope);
      ZoneId zone = timezone.get(scope);
      if (by == null || zone == null) return BsonNull.VALUE;
      long signed = Math.multiplyExact(Operands.int64(count), sign);
      return new BsonDateTime(by.add(Operands.date(date), signed, zone));
    };
  }

  private static Evaluator difference(OperatorArguments arguments) {
    arguments.allow("startDate", "endDate", "unit", "timezone", "startOfWeek");
    Expression start = arguments.required("startDate");
    Expression end = arguments.required("endDate");
    OperatorOption<DateUnit> unit = arguments.option("unit", DateUnit::parse);
    OperatorOption<ZoneId> timezone = TimeZones.option(arguments);
    OperatorOption<DayOfWeek> startOfWeek = startOfWeek(arguments);
    DateUnit fixedUnit = unit.constant();
    ZoneId fixedZone = timezone.constant();
    DayOfWeek fixedDay = startOfWeek.constant();
    if (fixedUnit != null && fixedZone != null && fixedDay != null) {
      return new DateArithmetic(start, end, true, fixedUnit.difference(fixedZone, fixedDay));
    }
    return scope -> {
      BsonValue from = Operands.value(start, scope);
      BsonValue to = Operands.value(end, scope);
      if (from.isNull() || to.isNull()) return BsonNull.VALUE;
      DateUnit by = unit.get(scope);
      ZoneId zone = timezone.get(scope);
      DayOfWeek day = by == DateUnit.WEEK ? startOfWeek.get(scope) : DayOfWeek.SUNDAY;
      if (by == null || zone == null || day == null) return BsonNull.VALUE;
      return new BsonInt64(
          by.difference(zone, day).applyAsLong(Operands.date(from), Operands.date(to)));
    };
  }

  private static Evaluator truncate(OperatorArguments arguments) {
    arguments.allow("date", "unit", "binSize", "timezone", "startOfWeek");
    Expression date = arguments.required("date");
    OperatorOption<DateUnit> unit = arguments.option("unit", DateUnit::parse);
    OperatorOption<Long> binSize =
        arguments.option("binSize", new BsonInt32(1), DateMathOperators::bin);
    OperatorOption<ZoneId> timezone = TimeZones.option(arguments);
    OperatorOption<DayOfWeek> startOfWeek = startOfWeek(arguments);
    Evaluator fixed =
        truncation(
            date, unit.constant(), binSize.constant(), timezone.constant(), startOfWeek.constant());
    if (fixed != null) return fixed;
    return scope -> {
      DateUnit by = unit.get(scope);
      DayOfWeek day = by == DateUnit.WEEK ? startOfWeek.get(scope) : DayOfWeek.SUNDAY;
      Evaluator function = truncation(date, by, binSize.get(scope), timezone.get(scope), day);
      return function == null ? BsonNull.VALUE : function.evaluate(scope);
    };
  }

  private static @Nullable Evaluator truncation(
      Expression date,
      @Nullable DateUnit unit,
      @Nullable Long binSize,
      @Nullable ZoneId zone,
      @Nullable DayOfWeek startOfWeek) {
    if (unit == null || binSize == null || zone == null || startOfWeek == null) return null;
    LongUnaryOperator toBin = unit.truncation(binSize, zone, startOfWeek);
    return new DateFunction(
        date, millis -> new BsonDateTime(toBin.applyAsLong(millis)), zone, unit.grainMillis(zone));
  }

  private static long bin(BsonValue size) {
    return Operands.atLeast(1, size);
  }

  private static OperatorOption<DayOfWeek> startOfWeek(OperatorArguments arguments) {
    return arguments.option("startOfWeek", new BsonString("sunday"), DateMathOperators::dayOfWeek);
  }

  private static DayOfWeek dayOfWeek(BsonValue value) {
    String name = Operands.string(value).toUpperCase(Locale.ROOT);
    for (DayOfWeek day : DayOfWeek.values()) {
      if (day.name().equals(name) || day.name().substring(0, 3).equals(name)) return day;
    }
    throw BadOperand.expected(
        Flaw.UNKNOWN_VALUE, "a day of the week, such as monday or mon", value);
  }
}
