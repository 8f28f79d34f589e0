package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.TemporalAdjusters;
import java.util.Locale;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;
import org.bson.BsonDateTime;
import org.bson.BsonString;
import org.bson.BsonValue;

/** The units of {@code $dateAdd}, {@code $dateDiff} and {@code $dateTrunc}. */
public enum DateUnit {
  YEAR(12, 0),
  QUARTER(3, 0),
  MONTH(1, 0),
  WEEK(0, 604_800_000),
  DAY(0, 86_400_000),
  HOUR(0, 3_600_000),
  MINUTE(0, 60_000),
  SECOND(0, 1000),
  MILLISECOND(0, 1);

  /** MongoDB counts bins from the start of this day. */
  private static final LocalDate ORIGIN = LocalDate.of(2000, 1, 1);

  private final int months;
  private final long millis;

  DateUnit(int months, long millis) {
    this.months = months;
    this.millis = millis;
  }

  static DateUnit parse(BsonValue value) {
    String name = Operands.string(value);
    for (DateUnit unit : values()) {
      if (unit.name().toLowerCase(Locale.ROOT).equals(name)) return unit;
    }
    throw BadOperand.expected(
        Flaw.UNKNOWN_VALUE,
        "a unit: year, quarter, month, week, day, hour, minute, second or millisecond",
        value);
  }

  /** For a stage, which {@code owner} names in the refusal. */
  public static DateUnit named(String owner, String name) {
    try {
      return parse(new BsonString(name));
    } catch (BadOperand bad) {
      throw bad.refusal(owner);
    }
  }

  /** Adds units in UTC. A result that is out of range becomes the earliest or the latest date. */
  public BsonDateTime moved(BsonDateTime date, long amount) {
    try {
      return new BsonDateTime(add(date.getValue(), amount, ZoneOffset.UTC));
    } catch (ArithmeticException | DateTimeException overflow) {
      return new BsonDateTime(amount < 0 ? Long.MIN_VALUE : Long.MAX_VALUE);
    }
  }

  /**
   * Adds units to a date. Days and longer units keep the local time of day. A day past the end of a
   * month becomes its last day.
   */
  long add(long date, long amount, ZoneId zone) {
    if (isTimeOfDay()) return Math.addExact(date, Math.multiplyExact(amount, millis));
    ZonedDateTime start = TimeZones.at(date, zone);
    ZonedDateTime end =
        months > 0
            ? start.plusMonths(Math.multiplyExact(amount, months))
            : start.plusDays(Math.multiplyExact(amount, millis / DAY.millis));
    return end.toInstant().toEpochMilli();
  }

  /** How many of the unit's boundaries lie between two dates. */
  LongBinaryOperator difference(ZoneId zone, DayOfWeek startOfWeek) {
    if (this == MILLISECOND) return (from, to) -> Math.subtractExact(to, from);
    if (months > 0) {
      return (from, to) ->
          Math.floorDiv(monthOf(TimeZones.at(to, zone)), months)
              - Math.floorDiv(monthOf(TimeZones.at(from, zone)), months);
    }
    long origin = wallOrigin(startOfWeek);
    return (from, to) -> {
      long start = wallMillis(from, zone);
      long end = wallMillis(to, zone);
      long onTheWall = Math.floorDiv(end - origin, millis) - Math.floorDiv(start - origin, millis);
      long clockChange = (end - to) - (start - from);
      return isTimeOfDay() && clockChange != 0 ? onTheWall - clockChange / millis : onTheWall;
    };
  }

  /** From a date to the start of its bin of {@code binSize} units. */
  LongUnaryOperator truncation(long binSize, ZoneId zone, DayOfWeek startOfWeek) {
    if (months > 0) {
      long bin = Math.multiplyExact(binSize, months);
      return date -> {
        long first = floor(monthOf(TimeZones.at(date, zone)), 0, bin);
        return TimeZones.millisOf(ORIGIN.plusMonths(first).atStartOfDay(), zone);
      };
    }
    long bin = Math.multiplyExact(binSize, millis);
    long wallOrigin = wallOrigin(startOfWeek);
    if (isTimeOfDay() || zone instanceof ZoneOffset) {
      long origin = fromWall(wallOrigin, zone);
      return date -> floor(date, origin, bin);
    }
    return date -> fromWall(floor(wallMillis(date, zone), wallOrigin, bin), zone);
  }

  /** A truncation's result can change only when local time passes a multiple of this duration. */
  long grainMillis(ZoneId zone) {
    if (!isTimeOfDay()) return DAY.millis;
    // These bins count elapsed time, so a change of offset shifts them against local time.
    return zone.getRules().isFixedOffset() ? millis : Math.min(millis, SECOND.millis);
  }

  /** The unit's duration, or zero for the units that are counted in months. */
  public long millis() {
    return millis;
  }

  private boolean isTimeOfDay() {
    return compareTo(DAY) > 0;
  }

  private long wallOrigin(DayOfWeek startOfWeek) {
    LocalDate day = this == WEEK ? ORIGIN.with(TemporalAdjusters.nextOrSame(startOfWeek)) : ORIGIN;
    return day.toEpochDay() * DAY.millis;
  }

  private static long floor(long value, long origin, long bin) {
    return Math.subtractExact(value, Math.floorMod(Math.subtractExact(value, origin), bin));
  }

  private static long monthOf(ZonedDateTime date) {
    return (date.getYear() - ORIGIN.getYear()) * 12L + date.getMonthValue() - 1;
  }

  /** The local time in the zone, as epoch milliseconds as if it were UTC. */
  private static long wallMillis(long date, ZoneId zone) {
    ZoneOffset offset =
        zone instanceof ZoneOffset fixed
            ? fixed
            : zone.getRules().getOffset(Instant.ofEpochMilli(date));
    return Math.addExact(date, offset.getTotalSeconds() * SECOND.millis);
  }

  private static long fromWall(long wallMillis, ZoneId zone) {
    return TimeZones.millisOf(TimeZones.at(wallMillis, ZoneOffset.UTC).toLocalDateTime(), zone);
  }
}
