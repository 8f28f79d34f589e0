package dev.sheaf.engine.vector;

import java.util.Arrays;
import org.bson.BsonType;

/**
 * Gives each distinct value an id, from 0 in order of arrival. Values are the same if their BSON
 * is.
 */
public final class ValueInterner extends EncodedValues {
  /** Open addressing: a hash above an id plus one, or 0. At most half are taken. */
  private long[] slots = new long[16];

  private int expected;
  private int[] hashes = {};

  /** Keeps the compiler from dropping the reads that only warm the cache. */
  @SuppressWarnings("UnusedVariable")
  private long touched;

  public ValueInterner() {}

  /** With room for so many values and bytes. */
  public ValueInterner(int values, int bytes) {
    super(values, bytes);
    expected = values;
  }

  /** The id of the value whose payload is {@code source[from, to)}. */
  public int idOf(byte type, byte[] source, int from, int to) {
    reserve(1);
    return idOf(ValueHashes.of(source, BsonType.findByValue(type), from), type, source, from, to);
  }

  public int idOf(EncodedValues source, int id) {
    reserve(1);
    return idOf(source.hashOf(id), source, id);
  }

  /** Interns the first {@code count} of some values, and puts each one's id at its own. */
  public void intern(EncodedValues source, int[] wanted, int count, int[] idOfTheirs) {
    reserve(count);
    if (hashes.length < count) hashes = new int[count];
    for (int i = 0; i < count; i++) hashes[i] = source.hashOf(wanted[i]);
    long sum = 0;
    for (int i = 0; i < count; i++) sum += source.touch(wanted[i]);
    int mask = slots.length - 1;
    for (int i = 0; size() > 0 && i < count; i++) {
      long first = slots[hashes[i] & mask];
      long second = slots[(hashes[i] + 1) & mask];
      sum +=
          touch(
              Math.max(
                  0,
                  Math.max(HashSlots.idIn(first, hashes[i]), HashSlots.idIn(second, hashes[i]))));
    }
    touched = sum;
    for (int i = 0; i < count; i++) idOfTheirs[wanted[i]] = idOf(hashes[i], source, wanted[i]);
  }

  /**
   * Like {@link #intern}, but with no search. Equal values then have several ids, so never mix the
   * two.
   */
  public void append(EncodedValues source, int[] wanted, int count, int[] idOfTheirs) {
    long sum = 0;
    for (int i = 0; i < count; i++) sum += source.hashOf(wanted[i]) + source.touch(wanted[i]);
    touched = sum;
    for (int i = 0; i < count; i++) idOfTheirs[wanted[i]] = add(source, wanted[i]);
  }

  @Override
  public long bytes() {
    return super.bytes() + (long) Long.BYTES * slots.length;
  }

  private int idOf(int hash, EncodedValues source, int id) {
    int start = source.startOf(id);
    return idOf(hash, source.array()[start], source.array(), start + 1, source.endOf(id));
  }

  private int idOf(int hash, byte type, byte[] source, int from, int to) {
    int mask = slots.length - 1;
    int slot = hash & mask;
    for (; slots[slot] != 0; slot = (slot + 1) & mask) {
      int id = (int) slots[slot] - 1;
      if (HashSlots.hashIn(slots[slot]) == hash
          && array()[startOf(id)] == type
          && Arrays.equals(array(), payloadStart(id), endOf(id), source, from, to)) {
        return id;
      }
    }
    open().put(type).put(source, from, to);
    slots[slot] = HashSlots.of(hash, size());
    return close(hash);
  }

  private void reserve(int more) {
    if (2 * (size() + more) > slots.length) {
      slots = HashSlots.grown(slots, Math.max(expected, size() + more));
    }
  }
}
