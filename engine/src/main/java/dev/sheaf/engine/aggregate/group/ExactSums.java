package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.value.Values;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.ScaledDecimals;
import dev.sheaf.engine.vector.TwoSum;
import dev.sheaf.engine.vector.Vector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.bson.BsonType;
import org.bson.BsonValue;

/**
 * For each group, a sum with no rounding at all, and so the same in any order. Integers and the
 * digits of decimals are summed in 128 bits. Doubles are summed in two, the second holding what the
 * first had to round away. What those cannot hold, which is rare, moves to a {@link Remainder}.
 */
final class ExactSums {
  private static final long MAX_EXACT_DOUBLE = 1L << 53;

  /**
   * The part of a sum that needs arbitrary precision.
   *
   * @param special the sum of the NaNs and infinities, or zero
   */
  private record Remainder(BigDecimal binary, BigDecimal decimal, double special) {
    static final Remainder ZERO = new Remainder(BigDecimal.ZERO, BigDecimal.ZERO, 0);

    Remainder plus(Remainder other) {
      return new Remainder(
          binary.add(other.binary), decimal.add(other.decimal), special + other.special);
    }

    long bytes() {
      return 200L
          + (binary.unscaledValue().bitLength() + decimal.unscaledValue().bitLength()) / Byte.SIZE;
    }
  }

  private final WideSums integers = new WideSums();

  /** The decimals' digits, at the greatest scale that the group has met. */
  private final WideSums digits = new WideSums();

  private final LongColumn scales = new LongColumn();

  /** Two for each group, side by side. Empty until the first double comes. */
  private double[] reals = {};

  private final Map<Integer, Remainder> rests = new HashMap<>();
  private long restBytes;
  private int capacity;

  void grow(int groups) {
    capacity = groups;
    integers.grow(groups);
    digits.grow(groups);
    scales.grow(groups);
    if (reals.length > 0) reals = Arrays.copyOf(reals, 2 * groups);
  }

  WideSums integers() {
    return integers;
  }

  void addReal(int group, double number) {
    if (reals.length == 0) reals = new double[2 * capacity];
    double high = reals[2 * group];
    double low = reals[2 * group + 1];
    double newHigh = high + number;
    double lost = TwoSum.roundingOf(high, number, newHigh);
    double newLow = low + lost;
    // A NaN, an infinity or an overflow fails this test too.
    if (TwoSum.roundingOf(low, lost, newLow) == 0) {
      reals[2 * group] = newHigh;
      reals[2 * group + 1] = newLow;
    } else {
      addOddReal(group, number);
    }
  }

  /** Adds a decimal whose digits are {@code high * 2^64 + low}. */
  void addDecimal(int group, long high, long low, int scale) {
    long[] held = scales.values();
    if (held[group] == scale && high == 0) digits.add(group, low);
    else addOddDecimal(group, high, low, scale);
  }

  /** For a vector of decimals that all have one scale. */
  void addDecimals(GroupIds groups, Vector values) {
    long[] payloads = values.payloads();
    int scale = values.kind() - Vector.DECIMAL;
    long[] held = scales.values();
    long differences = 0;
    for (int i = 0; i < (groups.areSame() ? 1 : groups.count()); i++) {
      differences |= held[groups.ids()[i]] ^ scale;
    }
    for (int i = 0; differences != 0 && i < groups.count(); i++) {
      if (held[groups.ids()[i]] < scale) {
        rescale(groups.ids()[i], scale);
      } else if (held[groups.ids()[i]] > scale) {
        for (int each = 0; each < groups.count(); each++) {
          addDecimal(groups.ids()[each], 0, payloads[each], scale);
        }
        return;
      }
    }
    digits.addAll(groups, payloads, values.bits());
  }

  /** Adds a decimal that lies in BSON bytes. */
  void addDecimal(int group, byte[] bson, int value) {
    int scale = ScaledDecimals.scaleOf(bson, value);
    if (scale < 0) {
      BsonValue number = RawBson.decode(bson, BsonType.DECIMAL128, value);
      if (Values.isFinite(number)) addDecimal(group, Values.exact(number));
      else addReal(group, number.asNumber().doubleValue());
      return;
    }
    long low = RawBson.int64(bson, value);
    long high = ScaledDecimals.highDigitsOf(bson, value) + (low >>> (Long.SIZE - 1));
    if (!ScaledDecimals.isNegative(bson, value)) addDecimal(group, high, low, scale);
    else addDecimal(group, -high + (low == Long.MIN_VALUE ? 1 : 0), -low, scale);
  }

  void addDecimal(int group, BigDecimal number) {
    addRest(group, new Remainder(BigDecimal.ZERO, number, 0));
  }

  void addBinary(int group, BigDecimal number) {
    addRest(group, new Remainder(number, BigDecimal.ZERO, 0));
  }

  /** Whether every group's whole sum is one long of {@link #integers}. */
  boolean areAllLongs() {
    return integers.areAllLongs() && digits.isUnused() && reals.length == 0 && rests.isEmpty();
  }

  /** Sets a sum of decimals, and returns true, if it fits a vector's payload. */
  boolean setScaled(int group, Vector out, int index) {
    int scale = (int) scales.get(group);
    long whole = ScaledDecimals.widen(integers.low(group), scale);
    long sum = whole + digits.low(group);
    boolean fits =
        whole != ScaledDecimals.OVERFLOW
            && sum != ScaledDecimals.OVERFLOW
            && ((whole ^ sum) & (digits.low(group) ^ sum)) >= 0;
    if (!fits
        || !integers.isLong(group)
        || !digits.isLong(group)
        || hasReals(group)
        || hasRest(group)) {
      return false;
    }
    out.set(index, (byte) (Vector.DECIMAL + scale), sum);
    return true;
  }

