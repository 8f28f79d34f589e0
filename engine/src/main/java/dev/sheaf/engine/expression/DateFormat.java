package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.TextStyle;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Function;
import org.bson.BsonString;
import org.bson.BsonValue;

/** A format such as {@code "%Y-%m-%d"}, for writing dates. */
final class DateFormat {
  /** Far longer than any date needs. */
  private static final int MAX_CHARS = 1000;

  private static final int MAX_YEAR = 9999;

  static final DateFormat ISO_LOCAL = parse(new BsonString("%Y-%m-%dT%H:%M:%S.%L"));
  static final DateFormat ISO_UTC = parse(new BsonString("%Y-%m-%dT%H:%M:%S.%LZ"));

  private final List<Function<ZonedDateTime, String>> pieces = new ArrayList<>();

  private long grainMillis = DateUnit.DAY.millis();

  private DateFormat() {}

  static DateFormat parse(BsonValue spec) {
    DateFormat format = new DateFormat();
    scan(
        spec,
        literal -> format.pieces.add(date -> String.valueOf(literal)),
        specifier -> format.pieces.add(format.writer(specifier)));
    return format;
  }

  /** Hands over each plain character, and the letter after each '%'. */
  static void scan(BsonValue spec, Consumer<Character> literal, Consumer<Character> specifier) {
    String text = Operands.string(spec);
    if (text.length() > MAX_CHARS) {
      throw BadOperand.expected(
          Flaw.OUT_OF_RANGE, "a format of at most %d characters".formatted(MAX_CHARS), spec);
    }
    boolean escaped = false;
    for (int i = 0; i < text.length(); i++) {
      char next = text.charAt(i);
      if (escaped) {
        (next == '%' ? literal : specifier).accept(next);
      } else if (next != '%') {
        literal.accept(next);
      }
      escaped = !escaped && next == '%';
    }
    if (escaped) {
      throw BadOperand.expected(
          Flaw.UNKNOWN_VALUE, "a format that does not end in a lone '%'", spec);
    }
  }

  static BadOperand unknown(char specifier) {
    return new BadOperand(Flaw.UNKNOWN_VALUE, "does not support '%" + specifier + "' in a format");
  }

  String format(ZonedDateTime date) {
    StringBuilder text = new StringBuilder();
    pieces.forEach(piece -> text.append(piece.apply(date)));
    return text.toString();
  }

  /** The duration of the finest date part that the format writes. */
  long grainMillis() {
    return grainMillis;
  }

  private Function<ZonedDateTime, String> writer(char specifier) {
    return switch (specifier) {
      case 'Y' -> padded(DatePart.YEAR, 4);
      case 'm' -> padded(DatePart.MONTH, 2);
      case 'd' -> padded(DatePart.DAY_OF_MONTH, 2);
      case 'H' -> padded(DatePart.HOUR, 2);
      case 'M' -> padded(DatePart.MINUTE, 2);
      case 'S' -> padded(DatePart.SECOND, 2);
      case 'L' -> padded(DatePart.MILLISECOND, 3);
      case 'j' -> padded(DatePart.DAY_OF_YEAR, 3);
      case 'w' -> padded(DatePart.DAY_OF_WEEK, 1);
      case 'U' -> padded(DatePart.WEEK, 2);
      case 'u' -> padded(DatePart.ISO_DAY_OF_WEEK, 1);
      case 'V' -> padded(DatePart.ISO_WEEK, 2);
      case 'G' -> padded(DatePart.ISO_WEEK_YEAR, 4);
      case 'b' -> date -> date.getMonth().getDisplayName(TextStyle.SHORT, Locale.ENGLISH);
      case 'B' -> date -> date.getMonth().getDisplayName(TextStyle.FULL, Locale.ENGLISH);
      case 'z' -> DateTimeFormatter.ofPattern("xx", Locale.ROOT)::format;
      case 'Z' -> date -> Integer.toString(date.getOffset().getTotalSeconds() / 60);
      default -> throw unknown(specifier);
    };
  }

  private Function<ZonedDateTime, String> padded(DatePart part, int width) {
    grainMillis = Math.min(grainMillis, part.grainMillis());
    return date -> {
      int number = part.of(date);
      if (number < 0 || number > MAX_YEAR) {
        throw new BadOperand(Flaw.OUT_OF_RANGE, "writes only the years 0 to 9999");
      }
      String digits = Integer.toString(number);
      return "0".repeat(width - digits.length()) + digits;
    };
  }
}
