package dev.sheaf.engine.expression;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.sheaf.engine.Flaw;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.ZoneOffset;
import java.util.Locale;
import org.bson.BsonValue;

/** How values are written as strings, and how strings are searched. */
final class Strings {
  /** Only this much of a string is searched for at once, so that many near matches stay cheap. */
  private static final int PROBE_CHARS = 32;

  private static final int SHORT_DIGITS = 6;
  private static final int ROUND_TRIP_DIGITS = 16;
  private static final int LEAST_PLAIN_EXPONENT = -4;

  private Strings() {}

  /** For the string operators that also take null, numbers and dates. */
  static String coerce(BsonValue value) {
    return switch (value.getBsonType()) {
      case NULL -> "";
      case JAVASCRIPT -> value.asJavaScript().getCode();
      case DOUBLE -> brief(value.asDouble().getValue());
      case STRING, INT32, INT64, DECIMAL128, DATE_TIME -> of(value);
      default -> throw BadOperand.expected(Flaw.NOT_STRING, "a string", value);
    };
  }

  /** As {@code $toString} writes it. */
  static String of(BsonValue value) {
    return switch (value.getBsonType()) {
      case STRING -> value.asString().getValue();
      case INT32, INT64 -> Long.toString(value.asNumber().longValue());
      case DOUBLE -> exact(value.asDouble().getValue());
      case DECIMAL128 -> value.asDecimal128().getValue().toString();
      case BOOLEAN -> Boolean.toString(value.asBoolean().getValue());
      case BINARY -> BinaryFormat.AUTO.write(value.asBinary());
      case OBJECT_ID -> value.asObjectId().getValue().toHexString();
      case DATE_TIME ->
          DateFormat.ISO_UTC.format(TimeZones.at(Operands.date(value), ZoneOffset.UTC));
      default ->
          throw BadOperand.expected(
              Flaw.UNCONVERTIBLE, "a value that can be written as a string", value);
    };
  }

  /**
   * Like {@link String#indexOf}, but checks the deadline, since the search is quadratic at worst.
   */
  static int indexOf(String text, String sought, int from, EvaluationScope scope) {
    String probe = sought.substring(0, Math.min(sought.length(), PROBE_CHARS));
    int found = text.indexOf(probe, from);
    for (; found >= 0 && !text.startsWith(sought, found); found = text.indexOf(probe, found + 1)) {
      scope.step();
    }
    return found;
  }

  /** The UTF-8 bytes as one char each, so that positions count bytes. */
  static String asBytes(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }

  private static String exact(double number) {
    if (!Double.isFinite(number)) return Double.toString(number);
    // Java 17's own Double.toString does not always give the fewest digits.
    BigDecimal shortest = new BigDecimal(NumberOutput.toString(Math.abs(number), true));
    // Jackson gives at least two digits, where one is enough for the tiniest doubles.
    BigDecimal oneDigit = shortest.round(new MathContext(1));
    boolean isEnough =
        Math.abs(number) < Double.MIN_NORMAL && oneDigit.doubleValue() == Math.abs(number);
    return written(number, isEnough ? oneDigit : shortest, ROUND_TRIP_DIGITS);
  }

  private static String brief(double number) {
    if (Double.isNaN(number)) return "nan";
    if (Double.isInfinite(number)) return number < 0 ? "-inf" : "inf";
    MathContext digits = new MathContext(SHORT_DIGITS, RoundingMode.HALF_EVEN);
    return written(number, new BigDecimal(Math.abs(number), digits), SHORT_DIGITS);
  }

  /** Formats a number as C's %g does. */
  private static String written(double signed, BigDecimal magnitude, int plainDigits) {
    BigDecimal digits = magnitude.stripTrailingZeros();
    int exponent = digits.precision() - digits.scale() - 1;
    String sign = Math.copySign(1, signed) < 0 ? "-" : "";
    if (exponent >= LEAST_PLAIN_EXPONENT && exponent < plainDigits) {
      return sign + digits.toPlainString();
    }
    String mantissa = digits.scaleByPowerOfTen(-exponent).toPlainString();
    return String.format(Locale.ROOT, "%s%se%+03d", sign, mantissa, exponent);
  }
}
