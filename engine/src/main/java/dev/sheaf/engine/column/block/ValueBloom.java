package dev.sheaf.engine.column.block;

import dev.sheaf.engine.vector.ValueHashes;
import org.jspecify.annotations.Nullable;

/**
 * A Bloom filter of a column's values, by their {@link ValueHashes}. A value's bits lie in one
 * word.
 */
public record ValueBloom(long[] words) implements BlockPart {
  /** About one absent value in a hundred passes. */
  private static final int BITS_PER_VALUE = 12;

  private static final int BITS_SET = 5;
  private static final int BIT_NUMBER_BITS = 6;

  /** A column with fewer values is in nearly every block with all of them. */
  private static final int MIN_VALUES = 512;

  /**
   * Null if the column's values are too few, or are not of a kind that is looked up by equality.
   */
  public static @Nullable ValueBloom of(Column column) {
    PackedLongs numbers = column.numbers();
    Dictionary entries = column.dictionary();
    if (column.hasArrays() || (column.hasNumbers() && column.domain() != ColumnEncoding.INTEGERS)) {
      return null;
    }
    // Integers that fill most of their range leave nothing to rule out.
    boolean areSparse =
        column.size() >= MIN_VALUES
            && Long.compareUnsigned(numbers.max() - numbers.min(), 2L * column.size()) > 0;
    if (column.hasNumbers() ? !areSparse : entries.size() < MIN_VALUES) return null;
    long[] integers = new long[column.hasNumbers() ? column.size() : 0];
    numbers.unpack(0, integers.length, 0, integers);
    ValueBloom bloom =
        new ValueBloom(
            new long[1 + (integers.length + entries.size()) * BITS_PER_VALUE / Long.SIZE]);
    for (long integer : integers) bloom.add(ValueHashes.ofLong(integer));
    for (int entry = 0; entry < entries.size(); entry++) bloom.add(entries.hashOf(entry));
    return bloom;
  }

  public boolean mayHold(int hash) {
    return (bitsOf(hash) & ~words[wordOf(hash)]) == 0;
  }

  @Override
  public long bytes() {
    return (long) Long.BYTES * words.length;
  }

  private void add(int hash) {
    words[wordOf(hash)] |= bitsOf(hash);
  }

  private int wordOf(int hash) {
    return (int) ((Integer.toUnsignedLong(hash) * words.length) >>> Integer.SIZE);
  }

  private static long bitsOf(int hash) {
    int mixed = ValueHashes.ofLong(hash);
    long bits = 0;
    for (int bit = 0; bit < BITS_SET; bit++) bits |= 1L << (mixed >>> (BIT_NUMBER_BITS * bit));
    return bits;
  }
}
