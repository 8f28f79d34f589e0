package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.value.Values;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongBinaryOperator;
import org.bson.BsonDateTime;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonValue;

/** The four operations, on numbers and dates, and rounding. */
final class ArithmeticOperators {
  private static final BsonValue ZERO = new BsonInt32(0);
  private static final BsonValue ONE = new BsonInt32(1);
  private static final int MIN_PLACE = -20;
  private static final int MAX_PLACE = 100;

  private ArithmeticOperators() {}

  static void defineIn(Operators table) {
    table.define("$add", arguments -> fold(arguments, ZERO, ArithmeticOperators::add));
    table.define(
        "$multiply",
        arguments ->
            fold(arguments, ONE, (all, next) -> Arithmetic.multiply(all, Operands.number(next))));
    table.binary("$subtract", ArithmeticOperators::subtract);
    table.binary("$divide", (a, b) -> Arithmetic.divide(Operands.number(a), divisor(b)));
    table.binary("$mod", (a, b) -> Arithmetic.remainder(Operands.number(a), divisor(b)));
    table.unary("$abs", ArithmeticOperators::abs);
    table.unary("$ceil", value -> toWhole(value, Math::ceil, RoundingMode.CEILING));
    table.unary("$floor", value -> toWhole(value, Math::floor, RoundingMode.FLOOR));
    table.positional("$round", 1, 2, (values, scope) -> round(values, RoundingMode.HALF_EVEN));
    table.positional("$trunc", 1, 2, (values, scope) -> round(values, RoundingMode.DOWN));
    bitwise(table, "$bitAnd", -1, (a, b) -> a & b);
    bitwise(table, "$bitOr", 0, (a, b) -> a | b);
    bitwise(table, "$bitXor", 0, (a, b) -> a ^ b);
    table.unary("$bitNot", value -> Arithmetic.integer(~bits(value), value, value));
  }

  /** Combines the arguments from the left, and stops at the first that is null. */
  private static Evaluator fold(
      OperatorArguments arguments, BsonValue identity, BinaryOperator<BsonValue> combine) {
    List<Expression> operands = arguments.list(0, OperatorArguments.ANY_NUMBER);
    return scope -> {
      BsonValue result = identity;
      for (Expression operand : operands) {
        BsonValue value = Operands.value(operand, scope);
        if (value.isNull()) return value;
        result = combine.apply(result, value);
      }
      return result;
    };
  }

  private static BsonValue add(BsonValue left, BsonValue right) {
    if (!left.isDateTime() && !right.isDateTime()) {
      return Arithmetic.add(left, Operands.number(right));
    }
    if (left.isDateTime() && right.isDateTime()) {
      throw new BadOperand(Flaw.CONFLICT, "takes at most one date");
    }
    long date = (left.isDateTime() ? left : right).asDateTime().getValue();
    return new BsonDateTime(Math.addExact(date, millis(left.isDateTime() ? right : left)));
  }

  private static BsonValue subtract(BsonValue left, BsonValue right) {
    if (!left.isDateTime()) {
      return Arithmetic.subtract(Operands.number(left), Operands.number(right));
    }
    long date = left.asDateTime().getValue();
    return right.isDateTime()
        ? new BsonInt64(Math.subtractExact(date, right.asDateTime().getValue()))
        : new BsonDateTime(Math.subtractExact(date, millis(right)));
  }

  private static long millis(BsonValue number) {
    if (Values.isIntegral(number)) return number.asNumber().longValue();
    if (!Values.isFinite(Operands.number(number))) {
      throw BadOperand.expected(Flaw.OVERFLOW, "a finite number of milliseconds", number);
    }
    RoundingMode mode = number.isDouble() ? RoundingMode.HALF_UP : RoundingMode.HALF_EVEN;
    return Values.exact(number).setScale(0, mode).longValueExact();
  }

  private static BsonValue divisor(BsonValue value) {
    if (Arithmetic.isZero(Operands.number(value))) {
      throw new BadOperand(
          Flaw.OUT_OF_RANGE, "cannot divide by zero. Guard the divisor with $cond");
    }
    return value;
  }

  private static BsonValue abs(BsonValue value) {
    if (value.isDecimal128()) return Decimals.withSign(value.asDecimal128(), false);
    if (value.isDouble()) return new BsonDouble(Math.abs(value.asDouble().getValue()));
    long whole = Operands.number(value).asNumber().longValue();
    return Arithmetic.integer(Math.absExact(whole), value, value);
  }

  private static BsonValue toWhole(
      BsonValue value, DoubleUnaryOperator onDouble, RoundingMode mode) {
    if (value.isDouble()) {
      return new BsonDouble(onDouble.applyAsDouble(value.asDouble().getValue()));
    }
    return round(Operands.number(value), 0, mode);
  }

  private static BsonValue round(List<BsonValue> values, RoundingMode mode) {
    if (values.get(0).isNull()) return BsonNull.VALUE;
    BsonValue number = Operands.number(values.get(0));
    BsonValue place = values.size() == 2 ? values.get(1) : ZERO;
    if (place.isNull()) return place;
    int digits = Operands.int32(place);
    if (digits < MIN_PLACE || digits > MAX_PLACE) {
      throw BadOperand.expected(
          Flaw.OUT_OF_RANGE, "a place from %d to %d".formatted(MIN_PLACE, MAX_PLACE), place);
    }
    return round(number, digits, mode);
  }

  private static BsonValue round(BsonValue number, int place, RoundingMode mode) {
    if (!Values.isFinite(number) || (Values.isIntegral(number) && place >= 0)) return number;
    BigDecimal rounded = Values.exact(number).round(Decimals.PRECISION).setScale(place, mode);
    if (Values.isIntegral(number)) {
      return Arithmetic.integer(rounded.longValueExact(), number, number);
    }
    return number.isDouble()
        ? new BsonDouble(Math.copySign(rounded.doubleValue(), number.asDouble().getValue()))
        : Decimals.withSign(Decimals.nearest(rounded), Decimals.isNegative(number));
  }

  private static void bitwise(
      Operators table, String name, int identity, LongBinaryOperator combine) {
    BinaryOperator<BsonValue> typed =
        (all, next) -> Arithmetic.integer(combine.applyAsLong(bits(all), bits(next)), all, next);
    table.define(name, arguments -> fold(arguments, new BsonInt32(identity), typed));
  }

  private static long bits(BsonValue value) {
    if (!Values.isIntegral(value)) {
      throw BadOperand.expected(Flaw.WRONG_TYPE, "an int or a long", value);
    }
    return value.asNumber().longValue();
  }
}
