package dev.sheaf.engine.vector;

import dev.sheaf.engine.value.RawBson;

/** A vector as bytes, for other instances and for spill files. Reading copies no entry. */
public final class VectorCodec {
  private final boolean keepsHashes;
  private long[] numbers = {};
  private long[] lengths = {};

  @SuppressWarnings(
      "UnusedVariable") // It keeps the compiler from dropping the reads that warm the cache.
  private int touched;

  /**
   * {@code keepsHashes} is for values that their reader looks up, who then need not hash them
   * again.
   */
  public VectorCodec(boolean keepsHashes) {
    this.keepsHashes = keepsHashes;
  }

  public void write(Vector values, ByteSink out) {
    int count = values.count();
    out.put(values.kind());
    if (values.kind() == Vector.MIXED) out.put(values.kinds(), 0, count);
    if (!values.has(Vector.ENTRY)) {
      out.longs(values.payloads(), count);
      return;
    }
    reserve(count);
    EncodedValues entries = values.entries();
    int found = 0;
    for (int i = 0; i < count; i++) {
      boolean isEntry = values.kindAt(i) == Vector.ENTRY;
      numbers[i] = isEntry ? 0 : values.payloads()[i];
      if (!isEntry) continue;
      int id = (int) values.payloads()[i];
      lengths[found++] = (long) entries.endOf(id) - entries.startOf(id);
      touched += entries.touch(id);
    }
    out.longs(numbers, count).varying(found).longs(lengths, found);
    for (int i = 0; keepsHashes && i < count; i++) {
      if (values.kindAt(i) == Vector.ENTRY) out.int32(entries.hashOf((int) values.payloads()[i]));
    }
    for (int i = 0; i < count; i++) {
      if (values.kindAt(i) != Vector.ENTRY) continue;
      int id = (int) values.payloads()[i];
      out.put(entries.array(), entries.startOf(id), entries.endOf(id));
    }
  }

  public Vector read(ByteReader in, int count, Vector into) {
    byte kind = (byte) in.oneByte();
    into.start(count);
    if (kind == Vector.MIXED) {
      System.arraycopy(in.array(), in.skip(count), into.kinds(), 0, count);
      into.finish();
    } else {
      into.finishAs(kind);
    }
    in.longs(into.payloads(), count);
    if (!into.has(Vector.ENTRY)) return into;
    int found = (int) in.varying();
    reserve(found);
    in.longs(lengths, found);
    int[] hashes = new int[found];
    for (int id = 0; keepsHashes && id < found; id++) {
      hashes[id] = RawBson.int32(in.array(), in.skip(Integer.BYTES));
    }
    int[] starts = new int[found + 1];
    for (int id = 0; id < found; id++) starts[id] = in.skip((int) lengths[id]);
    starts[found] = in.skip(0);
    for (int i = 0, id = 0; i < count; i++) {
      if (into.kindAt(i) == Vector.ENTRY) into.payloads()[i] = id++;
    }
    return into.borrow(count, new EncodedValues(new ByteSink(in.array()), starts, hashes, found));
  }

  private void reserve(int count) {
    if (count <= numbers.length) return;
    numbers = new long[count];
    lengths = new long[count];
  }
}
