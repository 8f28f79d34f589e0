package dev.sheaf.engine.column.block;

import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.util.Arrays;

/**
 * Immutable integers in frame-of-reference encoding: each is stored as its distance from the
 * minimum, in as few bytes as the largest distance needs. {@link #gather} is written once for each
 * width, so that each compiles to a loop without a call or a branch.
 */
public abstract sealed class PackedLongs {
  final long min;
  private final long max;

  private PackedLongs(long min, long max) {
    this.min = min;
    this.max = max;
  }

  /** Packs the values. The result may keep the array, so do not change it. */
  public static PackedLongs of(long[] values) {
    long min = values.length == 0 ? 0 : values[0];
    long max = min;
    for (long value : values) {
      min = Math.min(min, value);
      max = Math.max(max, value);
    }
    int bits = Long.SIZE - Long.numberOfLeadingZeros(max - min);
    if (bits == 0) return new Constant(min);
    if (bits <= Byte.SIZE) return new Bytes(values, min, max);
    if (bits <= Character.SIZE) return new Chars(values, min, max);
    return bits < Integer.SIZE ? new Ints(values, min, max) : new Longs(values, min, max);
  }

  static PackedLongs constant(long value) {
    return new Constant(value);
  }

  static PackedLongs read(ByteReader in) {
    long min = in.varying();
    long max = in.varying();
    int bits = Long.SIZE - Long.numberOfLeadingZeros(max - min);
    if (bits == 0) return new Constant(min);
    if (bits <= Byte.SIZE) return new Bytes(in, min, max);
    if (bits <= Character.SIZE) return new Chars(in, min, max);
    return bits < Integer.SIZE ? new Ints(in, min, max) : new Longs(in.words(), min, max);
  }

  final void write(ByteSink out) {
    writeValues(out.varying(min).varying(max));
  }

  /** Those of a set of the {@code size} positions whose values are in a range that is not empty. */
  public final long[] within(LongRange range, long[] among, int size) {
    long[] found = new long[among.length];
    long[] offsets = new long[Long.SIZE];
    // Adding the least long makes a signed comparison act as an unsigned one.
    long last = range.high() - range.low() + Long.MIN_VALUE;
    for (int word = 0; word < among.length; word++) {
      if (among[word] == 0) continue;
      unpack(
          word * Long.SIZE,
          Math.min(Long.SIZE, size - word * Long.SIZE),
          range.low() + Long.MIN_VALUE,
          offsets);
      found[word] = among[word] & ~above(offsets, last);
    }
    return found;
  }

  /** A bit for each of a word's numbers that is greater than the bound. With no branch. */
  private static long above(long[] numbers, long bound) {
    long bits = 0;
    for (int bit = 0; bit < Long.SIZE; bit++) {
      long difference = bound - numbers[bit];
      bits =
          (bits >>> 1)
              | ((difference ^ ((bound ^ numbers[bit]) & (difference ^ bound))) & Long.MIN_VALUE);
    }
    return bits;
  }

  /** Like {@link #gather}, for the positions from one on. */
  abstract void unpack(int from, int count, long base, long[] into);

  abstract void writeValues(ByteSink out);

  public final long min() {
    return min;
  }

  public final long max() {
    return max;
  }

  public abstract long get(int position);

  /**
   * Reads the values at the first {@code count} positions, and subtracts {@code base} from each.
   */
  public abstract void gather(int[] positions, int count, long base, long[] into);

  public final long[] valuesAt(int[] positions) {
    long[] values = new long[positions.length];
    gather(positions, positions.length, 0, values);
    return values;
  }

  public abstract long bytes();

  private static final class Constant extends PackedLongs {
    Constant(long value) {
      super(value, value);
    }

    @Override
    void unpack(int from, int count, long base, long[] into) {
      Arrays.fill(into, 0, count, min - base);
    }

    @Override
    void writeValues(ByteSink out) {}

    @Override
    public long get(int position) {
      return min;
    }

    @Override
    public void gather(int[] positions, int count, long base, long[] into) {
      Arrays.fill(into, 0, count, min - base);
    }

    @Override
    public long bytes() {
      return 0;
    }
  }

