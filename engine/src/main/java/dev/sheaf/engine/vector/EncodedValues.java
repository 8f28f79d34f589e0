package dev.sheaf.engine.vector;

import dev.sheaf.engine.filter.ValuePredicate;
import dev.sheaf.engine.value.RawBson;
import java.util.Arrays;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Numbered values that lie end to end, each as its BSON type byte and then its payload. */
public class EncodedValues {
  protected static final int CACHE_LINE_BYTES = 64;

  private static final int[] NO_HASHES = {};

  private final ByteSink data;
  private int[] starts;

  /** Zero where the hash has not been worked out yet. */
  private int[] hashes;

  private int size;
  private int generation;

  public EncodedValues() {
    this(new ByteSink(0), new int[1], NO_HASHES, 0);
  }

  /** With room for just so many values and bytes. */
  protected EncodedValues(int values, int bytes) {
    this(new ByteSink(bytes), new int[values + 1], new int[values], 0);
  }

  /** What {@link #write} wrote. */
  protected EncodedValues(ByteReader in) {
    size = (int) in.varying();
    long[] lengths = new long[size];
    in.longs(lengths, size);
    starts = new int[size + 1];
    for (int id = 0; id < size; id++) starts[id + 1] = starts[id] + (int) lengths[id];
    data = new ByteSink(in.sized());
    hashes = new int[size];
  }

  public final void write(ByteSink out) {
    long[] lengths = new long[size];
    for (int id = 0; id < size; id++) lengths[id] = (long) starts[id + 1] - starts[id];
    out.varying(size).longs(lengths, size).varying(length()).put(array(), 0, length());
  }

  EncodedValues(ByteSink data, int[] starts, int[] hashes, int size) {
    this.data = data;
    this.starts = starts;
    this.hashes = hashes;
    this.size = size;
  }

  public final int size() {
    return size;
  }

  /** Ids keep their meaning for as long as this stays the same. */
  public final int generation() {
    return generation;
  }

  /** The bytes of all the values, which must not be changed. */
  public final byte[] array() {
    return data.array();
  }

  /** How many of those bytes are in use. */
  public final int length() {
    return starts[size];
  }

  public final int startOf(int id) {
    return starts[id];
  }

  public final int payloadStart(int id) {
    return starts[id] + 1;
  }

  public final int endOf(int id) {
    return starts[id + 1];
  }

  /** The value's type, or {@code END_OF_DOCUMENT} for a missing value. */
  public final BsonType typeOf(int id) {
    return BsonType.findByValue(array()[starts[id]]);
  }

  public final boolean is(int id, BsonType type) {
    return array()[starts[id]] == (byte) type.getValue();
  }

  public final boolean isMissing(int id) {
    return is(id, BsonType.END_OF_DOCUMENT);
  }

  /** Decodes a value. Returns null for a missing value. */
  public final @Nullable BsonValue valueOf(int id) {
    return isMissing(id) ? null : RawBson.decode(array(), typeOf(id), payloadStart(id));
  }

  /** Tests the value in place, without decoding it. */
  public final boolean passes(int id, ValuePredicate test) {
    return isMissing(id) ? test.test(null) : test.test(array(), typeOf(id), payloadStart(id));
  }

  /** The value's {@link ValueHashes hash}, which goes with it wherever it is copied. */
  public final int hashOf(int id) {
    if (hashes[id] == 0) hashes[id] = ValueHashes.of(array(), typeOf(id), payloadStart(id));
    return hashes[id];
  }

  /** Adds a copy of another's value, and gives its id here. */
  public final int add(EncodedValues from, int id) {
    open().put(from.array(), from.starts[id], from.starts[id + 1]);
    return close(from.hashes[id]);
  }

  /**
   * Reads through all its memory in order, which the processor prefetches, so that reading many
   * values in any order then finds them in cache. The result only keeps the reads from being
   * dropped.
   */
  public long preload() {
    long sum = 0;
    byte[] bytes = array();
    for (int at = starts[0], end = length(); at < end; at += CACHE_LINE_BYTES) sum += bytes[at];
    for (int id = 0; id < size; id += CACHE_LINE_BYTES / Integer.BYTES) {
      sum += starts[id] ^ hashes[id];
    }
    return sum;
  }

  /**
   * Starts to fetch a value into the cache. In a loop with no branch, many such fetches overlap.
   * See {@link #preload}.
   */
  public final int touch(int id) {
    byte[] bytes = array();
    return bytes[starts[id]] + bytes[starts[id + 1] - 1];
  }

  public long bytes() {
    return array().length + (long) Integer.BYTES * (starts.length + hashes.length);
  }

  /** Where to write the next value, which {@link #close} then adds. */
  final ByteSink open() {
    return data.truncate(starts[size]);
  }

  final int close() {
    return close(0);
  }

  final int close(int hash) {
    if (size == hashes.length) {
      hashes = Arrays.copyOf(hashes, Math.max(16, 2 * size));
      starts = Arrays.copyOf(starts, hashes.length + 1);
    }
    hashes[size] = hash;
    starts[size + 1] = data.length();
    return size++;
  }

  final void limit(int maxBytes) {
    data.limit(maxBytes);
  }

  final void clear() {
    if (size > 0) generation++;
    size = 0;
  }
}
