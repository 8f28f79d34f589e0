package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.format.SignStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.IsoFields;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalField;
import java.time.temporal.TemporalQueries;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Reads a date from a string, in a given format or in one of the common ones. */
final class DateReader {
  private static final List<String> COMMON_DATES =
      List.of(
          "uuuu-M-d",
          "uuuu/M/d",
          "M/d/uuuu",
          "d.M.uuuu",
          "d-M-uuuu",
          "uuuuMMdd",
          "d-MMM-uuuu",
          "[EEEE, ][EEE, ][MMMM][MMM] d['st']['nd']['rd']['th'][,] uuuu",
          "[EEEE, ][EEE, ]d['st']['nd']['rd']['th'] [MMMM][MMM] uuuu");

  /** The abbreviations that RFC 822 defines, by their offset in hours. Others are ambiguous. */
  private static final Map<String, Integer> ZONE_HOURS =
      Map.of(
          "EDT", -4, "EST", -5, "CDT", -5, "CST", -6, "MDT", -6, "MST", -7, "PDT", -7, "PST", -8,
          "UTC", 0, "GMT", 0);

  private static final Pattern BLANKS = Pattern.compile("[ \\t]+");
  private static final Pattern ZONE_NAME = Pattern.compile("[A-Z]{3}$");

  /** ISO 8601, or a date as English writes it, with an optional time and offset. */
  static final DateReader COMMON = new DateReader(commonFormats());

  private final List<DateTimeFormatter> formats;

  private DateReader(List<DateTimeFormatter> formats) {
    this.formats = formats;
  }

  /** From a format such as {@code "%d.%m.%Y"}. */
  static DateReader parse(BsonValue spec) {
    DateTimeFormatterBuilder format = new DateTimeFormatterBuilder().parseCaseInsensitive();
    DateFormat.scan(spec, format::appendLiteral, specifier -> append(format, specifier));
    String text = Operands.string(spec);
    if (text.contains("%G")) {
      format.parseDefaulting(IsoFields.WEEK_OF_WEEK_BASED_YEAR, 1);
      format.parseDefaulting(ChronoField.DAY_OF_WEEK, 1);
    }
    return new DateReader(List.of(finish(format)));
  }

  /**
   * Parses a date. {@code zone} applies if the string has no offset of its own, and null means UTC.
   */
  long read(BsonValue value, @Nullable ZoneId zone) {
    String given = Operands.string(value).strip();
    String text = equals(COMMON) ? withOffsetForName(BLANKS.matcher(given).replaceAll(" ")) : given;
    TemporalAccessor parsed =
        formats.stream()
            .flatMap(format -> attempt(format, text).stream())
            .filter(result -> result.isSupported(ChronoField.EPOCH_DAY))
            .findFirst()
            .orElseThrow(
                () ->
                    BadOperand.expected(
                        Flaw.UNCONVERTIBLE,
                        "a whole date in ISO 8601 or the given 'format'",
                        value));
    ZoneId own = parsed.query(TemporalQueries.offset());
    if (own != null && zone != null) {
      throw BadOperand.expected(
          Flaw.UNCONVERTIBLE, "a date without an offset, since 'timezone' is given", value);
    }
    ZoneId assumed = Objects.requireNonNullElse(zone, ZoneOffset.UTC);
    return TimeZones.millisOf(LocalDateTime.from(parsed), Objects.requireNonNullElse(own, assumed));
  }

  private static Optional<TemporalAccessor> attempt(DateTimeFormatter format, String text) {
    try {
      return Optional.of(format.parse(text));
    } catch (DateTimeParseException otherFormat) {
      return Optional.empty();
    }
  }

  private static String withOffsetForName(String text) {
    return ZONE_NAME
        .matcher(text)
        .replaceFirst(
            name -> {
              Integer hours = ZONE_HOURS.get(name.group());
              return hours == null ? name.group() : ZoneOffset.ofHours(hours).getId();
            });
  }

  private static List<DateTimeFormatter> commonFormats() {
    List<DateTimeFormatter> formats = new ArrayList<>();
    for (String date : COMMON_DATES) {
      formats.add(
          finish(
              withOffset(
                  startingWith(date + "[['T'][ ]H[:mm[:ss")
                      .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
                      .appendPattern("]]]"))));
    }
    for (String date : COMMON_DATES) {
      formats.add(
          withOffset(startingWith(date + "[,] h[:mm[:ss]][ ]a"))
              .toFormatter(Locale.ENGLISH)
              .withResolverStyle(ResolverStyle.STRICT));
    }
    formats.add(finish(withOffset(startingWith("uuuuMMdd'T'HHmm[ss]"))));
    formats.add(finish(new DateTimeFormatterBuilder().append(DateTimeFormatter.ISO_WEEK_DATE)));
    for (String month : List.of("uuuu-MM", "[MMMM][MMM] uuuu")) {
      formats.add(finish(startingWith(month).parseDefaulting(ChronoField.DAY_OF_MONTH, 1)));
    }
    return List.copyOf(formats);
  }

  private static DateTimeFormatterBuilder startingWith(String pattern) {
    return new DateTimeFormatterBuilder().parseCaseInsensitive().appendPattern(pattern);
  }

  private static DateTimeFormatterBuilder withOffset(DateTimeFormatterBuilder format) {
    return format
        .appendPattern("[[ ]['UTC']['GMT'][XXX][X]")
        .optionalStart()
        .appendOffset("+H", "Z")
        .optionalEnd()
        .optionalEnd();
  }

  private static DateTimeFormatter finish(DateTimeFormatterBuilder format) {
    return format
        .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
        .toFormatter(Locale.ENGLISH)
        .withResolverStyle(ResolverStyle.STRICT);
  }

  private static void append(DateTimeFormatterBuilder format, char specifier) {
    switch (specifier) {
      case 'Y' -> format.appendValue(ChronoField.YEAR, 4);
      case 'm' -> digits(format, ChronoField.MONTH_OF_YEAR, 2);
      case 'd' -> digits(format, ChronoField.DAY_OF_MONTH, 2);
      case 'H' -> digits(format, ChronoField.HOUR_OF_DAY, 2);
      case 'M' -> digits(format, ChronoField.MINUTE_OF_HOUR, 2);
      case 'S' -> digits(format, ChronoField.SECOND_OF_MINUTE, 2);
      case 'L' -> format.appendFraction(ChronoField.NANO_OF_SECOND, 1, 3, false);
      case 'G' -> format.appendValue(IsoFields.WEEK_BASED_YEAR, 4);
      case 'V' -> digits(format, IsoFields.WEEK_OF_WEEK_BASED_YEAR, 2);
      case 'u' -> digits(format, ChronoField.DAY_OF_WEEK, 1);
      case 'b', 'B' -> format.appendPattern("[MMMM][MMM]");
      case 'z' -> format.appendPattern("[XXX][X]");
      default -> throw DateFormat.unknown(specifier);
    }
  }

  /** As many digits as there are, up to the field's width, even with another field right after. */
  private static void digits(DateTimeFormatterBuilder format, TemporalField field, int width) {
    format.append(
        new DateTimeFormatterBuilder()
            .appendValue(field, 1, width, SignStyle.NOT_NEGATIVE)
            .toFormatter(Locale.ROOT));
  }
}
