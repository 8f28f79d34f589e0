package dev.sheaf.engine.column.group;

import java.util.function.IntUnaryOperator;

/** Remembers an id for each pair of ids. Small pairs index a table, and the rest are hashed. */
final class PairIds {
  private static final int SMALL_BITS = 6;

  /** Ids plus one, and 0 where none is known. */
  private final int[] small = new int[1 << (2 * SMALL_BITS)];

  private final LongIds large = new LongIds();

  /**
   * Replaces each of {@code firsts} with the id of its pair.
   *
   * @param newId gives the id for an index whose pair has not been seen
   */
  void assign(int[] firsts, int[] seconds, int count, IntUnaryOperator newId) {
    for (int i = 0; i < count; i++) {
      int first = firsts[i];
      int second = seconds[i];
      if ((first | second) >>> SMALL_BITS == 0) {
        int slot = first << SMALL_BITS | second;
        if (small[slot] == 0) small[slot] = newId.applyAsInt(i) + 1;
        firsts[i] = small[slot] - 1;
      } else {
        firsts[i] = large.idOf((long) first << Integer.SIZE | second, i, newId);
      }
    }
  }

  long bytes() {
    return large.bytes();
  }
}
