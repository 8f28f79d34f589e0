package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.math.BigInteger;

/** For each group, a sum of integers in 128 bits: a long, and how often that has wrapped around. */
final class WideSums {
  private static final double MAX_REACH = 0x1p62;

  private final LongColumn lows = new LongColumn();
  private final LongColumn wraps = new LongColumn();

  /** No sum is further from zero. While this is small, none can overflow. */
  private double reach;

  void grow(int capacity) {
    lows.grow(capacity);
    wraps.grow(capacity);
  }

  void add(int group, long number) {
    reach = MAX_REACH;
    add(lows.values(), group, number);
  }

  /** Adds {@code high * 2^64 + low}, where {@code high} has few bits. */
  void add(int group, long high, long low) {
    add(group, low);
    if (high != 0) wraps.values()[group] += high;
  }

  /** Each of the numbers fits in so many {@code bits}. */
  void addAll(GroupIds groups, long[] numbers, int bits) {
    long[] sums = lows.values();
    int[] ids = groups.ids();
    int count = groups.count();
    if (groups.areSame()) {
      addToOne(ids[0], numbers, count, bits);
      return;
    }
    reach += Math.scalb((double) count, bits);
    if (reach < MAX_REACH) {
      for (int i = 0; i < count; i++) sums[ids[i]] += numbers[i];
    } else {
      for (int i = 0; i < count; i++) add(sums, ids[i], numbers[i]);
    }
  }

  private void addToOne(int group, long[] numbers, int count, int bits) {
    long wrapped = total(numbers, count);
    if (Math.scalb((double) count, bits) < MAX_REACH) {
      add(group, wrapped);
      return;
    }
    long upper = 0;
    for (int i = 0; i < count; i++) upper += numbers[i] >> Integer.SIZE;
    long shifted = upper << Integer.SIZE;
    add(group, (upper >> Integer.SIZE) + (shifted >>> (Long.SIZE - 1)), shifted);
    add(group, wrapped - shifted);
  }

  /**
   * Four sums side by side, since Java 17 does not vectorise a plain sum, and one would wait on
   * itself.
   */
  private static long total(long[] numbers, int count) {
    long first = 0;
    long second = 0;
    long third = 0;
    long fourth = 0;
    int i = 0;
    for (; i < count - 3; i += 4) {
      first += numbers[i];
      second += numbers[i + 1];
      third += numbers[i + 2];
      fourth += numbers[i + 3];
    }
    for (; i < count; i++) first += numbers[i];
    return first + second + third + fourth;
  }

  /** Whether the whole sum is {@link #low}. */
  boolean isLong(int group) {
    return wraps.get(group) == 0;
  }

  boolean areAllLongs() {
    return wraps.isUnused();
  }

  boolean isUnused() {
    return lows.isUnused();
  }

  long low(int group) {
    return lows.get(group);
  }

  /** Whether so much more could make the count of wraps itself overflow. */
  boolean isNearlyFull(int group) {
    return Math.abs(wraps.get(group)) > 1L << 55;
  }

  BigInteger exact(int group) {
    BigInteger low = BigInteger.valueOf(low(group));
    return isLong(group) ? low : BigInteger.valueOf(wraps.get(group)).shiftLeft(Long.SIZE).add(low);
  }

  void clear(int group) {
    lows.values()[group] = 0;
    if (!wraps.isUnused()) wraps.values()[group] = 0;
  }

  void write(GroupIds groups, ByteSink out) {
    lows.write(groups, out);
    wraps.write(groups, out);
  }

  /** Takes each index's sum as a high and a low part. */
  interface SumReader {
    void accept(int index, long high, long low);
  }

  /** Reads what {@link #write} wrote, and adds nothing. */
  void read(int count, ByteReader in, SumReader reader) {
    long[] low = lows.read(count, in);
    long[] high = wraps.read(count, in);
    for (int i = 0; low != null && i < count; i++) {
      reader.accept(i, high == null ? 0 : high[i], low[i]);
    }
  }

  void merge(GroupIds groups, ByteReader in) {
    long[] more = lows.read(groups.count(), in);
    if (more != null) addAll(groups, more, Long.SIZE);
    wraps.merge(groups, in);
  }

  long bytes() {
    return lows.bytes() + wraps.bytes();
  }

  private void add(long[] sums, int group, long number) {
    long before = sums[group];
    long sum = before + number;
    sums[group] = sum;
    if (((before ^ sum) & (number ^ sum)) < 0) wraps.values()[group] += Long.signum(number);
  }
}
