package dev.sheaf.engine.column.block;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** A block's stored keys, in order, end to end without the prefix that they share. */
public final class RowKeys implements BlockPart {
  private final int size;
  private final byte[] prefix;
  private final byte[] suffixes;
  private final int shortest;

  /**
   * Each suffix's start offset, minus {@code row * shortest}. Often all zero, which takes no room.
   */
  private final PackedLongs slack;

  private final PackedLongs documentBytes;

  public RowKeys(List<RowKey> rows) {
    size = rows.size();
    byte[] first = rows.get(0).key();
    int shared = size == 1 ? first.length : Arrays.mismatch(first, rows.get(size - 1).key());
    prefix = Arrays.copyOf(first, shared);
    shortest = rows.stream().mapToInt(row -> row.key().length - shared).min().orElseThrow();
    suffixes = new byte[rows.stream().mapToInt(row -> row.key().length - shared).sum()];
    long[] slacks = new long[size + 1];
    int end = 0;
    for (int row = 0; row < size; row++) {
      byte[] key = rows.get(row).key();
      System.arraycopy(key, shared, suffixes, end, key.length - shared);
      end += key.length - shared;
      slacks[row + 1] = end - (row + 1L) * shortest;
    }
    slack = PackedLongs.of(slacks);
    documentBytes = PackedLongs.of(rows.stream().mapToLong(RowKey::documentBytes).toArray());
  }

  public RowKeys(ByteReader in) {
    size = (int) in.varying();
    prefix = in.sized();
    suffixes = in.sized();
    shortest = (int) in.varying();
    slack = PackedLongs.read(in);
    documentBytes = PackedLongs.read(in);
  }

  public ByteSink write(ByteSink out) {
    slack.write(out.varying(size).sized(prefix).sized(suffixes).varying(shortest));
    documentBytes.write(out);
    return out;
  }

  public RowKey row(int row) {
    return new RowKey(get(row), documentBytes(row));
  }

  public int documentBytes(int row) {
    return (int) documentBytes.get(row);
  }

  /** The rows whose keys are in the ranges. */
  public long[] within(KeyRanges ranges) {
    KeyRange spanned = new KeyRange(get(0), ByteKey.after(get(size - 1)));
    long[] rows = Bitmaps.none(size);
    for (KeyRange range : ranges.intersect(KeyRanges.of(spanned)).list()) {
      Bitmaps.setRange(rows, countBelow(range.from()), countBelow(range.to()));
    }
    return rows;
  }

  public int size() {
    return size;
  }

  public byte[] get(int row) {
    int start = start(row);
    int length = start(row + 1) - start;
    byte[] key = Arrays.copyOf(prefix, prefix.length + length);
    System.arraycopy(suffixes, start, key, prefix.length, length);
    return key;
  }

  public void appendTo(KeyBuilder key, int row) {
    key.bytes(prefix).bytes(suffixes, start(row), start(row + 1));
  }

  /** See {@link KeyBuilder#wordAt}. */
  public long wordAt(int row, int offset) {
    int shared = prefix.length - offset;
    long word = KeyBuilder.wordAt(prefix, offset, prefix.length);
    if (shared >= Long.BYTES) return word;
    int from = start(row) + Math.max(0, -shared);
    return word
        | KeyBuilder.wordAt(suffixes, from, start(row + 1)) >>> (Byte.SIZE * Math.max(0, shared));
  }

  /**
   * Binary search: the key's row, or if it is absent, the bitwise complement of its insertion
   * point.
   */
  public int search(byte[] key) {
    int order = comparePrefix(key);
    if (order != 0) return order < 0 ? ~size : ~0;
    int low = 0;
    int high = size - 1;
    while (low <= high) {
      int middle = (low + high) >>> 1;
      order = compareSuffix(middle, key);
      if (order == 0) return middle;
      if (order < 0) low = middle + 1;
      else high = middle - 1;
    }
    return ~low;
  }

  /** The number of rows whose keys are below this one. */
  public int countBelow(byte[] key) {
    int row = search(key);
    return row < 0 ? ~row : row;
  }

  /** Compares a row's key with another key. */
  public int compare(int row, byte[] key) {
    int order = comparePrefix(key);
    return order != 0 ? order : compareSuffix(row, key);
  }

  @Override
  public long bytes() {
    return prefix.length + suffixes.length + slack.bytes() + documentBytes.bytes();
  }

  private int comparePrefix(byte[] key) {
    return Arrays.compareUnsigned(
        prefix, 0, prefix.length, key, 0, Math.min(prefix.length, key.length));
  }

  private int compareSuffix(int row, byte[] key) {
    return Arrays.compareUnsigned(
        suffixes, start(row), start(row + 1), key, prefix.length, key.length);
  }

  private int start(int row) {
    return row * shortest + (int) slack.get(row);
  }

  /** A document's stored key and size. */
  public record RowKey(byte[] key, int documentBytes) {
    public static final Comparator<RowKey> BY_KEY =
        (left, right) -> Arrays.compareUnsigned(left.key, right.key);
  }
}
