package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.HashSlots;
import dev.sheaf.engine.vector.SinkValues;
import dev.sheaf.engine.vector.Vector;
import dev.sheaf.engine.vector.VectorOrder;
import java.util.Arrays;
import org.bson.BsonType;

/**
 * Numbers distinct keys from 0, by MongoDB's equality. A key is a few parts, which lie in columns,
 * so it costs no object. Lookups go a batch at a time, in loops that let cache misses overlap.
 *
 * <p>Unless it <i>merges</i>, it searches for nothing, and a key may get several ids. That is for
 * keys that seldom repeat, and that a later table merges anyway.
 */
final class GroupKeys {
  /** Writes a key as one value, so that its spellings can be ranked. */
  @FunctionalInterface
  interface KeyEncoder {
    ByteSink write(Vector[] parts, int index, ByteSink out);
  }

  /** {@link #roomForMore} adds one part in this many. */
  private static final int SPARE = 5;

  private final boolean merges;
  private final KeyPart[] parts;
  private final KeyEncoder writer;
  private final DenseIds dense;
  private long[] slots = new long[2];

  /** A key that is just a string is not in the slots. This has its id plus one, under its entry. */
  private int[] idOfString = {};

  private int[] hashes = {};
  private int size;

  private final Vector[] wanted;
  private final Vector[] stored;
  private final int[] oneKey = new int[1];
  private int[] ids = {};
  private int[] missed = {};
  private int[] missedHashes = {};
  private int[] candidates = {};

  GroupKeys(
      int partCount, boolean keepsMissing, boolean merges, KeyEncoder writer, TableSize expected) {
    this.writer = writer;
    this.merges = merges;
    parts = new KeyPart[partCount];
    wanted = new Vector[partCount];
    stored = new Vector[partCount];
    dense = new DenseIds(partCount);
    Arrays.setAll(parts, part -> new KeyPart(keepsMissing, merges, expected.entriesOf(part)));
    Arrays.setAll(stored, part -> new Vector());
    grow(Math.max(1, expected.groups()));
  }

  boolean merges() {
    return merges;
  }

  /** A size that would hold a little more than it does. */
  TableSize roomForMore() {
    return new TableSize(
        size + size / SPARE,
        Arrays.stream(parts)
            .map(KeyPart::entriesSize)
            .map(
                held ->
                    new TableSize.EntriesSize(
                        held.count() + held.count() / SPARE, held.bytes() + held.bytes() / SPARE))
            .toList());
  }

  int size() {
    return size;
  }

  /** How many ids fit before the table grows. */
  int capacity() {
    return hashes.length;
  }

  KeyPart part(int part) {
    return parts[part];
  }

  /** The same for equal keys, on every instance. */
  int hashOf(int id) {
    return hashes[id];
  }

  /**
   * Finds or adds the keys whose parts are at each index. The result is valid until the next call.
   */
  GroupIds idsOf(Vector[] values, int count) {
    if (ids.length < count) {
      ids = new int[count];
      missed = new int[count];
      missedHashes = new int[count];
      candidates = new int[count];
    }
    if (parts.length == 0) {
      size = 1;
      return new GroupIds(ids, count, true);
    }
    for (int part = 0; part < parts.length; part++) {
      wanted[part] = parts[part].translate(values[part]);
    }
    boolean areStrings =
        parts.length == 1 && wanted[0].kind() == Vector.ENTRY && parts[0].hasOnlyStrings();
    if (areStrings) {
      findStrings(count);
    } else if (!dense.load(wanted, count)) {
      for (int i = 0; i < count; i++) missed[i] = i;
      find(count);
    } else if (!dense.lookUp(count, ids)) {
      int misses = dense.listMisses(count, missed);
      int[] listed = Arrays.copyOf(missed, misses);
      find(misses);
      for (int index : listed) dense.remember(index, ids[index]);
      dense.lookUp(count, ids);
    }
    return new GroupIds(ids, count, size == 1);
  }

  /** The parts of some keys, which are valid until the next call. */
  Vector[] read(int[] keys, int count) {
    for (int part = 0; part < parts.length; part++) parts[part].read(keys, count, stored[part]);
    return stored;
  }

  /** Writes one key as a value. */
  ByteSink write(int id, ByteSink out) {
    oneKey[0] = id;
    return writer.write(read(oneKey, 1), 0, out);
  }

  long bytes() {
    long bytes =
        (long) Long.BYTES * slots.length
            + (long) Integer.BYTES * (hashes.length + idOfString.length)
            + dense.bytes();
    for (KeyPart part : parts) bytes += part.bytes();
    return bytes;
  }

