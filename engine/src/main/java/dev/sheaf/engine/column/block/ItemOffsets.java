package dev.sheaf.engine.column.block;

import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.util.Arrays;

/**
 * Maps the positions of arrays to the positions of their items, and back.
 *
 * @param starts the items of position {@code p} are those from {@code starts[p]} to the next start
 * @param owners for each item, the position of its array
 * @param areDocuments whether each item is a document in an array, so that all kinds of items are
 *     the same
 */
public record ItemOffsets(
    PackedLongs starts, PackedLongs owners, int ownerCount, boolean areDocuments)
    implements BlockPart {
  static ItemOffsets of(long[] starts, boolean areDocuments) {
    int ownerCount = starts.length - 1;
    long[] owners = new long[(int) starts[ownerCount]];
    for (int owner = 0; owner < ownerCount; owner++) {
      Arrays.fill(owners, (int) starts[owner], (int) starts[owner + 1], owner);
    }
    return new ItemOffsets(
        PackedLongs.of(starts), PackedLongs.of(owners), ownerCount, areDocuments);
  }

  public static ItemOffsets read(ByteReader in) {
    return new ItemOffsets(
        PackedLongs.read(in), PackedLongs.read(in), (int) in.varying(), in.oneByte() != 0);
  }

  public void write(ByteSink out) {
    starts.write(out);
    owners.write(out);
    out.varying(ownerCount).put(areDocuments ? 1 : 0);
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
    long[] items = Bitmaps.none(itemCount());
    Bitmaps.forEachRun(
        positions, (from, to) -> Bitmaps.setRange(items, startOf(from), startOf(to)));
    return items;
  }

  /** The positions that have any of a set of items. */
  public long[] ownersOf(long[] items) {
    long[] positions = Bitmaps.none(ownerCount);
    for (long owner : owners.valuesAt(Bitmaps.list(items))) Bitmaps.set(positions, (int) owner);
    return positions;
  }

  @Override
  public long bytes() {
    return starts.bytes() + owners.bytes();
  }
}
