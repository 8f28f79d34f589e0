package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.value.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;

/** What {@code $convert} makes of a value that is not null. */
final class Conversions {
  static final List<BsonType> TARGETS =
      List.of(
          BsonType.DOUBLE,
          BsonType.STRING,
          BsonType.OBJECT_ID,
          BsonType.BOOLEAN,
          BsonType.DATE_TIME,
          BsonType.INT32,
          BsonType.INT64,
          BsonType.DECIMAL128);

  /** Reading digits takes quadratic time, and no number needs more than these. */
  private static final int MAX_NUMBER_CHARS = 1000;

  private static final Pattern WHOLE = Pattern.compile("[+-]?\\d+");
  private static final Pattern FINITE =
      Pattern.compile("[+-]?(\\d+\\.?\\d*+|\\.\\d+)([eE][+-]?\\d{1,8})?");
  private static final Pattern SPECIAL = Pattern.compile("(?i)[+-]?(nan|inf|infinity)");

  private Conversions() {}

  static BsonValue convert(BsonValue value, BsonType target) {
    if (value.getBsonType() == target) return value;
    BsonValue converted =
        switch (target) {
          case STRING -> new BsonString(Strings.of(value));
          case BOOLEAN -> BsonBoolean.valueOf(Expression.isTrue(value));
          case OBJECT_ID -> objectId(value);
          case DATE_TIME -> date(value);
          case INT32, INT64, DOUBLE, DECIMAL128 -> number(value, target);
          default -> null;
        };
    if (converted == null) {
      throw BadOperand.expected(
          Flaw.UNCONVERTIBLE,
          "a value that converts to %s".formatted(Values.typeName(target)),
          value);
    }
    return converted;
  }

  private static @Nullable BsonValue objectId(BsonValue value) {
    return value instanceof BsonString hex && ObjectId.isValid(hex.getValue())
        ? new BsonObjectId(new ObjectId(hex.getValue()))
        : null;
  }

  private static @Nullable BsonValue date(BsonValue value) {
    return switch (value.getBsonType()) {
      case STRING -> new BsonDateTime(DateReader.COMMON.read(value, null));
      case OBJECT_ID, TIMESTAMP -> new BsonDateTime(Operands.date(value));
      case INT64, DOUBLE, DECIMAL128 -> {
        BsonValue millis = fromNumber(value, BsonType.INT64);
        yield millis == null ? null : new BsonDateTime(millis.asInt64().getValue());
      }
      default -> null;
    };
  }

  private static @Nullable BsonValue number(BsonValue value, BsonType target) {
    return switch (value.getBsonType()) {
      case INT32, INT64, DOUBLE, DECIMAL128 -> fromNumber(value, target);
      case BOOLEAN -> fromNumber(new BsonInt32(value.asBoolean().getValue() ? 1 : 0), target);
      case STRING -> fromText(value.asString().getValue(), target);
      case DATE_TIME ->
          target == BsonType.INT32 ? null : fromNumber(new BsonInt64(Operands.date(value)), target);
      default -> null;
    };
  }

  private static @Nullable BsonValue fromNumber(BsonValue number, BsonType target) {
    if (!Values.isFinite(number)) return special(Arithmetic.doubleOf(number), target);
    BigDecimal exact = target == BsonType.DECIMAL128 ? Decimals.of(number) : Values.exact(number);
    return finite(exact, Decimals.isNegative(number), target);
  }

  private static @Nullable BsonValue fromText(String text, BsonType target) {
    if (text.length() > MAX_NUMBER_CHARS) return null;
    boolean negative = text.startsWith("-");
    if (SPECIAL.matcher(text).matches()) {
      double infinity = negative ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
      return special(text.toLowerCase(Locale.ROOT).endsWith("nan") ? Double.NaN : infinity, target);
    }
    boolean whole = target == BsonType.INT32 || target == BsonType.INT64;
    if (!(whole ? WHOLE : FINITE).matcher(text).matches()) return null;
    return finite(new BigDecimal(text), negative, target);
  }

  private static @Nullable BsonValue special(double value, BsonType target) {
    if (target == BsonType.DOUBLE) return new BsonDouble(value);
    return target == BsonType.DECIMAL128 ? Decimals.special(value) : null;
  }

  /** Converts a finite number. Returns null if it overflows the type, or underflows to zero. */
  private static @Nullable BsonValue finite(BigDecimal exact, boolean negative, BsonType target) {
    if (target == BsonType.INT32 || target == BsonType.INT64) {
      BigInteger whole = exact.toBigInteger();
      if (whole.bitLength() >= (target == BsonType.INT32 ? Integer.SIZE : Long.SIZE)) return null;
      return target == BsonType.INT32
          ? new BsonInt32(whole.intValue())
          : new BsonInt64(whole.longValue());
    }
    BsonValue nearest =
        target == BsonType.DOUBLE
            ? new BsonDouble(Math.copySign(exact.doubleValue(), negative ? -1 : 1))
            : Decimals.withSign(Decimals.nearest(exact), negative);
    boolean fits = Values.isFinite(nearest) && Arithmetic.isZero(nearest) == (exact.signum() == 0);
    return fits ? nearest : null;
  }
}
