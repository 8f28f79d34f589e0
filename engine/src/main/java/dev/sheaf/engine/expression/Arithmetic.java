package dev.sheaf.engine.expression;

import dev.sheaf.engine.value.Values;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/**
 * MongoDB's arithmetic on numbers. A result has the wider type of its operands, in the order int,
 * long, double, decimal; an int that overflows becomes a long, and a long a double.
 */
public final class Arithmetic {
  private Arithmetic() {}

  public static boolean isNumber(BsonValue value) {
    return Values.isIntegral(value) || value.isDouble() || value.isDecimal128();
  }

  public static BsonValue add(BsonValue left, BsonValue right) {
    if (eitherDecimal(left, right)) return Decimals.add(left, right);
    if (bothIntegral(left, right)) {
      long one = longOf(left);
      long other = longOf(right);
      long sum = one + other;
      if (((one ^ sum) & (other ^ sum)) >= 0) return integer(sum, left, right);
    }
    return new BsonDouble(doubleOf(left) + doubleOf(right));
  }

  public static BsonValue subtract(BsonValue left, BsonValue right) {
    if (eitherDecimal(left, right)) return Decimals.subtract(left, right);
    if (bothIntegral(left, right)) {
      long one = longOf(left);
      long other = longOf(right);
      long difference = one - other;
      if (((one ^ other) & (one ^ difference)) >= 0) return integer(difference, left, right);
    }
    return new BsonDouble(doubleOf(left) - doubleOf(right));
  }

  public static BsonValue multiply(BsonValue left, BsonValue right) {
    if (eitherDecimal(left, right)) return Decimals.multiply(left, right);
    if (bothIntegral(left, right)) {
      long product = longOf(left) * longOf(right);
      if (Math.multiplyHigh(longOf(left), longOf(right)) == product >> 63) {
        return integer(product, left, right);
      }
    }
    return new BsonDouble(doubleOf(left) * doubleOf(right));
  }

  /** The quotient, as a double or a decimal. The divisor must not be zero. */
  public static BsonValue divide(BsonValue left, BsonValue right) {
    if (eitherDecimal(left, right)) return Decimals.divide(left, right);
    return new BsonDouble(doubleOf(left) / doubleOf(right));
  }

  /** The remainder, which has the sign of {@code left}. The divisor must not be zero. */
  static BsonValue remainder(BsonValue left, BsonValue right) {
    if (eitherDecimal(left, right)) return Decimals.remainder(left, right);
    if (bothIntegral(left, right)) return integer(longOf(left) % longOf(right), left, right);
    return new BsonDouble(doubleOf(left) % doubleOf(right));
  }

  public static boolean isZero(BsonValue number) {
    if (!number.isDecimal128()) return doubleOf(number) == 0;
    return Values.isFinite(number) && Values.exact(number).signum() == 0;
  }

  public static double doubleOf(BsonValue number) {
    if (!number.isDecimal128()) return number.asNumber().doubleValue();
    Decimal128 decimal = number.asDecimal128().getValue();
    if (!decimal.isFinite()) return decimal.doubleValue();
    return Math.copySign(Values.exact(number).doubleValue(), decimal.isNegative() ? -1 : 1);
  }

  /** An int if both operands were and it fits, or else a long. */
  static BsonValue integer(long value, BsonValue left, BsonValue right) {
    boolean narrow = left.isInt32() && right.isInt32() && value == (int) value;
    return narrow ? new BsonInt32((int) value) : new BsonInt64(value);
  }

  static boolean eitherDecimal(BsonValue left, BsonValue right) {
    return left.isDecimal128() || right.isDecimal128();
  }

  static boolean bothIntegral(BsonValue left, BsonValue right) {
    return Values.isIntegral(left) && Values.isIntegral(right);
  }

  private static long longOf(BsonValue integer) {
    return integer.asNumber().longValue();
  }
}
