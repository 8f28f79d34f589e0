package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.Bitmaps;
import dev.sheaf.engine.column.block.RowKeys;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.ByteKey;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads a block's live documents from a snapshot. */
record BlockDocuments(LiveBlock block, RowKeys keys, KeyValues store) {
  private static final byte[] DEAD = {};

  /**
   * Each row's document, or an empty array if the row is dead. The snapshot must be of the block's
   * sequence.
   */
  byte[][] read() {
    byte[][] documents = readThoseLeft();
    if (Bitmaps.count(rowsOf(documents)) < block.liveRows()) {
      throw new TableAstray("a live row has no document");
    }
    return documents;
  }

  /**
   * The same from a later snapshot, in which more rows may be dead. Some of those may still get a
   * document.
   */
  byte[][] readThoseLeft() {
    byte[][] documents = new byte[keys.size()][];
    Arrays.fill(documents, DEAD);
    if (block.block().facts().isDense()) scanInto(documents);
    else getInto(documents);
    return documents;
  }

  static long[] rowsOf(byte[][] documents) {
    return Bitmaps.where(
        Bitmaps.range(documents.length, 0, documents.length), row -> documents[row].length > 0);
  }

  private void getInto(byte[][] documents) {
    for (int row = 0; row < documents.length; row++) {
      if (block.isLive(row)) take(store.getOnce(keys.get(row)), row, documents);
    }
  }

  /**
   * Reads by one scan, and skips documents added to the key range since. Other blocks hold those.
   */
  private void scanInto(byte[][] documents) {
    try (KeyValueIterator entries =
        store.scan(keys.get(0), ByteKey.after(keys.get(keys.size() - 1)), false)) {
      int row = 0;
      while (entries.next()) {
        while (keys.compare(row, entries.key()) < 0) row++;
        if (block.isLive(row) && keys.compare(row, entries.key()) == 0) {
          take(entries.value(), row, documents);
        }
      }
    }
  }

  /** A document of another size is a later one, and may be far larger. */
  private void take(byte @Nullable [] document, int row, byte[][] documents) {
    if (document != null && document.length == keys.documentBytes(row)) documents[row] = document;
  }
}
