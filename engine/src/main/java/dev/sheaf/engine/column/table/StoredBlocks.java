package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.RowKeys.RowKey;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Cuts the documents of a key range into blocks as it reads them. */
final class StoredBlocks implements AutoCloseable {
  record DocumentBlock(List<RowKey> rows, byte[][] documents) {}

  private final KeyValueIterator entries;
  private final BlockSize size;
  private boolean hasMore;

  /** The range is from a stored key to the end of its collection. */
  StoredBlocks(KeyValues store, byte[] from, BlockSize size) {
    this.entries = store.scan(from, KeySpace.DOCUMENTS.end(KeySpace.collectionOf(from)), false);
    this.size = size;
    this.hasMore = true;
  }

  /** Null at the end. */
  @Nullable DocumentBlock next() {
    List<RowKey> rows = new ArrayList<>();
    List<byte[]> documents = new ArrayList<>();
    long bytes = 0;
    while (hasMore && size.fill(rows.size(), bytes) < 1) {
      hasMore = entries.next();
      if (!hasMore) break;
      rows.add(new RowKey(entries.key(), entries.value().length));
      documents.add(entries.value());
      bytes += entries.value().length;
    }
    return rows.isEmpty() ? null : new DocumentBlock(rows, documents.toArray(byte[][]::new));
  }

  @Override
  public void close() {
    entries.close();
  }
}