  /** Finds the keys at the first {@code count} missed indexes. */
  private void find(int count) {
    int left = count;
    if (parts.length == 1 && wanted[0].has(Vector.ENTRY)) {
      left = 0;
      for (int i = 0; i < count; i++) {
        if (wanted[0].isEntryOf(missed[i], BsonType.STRING)) findString(missed[i]);
        else missed[left++] = missed[i];
      }
    }
    hash(left);
    if (merges) {
      findByHash(left);
    } else {
      for (int i = 0; i < left; i++) ids[missed[i]] = size + i;
      append(left);
    }
  }

  private void findStrings(int count) {
    long[] entries = wanted[0].payloads();
    int[] known = idOfString();
    int fresh = 0;
    for (int i = 0; i < count; i++) {
      // With no branch, since whether a key is new is hard to predict.
      int held = known[(int) entries[i]];
      int isNew = (held - 1) >>> (Integer.SIZE - 1);
      held += -isNew & (size + fresh + 1);
      known[(int) entries[i]] = held;
      ids[i] = held - 1;
      missed[fresh] = i;
      fresh += isNew;
    }
    hash(fresh);
    append(fresh);
  }

  private void findString(int index) {
    int[] known = idOfString();
    int entry = (int) wanted[0].payloads()[index];
    if (known[entry] == 0) known[entry] = add(index, wanted[0].entries().hashOf(entry)) + 1;
    ids[index] = known[entry] - 1;
  }

  private int[] idOfString() {
    int entries = wanted[0].entries().size();
    if (idOfString.length < entries) {
      idOfString = Arrays.copyOf(idOfString, Math.max(hashes.length, 2 * entries));
    }
    return idOfString;
  }

  private void hash(int count) {
    Arrays.fill(missedHashes, 0, count, 0);
    for (int part = 0; part < parts.length; part++) {
      parts[part].hash(wanted[part], missed, count, missedHashes);
    }
  }

  /** Gives the next ids to the keys at the missed indexes, which have been hashed. */
  private void append(int count) {
    if (size + count > hashes.length) grow(Math.max(size + count, 2 * size));
    System.arraycopy(missedHashes, 0, hashes, size, count);
    for (int part = 0; part < parts.length; part++) {
      parts[part].store(size, wanted[part], missed, count);
    }
    size += count;
  }

  private int add(int index, int hash) {
    if (size == hashes.length) grow(Math.max(16, 2 * size));
    hashes[size] = hash;
    store(size, index);
    return size++;
  }

  private void findByHash(int count) {
    if (2 * (size + count) > slots.length) {
      slots = HashSlots.grown(slots, Math.max(hashes.length, size + count));
    }
    int mask = slots.length - 1;
    for (int i = 0; i < count; i++) {
      int hash = missedHashes[i];
      candidates[i] =
          Math.max(
              HashSlots.idIn(slots[hash & mask], hash),
              HashSlots.idIn(slots[(hash + 1) & mask], hash));
    }
    for (int part = 0; part < parts.length; part++) {
      parts[part].verify(wanted[part], missed, count, candidates);
    }
    int left = 0;
    for (int i = 0; i < count; i++) {
      ids[missed[i]] = candidates[i];
      missed[left] = missed[i];
      missedHashes[left] = missedHashes[i];
      left += candidates[i] >>> (Integer.SIZE - 1);
    }
    for (int i = 0; i < left; i++) ids[missed[i]] = probe(missed[i], missedHashes[i]);
  }

  private int probe(int index, int hash) {
    int mask = slots.length - 1;
    int slot = hash & mask;
    for (; slots[slot] != 0; slot = (slot + 1) & mask) {
      int id = (int) slots[slot] - 1;
      if (HashSlots.hashIn(slots[slot]) == hash && (isWrittenAs(id, index) || respell(id, index))) {
        return id;
      }
    }
    slots[slot] = HashSlots.of(hash, size);
    return add(index, hash);
  }

  private boolean isWrittenAs(int id, int index) {
    for (int part = 0; part < parts.length; part++) {
      if (!parts[part].isWrittenAs(id, wanted[part], index)) return false;
    }
    return true;
  }

  /** Whether a key is equal in another form, as 1 is to 1.0. If so, it keeps the plainer form. */
  private boolean respell(int id, int index) {
    oneKey[0] = id;
    read(oneKey, 1);
    for (int part = 0; part < parts.length; part++) {
      if (VectorOrder.compare(wanted[part], index, stored[part], 0) != 0) return false;
    }
    byte[] known = writer.write(stored, 0, new ByteSink()).array();
    if (SinkValues.compareSpellings(
            writer.write(wanted, index, new ByteSink()).array(), 0, known, 0)
        < 0) {
      store(id, index);
    }
    return true;
  }

  private void store(int id, int index) {
    for (int part = 0; part < parts.length; part++) parts[part].store(id, wanted[part], index);
  }

  private void grow(int capacity) {
    hashes = Arrays.copyOf(hashes, capacity);
    for (KeyPart part : parts) part.grow(capacity);
  }
}
