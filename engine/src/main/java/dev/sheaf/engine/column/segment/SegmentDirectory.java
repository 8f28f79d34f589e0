package dev.sheaf.engine.column.segment;

import dev.sheaf.engine.column.block.BlockPart;
import dev.sheaf.engine.column.block.ColumnBounds;
import java.util.Map;

/**
 * Where the parts of a segment lie in its file.
 *
 * @param end where the last sound batch ends
 * @param written how many parts the file has, those that were written again included
 */
public record SegmentDirectory(Map<PartName, StoredPart> parts, long end, int written)
    implements BlockPart {
  private static final int PART_OVERHEAD_BYTES = 400;

  /**
   * @param plainLength its length once it is decompressed. If that is its {@code length}, it is not
   *     compressed.
   * @param bounds those of a column, and otherwise none
   */
  public record StoredPart(
      PartOrigin origin,
      long offset,
      int length,
      int plainLength,
      int checksum,
      ColumnBounds bounds) {}

  /** Whether it has the common columns, which are written together with the fields' names. */
  public boolean hasCommonColumns() {
    return parts.containsKey(PartName.FIELD_NAMES);
  }

  @Override
  public long bytes() {
    return (long) PART_OVERHEAD_BYTES * parts.size();
  }
}
