package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.BlockPart;
import dev.sheaf.engine.column.block.RowHashes;
import dev.sheaf.engine.column.block.RowKeys;
import dev.sheaf.engine.column.segment.PartBatch;
import dev.sheaf.engine.column.segment.PartName;
import dev.sheaf.engine.column.segment.PartOrigin;
import dev.sheaf.engine.column.segment.SegmentDirectory;
import dev.sheaf.engine.column.segment.SegmentFile;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.engine.vector.ByteReader;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the parts of one block for one reader: among those that it has had, in the cache, or in the
 * segment's file. A part that was returned stays valid even if it is evicted.
 */
final class BlockParts {
  /** For a part that is the same whichever rows are live. */
  private static final PartOrigin ANY_ROWS = new PartOrigin(0, 0, null);

  /** A file takes no more parts once it is this many times its documents, and a little more. */
  private static final int MAX_FILE_GROWTH = 3;

  private static final int FREE_FILE_BYTES = 64 << 10;

  private final LiveBlock block;
  private final BlockTable table;
  private final BlockCache cache;
  private final KeyValues store;
  private final SegmentFile file;
  private final Map<PartName, BlockCache.CachedPart> had = new HashMap<>();

  BlockParts(LiveBlock block, BlockTable table, KeyValues store) {
    this.block = block;
    this.table = table;
    this.cache = table.cache();
    this.store = store;
    this.file = new SegmentFile(table.storage().files(), block.block().id());
  }

  /** Null if the part has to be built. */
  BlockCache.@Nullable CachedPart find(PartName name, long alignment) {
    BlockCache.CachedPart part = had.get(name);
    if (part != null) return part;
    part = cache.get(block.block(), name);
    if (part != null && part.origin().serves(block.live(), alignment)) {
      part.uses().incrementAndGet();
      had.put(name, part);
      return part;
    }
    SegmentDirectory.StoredPart stored = name.isStorable() ? stored(name, alignment) : null;
    BlockPart read = stored == null ? null : file.read(name, stored);
    return stored == null || read == null ? null : keep(name, read, stored.origin());
  }

  /** The file's entry for a part, if this reader can use it. */
  SegmentDirectory.@Nullable StoredPart stored(PartName name, long alignment) {
    SegmentDirectory.StoredPart part =
        block.block().isSegment() ? directory().parts().get(name) : null;
    return part != null && part.origin().serves(block.live(), alignment) ? part : null;
  }

  BlockCache.CachedPart keep(PartName name, BlockPart part, PartOrigin origin) {
    BlockCache.CachedPart kept = new BlockCache.CachedPart(part, origin);
    had.put(name, kept);
    cache.put(block.block(), name, kept);
    return kept;
  }

  /** Adds parts to a segment's file, and returns whether it took them. */
  boolean store(PartBatch batch) {
    synchronized (block.block()) {
      if (block.block().isRetired()) return false;
      boolean taken =
          file.append(
              batch, FREE_FILE_BYTES + MAX_FILE_GROWTH * block.block().facts().documentBytes());
      forgetDirectory();
      return taken;
    }
  }

  /** Makes the next look go to the file, which may have changed. */
  void forgetDirectory() {
    had.remove(PartName.DIRECTORY);
    cache.remove(block.block(), PartName.DIRECTORY);
  }

  SegmentDirectory directory() {
    return (SegmentDirectory) made(PartName.DIRECTORY, file::directory);
  }

  RowKeys keys() {
    RowKeys held = block.block().keys();
    return held != null ? held : (RowKeys) made(PartName.KEYS, this::readKeys);
  }

  RowHashes rowHashes() {
    return (RowHashes)
        made(
            PartName.ROW_HASHES,
            () -> new RowHashes(block.block().isSegment() ? readKeys() : keys()));
  }

  private BlockPart made(PartName name, Supplier<BlockPart> make) {
    BlockCache.CachedPart part = find(name, 0);
    return (part != null ? part : keep(name, make.get(), ANY_ROWS)).part();
  }

  /** A segment may be newer than the reader's snapshot, or may have been freed since. */
  private RowKeys readKeys() {
    byte[] key = table.keys().rowKeys(block.block().id());
    byte[] keys = store.getOnce(key);
    if (keys == null) keys = table.storage().latest().getOnce(key);
    if (keys == null) throw new ShardLost(table.shard());
    return new RowKeys(new ByteReader(keys));
  }
}