  /** NaN or an infinity if the sum is one, and otherwise zero. */
  double special(int group) {
    return rest(group).special();
  }

  /** The sum of the finite numbers, whose scale depends only on them. */
  BigDecimal exact(int group) {
    BigDecimal binary = rest(group).binary().add(new BigDecimal(integers.exact(group)));
    if (hasReals(group)) {
      binary = binary.add(new BigDecimal(high(group))).add(new BigDecimal(low(group)));
    }
    if (binary.scale() > 0) binary = binary.stripTrailingZeros();
    return binary
        .add(rest(group).decimal())
        .add(new BigDecimal(digits.exact(group), (int) scales.get(group)));
  }

  /** The double that is nearest to a sum that has no decimals. */
  double nearest(int group) {
    long integer = integers.low(group);
    if (integers.isLong(group) && !hasRest(group)) {
      if (!hasReals(group)) return (double) integer;
      double high = high(group) + (double) integer;
      double lost = TwoSum.roundingOf(high(group), (double) integer, high);
      double low = low(group) + lost;
      boolean isShort = -MAX_EXACT_DOUBLE <= integer && integer <= MAX_EXACT_DOUBLE;
      if (isShort && TwoSum.roundingOf(low(group), lost, low) == 0) return high + low;
    }
    return special(group) == 0 ? exact(group).doubleValue() : special(group);
  }

  void write(GroupIds groups, ByteSink out) {
    integers.write(groups, out);
    scales.write(groups, out);
    digits.write(groups, out);
    out.put(reals.length == 0 ? 0 : 1);
    for (int i = 0; reals.length > 0 && i < groups.count(); i++) {
      out.real(high(groups.ids()[i])).real(low(groups.ids()[i]));
    }
    for (int i = 0; !rests.isEmpty() && i < groups.count(); i++) {
      Remainder rest = rests.get(groups.ids()[i]);
      if (rest != null) {
        out.varying(i).exact(rest.binary()).exact(rest.decimal()).real(rest.special());
      }
    }
    out.varying(-1);
  }

  void merge(GroupIds groups, ByteReader in) {
    int[] ids = groups.ids();
    integers.merge(groups, in);
    long[] theirs = scales.read(groups.count(), in);
    digits.read(
        groups.count(),
        in,
        (i, high, low) -> addDecimal(ids[i], high, low, theirs == null ? 0 : (int) theirs[i]));
    boolean hasReals = in.oneByte() != 0;
    for (int i = 0; hasReals && i < groups.count(); i++) {
      addReal(ids[i], in.real());
      addReal(ids[i], in.real());
    }
    for (int i = (int) in.varying(); i >= 0; i = (int) in.varying()) {
      addRest(ids[i], new Remainder(in.exact(), in.exact(), in.real()));
    }
  }

  long bytes() {
    return integers.bytes()
        + digits.bytes()
        + scales.bytes()
        + (long) Double.BYTES * reals.length
        + restBytes;
  }

  private void addOddReal(int group, double number) {
    if (!Double.isFinite(number)) {
      addRest(group, new Remainder(BigDecimal.ZERO, BigDecimal.ZERO, number));
      return;
    }
    addBinary(group, new BigDecimal(high(group)).add(new BigDecimal(low(group))));
    reals[2 * group] = number;
    reals[2 * group + 1] = 0;
  }

  private void addOddDecimal(int group, long high, long low, int scale) {
    int held = (int) scales.get(group);
    if (scale < held) {
      long widened = high == 0 ? ScaledDecimals.widen(low, held - scale) : ScaledDecimals.OVERFLOW;
      if (widened != ScaledDecimals.OVERFLOW) {
        digits.add(group, widened);
      } else {
        addDecimal(
            group,
            new BigDecimal(
                BigInteger.valueOf(high).shiftLeft(Long.SIZE).add(BigInteger.valueOf(low)), scale));
      }
      return;
    }
    if (scale > held || digits.isNearlyFull(group)) rescale(group, scale);
    digits.add(group, high, low);
  }

  /** Raises a group's scale. Digits that no longer fit a long move to its remainder. */
  private void rescale(int group, int scale) {
    int held = (int) scales.get(group);
    long sum = digits.low(group);
    long widened = sum == 0 ? 0 : ScaledDecimals.widen(sum, scale - held);
    boolean moves = !digits.isLong(group) || widened == ScaledDecimals.OVERFLOW;
    if (moves) addDecimal(group, new BigDecimal(digits.exact(group), held));
    digits.clear(group);
    if (!moves) digits.add(group, widened);
    scales.values()[group] = scale;
  }

  private boolean hasReals(int group) {
    return high(group) != 0 || low(group) != 0;
  }

  private double high(int group) {
    return reals.length == 0 ? 0 : reals[2 * group];
  }

  private double low(int group) {
    return reals.length == 0 ? 0 : reals[2 * group + 1];
  }

  private boolean hasRest(int group) {
    return !rests.isEmpty() && rests.containsKey(group);
  }

  private Remainder rest(int group) {
    return rests.isEmpty() ? Remainder.ZERO : rests.getOrDefault(group, Remainder.ZERO);
  }

  private void addRest(int group, Remainder more) {
    Remainder sum = rest(group).plus(more);
    Remainder before = rests.put(group, sum);
    restBytes += sum.bytes() - (before == null ? 0 : before.bytes());
  }
}
