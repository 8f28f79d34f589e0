package dev.sheaf.engine.kernel.function;

import dev.sheaf.engine.vector.ScaledDecimals;
import dev.sheaf.engine.vector.Vector;
import java.util.function.DoubleUnaryOperator;
import org.bson.BsonType;

/** Functions of numbers, and conversions among their types. */
final class NumberFunctions {
  private NumberFunctions() {}

  static void abs(Vector[] arguments, int index, Vector out) {
    byte kind = arguments[0].kindAt(index);
    long payload = arguments[0].payloads()[index];
    if (kind == Vector.DOUBLE) {
      out.set(index, kind, payload & Long.MAX_VALUE);
    } else if (Vector.isScaled(kind) && payload != Long.MIN_VALUE && payload != Integer.MIN_VALUE) {
      out.set(index, kind, Math.abs(payload));
    } else {
      out.setUnknown(index);
    }
  }

  /** For a function that takes every positive number. A decimal needs all its digits. */
  static VectorFunction ofPositive(DoubleUnaryOperator function) {
    return VectorFunction.ofEach(
        (arguments, index, out) -> {
          double number = binaryAt(arguments[0], index);
          if (number > 0) out.setDouble(index, function.applyAsDouble(number));
          else out.setUnknown(index);
        });
  }

  static void power(Vector[] arguments, int index, Vector out) {
    double base = binaryAt(arguments[0], index);
    double exponent = binaryAt(arguments[1], index);
    boolean givesDouble =
        arguments[0].kindAt(index) == Vector.DOUBLE || arguments[1].kindAt(index) == Vector.DOUBLE;
    if (givesDouble
        && Double.isFinite(base)
        && Double.isFinite(exponent)
        && (base != 0 || exponent > 0)) {
      out.setDouble(index, Math.pow(base, exponent));
    } else {
      out.setUnknown(index);
    }
  }

  static void isNumber(Vector[] arguments, int index, Vector out) {
    byte kind = arguments[0].kindAt(index);
    if (kind == Vector.UNKNOWN) {
      out.setUnknown(index);
    } else {
      out.setBoolean(
          index, Vector.isNumber(kind) || arguments[0].isEntryOf(index, BsonType.DECIMAL128));
    }
  }

  /** Converts to an int, a long or a date. A fraction is dropped. */
  static VectorFunction toWhole(byte target) {
    VectorFunction each =
        VectorFunction.ofEach(
            (arguments, index, out) -> {
              byte kind = arguments[0].kindAt(index);
              long whole = arguments[0].payloads()[index];
              boolean converts = kind >= Vector.DECIMAL || kind == Vector.LONG;
              if (kind == Vector.DOUBLE) {
                double number = Double.longBitsToDouble(whole);
                converts = Math.abs(number) < 0x1p63;
                whole = (long) number;
              } else if (kind >= Vector.DECIMAL) {
                whole /= ScaledDecimals.powerOfTen(kind - Vector.DECIMAL);
              } else if (kind == Vector.INT || kind == Vector.BOOLEAN) {
                converts = target != Vector.DATE;
              } else if (kind == Vector.DATE) {
                converts = target != Vector.INT;
              }
              if (converts && (target != Vector.INT || whole == (int) whole)) {
                out.set(index, target, whole);
              } else {
                out.setUnknown(index);
              }
            });
    return target == Vector.LONG ? widening(target, each) : each;
  }

  static VectorFunction toDecimal() {
    return widening(Vector.DECIMAL, VectorFunction.ofEach(NumberFunctions::toDecimal));
  }

  /** A conversion that changes nothing but the kind of a vector of integers. */
  private static VectorFunction widening(byte target, VectorFunction each) {
    return (arguments, out) -> {
      Vector values = arguments[0];
      if (!Vector.isInteger(values.kind())) return each.apply(arguments, out);
      long[] payloads = values.payloads();
      for (int i = 0; values.bits() == Long.SIZE && i < out.count(); i++) {
        if (payloads[i] == Long.MIN_VALUE) return each.apply(arguments, out);
      }
      System.arraycopy(payloads, 0, out.payloads(), 0, out.count());
      return out.finishAs(target).within(values.bits());
    };
  }

  static void toDouble(Vector[] arguments, int index, Vector out) {
    byte kind = arguments[0].kindAt(index);
    if (Vector.isNumber(kind)) {
      out.setDouble(index, Vector.doubleOf(kind, arguments[0].payloads()[index]));
    } else {
      out.setUnknown(index);
    }
  }

  private static void toDecimal(Vector[] arguments, int index, Vector out) {
    byte kind = arguments[0].kindAt(index);
    long payload = arguments[0].payloads()[index];
    if (Vector.isScaled(kind) && payload != Long.MIN_VALUE) {
      out.set(index, (byte) Math.max(kind, Vector.DECIMAL), payload);
    } else {
      out.setUnknown(index);
    }
  }

  /** An int, a long or a double as a double, and anything else as NaN. */
  private static double binaryAt(Vector values, int index) {
    byte kind = values.kindAt(index);
    return kind <= Vector.DOUBLE ? Vector.doubleOf(kind, values.payloads()[index]) : Double.NaN;
  }
}
