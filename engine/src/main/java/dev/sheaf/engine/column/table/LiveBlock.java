package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.Bitmaps;
import dev.sheaf.engine.column.block.RowKeys;
import dev.sheaf.engine.column.block.RowKeys.RowKey;
import dev.sheaf.engine.route.KeyRanges;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A block as of one sequence.
 *
 * @param live a bit for each row, never changed, or null if all are live
 * @param within the {@link KeyRanges#fingerprint} of ranges that are known to hold all live rows,
 *     or 0
 */
record LiveBlock(Block block, long @Nullable [] live, int liveRows, long within) {
  static LiveBlock whole(Block block) {
    return new LiveBlock(block, null, block.size(), 0);
  }

  /** The live rows, in a set that must not be changed. */
  long[] rows() {
    return live != null ? live : Bitmaps.range(block.size(), 0, block.size());
  }

  boolean isLive(int row) {
    return live == null || Bitmaps.has(live, row);
  }

  LiveBlock keeping(long[] rows) {
    int count = Bitmaps.count(rows);
    return count == liveRows ? this : new LiveBlock(block, rows, count, within);
  }

  /** Notes the ranges, if they hold all its live rows. */
  LiveBlock checkedAgainst(KeyRanges ranges, RowKeys keys) {
    return Bitmaps.includes(keys.within(ranges), rows())
        ? new LiveBlock(block, live, liveRows, ranges.fingerprint())
        : this;
  }

  List<RowKey> liveRows(RowKeys keys) {
    return Arrays.stream(Bitmaps.list(rows())).mapToObj(keys::row).toList();
  }

  boolean isMostlyDead() {
    return 2 * liveRows < block.size();
  }

  /** About the share of a full block that its live rows would take. */
  double fill(BlockSize size) {
    return size.fill(liveRows, block.facts().documentBytes() / block.size() * liveRows);
  }
}
