package dev.sheaf.engine.expression;

import dev.sheaf.engine.value.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import org.bson.BsonDecimal128;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/** IEEE 754 decimal128 arithmetic, on BigDecimal for finite numbers and on doubles for the rest. */
public final class Decimals {
  static final MathContext PRECISION = MathContext.DECIMAL128;

  /** The digits that a double is trusted for when it becomes a decimal. */
  private static final MathContext DOUBLE_PRECISION = new MathContext(15, RoundingMode.HALF_EVEN);

  private static final int MAX_SCALE = 6176;
  private static final int MIN_SCALE = -6111;
  private static final int MAX_WHOLE_DIGITS = 6145;

  private Decimals() {}

  /** A finite number as a decimal operand. */
  static BigDecimal of(BsonValue number) {
    BigDecimal exact = Values.exact(number);
    if (!number.isDouble() || exact.signum() == 0) return exact;
    BigDecimal rounded = exact.round(DOUBLE_PRECISION);
    return rounded.setScale(
        rounded.scale() + DOUBLE_PRECISION.getPrecision() - rounded.precision());
  }

  /** The nearest decimal, which is zero or infinite beyond the type's range. */
  public static BsonDecimal128 nearest(BigDecimal value) {
    if (value.signum() == 0) {
      int scale = Math.max(MIN_SCALE, Math.min(MAX_SCALE, value.scale()));
      return new BsonDecimal128(new Decimal128(BigDecimal.valueOf(0, scale)));
    }
    BigDecimal rounded = value.round(PRECISION);
    long wholeDigits = (long) rounded.precision() - rounded.scale();
    if (wholeDigits > MAX_WHOLE_DIGITS) return special(value.signum() * Double.POSITIVE_INFINITY);
    if (wholeDigits < -MAX_SCALE) rounded = BigDecimal.valueOf(0, MAX_SCALE);
    if (rounded.scale() > MAX_SCALE) rounded = value.setScale(MAX_SCALE, RoundingMode.HALF_EVEN);
    if (rounded.scale() < MIN_SCALE) rounded = rounded.setScale(MIN_SCALE);
    return withSign(new BsonDecimal128(new Decimal128(rounded)), value.signum() < 0);
  }

  /** The decimal that stands for a double's NaN, infinity or zero. */
  static BsonDecimal128 special(double value) {
    if (Double.isNaN(value)) return new BsonDecimal128(Decimal128.NaN);
    Decimal128 magnitude = value == 0 ? Decimal128.POSITIVE_ZERO : Decimal128.POSITIVE_INFINITY;
    return withSign(new BsonDecimal128(magnitude), Math.copySign(1, value) < 0);
  }

  /** Sets the sign, which BigDecimal does not keep for a zero. */
  static BsonDecimal128 withSign(BsonDecimal128 number, boolean negative) {
    Decimal128 bits = number.getValue();
    long high = negative ? bits.getHigh() | Long.MIN_VALUE : bits.getHigh() & Long.MAX_VALUE;
    return new BsonDecimal128(Decimal128.fromIEEE754BIDEncoding(high, bits.getLow()));
  }

  static boolean isNegative(BsonValue number) {
    return number.isDecimal128()
        ? number.asDecimal128().getValue().isNegative()
        : Math.copySign(1, number.asNumber().doubleValue()) < 0;
  }

  static BsonValue add(BsonValue left, BsonValue right) {
    if (!bothFinite(left, right)) return special(standIn(left) + standIn(right));
    return nearest(of(left).add(of(right), PRECISION));
  }

  static BsonValue subtract(BsonValue left, BsonValue right) {
    if (!bothFinite(left, right)) return special(standIn(left) - standIn(right));
    return nearest(of(left).subtract(of(right), PRECISION));
  }

  static BsonValue multiply(BsonValue left, BsonValue right) {
    if (!bothFinite(left, right)) return special(standIn(left) * standIn(right));
    return withSign(nearest(of(left).multiply(of(right))), isNegative(left) != isNegative(right));
  }

  static BsonValue divide(BsonValue left, BsonValue right) {
    if (!bothFinite(left, right)) return special(standIn(left) / standIn(right));
    BigDecimal quotient = of(left).divide(of(right), PRECISION);
    return withSign(nearest(quotient), isNegative(left) != isNegative(right));
  }

  public static BsonValue remainder(BsonValue left, BsonValue right) {
    if (!Values.isFinite(left) || Values.isNaN(right)) return special(Double.NaN);
    if (!Values.isFinite(right)) return withSign(nearest(of(left)), isNegative(left));
    // Work on whole numbers, since BigDecimal's own remainder is slow for far-apart exponents.
    int scale = Math.max(of(left).scale(), of(right).scale());
    BigInteger dividend = of(left).setScale(scale).unscaledValue();
    BigInteger rest = dividend.remainder(of(right).setScale(scale).unscaledValue());
    return withSign(nearest(new BigDecimal(rest, scale)), isNegative(left));
  }

  static boolean bothFinite(BsonValue left, BsonValue right) {
    return Values.isFinite(left) && Values.isFinite(right);
  }

  /**
   * A double that combines with NaN and infinity as the number does, however large or small it is.
   */
  static double standIn(BsonValue number) {
    return Values.isFinite(number) && !Arithmetic.isZero(number)
        ? Values.exact(number).signum()
        : Arithmetic.doubleOf(number);
  }
}
