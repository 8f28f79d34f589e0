package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.EncodedValues;
import dev.sheaf.engine.vector.EntryMemo;
import dev.sheaf.engine.vector.Vector;
import dev.sheaf.engine.vector.VectorCodec;
import java.util.Arrays;

/** One value for each group, which starts as null and can be replaced. */
final class ValueSlots {
  private static final int MIN_COMPACTED_BYTES = 4096;

  private final VectorCodec codec = new VectorCodec(false);
  private final Vector moved = new Vector();

  /**
   * The id here of each entry of the vector that values came from, so that it is copied only once.
   */
  private final EntryMemo copies = new EntryMemo();

  private EncodedValues entries = new EncodedValues();
  private byte[] kinds = {};
  private long[] payloads = {};

  /** The size of the entries that were replaced. Other groups may still have some of them. */
  private long replacedBytes;

  void grow(int capacity) {
    int before = kinds.length;
    kinds = Arrays.copyOf(kinds, capacity);
    Arrays.fill(kinds, before, capacity, Vector.NULL);
    payloads = Arrays.copyOf(payloads, capacity);
  }

  byte[] kinds() {
    return kinds;
  }

  long[] payloads() {
    return payloads;
  }

  /** What the payloads of the kind {@link Vector#ENTRY} are ids among, until the next change. */
  EncodedValues entries() {
    return entries;
  }

  /** A missing value becomes null. */
  void set(int group, Vector values, int index) {
    if (kinds[group] == Vector.ENTRY) release(group);
    byte kind = values.kindAt(index);
    long payload = values.payloads()[index];
    payloads[group] = kind == Vector.ENTRY ? copyOf(values.entries(), (int) payload) : payload;
    kinds[group] = kind == Vector.MISSING ? Vector.NULL : kind;
  }

  /** Fills and finishes a vector, which is valid until the next change. */
  Vector get(int[] groups, int count, Vector out) {
    long[] theirPayloads = out.borrow(count, entries).payloads();
    byte[] theirKinds = out.kinds();
    for (int i = 0; i < count; i++) {
      theirKinds[i] = kinds[groups[i]];
      theirPayloads[i] = payloads[groups[i]];
    }
    return out.finish();
  }

  void write(GroupIds groups, ByteSink out) {
    codec.write(get(groups.ids(), groups.count(), moved), out);
  }

  /** What {@link #write} wrote, until the next call. */
  Vector read(int count, ByteReader in) {
    return codec.read(in, count, moved);
  }

  long bytes() {
    return (1L + Long.BYTES) * kinds.length + entries.bytes();
  }

  private int copyOf(EncodedValues source, int id) {
    int[] known = copies.of(source);
    if (known[id] == EntryMemo.NONE) known[id] = entries.add(source, id);
    return known[id];
  }

  private void release(int group) {
    int id = (int) payloads[group];
    kinds[group] = Vector.NULL;
    replacedBytes += entries.endOf(id) - entries.startOf(id);
    if (2 * replacedBytes > (long) entries.length() + Math.max(MIN_COMPACTED_BYTES, kinds.length)) {
      compact();
    }
  }

  private void compact() {
    EncodedValues old = entries;
    entries = new EncodedValues();
    for (int group = 0; group < kinds.length; group++) {
      if (kinds[group] == Vector.ENTRY) payloads[group] = copyOf(old, (int) payloads[group]);
    }
    copies.forget();
    replacedBytes = 0;
  }
}
