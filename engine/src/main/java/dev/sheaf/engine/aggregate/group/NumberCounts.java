package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.expression.Percentiles;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.util.Arrays;
import java.util.function.IntToLongFunction;
import org.bson.BsonValue;

/**
 * How often each number occurs in a group. Past {@link #MAX_DISTINCT} different numbers, all lose
 * as few of their last bits as bring them under that. How many bits that takes depends only on the
 * numbers, so neither their order nor the shards change a result.
 */
final class NumberCounts {
  static final int EMPTY_BYTES = 96;

  private static final int MAX_DISTINCT = 1 << 18;
  private static final long[] NONE = {};

  /**
   * As bits that order as the numbers do. The sorted ones are distinct, and the recent ones are not
   * counted yet.
   */
  private long[] sorted = NONE;

  private long[] counts = NONE;
  private long[] recent = NONE;
  private int recentCount;
  private int droppedBits;
  private double least = Double.POSITIVE_INFINITY;
  private double greatest = Double.NEGATIVE_INFINITY;

  /** Gives how much its memory has grown, as {@link #merge} does. */
  long add(double number) {
    long before = bytes();
    if (recentCount == MAX_DISTINCT) settle();
    if (recentCount == recent.length) recent = Arrays.copyOf(recent, Math.max(2, 2 * recentCount));
    recent[recentCount++] = ordered(Double.doubleToLongBits(number + 0.0));
    least = Math.min(least, number);
    greatest = Math.max(greatest, number);
    return bytes() - before;
  }

  void write(ByteSink out) {
    settle();
    out.varying(sorted.length)
        .put(droppedBits)
        .real(least)
        .real(greatest)
        .longs(sorted, sorted.length)
        .longs(counts, counts.length);
  }

  long merge(ByteReader in) {
    long before = bytes();
    long[] numbers = new long[(int) in.varying()];
    long[] theirs = new long[numbers.length];
    droppedBits = Math.max(droppedBits, in.oneByte());
    least = Math.min(least, in.real());
    greatest = Math.max(greatest, in.real());
    in.longs(numbers, numbers.length);
    in.longs(theirs, theirs.length);
    takeIn(numbers, each -> theirs[each]);
    return bytes() - before;
  }

  BsonValue percentiles(Percentiles wanted) {
    settle();
    long total = Arrays.stream(counts).sum();
    return wanted.of(
        total,
        rank -> {
          if (rank == total - 1) return greatest;
          int at = 0;
          for (long passed = counts[0]; passed <= rank; passed += counts[at]) at++;
          double number = Double.longBitsToDouble(ordered(sorted[at]));
          return rank > 0 && number > least ? number : least;
        });
  }

  private void settle() {
    if (recentCount == 0) return;
    long[] numbers = Arrays.copyOf(recent, recentCount);
    Arrays.sort(numbers);
    recentCount = 0;
    takeIn(numbers, each -> 1);
  }

  /** Merges in numbers that ascend. */
  private void takeIn(long[] numbers, IntToLongFunction countOf) {
    long[] merged = new long[sorted.length + numbers.length];
    long[] summed = new long[merged.length];
    int size = 0;
    for (int mine = 0, theirs = 0; mine + theirs < merged.length; ) {
      boolean takesMine =
          theirs == numbers.length || (mine < sorted.length && sorted[mine] <= numbers[theirs]);
      long number = (takesMine ? sorted[mine] : numbers[theirs]) >> droppedBits << droppedBits;
      if (size == 0 || merged[size - 1] != number) merged[size++] = number;
      summed[size - 1] += takesMine ? counts[mine++] : countOf.applyAsLong(theirs++);
    }
    sorted = Arrays.copyOf(merged, size);
    counts = Arrays.copyOf(summed, size);
    if (size <= MAX_DISTINCT) return;
    while (distinctWithout(droppedBits) > MAX_DISTINCT) droppedBits++;
    takeIn(NONE, countOf);
  }

  private int distinctWithout(int bits) {
    int distinct = 1;
    for (int i = 1; i < sorted.length; i++) {
      distinct += sorted[i] >> bits == sorted[i - 1] >> bits ? 0 : 1;
    }
    return distinct;
  }

  /** Its own inverse. */
  private static long ordered(long bits) {
    return bits ^ ((bits >> (Long.SIZE - 1)) >>> 1);
  }

  private long bytes() {
    return (long) Long.BYTES * (recent.length + 2L * sorted.length);
  }
}
