package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.RowKeys.RowKey;
import dev.sheaf.engine.limit.HeapShares;
import java.util.ArrayList;
import java.util.List;

/** The most that a block holds. Its documents are all in memory while its columns are built. */
public record BlockSize(int rows, long bytes) {
  /** Enough rows to repay the work that a query does once for each block and dictionary entry. */
  public static final BlockSize STANDARD =
      new BlockSize(16_384, Math.min(8 << 20, HeapShares.OF_THIS_PROCESS.forBlock()));

  /** The share of a block that so much would take. */
  double fill(long someRows, long someBytes) {
    return Math.max((double) someRows / rows, (double) someBytes / bytes);
  }

  /** Cuts rows, in their order, into as few blocks as possible, and sorts each block's by key. */
  List<List<RowKey>> split(List<RowKey> all) {
    List<List<RowKey>> blocks = new ArrayList<>();
    for (int from = 0; from < all.size(); ) {
      int to = from;
      for (long held = 0; to < all.size() && fill(to - from, held) < 1; to++) {
        held += all.get(to).documentBytes();
      }
      blocks.add(all.subList(from, to).stream().sorted(RowKey.BY_KEY).toList());
      from = to;
    }
    return blocks;
  }
}
