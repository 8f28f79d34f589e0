package dev.sheaf.engine.scan;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.column.ColumnScan;
import dev.sheaf.engine.column.table.TableScan;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.route.KeyRanges;
import org.jspecify.annotations.Nullable;

/** A query's scan of one shard's columns, which is set up only if it is used. */
final class Columns {
  private final @Nullable TableScan table;
  private final Filter filter;
  private final KeyPath stored;
  private final ShardRead read;
  private @Nullable ColumnScan scan;

  /**
   * @param table null for a store that has no columns
   */
  Columns(@Nullable TableScan table, KeyPaths paths, ShardRead read) {
    this.table = table;
    this.filter = paths.filter();
    this.stored = paths.stored();
    this.read = read;
  }

  /** Whether they are in memory now. */
  boolean areWarm() {
    return table != null && table.isWarm();
  }

  /** Whether they can stay in memory once they are built. */
  boolean fit() {
    return table != null && table.fits();
  }

  ColumnScan scan() {
    if (scan == null) {
      KeyRanges keys = read.owned();
      if (stored.bounds().narrows()) {
        keys = keys.intersect(stored.bounds().ranges(stored.keys().prefix()));
      }
      scan = new ColumnScan(requireNonNull(table), filter, keys, read.limits());
    }
    return scan;
  }

  long examined() {
    return scan == null ? 0 : scan.examined();
  }
}
