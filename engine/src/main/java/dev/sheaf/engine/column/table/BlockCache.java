package dev.sheaf.engine.column.table;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import dev.sheaf.engine.column.block.BlockPart;
import dev.sheaf.engine.column.segment.PartName;
import dev.sheaf.engine.column.segment.PartOrigin;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Holds the parts of blocks that were read lately, for all of an instance's shards, under one
 * budget.
 */
public final class BlockCache {
  /** Estimates the cache's own entry, its key, and the small objects around a part's arrays. */
  private static final int ENTRY_BYTES = 512;

  private final long budgetBytes;
  private final BlockSize blockSize;
  private final Cache<PartKey, CachedPart> entries;

  public BlockCache(long budgetBytes) {
    this(budgetBytes, BlockSize.STANDARD);
  }

  public BlockCache(long budgetBytes, BlockSize blockSize) {
    this.budgetBytes = budgetBytes;
    this.blockSize = blockSize;
    this.entries =
        Caffeine.newBuilder()
            .maximumWeight(budgetBytes)
            .weigher(
                (PartKey key, CachedPart value) ->
                    (int) Math.min(Integer.MAX_VALUE, ENTRY_BYTES + value.part().bytes()))
            .executor(Runnable::run)
            .evictionListener(BlockCache::evicted)
            .build();
  }

  /** How many bytes the cache holds now. */
  public long bytes() {
    return entries.policy().eviction().orElseThrow().weightedSize().orElseThrow();
  }

  BlockSize blockSize() {
    return blockSize;
  }

  /** Whether a part that only saves time would push out none that a query needs. */
  boolean hasRoom() {
    return bytes() < budgetBytes - budgetBytes / 4;
  }

  @Nullable CachedPart get(Block block, PartName name) {
    return entries.getIfPresent(new PartKey(block, name));
  }

  void put(Block block, PartName name, CachedPart part) {
    if (block.isRetired()) return;
    block.cachedParts().add(name);
    entries.put(new PartKey(block, name), part);
    // Another thread may have retired the block since the check above, and missed this part.
    if (block.isRetired()) remove(block, name);
  }

  void remove(Block block, PartName name) {
    entries.invalidate(new PartKey(block, name));
  }

  void retire(Block block) {
    block.retire();
    for (PartName name : block.cachedParts()) remove(block, name);
  }

  private static void evicted(
      @Nullable PartKey key, @Nullable CachedPart value, RemovalCause cause) {
    if (key != null) key.block().cachedParts().remove(key.name());
  }

  /**
   * @param uses how many scans have found it in the cache
   */
  record CachedPart(BlockPart part, PartOrigin origin, AtomicInteger uses) {
    CachedPart(BlockPart part, PartOrigin origin) {
      this(part, origin, new AtomicInteger());
    }
  }

  private record PartKey(Block block, PartName name) {}
}
