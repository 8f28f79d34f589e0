package dev.sheaf.engine.expression;

import ch.obermuhlner.math.big.BigDecimalMath;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.value.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonValue;

/** Powers, logarithms and trigonometry: on doubles, or to 34 digits on decimals. */
final class MathOperators {
  /** Beyond this power of e, a decimal is infinite or zero. */
  private static final double MAX_DECIMAL_EXPONENT = 14_300;

  /** Past this a decimal has no digits left for the fraction of a turn. */
  private static final BigDecimal MAX_DECIMAL_ANGLE = new BigDecimal("1e34");

  /** Spare digits, so that the result is rounded only once. */
  private static final MathContext WORKING = new MathContext(70);

  /** Below this, a decimal is too coarse to tell 1 + x * x from 1. */
  private static final BigDecimal NEGLIGIBLE = new BigDecimal("1e-18");

  private static final BigDecimal LN_10 = BigDecimalMath.log(BigDecimal.TEN, WORKING);
  private static final BigDecimal HALF = new BigDecimal("0.5");

  private static final BigDecimal HALF_TURN_DEGREES = BigDecimal.valueOf(180);
  private static final BsonValue ZERO = new BsonInt32(0);
  private static final BsonValue ONE = new BsonInt32(1);

  /** The numbers that a function takes, besides NaN. */
  private record Domain(String description, Predicate<BsonValue> contains) {
    static final Domain ALL = new Domain("a number", x -> true);
    static final Domain FINITE = new Domain("a finite number", Values::isFinite);
    static final Domain POSITIVE =
        new Domain("a positive number", x -> Values.compare(x, ZERO) > 0);
    static final Domain NOT_NEGATIVE =
        new Domain("a number that is not negative", x -> Values.compare(x, ZERO) >= 0);
    static final Domain UNIT =
        new Domain(
            "a number from -1 to 1",
            x -> Values.isFinite(x) && Values.exact(x).abs().compareTo(BigDecimal.ONE) <= 0);

    BsonValue check(BsonValue value) {
      if (Values.isNaN(Operands.number(value)) || contains.test(value)) return value;
      throw BadOperand.expected(Flaw.OUT_OF_RANGE, description, value);
    }
  }

  private MathOperators() {}

  static void defineIn(Operators table) {
    function(table, "$sqrt", Domain.NOT_NEGATIVE, Math::sqrt, x -> x.sqrt(Decimals.PRECISION));
    function(table, "$exp", Domain.ALL, Math::exp, MathOperators::exp);
    function(table, "$ln", Domain.POSITIVE, Math::log, MathOperators::ln);
    function(table, "$log10", Domain.POSITIVE, Math::log10, MathOperators::log10);
    function(table, "$sin", Domain.FINITE, Math::sin, x -> BigDecimalMath.sin(angle(x), WORKING));
    function(table, "$cos", Domain.FINITE, Math::cos, x -> BigDecimalMath.cos(angle(x), WORKING));
    function(table, "$tan", Domain.FINITE, Math::tan, x -> BigDecimalMath.tan(angle(x), WORKING));
    function(table, "$asin", Domain.UNIT, Math::asin, x -> BigDecimalMath.asin(x, WORKING));
    function(table, "$acos", Domain.UNIT, Math::acos, x -> BigDecimalMath.acos(x, WORKING));
    function(table, "$atan", Domain.ALL, Math::atan, MathOperators::atan);
    function(table, "$sinh", Domain.ALL, Math::sinh, nearIdentity(MathOperators::sinh));
    function(table, "$cosh", Domain.ALL, Math::cosh, MathOperators::cosh);
    function(
        table,
        "$tanh",
        Domain.ALL,
        Math::tanh,
        nearIdentity(x -> sinh(x).divide(cosh(x), WORKING)));
    function(
        table,
        "$asinh",
        Domain.ALL,
        MathOperators::asinh,
        nearIdentity(MathOperators::decimalAsinh));
    function(
        table,
        "$acosh",
        new Domain("a number of at least 1", x -> Values.compare(x, ONE) >= 0),
        x -> asinh(Math.sqrt(x - 1) * Math.sqrt(x + 1)),
        x -> decimalAsinh(x.multiply(x).subtract(BigDecimal.ONE, WORKING).sqrt(WORKING)));
    table.unary("$atanh", MathOperators::atanh);
    function(
        table,
        "$degreesToRadians",
        Domain.ALL,
        Math::toRadians,
        x -> x.multiply(BigDecimalMath.pi(WORKING)).divide(HALF_TURN_DEGREES, WORKING));
    function(
        table,
        "$radiansToDegrees",
        Domain.ALL,
        Math::toDegrees,
        x -> x.multiply(HALF_TURN_DEGREES).divide(BigDecimalMath.pi(WORKING), WORKING));
    table.binary("$atan2", (y, x) -> atan2(Operands.number(y), Operands.number(x)));
    table.binary("$log", MathOperators::log);
    table.binary("$pow", (a, b) -> pow(Operands.number(a), Operands.number(b)));
  }

