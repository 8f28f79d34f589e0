package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.RowKeys.RowKey;
import java.util.List;

/**
 * Lets only one block with very large documents be worked on at a time, since that copies a value
 * many times over.
 */
final class HeavyWork {
  private static final Object TURN = new Object();

  private HeavyWork() {}

  static void run(List<RowKey> rows, BlockSize size, Runnable work) {
    run(rows.stream().mapToInt(RowKey::documentBytes).max().orElse(0), size, work);
  }

  /** With a heap of 2 GiB, no document is that large. */
  static void run(int largestDocument, BlockSize size, Runnable work) {
    if (largestDocument <= size.bytes() / 2) {
      work.run();
      return;
    }
    synchronized (TURN) {
      work.run();
    }
  }
}
