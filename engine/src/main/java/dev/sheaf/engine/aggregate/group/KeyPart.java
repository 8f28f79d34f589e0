package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.vector.EntryMemo;
import dev.sheaf.engine.vector.ValueHashes;
import dev.sheaf.engine.vector.ValueInterner;
import dev.sheaf.engine.vector.Vector;
import java.util.Arrays;
import org.bson.BsonType;

/**
 * One part of the keys of a table, as a kind and a payload for each key. Its strings and objects
 * are interned, so that keys compare as numbers.
 */
final class KeyPart {
  private static final int PENDING = -2;

  private final boolean keepsMissing;
  private final boolean merges;
  private final ValueInterner entries;
  private final EntryMemo interned = new EntryMemo();
  private final Vector translated = new Vector();
  private int[] fresh = {};
  private byte[] kinds = {};
  private long[] payloads = {};
  private long kindsPresent;
  private boolean hasOnlyStrings = true;

  /** Unless it {@code merges}, equal entries of different dictionaries are kept apart. */
  KeyPart(boolean keepsMissing, boolean merges, TableSize.EntriesSize expected) {
    this.keepsMissing = keepsMissing;
    this.merges = merges;
    this.entries = new ValueInterner(expected.count(), expected.bytes());
  }

  /** The same values, with this part's ids for their entries. */
  Vector translate(Vector values) {
    boolean changesKinds = !keepsMissing && values.has(Vector.MISSING);
    if (!values.has(Vector.ENTRY) && !changesKinds) return values;
    int count = values.count();
    int[] known = interned.of(values.entries());
    long[] from = values.payloads();
    long[] into = translated.borrow(count, entries).payloads();
    if (values.kind() == Vector.ENTRY) {
      if (!lookUp(from, known, into, count)) {
        intern(values, known);
        lookUp(from, known, into, count);
      }
      return translated.finishAs(Vector.ENTRY);
    }
    intern(values, known);
    for (int i = 0; i < count; i++) {
      byte kind = values.kindAt(i);
      if (kind == Vector.ENTRY) translated.set(i, kind, known[(int) from[i]]);
      else translated.set(i, kind == Vector.MISSING && changesKinds ? Vector.NULL : kind, from[i]);
    }
    return translated.finish();
  }

  /** Mixes the hashes of the translated values at some indexes into those of their keys. */
  void hash(Vector values, int[] indexes, int count, int[] hashes) {
    long[] from = values.payloads();
    if (Vector.isInteger(values.kind()) || values.kind() == Vector.DATE) {
      for (int i = 0; i < count; i++) {
        hashes[i] = mix(hashes[i], ValueHashes.ofLong(from[indexes[i]]));
      }
      return;
    }
    for (int i = 0; i < count; i++) {
      byte kind = values.kindAt(indexes[i]);
      long payload = from[indexes[i]];
      hashes[i] =
          mix(
              hashes[i],
              kind == Vector.ENTRY ? entries.hashOf((int) payload) : ValueHashes.of(kind, payload));
    }
  }

  /** Turns each candidate key that is not written just like the value at its index into -1. */
  void verify(Vector values, int[] indexes, int count, int[] candidates) {
    long[] from = values.payloads();
    boolean sameKinds = values.kind() != Vector.MIXED && kindsPresent == values.kindsPresent();
    for (int i = 0; i < count; i++) {
      int key = Math.max(0, candidates[i]);
      long difference = payloads[key] ^ from[indexes[i]];
      if (!sameKinds) difference |= kinds[key] ^ values.kindAt(indexes[i]);
      candidates[i] |= (int) ((difference | -difference) >> (Long.SIZE - 1));
    }
  }

  boolean isWrittenAs(int key, Vector values, int index) {
    return payloads[key] == values.payloads()[index] && kinds[key] == values.kindAt(index);
  }

  void store(int key, Vector values, int index) {
    kinds[key] = values.kindAt(index);
    payloads[key] = values.payloads()[index];
    kindsPresent |= 1L << kinds[key];
  }

  /** Stores the values at some indexes as the keys from {@code first} on. */
  void store(int first, Vector values, int[] indexes, int count) {
    long[] from = values.payloads();
    for (int i = 0; i < count; i++) payloads[first + i] = from[indexes[i]];
    if (values.kind() != Vector.MIXED) {
      Arrays.fill(kinds, first, first + count, values.kind());
      if (count > 0) kindsPresent |= values.kindsPresent();
      return;
    }
    for (int i = 0; i < count; i++) {
      kinds[first + i] = values.kindAt(indexes[i]);
      kindsPresent |= 1L << kinds[first + i];
    }
  }

  /** Whether each of its entries is a string, which is equal to no other entry. */
  boolean hasOnlyStrings() {
    return hasOnlyStrings;
  }

  TableSize.EntriesSize entriesSize() {
    return new TableSize.EntriesSize(entries.size(), entries.length());
  }

  long payloadOf(int key) {
    return payloads[key];
  }

  Vector read(int[] keys, int count, Vector out) {
    long[] into = out.borrow(count, entries).payloads();
    for (int i = 0; i < count; i++) into[i] = payloads[keys[i]];
    if (Long.bitCount(kindsPresent) == 1) return out.finishAs(kinds[0]);
    for (int i = 0; i < count; i++) out.kinds()[i] = kinds[keys[i]];
    return out.finish();
  }

  void grow(int capacity) {
    kinds = Arrays.copyOf(kinds, capacity);
    payloads = Arrays.copyOf(payloads, capacity);
  }

  long bytes() {
    return (1L + Long.BYTES) * kinds.length + entries.bytes();
  }

  private static boolean lookUp(long[] theirs, int[] known, long[] into, int count) {
    int all = 0;
    for (int i = 0; i < count; i++) {
      int id = known[(int) theirs[i]];
      into[i] = id;
      all |= id;
    }
    return all >= 0;
  }

  private void intern(Vector values, int[] known) {
    if (fresh.length < values.count()) fresh = new int[values.count()];
    int found = 0;
    for (int i = 0; i < values.count(); i++) {
      if (values.kindAt(i) != Vector.ENTRY) continue;
      int entry = (int) values.payloads()[i];
      int id = known[entry];
      // With no branch, since whether an entry is new is hard to predict.
      int isNew = id == EntryMemo.NONE ? 1 : 0;
      known[entry] = id + isNew * (PENDING - EntryMemo.NONE);
      fresh[found] = entry;
      found += isNew;
    }
    int before = entries.size();
    if (merges) entries.intern(values.entries(), fresh, found, known);
    else entries.append(values.entries(), fresh, found, known);
    for (int id = before; id < entries.size(); id++) {
      hasOnlyStrings &= entries.is(id, BsonType.STRING);
    }
  }

  private static int mix(int before, int hash) {
    return Integer.rotateLeft(before, 13) * 0x9E3779B1 + hash;
  }
}