  private static void function(
      Operators table,
      String name,
      Domain domain,
      DoubleUnaryOperator onDouble,
      UnaryOperator<BigDecimal> onDecimal) {
    table.unary(
        name,
        value -> {
          double rough = onDouble.applyAsDouble(Arithmetic.doubleOf(domain.check(value)));
          if (!value.isDecimal128()) return new BsonDouble(rough);
          if (Values.isFinite(value)) return Decimals.nearest(onDecimal.apply(Values.exact(value)));
          if (!Double.isFinite(rough) || rough == 0) return Decimals.special(rough);
          // The function has a limit at infinity, which any huge number reaches in 34 digits.
          BigDecimal huge = BigDecimal.valueOf(Decimals.isNegative(value) ? -1 : 1, -100);
          return Decimals.nearest(onDecimal.apply(huge));
        });
  }

  /** Wraps a function that is about x near zero, where its formula would lose all digits. */
  private static UnaryOperator<BigDecimal> nearIdentity(UnaryOperator<BigDecimal> function) {
    return x -> x.abs().compareTo(NEGLIGIBLE) < 0 ? x : function.apply(x);
  }

  private static BigDecimal sinh(BigDecimal x) {
    return exp(x).subtract(exp(x.negate()), WORKING).multiply(HALF);
  }

  private static BigDecimal cosh(BigDecimal x) {
    return exp(x).add(exp(x.negate()), WORKING).multiply(HALF);
  }

  private static BigDecimal decimalAsinh(BigDecimal x) {
    BigDecimal root = x.multiply(x).add(BigDecimal.ONE, WORKING).sqrt(WORKING);
    return ln(x.abs().add(root, WORKING)).multiply(BigDecimal.valueOf(x.signum()));
  }

  private static BsonValue atanh(BsonValue value) {
    double x = Arithmetic.doubleOf(Domain.UNIT.check(value));
    double rough = (Math.log1p(x) - Math.log1p(-x)) / 2;
    if (!value.isDecimal128()) return new BsonDouble(rough);
    if (Values.isNaN(value) || Values.exact(value).abs().compareTo(BigDecimal.ONE) == 0) {
      return Decimals.special(rough);
    }
    return Decimals.nearest(
        nearIdentity(exact -> BigDecimalMath.atanh(exact, WORKING)).apply(Values.exact(value)));
  }

  private static BigDecimal atan(BigDecimal x) {
    if (x.abs().compareTo(BigDecimal.ONE) <= 0) {
      return nearIdentity(small -> BigDecimalMath.atan(small, WORKING)).apply(x);
    }
    // Use the reciprocal, since the library loses digits on a large number.
    BigDecimal quarterTurn =
        BigDecimalMath.pi(WORKING).multiply(x.signum() < 0 ? HALF.negate() : HALF);
    return quarterTurn.subtract(atan(BigDecimal.ONE.divide(x, WORKING)), WORKING);
  }

  private static BsonValue atan2(BsonValue y, BsonValue x) {
    if (!Arithmetic.eitherDecimal(y, x)) {
      return new BsonDouble(Math.atan2(Arithmetic.doubleOf(y), Arithmetic.doubleOf(x)));
    }
    if (!Decimals.bothFinite(y, x) || Arithmetic.isZero(y) || Arithmetic.isZero(x)) {
      // On an axis or at infinity, the angle is a whole number of eighths of a turn.
      double eighths = Math.atan2(Decimals.standIn(y), Decimals.standIn(x)) / (Math.PI / 4);
      if (Double.isNaN(eighths) || eighths == 0) return Decimals.special(eighths);
      return Decimals.nearest(
          BigDecimalMath.pi(WORKING).multiply(BigDecimal.valueOf(Math.rint(eighths) / 4)));
    }
    BigDecimal angle = atan(Decimals.of(y).divide(Decimals.of(x), WORKING));
    if (!Decimals.isNegative(x)) return Decimals.nearest(angle);
    BigDecimal halfTurn = BigDecimalMath.pi(WORKING);
    return Decimals.nearest(
        angle.add(Decimals.isNegative(y) ? halfTurn.negate() : halfTurn, WORKING));
  }

  private static double asinh(double x) {
    double size = Math.abs(x);
    // Squaring a large number would overflow, and the 1 beside it no longer counts.
    double result =
        size > 1e9
            ? Math.log(size) + Math.log(2)
            : Math.log1p(size + size * size / (1 + Math.hypot(1, size)));
    return Math.copySign(result, x);
  }

