package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.segment.SegmentFiles;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.KeyWriter;
import java.util.List;
import java.util.function.Consumer;

/** One shard's store and files, as its columns use them. Safe for many threads. */
public interface ColumnStorage {
  /** The store as of one write. */
  interface StoreSnapshot extends AutoCloseable {
    KeyValues store();

    long documents(int collection);

    @Override
    void close();
  }

  /** A live view, in which each read sees all that has been written by then. */
  KeyValues latest();

  StoreSnapshot freeze();

  /**
   * Clears the ranges and then makes the changes, atomically. All are keys of {@link
   * KeySpace#COLUMNS}.
   */
  void write(List<KeyRange> cleared, Consumer<KeyWriter> changes);

  SegmentFiles files();
}
