package dev.sheaf.engine.column.table;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** One shard's tables, and the count of its commits that they are versioned by. */
public final class ShardTables {
  /** A table that did not fit may do so later, when it has shrunk or others have gone cold. */
  private static final int ASKS_BEFORE_RETRY = 32;

  private final BlockCache cache;
  private final Map<Integer, Table> tables = new HashMap<>();

  /**
   * For each collection whose table was evicted as it was made, the asks until it is tried again.
   */
  private final Map<Integer, Integer> oversized = new HashMap<>();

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
    oversized.remove(collection);
    Table table = tables.remove(collection);
    if (table != null) cache.discard(table);
  }

  public synchronized void close() {
    closed = true;
    tables.values().forEach(cache::discard);
    tables.clear();
  }

  synchronized boolean isWarm(int collection) {
    Table table = tables.get(collection);
    return table != null && table.hasState();
  }

  synchronized boolean fits(int collection) {
    return oversized.computeIfPresent(collection, (id, asks) -> asks > 0 ? asks - 1 : null) == null;
  }

  synchronized void noteFit(int collection, boolean fitted) {
    if (fitted) oversized.remove(collection);
    else oversized.put(collection, ASKS_BEFORE_RETRY);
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
