package dev.sheaf.engine.column.block;

import dev.sheaf.engine.vector.ValueHashes;
import java.util.function.IntConsumer;

/** Finds the rows of a block that may have a stored key, in far less memory than the keys take. */
public final class RowHashes implements BlockPart {
  private static final int ROW_MASK = 0xFFFF;

  /** Open addressing: sixteen bits of a hash above a row plus one, or 0. */
  private final int[] slots;

  public RowHashes(RowKeys keys) {
    slots = new int[4 * Integer.highestOneBit(Math.max(1, keys.size() - 1))];
    for (int row = 0; row < keys.size(); row++) {
      long hash = ValueHashes.ofKey(keys.get(row));
      int slot = slotOf(hash);
      while (slots[slot] != 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = ((int) hash & ~ROW_MASK) | (row + 1);
    }
  }

  /**
   * Visits the row whose key has this {@link ValueHashes#ofKey hash}, if there is one, and rarely
   * others.
   */
  public void forEachCandidate(long hash, IntConsumer visitor) {
    for (int slot = slotOf(hash); slots[slot] != 0; slot = (slot + 1) & (slots.length - 1)) {
      if (((slots[slot] ^ (int) hash) & ~ROW_MASK) == 0) {
        visitor.accept((slots[slot] & ROW_MASK) - 1);
      }
    }
  }

  @Override
  public long bytes() {
    return (long) Integer.BYTES * slots.length;
  }

  private int slotOf(long hash) {
    return (int) (hash >>> Integer.SIZE) & (slots.length - 1);
  }
}
