package dev.sheaf.engine.column.block;

import java.util.Arrays;

/**
 * Which items are whose.
 *
 * @param starts the items of position {@code p} are those from {@code starts[p]} to the next start
 * @param owners each item's position
 */
public record Offsets(Lane starts, Lane owners, int ownerCount) implements BlockPart {
  static Offsets of(long[] starts) {
    int ownerCount = starts.length - 1;
    long[] owners = new long[(int) starts[ownerCount]];
    for (int owner = 0; owner < ownerCount; owner++) {
      Arrays.fill(owners, (int) starts[owner], (int) starts[owner + 1], owner);
    }
    return new Offsets(Lane.of(starts), Lane.of(owners), ownerCount);
  }

  public int itemCount() {
    return (int) starts.max();
  }

  public int startOf(int owner) {
    return (int) starts.get(owner);
  }

  public int lengthOf(int owner) {
    return startOf(owner + 1) - startOf(owner);
  }

  /** The items of a set of positions. */
  public long[] itemsOf(long[] positions) {
    long[] items = Bits.none(itemCount());
    Bits.forEachRun(positions, (from, to) -> Bits.setRange(items, startOf(from), startOf(to)));
    return items;
  }

  /** The positions that have any of a set of items. */
  public long[] ownersOf(long[] items) {
    long[] positions = Bits.none(ownerCount);
    for (long owner : owners.valuesAt(Bits.list(items))) Bits.set(positions, (int) owner);
    return positions;
  }

  @Override
  public long bytes() {
    return starts.bytes() + owners.bytes();
  }
}
