package dev.sheaf.engine.column;

import dev.sheaf.engine.column.table.Row;
import dev.sheaf.engine.column.table.ShardTables;
import dev.sheaf.engine.store.KeySpace;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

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
    return new ColumnVersion(tables, tables.advance(collection -> rowsOf(changes, collection)));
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

  private static List<Row> rowsOf(Collection<DocumentChange> changes, int collection) {
    List<Row> rows = new ArrayList<>();
    for (DocumentChange change : changes) {
      if (KeySpace.collectionOf(change.storedKey()) != collection) continue;
      byte[] document = change.document();
      rows.add(new Row(change.storedKey(), document == null ? 0 : document.length));
    }
    return rows;
  }
}
