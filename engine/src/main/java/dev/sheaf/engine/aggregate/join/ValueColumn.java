package dev.sheaf.engine.aggregate.join;

import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.EncodedValues;
import dev.sheaf.engine.vector.EntryMemo;
import dev.sheaf.engine.vector.ValueInterner;
import dev.sheaf.engine.vector.Vector;
import java.util.Arrays;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A growing list of values, which reads into vectors. Once it is filled, many threads may read it.
 */
final class ValueColumn {
  private final @Nullable ValueInterner interner;
  private final EncodedValues entries;
  private final EntryMemo known = new EntryMemo();
  private final Vector one = new Vector();
  private byte[] kinds = new byte[16];
  private long[] payloads = new long[16];
  private int size;
  private long kindsPresent;
  private long magnitudes;

  /** {@code repeats} gives equal strings one entry, so that kernels work on each just once. */
  ValueColumn(boolean repeats) {
    interner = repeats ? new ValueInterner() : null;
    entries = interner != null ? interner : new EncodedValues();
  }

  int size() {
    return size;
  }

  void addAll(Vector values) {
    int count = values.count();
    if (values.has(Vector.ENTRY)) {
      for (int i = 0; i < count; i++) add(values, i);
      return;
    }
    reserve(count);
    System.arraycopy(values.kinds(), 0, kinds, size, count);
    System.arraycopy(values.payloads(), 0, payloads, size, count);
    for (int i = size; i < size + count; i++) {
      magnitudes |= payloads[i] ^ (payloads[i] >> (Long.SIZE - 1));
    }
    kindsPresent |= values.kindsPresent();
    size += count;
  }

  void add(Vector values, int index) {
    reserve(1);
    byte kind = values.kindAt(index);
    long payload =
        kind == Vector.ENTRY
            ? entryOf(values.entries(), (int) values.payloads()[index])
            : values.payloads()[index];
    kinds[size] = kind;
    payloads[size++] = payload;
    magnitudes |= payload ^ (payload >> (Long.SIZE - 1));
    kindsPresent |= 1L << kind;
  }

  void add(@Nullable BsonValue value) {
    one.startSplittable(1).set(0, value);
    add(one.finish(), 0);
  }

  Vector read(int[] rows, int count, Vector out) {
    long[] into = out.borrow(count, entries).payloads();
    for (int i = 0; i < count; i++) into[i] = payloads[rows[i]];
    if (Long.bitCount(kindsPresent) == 1) {
      return out.finishAs(kinds[0]).within(Vector.bitsOf(magnitudes));
    }
    for (int i = 0; i < count; i++) out.kinds()[i] = kinds[rows[i]];
    return out.finish();
  }

  Vector all() {
    return read(Batch.range(0, size), size, new Vector());
  }

  /** Orders two values that are binary data, by their bytes. */
  int compareBytes(int one, int other) {
    return Arrays.compareUnsigned(
        entries.array(),
        bytesStart(one),
        entries.endOf((int) payloads[one]),
        entries.array(),
        bytesStart(other),
        entries.endOf((int) payloads[other]));
  }

  KeyBuilder appendBytes(int row, KeyBuilder key) {
    return key.bytes(entries.array(), bytesStart(row), entries.endOf((int) payloads[row]));
  }

  long bytes() {
    return entries.bytes() + (1L + Long.BYTES) * kinds.length;
  }

  /** Binary data follows its length and its subtype. */
  private int bytesStart(int row) {
    return entries.payloadStart((int) payloads[row]) + Integer.BYTES + 1;
  }

  private int entryOf(EncodedValues theirs, int id) {
    if (interner == null) return entries.add(theirs, id);
    int[] ids = known.of(theirs);
    if (ids[id] == EntryMemo.NONE) ids[id] = interner.idOf(theirs, id);
    return ids[id];
  }

  private void reserve(int more) {
    if (size + more <= kinds.length) return;
    kinds = Arrays.copyOf(kinds, Math.max(size + more, size + size / 2));
    payloads = Arrays.copyOf(payloads, kinds.length);
  }
}