  private static BigDecimal angle(BigDecimal radians) {
    if (radians.abs().compareTo(MAX_DECIMAL_ANGLE) > 0) {
      throw new BadOperand(Flaw.OUT_OF_RANGE, "takes a decimal angle of at most 1e34");
    }
    return radians;
  }

  /** Splits off the exponent first, since the library takes many seconds on a tiny number. */
  private static BigDecimal log10(BigDecimal x) {
    return BigDecimalMath.log10(BigDecimalMath.mantissa(x), WORKING)
        .add(BigDecimal.valueOf(BigDecimalMath.exponent(x)));
  }

  private static BigDecimal ln(BigDecimal x) {
    // Multiplying would give the zero a scale.
    return x.compareTo(BigDecimal.ONE) == 0 ? BigDecimal.ZERO : log10(x).multiply(LN_10, WORKING);
  }

  private static BigDecimal exp(BigDecimal x) {
    BigDecimal limit = BigDecimal.valueOf(MAX_DECIMAL_EXPONENT);
    return BigDecimalMath.exp(x.min(limit).max(limit.negate()), WORKING);
  }

  private static BsonValue log(BsonValue number, BsonValue base) {
    Operands.number(number);
    Operands.number(base);
    Domain.POSITIVE.check(number);
    if (Values.equal(Domain.POSITIVE.check(base), ONE)) {
      throw BadOperand.expected(Flaw.OUT_OF_RANGE, "a base other than 1", base);
    }
    double rough = Math.log(Arithmetic.doubleOf(number)) / Math.log(Arithmetic.doubleOf(base));
    if (!Arithmetic.eitherDecimal(number, base) || Values.isNaN(number) || Values.isNaN(base)) {
      return new BsonDouble(rough);
    }
    if (!Decimals.bothFinite(number, base)) return Decimals.special(rough);
    return Decimals.nearest(ln(Decimals.of(number)).divide(ln(Decimals.of(base)), WORKING));
  }

  private static BsonValue pow(BsonValue base, BsonValue exponent) {
    if (Arithmetic.isZero(base) && !Values.isNaN(exponent) && Values.compare(exponent, ZERO) < 0) {
      throw new BadOperand(Flaw.OUT_OF_RANGE, "cannot raise zero to a negative power");
    }
    // C's pow, unlike Java's, gives 1 for 1 to any power, and for -1 to an infinite one.
    double rough =
        Values.equal(base, ONE)
                || (Values.equal(base, new BsonInt32(-1))
                    && !Values.isFinite(exponent)
                    && !Values.isNaN(exponent))
            ? 1
            : Math.pow(Arithmetic.doubleOf(base), Arithmetic.doubleOf(exponent));
    if (Arithmetic.eitherDecimal(base, exponent)) {
      if (Decimals.bothFinite(base, exponent) && !Arithmetic.isZero(base)) {
        return decimalPow(Decimals.of(base), Decimals.of(exponent));
      }
      if (Arithmetic.isZero(base) && Values.compare(exponent, ZERO) > 0) {
        return Decimals.special(0);
      }
      return rough == 1 ? Decimals.nearest(BigDecimal.ONE) : Decimals.special(rough);
    }
    if (!Arithmetic.bothIntegral(base, exponent)) return new BsonDouble(rough);
    BigInteger whole = BigInteger.valueOf(base.asNumber().longValue());
    long power = exponent.asNumber().longValue();
    if (whole.abs().compareTo(BigInteger.ONE) <= 0) {
      // 0, 1 and -1 repeat with every second power.
      power = power == 0 ? 0 : 2 - (power & 1);
    }
    if (power < 0 || power >= Long.SIZE) return new BsonDouble(rough);
    BigInteger exact = whole.pow((int) power);
    return exact.bitLength() < Long.SIZE
        ? Arithmetic.integer(exact.longValue(), base, exponent)
        : new BsonDouble(rough);
  }

  private static BsonValue decimalPow(BigDecimal base, BigDecimal exponent) {
    BigDecimal power = exponent.stripTrailingZeros();
    boolean whole = power.scale() <= 0;
    if (whole && power.abs().compareTo(BigDecimal.valueOf(Short.MAX_VALUE)) <= 0) {
      return Decimals.nearest(base.pow(power.intValue(), WORKING));
    }
    if (base.signum() < 0 && !whole) return Decimals.special(Double.NaN);
    boolean negative = base.signum() < 0 && power.scale() == 0 && power.unscaledValue().testBit(0);
    return Decimals.withSign(
        Decimals.nearest(exp(ln(base.abs()).multiply(power, WORKING))), negative);
  }
}
