package dev.sheaf.engine.column.block;

import java.util.Arrays;
import java.util.function.IntPredicate;

/**
 * Operations on sets of a block's positions, stored as bitmaps in {@code long[]}. Sets that are
 * combined have the same length. A set is never changed once it has been handed on, so a result may
 * be one of the arguments.
 */
public final class Bitmaps {
  private static final int WORD_SHIFT = 6;

  private Bitmaps() {}

  /** Takes the positions in {@code [from, to)}. */
  @FunctionalInterface
  public interface RunConsumer {
    void accept(int from, int to);
  }

  public static long[] none(int positions) {
    return new long[(positions + Long.SIZE - 1) >>> WORD_SHIFT];
  }

  public static long[] range(int positions, int from, int to) {
    long[] set = none(positions);
    setRange(set, from, to);
    return set;
  }

  /** Adds {@code [from, to)} to a set that is still being made. */
  public static void setRange(long[] set, int from, int to) {
    if (from >= to) return;
    int first = from >>> WORD_SHIFT;
    int last = (to - 1) >>> WORD_SHIFT;
    if (first == last) {
      set[first] |= -1L << from & -1L >>> -to;
    } else {
      set[first] |= -1L << from;
      Arrays.fill(set, first + 1, last, -1L);
      set[last] |= -1L >>> -to;
    }
  }

  public static boolean has(long[] set, int position) {
    return (set[position >>> WORD_SHIFT] >>> position & 1) != 0;
  }

  /** Adds a position to a set that is still being made. */
  public static void set(long[] set, int position) {
    set[position >>> WORD_SHIFT] |= 1L << position;
  }

  /** Removes a position from a set that is still being made. */
  public static void clear(long[] set, int position) {
    set[position >>> WORD_SHIFT] &= ~(1L << position);
  }

  public static boolean isEmpty(long[] set) {
    for (long word : set) {
      if (word != 0) return false;
    }
    return true;
  }

  public static int count(long[] set) {
    int count = 0;
    for (long word : set) count += Long.bitCount(word);
    return count;
  }

  public static boolean includes(long[] set, long[] subset) {
    long others = 0;
    for (int i = 0; i < set.length; i++) others |= subset[i] & ~set[i];
    return others == 0;
  }

  public static long[] and(long[] left, long[] right) {
    long[] both = new long[left.length];
    for (int i = 0; i < both.length; i++) both[i] = left[i] & right[i];
    return both;
  }

  public static long[] or(long[] left, long[] right) {
    long[] either = new long[left.length];
    for (int i = 0; i < either.length; i++) either[i] = left[i] | right[i];
    return either;
  }

  public static long[] minus(long[] left, long[] right) {
    long[] rest = new long[left.length];
    for (int i = 0; i < rest.length; i++) rest[i] = left[i] & ~right[i];
    return rest;
  }

  /** The members that pass a test. They are tested in ascending order. */
  public static long[] where(long[] set, IntPredicate test) {
    long[] passed = new long[set.length];
    for (int i = 0; i < set.length; i++) {
      for (long word = set[i]; word != 0; word &= word - 1) {
        int bit = Long.numberOfTrailingZeros(word);
        passed[i] |= (test.test((i << WORD_SHIFT) + bit) ? 1L : 0L) << bit;
      }
    }
    return passed;
  }

  /** The members in ascending order. */
  public static int[] list(long[] set) {
    int[] positions = new int[count(set)];
    list(set, 0, set.length, positions, 0);
    return positions;
  }

  /** Appends the members in some of the set's words to a list, and gives its new length. */
  public static int list(long[] set, int fromWord, int toWord, int[] into, int length) {
    int count = length;
    for (int i = fromWord; i < toWord; i++) {
      int first = i << WORD_SHIFT;
      long word = set[i];
      if (word == -1L) {
        for (int bit = 0; bit < Long.SIZE; bit++) into[count + bit] = first + bit;
        count += Long.SIZE;
        continue;
      }
      int members = Long.bitCount(word);
      for (int member = 0; member < members; member++) {
        into[count + member] = first + Long.numberOfTrailingZeros(word);
        word &= word - 1;
      }
      count += members;
    }
    return count;
  }

  /** Visits runs of members in ascending order. One run may start where the last one ended. */
  public static void forEachRun(long[] set, RunConsumer consumer) {
    for (int i = 0; i < set.length; i++) {
      int first = i << WORD_SHIFT;
      for (long word = set[i]; word != 0; ) {
        long carried = word + Long.lowestOneBit(word);
        consumer.accept(
            first + Long.numberOfTrailingZeros(word), first + Long.numberOfTrailingZeros(carried));
        word &= carried;
      }
    }
  }
}