  private static final class Bytes extends PackedLongs {
    private final byte[] distances;

    Bytes(long[] values, long min, long max) {
      super(min, max);
      distances = new byte[values.length];
      for (int i = 0; i < values.length; i++) distances[i] = (byte) (values[i] - min);
    }

    Bytes(ByteReader in, long min, long max) {
      super(min, max);
      distances = in.sized();
    }

    @Override
    void unpack(int from, int count, long base, long[] into) {
      long least = min - base;
      for (int i = 0; i < count; i++) into[i] = least + (distances[from + i] & 0xFF);
    }

    @Override
    void writeValues(ByteSink out) {
      out.sized(distances);
    }

    @Override
    public long get(int position) {
      return min + (distances[position] & 0xFF);
    }

    @Override
    public void gather(int[] positions, int count, long base, long[] into) {
      long least = min - base;
      for (int i = 0; i < count; i++) into[i] = least + (distances[positions[i]] & 0xFF);
    }

    @Override
    public long bytes() {
      return distances.length;
    }
  }

  private static final class Chars extends PackedLongs {
    private final char[] distances;

    Chars(long[] values, long min, long max) {
      super(min, max);
      distances = new char[values.length];
      for (int i = 0; i < values.length; i++) distances[i] = (char) (values[i] - min);
    }

    Chars(ByteReader in, long min, long max) {
      super(min, max);
      distances = new char[(int) in.varying()];
      in.buffer(Character.BYTES * distances.length).asCharBuffer().get(distances);
    }

    @Override
    public long get(int position) {
      return min + distances[position];
    }

    @Override
    public void gather(int[] positions, int count, long base, long[] into) {
      long least = min - base;
      for (int i = 0; i < count; i++) into[i] = least + distances[positions[i]];
    }

    @Override
    void unpack(int from, int count, long base, long[] into) {
      long least = min - base;
      for (int i = 0; i < count; i++) into[i] = least + distances[from + i];
    }

    @Override
    void writeValues(ByteSink out) {
      out.varying(distances.length)
          .buffer(Character.BYTES * distances.length)
          .asCharBuffer()
          .put(distances);
    }

    @Override
    public long bytes() {
      return (long) Character.BYTES * distances.length;
    }
  }

  private static final class Ints extends PackedLongs {
    private final int[] distances;

    Ints(long[] values, long min, long max) {
      super(min, max);
      distances = new int[values.length];
      for (int i = 0; i < values.length; i++) distances[i] = (int) (values[i] - min);
    }

    Ints(ByteReader in, long min, long max) {
      super(min, max);
      distances = new int[(int) in.varying()];
      in.buffer(Integer.BYTES * distances.length).asIntBuffer().get(distances);
    }

    @Override
    public long get(int position) {
      return min + distances[position];
    }

    @Override
    public void gather(int[] positions, int count, long base, long[] into) {
      long least = min - base;
      for (int i = 0; i < count; i++) into[i] = least + distances[positions[i]];
    }

    @Override
    void unpack(int from, int count, long base, long[] into) {
      long least = min - base;
      for (int i = 0; i < count; i++) into[i] = least + distances[from + i];
    }

    @Override
    void writeValues(ByteSink out) {
      out.varying(distances.length)
          .buffer(Integer.BYTES * distances.length)
          .asIntBuffer()
          .put(distances);
    }

    @Override
    public long bytes() {
      return (long) Integer.BYTES * distances.length;
    }
  }

  private static final class Longs extends PackedLongs {
    private final long[] values;

    Longs(long[] values, long min, long max) {
      super(min, max);
      this.values = values;
    }

    @Override
    void unpack(int from, int count, long base, long[] into) {
      for (int i = 0; i < count; i++) into[i] = values[from + i] - base;
    }

    @Override
    void writeValues(ByteSink out) {
      out.words(values);
    }

    @Override
    public long get(int position) {
      return values[position];
    }

    @Override
    public void gather(int[] positions, int count, long base, long[] into) {
      for (int i = 0; i < count; i++) into[i] = values[positions[i]] - base;
    }

    @Override
    public long bytes() {
      return (long) Long.BYTES * values.length;
    }
  }
}
