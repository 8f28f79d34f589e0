package dev.sheaf.engine.kernel.function;

import dev.sheaf.engine.vector.ScaledDecimals;
import dev.sheaf.engine.vector.Vector;
import java.util.Locale;

/** The four operations and the remainder, on numbers, or on dates and milliseconds. */
final class ArithmeticFunction implements VectorFunction {
  private enum ArithmeticOperation {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MOD
  }

  private final ArithmeticOperation operation;
  private final DecimalArithmetic decimals = new DecimalArithmetic();
  private final Vector[] partials = {new Vector(), new Vector()};

  ArithmeticFunction(String operator) {
    operation = ArithmeticOperation.valueOf(operator.substring(1).toUpperCase(Locale.ROOT));
  }

  @Override
  public Vector apply(Vector[] arguments, Vector out) {
    Vector result = arguments[0];
    for (int next = 1; next < arguments.length; next++) {
      Vector into = next == arguments.length - 1 ? out : partials[next % 2].start(out.count());
      result = combine(result, arguments[next], into);
    }
    return out;
  }

  private Vector combine(Vector left, Vector right, Vector out) {
    byte whole = wholeKindOf(left.kind(), right.kind());
    if (whole != Vector.UNKNOWN && allWhole(whole, left, right, out)) return out;
    if (givesDouble(left.kind(), right.kind()) && allDoubles(left, right, out)) {
      return out.finishAs(Vector.DOUBLE);
    }
    for (int i = 0; i < out.count(); i++) setOne(left, right, i, out);
    return out.finish();
  }

  /** Loops that the compiler turns into SIMD. Returns false unless every result has the kind. */
  private boolean allWhole(byte kind, Vector leftValues, Vector rightValues, Vector out) {
    if (operation == ArithmeticOperation.MOD) return false;
    long[] left = leftValues.payloads();
    long[] right = rightValues.payloads();
    long[] into = out.payloads();
    int count = out.count();
    int bits;
    if (operation == ArithmeticOperation.MULTIPLY) {
      // A decimal zero has a sign, which only the slower way works out.
      if (kind >= Vector.DECIMAL && (unionOf(left, count) | unionOf(right, count)) < 0) {
        return false;
      }
      bits = bitsOf(leftValues) + bitsOf(rightValues);
      for (int i = 0; i < count; i++) into[i] = left[i] * right[i];
    } else if (operation == ArithmeticOperation.ADD) {
      bits = 1 + Math.max(bitsOf(leftValues), bitsOf(rightValues));
      for (int i = 0; i < count; i++) into[i] = left[i] + right[i];
    } else {
      bits = 1 + Math.max(bitsOf(leftValues), bitsOf(rightValues));
      for (int i = 0; i < count; i++) into[i] = left[i] - right[i];
    }
    if (bits >= Long.SIZE) return false;
    if (kind == Vector.INT && bits > Integer.SIZE) bits = measuredBits(into, count);
    out.finishAs(kind).within(bits);
    return kind != Vector.INT || bits <= Integer.SIZE;
  }

  /** What the vector says of itself, unless that is too much to be of use. */
  private static int bitsOf(Vector values) {
    return values.bits() < Integer.SIZE
        ? values.bits()
        : measuredBits(values.payloads(), values.count());
  }

  private static int measuredBits(long[] numbers, int count) {
    long magnitudes = 0;
    for (int i = 0; i < count; i++) magnitudes |= numbers[i] ^ (numbers[i] >> (Long.SIZE - 1));
    return Vector.bitsOf(magnitudes);
  }

  private static long unionOf(long[] numbers, int count) {
    long union = 0;
    for (int i = 0; i < count; i++) union |= numbers[i];
    return union;
  }

  /** Returns false on any division by zero. */
  private boolean allDoubles(Vector left, Vector right, Vector out) {
    byte leftKind = left.kind();
    byte rightKind = right.kind();
    long[] into = out.payloads();
    boolean divides = divides();
    for (int i = 0; i < out.count(); i++) {
      double other = Vector.doubleOf(rightKind, right.payloads()[i]);
      if (divides && other == 0) return false;
      into[i] =
          Double.doubleToRawLongBits(apply(Vector.doubleOf(leftKind, left.payloads()[i]), other));
    }
    return true;
  }

