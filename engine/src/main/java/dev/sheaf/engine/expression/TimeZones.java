package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Parses time zones, and converts between instants and local times. */
final class TimeZones {
  private static final BsonString UTC = new BsonString("UTC");
  private static final Pattern OFFSET = Pattern.compile("[+-]\\d\\d(:?\\d\\d)?");
  private static final Map<String, String> NAMES_BY_LOWER_CASE =
      Stream.concat(ZoneId.getAvailableZoneIds().stream(), Stream.of("EST", "MST", "HST"))
          .collect(
              Collectors.toMap(
                  name -> name.toLowerCase(Locale.ROOT), name -> name, (one, same) -> one));

  private TimeZones() {}

  /** An operator's {@code timezone}. */
  static OperatorOption<ZoneId> option(OperatorArguments arguments) {
    return arguments.option("timezone", UTC, TimeZones::parse);
  }

  static ZonedDateTime at(long millis, ZoneId zone) {
    return Instant.ofEpochMilli(millis).atZone(zone);
  }

  /**
   * Converts a local time. A time in a daylight saving gap moves forward, and an ambiguous time is
   * the later one.
   */
  static long millisOf(LocalDateTime wall, ZoneId zone) {
    return wall.atZone(zone).withLaterOffsetAtOverlap().toInstant().toEpochMilli();
  }

  private static ZoneId parse(BsonValue value) {
    String text = Operands.string(value);
    String name = NAMES_BY_LOWER_CASE.get(text.toLowerCase(Locale.ROOT));
    if (UTC.getValue().equals(name)) return ZoneOffset.UTC;
    if (name != null) return ZoneId.of(name, ZoneId.SHORT_IDS);
    BadOperand unknown =
        BadOperand.expected(Flaw.UNKNOWN_VALUE, "a time zone such as Asia/Seoul or +09:00", value);
    if (!OFFSET.matcher(text).matches()) throw unknown;
    try {
      return ZoneOffset.of(text);
    } catch (DateTimeException outOfRange) {
      throw unknown;
    }
  }
}
