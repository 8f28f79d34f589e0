package dev.sheaf.engine.vector;

/** The slots of a table with linear probing. Each holds a hash above an id plus one, or is zero. */
public final class HashSlots {
  /** A table this small grows faster, so that few of its keys collide. */
  private static final int SPARSE_BELOW = 1 << 16;

  private HashSlots() {}

  public static long of(int hash, int id) {
    return (long) hash << Integer.SIZE | (id + 1);
  }

  public static int hashIn(long slot) {
    return (int) (slot >>> Integer.SIZE);
  }

  /** The slot's id if it has this hash, and otherwise -1. With no branch. */
  public static int idIn(long slot, int hash) {
    int difference = hashIn(slot) ^ hash;
    return ((int) slot - 1) | (difference | -difference) >> (Integer.SIZE - 1);
  }

  /** The same ids in a table that {@code ids} of them fill at most by half. */
  public static long[] grown(long[] slots, int ids) {
    int length = 4 * Integer.highestOneBit(ids);
    long[] larger = new long[length < SPARSE_BELOW ? Math.max(length, 4 * slots.length) : length];
    int mask = larger.length - 1;
    for (long taken : slots) {
      if (taken == 0) continue;
      int slot = hashIn(taken) & mask;
      while (larger[slot] != 0) slot = (slot + 1) & mask;
      larger[slot] = taken;
    }
    return larger;
  }
}
