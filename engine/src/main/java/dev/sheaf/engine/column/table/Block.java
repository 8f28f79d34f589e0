package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.LongRange;
import dev.sheaf.engine.column.block.RowKeys;
import dev.sheaf.engine.column.block.RowKeys.RowKey;
import dev.sheaf.engine.column.segment.PartName;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A fixed list of rows in key order. A row dies when its document is next written. So every
 * snapshot in which a row is live has the same document for it, and can be used to build a missing
 * column.
 *
 * <p>A <i>segment</i> is a block that is stored: its keys in the shard's store, and its columns in
 * a file. Any other block holds its keys itself, and has its columns only in the cache.
 */
final class Block {
  /**
   * @param rank orders a table's segments, from the oldest documents to the newest
   * @param largestDocument in bytes
   * @param isDense whether it was made of every document from its first key to its last
   * @param periods those of its documents, in a collection with time partitions
   */
  record BlockFacts(
      long id,
      long rank,
      int size,
      long documentBytes,
      int largestDocument,
      boolean isDense,
      LongRange periods) {
    static BlockFacts of(List<RowKey> rows, long rank, boolean isDense, LongRange periods) {
      IntSummaryStatistics bytes =
          rows.stream().mapToInt(RowKey::documentBytes).summaryStatistics();
      return new BlockFacts(
          ThreadLocalRandom.current().nextLong(),
          rank,
          rows.size(),
          bytes.getSum(),
          bytes.getMax(),
          isDense,
          periods);
    }
  }

  private final BlockFacts facts;
  private final @Nullable RowKeys keys;
  private final Set<PartName> cachedParts = ConcurrentHashMap.newKeySet();
  private volatile boolean retired;

  /** A segment. */
  Block(BlockFacts facts) {
    this.facts = facts;
    this.keys = null;
  }

  /** A block that is not stored, of rows that are in key order. */
  Block(List<RowKey> rows) {
    this.facts = BlockFacts.of(rows, 0, false, LongRange.EMPTY);
    this.keys = new RowKeys(rows);
  }

  BlockFacts facts() {
    return facts;
  }

  long id() {
    return facts.id();
  }

  int size() {
    return facts.size();
  }

  boolean isSegment() {
    return keys == null;
  }

  /** Null for a segment. */
  @Nullable RowKeys keys() {
    return keys;
  }

  /** The names of the block's cached parts. The cache maintains this set. */
  Set<PartName> cachedParts() {
    return cachedParts;
  }

  /** Whether no later query will see the block, so that none of its parts should be kept. */
  boolean isRetired() {
    return retired;
  }

  /** Waits for anyone who is adding to its file. */
  synchronized void retire() {
    retired = true;
  }
}
