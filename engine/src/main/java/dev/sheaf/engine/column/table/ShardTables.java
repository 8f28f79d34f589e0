package dev.sheaf.engine.column.table;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** One shard's tables, and the count of its commits that they are versioned by. */
public final class ShardTables {
  private final BlockCache cache;
  private final Map<Integer, Table> tables = new HashMap<>();
  private long version;
  private boolean closed;

  public ShardTables(BlockCache cache) {
    this.cache = cache;
  }

  /**
   * Counts a commit, and gives its version.
   *
   * @param changesTo a collection's changes in that commit, asked only for those with a table
   */
  public synchronized long advance(IntFunction<List<Row>> changesTo) {
    version++;
    tables.values().removeIf(Table::isClosed);
    for (Table table : tables.values()) {
      List<Row> changes = changesTo.apply(table.name().collection());
      if (changes.isEmpty()) continue;
      if (table.log(version, changes)) cache.reweigh(table);
      else cache.discard(table);
    }
    return version;
  }

  public synchronized void drop(int collection) {
    Table table = tables.remove(collection);
    if (table != null) cache.discard(table);
  }

  public synchronized void close() {
    closed = true;
    tables.values().forEach(cache::discard);
    tables.clear();
  }

  BlockCache cache() {
    return cache;
  }

  /** The collection's table, which logs every change from now on unless it is closed. */
  synchronized Table open(int collection) {
    Table table = tables.get(collection);
    if (table != null) cache.touch(table);
    if (table != null && !table.isClosed()) return table;
    table = new Table(new Table.Name(this, collection), version);
    if (closed) {
      table.close();
    } else {
      tables.put(collection, table);
      cache.add(table);
    }
    return table;
  }
}
