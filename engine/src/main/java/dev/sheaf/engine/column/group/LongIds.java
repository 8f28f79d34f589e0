package dev.sheaf.engine.column.group;

import java.util.function.IntUnaryOperator;

/** A map from longs to ids, by open addressing. */
final class LongIds {
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;
  private static final int FIRST_SLOTS = 2048;

  private long[] keys = new long[FIRST_SLOTS];

  /** An id plus one, or 0 where there is none. */
  private int[] ids = new int[FIRST_SLOTS];

  private int size;

  /** The id of a key. If it is new, {@code newId} gives it from {@code index}. */
  int idOf(long key, int index, IntUnaryOperator newId) {
    int slot = slotOf(key);
    return ids[slot] != 0 ? ids[slot] - 1 : add(slot, key, newId.applyAsInt(index));
  }

  long bytes() {
    return (long) (Long.BYTES + Integer.BYTES) * keys.length;
  }

  private int slotOf(long key) {
    int mask = keys.length - 1;
    int slot = (int) ((key * GOLDEN_RATIO) >>> Long.numberOfLeadingZeros(mask));
    while (keys[slot] != key && ids[slot] != 0) slot = (slot + 1) & mask;
    return slot;
  }

  private int add(int slot, long key, int id) {
    keys[slot] = key;
    ids[slot] = id + 1;
    if (++size > keys.length / 2) grow();
    return id;
  }

  private void grow() {
    long[] oldKeys = keys;
    int[] oldIds = ids;
    keys = new long[4 * oldKeys.length];
    ids = new int[keys.length];
    for (int old = 0; old < oldKeys.length; old++) {
      if (oldIds[old] == 0) continue;
      int slot = slotOf(oldKeys[old]);
      keys[slot] = oldKeys[old];
      ids[slot] = oldIds[old];
    }
  }
}
