package dev.sheaf.engine.column;

import dev.sheaf.engine.column.table.ShardTables;
import dev.sheaf.engine.store.KeyValues;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** The store's side of one shard's columns: it must tell them of every change to a document. */
public final class ShardColumns implements AutoCloseable {
  private final ShardTables tables;

  ShardColumns(ShardTables tables) {
    this.tables = tables;
  }

  /**
   * Gives the version to publish with the store's next snapshot, its first included. It only notes
   * the keys, and only for collections that have been scanned.
   *
   * @param changes all since the last version. Of several to one key, the last counts.
   */
  public ColumnVersion advance(Collection<DocumentChange> changes) {
    return advance(changes, null);
  }

  /**
   * @param before the store as of the last version. Without it, the tables of all a collection's
   *     periods must note each change, since any may have held the document.
   */
  public ColumnVersion advance(Collection<DocumentChange> changes, @Nullable KeyValues before) {
    return new ColumnVersion(tables, tables.advance(new CommitRows(changes, before)::in));
  }

  /** Frees a dropped collection's columns. Its documents' deletes need not be told. */
  public void drop(int collection) {
    tables.drop(collection);
  }

  /** Frees all the shard's columns. Scans under way stay right. */
  @Override
  public void close() {
    tables.close();
  }
}