  private void setOne(Vector left, Vector right, int index, Vector out) {
    byte leftKind = left.kindAt(index);
    byte rightKind = right.kindAt(index);
    long one = left.payloads()[index];
    long other = right.payloads()[index];
    if (Vector.isNullOrMissing(leftKind)
        ? rightKind != Vector.UNKNOWN
        : Vector.isNullOrMissing(rightKind)
            && (Vector.isNumber(leftKind) || takesDates(leftKind))) {
      out.set(index, Vector.NULL, 0);
    } else if (divides() && Vector.isNumber(rightKind) && Vector.doubleOf(rightKind, other) == 0) {
      out.setUnknown(index);
    } else if (givesDouble(leftKind, rightKind)) {
      out.setDouble(
          index, apply(Vector.doubleOf(leftKind, one), Vector.doubleOf(rightKind, other)));
    } else if (leftKind < Vector.DECIMAL && rightKind < Vector.DECIMAL) {
      setWhole(wholeKindOf(leftKind, rightKind), one, other, index, out);
    } else {
      out.setUnknown(index);
      if (decimals.load(leftKind, one, rightKind, other)) setDecimal(index, out);
    }
  }

  private void setDecimal(int index, Vector out) {
    switch (operation) {
      case ADD -> decimals.add(1, index, out);
      case SUBTRACT -> decimals.add(-1, index, out);
      case MULTIPLY -> decimals.multiply(index, out);
      case DIVIDE -> decimals.divide(index, out);
      case MOD -> out.setUnknown(index);
    }
  }

  private void setWhole(byte kind, long left, long right, int index, Vector out) {
    if (kind == Vector.UNKNOWN) {
      out.setUnknown(index);
      return;
    }
    long value =
        switch (operation) {
          case ADD -> left + right;
          case SUBTRACT -> left - right;
          case MULTIPLY -> left * right;
          default -> left % right;
        };
    boolean overflows =
        switch (operation) {
          case ADD -> ((left ^ value) & (right ^ value)) < 0;
          case SUBTRACT -> ((left ^ right) & (left ^ value)) < 0;
          case MULTIPLY -> Math.multiplyHigh(left, right) != value >> (Long.SIZE - 1);
          default -> false;
        };
    if (overflows) out.setUnknown(index);
    else out.set(index, kind == Vector.INT && value != (int) value ? Vector.LONG : kind, value);
  }

  /** The kind of a result whose payload is the operation on the payloads, or else unknown. */
  private byte wholeKindOf(byte left, byte right) {
    if (operation == ArithmeticOperation.DIVIDE) return Vector.UNKNOWN;
    if (Vector.isInteger(left) && Vector.isInteger(right)) return (byte) Math.max(left, right);
    if (Vector.isScaled(left) && Vector.isScaled(right)) {
      if (operation != ArithmeticOperation.MULTIPLY) return left == right ? left : Vector.UNKNOWN;
      int scale = ScaledDecimals.scaleOf(left) + ScaledDecimals.scaleOf(right);
      return scale <= ScaledDecimals.MAX_SCALE ? (byte) (Vector.DECIMAL + scale) : Vector.UNKNOWN;
    }
    boolean adds = operation == ArithmeticOperation.ADD;
    if (takesDates(left) && Vector.isInteger(right)) return Vector.DATE;
    if (adds) return right == Vector.DATE && Vector.isInteger(left) ? Vector.DATE : Vector.UNKNOWN;
    return takesDates(left) && right == Vector.DATE ? Vector.LONG : Vector.UNKNOWN;
  }

  private boolean takesDates(byte left) {
    return left == Vector.DATE && operation.compareTo(ArithmeticOperation.SUBTRACT) <= 0;
  }

  private boolean givesDouble(byte left, byte right) {
    return left <= Vector.DOUBLE
        && right <= Vector.DOUBLE
        && (left == Vector.DOUBLE
            || right == Vector.DOUBLE
            || operation == ArithmeticOperation.DIVIDE);
  }

  private boolean divides() {
    return operation == ArithmeticOperation.DIVIDE || operation == ArithmeticOperation.MOD;
  }

  private double apply(double left, double right) {
    // A sum starts from zero, so it is never negative zero.
    if (operation == ArithmeticOperation.ADD) return 0.0 + left + right;
    if (operation == ArithmeticOperation.SUBTRACT) return left - right;
    if (operation == ArithmeticOperation.MULTIPLY) return left * right;
    return operation == ArithmeticOperation.DIVIDE ? left / right : left % right;
  }
}
