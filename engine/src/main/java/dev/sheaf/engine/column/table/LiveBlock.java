package dev.sheaf.engine.column.table;

import java.util.Arrays;

/**
 * A block at one version.
 *
 * @param live a bit for each row, never changed
 * @param churn how many documents have come into or left its key range since it was made
 */
record LiveBlock(Block block, long[] live, int liveRows, int churn) {
  static LiveBlock whole(Block block) {
    long[] live = new long[(block.size() + Long.SIZE - 1) / Long.SIZE];
    Arrays.fill(live, -1L);
    live[live.length - 1] = -1L >>> -block.size();
    return new LiveBlock(block, live, block.size(), 0);
  }

  boolean isLive(int row) {
    return (live[row / Long.SIZE] >>> row & 1) != 0;
  }
}
