package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;

/** Taking dates apart and putting them together. */
final class DatePartOperators {
  private static final List<DatePart> CALENDAR =
      List.of(DatePart.YEAR, DatePart.MONTH, DatePart.DAY_OF_MONTH);
  private static final List<DatePart> ISO_WEEK =
      List.of(DatePart.ISO_WEEK_YEAR, DatePart.ISO_WEEK, DatePart.ISO_DAY_OF_WEEK);
  private static final List<DatePart> TIME =
      List.of(DatePart.HOUR, DatePart.MINUTE, DatePart.SECOND, DatePart.MILLISECOND);
  private static final int MAX_YEAR = 9999;

  private DatePartOperators() {}

  static void defineIn(Operators table) {
    for (DatePart part : DatePart.values()) {
      table.define(part.operator(), arguments -> part(part, arguments));
    }
    table.define("$dateToParts", DatePartOperators::toParts);
    table.define("$dateFromParts", DatePartOperators::fromParts);
    table.unary("$tsSecond", value -> unsigned(timestamp(value).getTime()));
    table.unary("$tsIncrement", value -> unsigned(timestamp(value).getInc()));
  }

  private static BsonTimestamp timestamp(BsonValue value) {
    if (!value.isTimestamp()) throw BadOperand.expected(Flaw.WRONG_TYPE, "a timestamp", value);
    return value.asTimestamp();
  }

  private static BsonValue unsigned(int bits) {
    return new BsonInt64(Integer.toUnsignedLong(bits));
  }

  private static Evaluator part(DatePart part, OperatorArguments arguments) {
    if (arguments.areNamed()) arguments.allow("date", "timezone");
    Expression date = arguments.areNamed() ? arguments.required("date") : arguments.only();
    Function<ZoneId, Evaluator> inZone =
        zone ->
            new DateFunction(
                date, millis -> part.result(TimeZones.at(millis, zone)), zone, part.grainMillis());
    OperatorOption<ZoneId> timezone = TimeZones.option(arguments);
    ZoneId fixed = timezone.constant();
    if (fixed != null) return inZone.apply(fixed);
    return scope -> {
      ZoneId zone = timezone.get(scope);
      return zone == null ? BsonNull.VALUE : inZone.apply(zone).evaluate(scope);
    };
  }

  private static Evaluator toParts(OperatorArguments arguments) {
    arguments.allow("date", "timezone", "iso8601");
    OperatorOption<Long> date = arguments.option("date", Operands::date);
    OperatorOption<ZoneId> timezone = TimeZones.option(arguments);
    OperatorOption<List<DatePart>> layout =
        arguments.option(
            "iso8601",
            BsonBoolean.FALSE,
            iso -> {
              if (!iso.isBoolean()) {
                throw BadOperand.expected(Flaw.NOT_BOOLEAN, "true or false for 'iso8601'", iso);
              }
              return partsOf(iso.asBoolean().getValue());
            });
    return scope -> {
      Long millis = date.get(scope);
      ZoneId zone = timezone.get(scope);
      List<DatePart> wanted = layout.get(scope);
      if (millis == null || zone == null || wanted == null) return BsonNull.VALUE;
      ZonedDateTime moment = TimeZones.at(millis, zone);
      BsonDocument parts = new BsonDocument();
      for (DatePart part : wanted) parts.put(part.fieldName(), new BsonInt32(part.of(moment)));
      return parts;
    };
  }

  private static Evaluator fromParts(OperatorArguments arguments) {
    boolean iso = arguments.has("isoWeekYear");
    List<DatePart> layout = partsOf(iso);
    arguments.allow(
        Stream.concat(layout.stream().map(DatePart::fieldName), Stream.of("timezone"))
            .toArray(String[]::new));
    List<OperatorOption<Long>> parts = new ArrayList<>();
    parts.add(arguments.option(layout.get(0).fieldName(), DatePartOperators::year));
    for (DatePart part : layout.subList(1, layout.size())) {
      BsonValue otherwise = new BsonInt32(TIME.contains(part) ? 0 : 1);
      parts.add(arguments.operand(part.fieldName(), otherwise, value -> amount(part, value)));
    }
    OperatorOption<ZoneId> timezone = TimeZones.option(arguments);
    return scope -> {
      long[] numbers = new long[parts.size()];
      for (int i = 0; i < numbers.length; i++) {
        Long number = parts.get(i).get(scope);
        if (number == null) return BsonNull.VALUE;
        numbers[i] = number;
      }
      ZoneId zone = timezone.get(scope);
      if (zone == null) return BsonNull.VALUE;
      return new BsonDateTime(TimeZones.millisOf(assemble(iso, numbers), zone));
    };
  }

  /** A part beyond its range carries into the next larger one. */
  private static LocalDateTime assemble(boolean iso, long[] parts) {
    LocalDate newYear = LocalDate.of((int) parts[0], 1, 1);
    LocalDate start =
        iso
            ? newYear.withDayOfMonth(4).with(DayOfWeek.MONDAY).plusWeeks(parts[1] - 1)
            : newYear.plusMonths(parts[1] - 1);
    return start
        .plusDays(parts[2] - 1)
        .atStartOfDay()
        .plusHours(parts[3])
        .plusMinutes(parts[4])
        .plusSeconds(parts[5])
        .plus(parts[6], ChronoUnit.MILLIS);
  }

  private static long amount(DatePart part, BsonValue value) {
    long amount = Operands.int64(value);
    if (part == DatePart.SECOND || part == DatePart.MILLISECOND || amount == (short) amount) {
      return amount;
    }
    throw BadOperand.expected(
        Flaw.OUT_OF_RANGE, "a '%s' from -32768 to 32767".formatted(part.fieldName()), value);
  }

  private static long year(BsonValue value) {
    long year = Operands.int64(value);
    if (year < 1 || year > MAX_YEAR) {
      throw BadOperand.expected(Flaw.OUT_OF_RANGE, "a year from 1 to 9999", value);
    }
    return year;
  }

  private static List<DatePart> partsOf(boolean iso) {
    return Stream.concat((iso ? ISO_WEEK : CALENDAR).stream(), TIME.stream()).toList();
  }
}
