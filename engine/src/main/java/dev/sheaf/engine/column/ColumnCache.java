package dev.sheaf.engine.column;

import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.column.table.ShardTables;

/** The memory that the columns of all an instance's shards share, row keys included. */
public final class ColumnCache {
  private final BlockCache blocks;

  public ColumnCache(long budgetBytes) {
    this(new BlockCache(budgetBytes));
  }

  ColumnCache(BlockCache blocks) {
    this.blocks = blocks;
  }

  /** Columns for a store that was just opened, whatever it already holds. */
  public ShardColumns openShard() {
    return new ShardColumns(new ShardTables(blocks));
  }

  /** How much of the budget is in use. */
  public long bytes() {
    return blocks.bytes();
  }
}
