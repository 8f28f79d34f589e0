package dev.sheaf.engine.column.select;

import dev.sheaf.engine.column.block.BitSlicedIndex;
import dev.sheaf.engine.column.block.Bitmaps;
import dev.sheaf.engine.column.block.Column;
import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.column.block.LongRange;
import dev.sheaf.engine.column.block.PackedLongs;
import dev.sheaf.engine.column.table.BlockView;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.function.ToIntFunction;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * One field of one block, with methods that select from a set of positions by the field's value.
 */
record FieldView(BlockView block, ColumnPath field, Column column) {
  /**
   * For this few positions, reading the values is faster than fetching or building a bit-sliced
   * index.
   */
  private static final int MAX_POSITIONS_WITHOUT_BIT_SLICES = 256;

  /**
   * For up to this many ranges, a pass over the bit-sliced index for each beats testing every
   * position.
   */
  static final int MAX_RANGES = 16;

  /** With so many rows for each entry, testing every entry is cheaper than finding those in use. */
  private static final int ROWS_PER_ENTRY = 4;

  FieldView(BlockView block, ColumnPath field) {
    this(block, field, block.column(field));
  }

  /**
   * The positions, other than arrays, for whose values {@code side} is zero. {@code side} sees a
   * missing value as null, and must be negative before those values and positive after them in the
   * sort order.
   */
  long[] where(ToIntFunction<BsonValue> side, long[] among) {
    long[] entries = withCodes(column.codesWhere(side), among);
    LongRange numbers = column.numbersWhere(side);
    if (numbers.isEmpty()) return entries;
    return Bitmaps.or(entries, within(Column.Half.NUMBERS, numbers, numbers(among)));
  }

  long[] numbers(long[] among) {
    return withCodes(Column.NUMBER_CODES, among);
  }

  long[] arrays(long[] among) {
    return withCodes(column.arrayCodes(), among);
  }

  long[] withCodes(LongRange codes, long[] among) {
    return within(Column.Half.CODES, codes, among);
  }

  /** The positions whose codes are in the range and pass a test, which may be slow. */
  long[] withCodes(LongRange codes, IntPredicate test, long[] among) {
    long[] candidates = withCodes(codes, among);
    if (Bitmaps.isEmpty(candidates)) return candidates;
    // Entries are tested in their order, so that a long dictionary is read straight through.
    BitSet passed = new BitSet(column.codeCount());
    if (Bitmaps.count(candidates) > ROWS_PER_ENTRY * (codes.high() - codes.low() + 1)) {
      passed.set((int) codes.low(), (int) codes.high() + 1);
    } else {
      for (long code : column.codes().valuesAt(Bitmaps.list(candidates))) passed.set((int) code);
    }
    for (int code = passed.nextSetBit(0); code >= 0; code = passed.nextSetBit(code + 1)) {
      if (!test.test(code)) passed.clear(code);
    }
    if (passed.cardinality() > MAX_RANGES * MAX_RANGES
        || Bitmaps.count(candidates) <= MAX_POSITIONS_WITHOUT_BIT_SLICES) {
      return Bitmaps.where(candidates, position -> passed.get(column.codeAt(position)));
    }
    long[] found = new long[among.length];
    int ranges = 0;
    for (int from = passed.nextSetBit(0); from >= 0; ) {
      if (++ranges > MAX_RANGES) {
        return Bitmaps.where(candidates, position -> passed.get(column.codeAt(position)));
      }
      int to = passed.nextClearBit(from);
      found = Bitmaps.or(found, withCodes(new LongRange(from, to - 1), candidates));
      from = passed.nextSetBit(to);
    }
    return found;
  }

  /**
   * The {@code count}-th greatest or least value at the positions, among either their numbers or
   * their dictionary entries. Null if there are fewer than {@code count} of those.
   */
  @Nullable BsonValue reachedBy(int count, boolean greatest, Column.Half half, long[] among) {
    boolean numeric = half == Column.Half.NUMBERS;
    long[] candidates = numeric ? numbers(among) : withCodes(column.entryCodes(), among);
    int size = Bitmaps.count(candidates);
    if (size < count) return null;
    BitSlicedIndex slices =
        size > MAX_POSITIONS_WITHOUT_BIT_SLICES ? block.bitSlices(field, half) : null;
    if (slices != null) candidates = slices.extremes(candidates, count, greatest);
    long[] values = column.packed(half).valuesAt(Bitmaps.list(candidates));
    Arrays.sort(values);
    long value = values[greatest ? values.length - count : count - 1];
    if (numeric) return column.domain().valueOf(value);
    BsonValue entry = column.dictionary().valueOf((int) value - Column.FIRST_ENTRY);
    return Objects.requireNonNullElse(entry, BsonNull.VALUE);
  }

  /**
   * The positions whose number or code is in the range. For ordered data, the minimum and maximum
   * decide most blocks without reading them.
   */
  private long[] within(Column.Half half, LongRange range, long[] among) {
    PackedLongs packed = column.packed(half);
    if (range.misses(packed.min(), packed.max())) return new long[among.length];
    if (range.covers(packed.min(), packed.max())) return among;
    if (Bitmaps.count(among) <= MAX_POSITIONS_WITHOUT_BIT_SLICES) {
      return Bitmaps.where(among, position -> range.contains(packed.get(position)));
    }
    BitSlicedIndex slices = block.bitSlices(field, half);
    if (slices == null) return packed.within(range, among, column.size());
    long[] found = range.low() > packed.min() ? slices.atLeast(packed, range.low(), among) : among;
    if (range.high() >= packed.max()) return found;
    return Bitmaps.minus(found, slices.atLeast(packed, range.high() + 1, found));
  }
}
