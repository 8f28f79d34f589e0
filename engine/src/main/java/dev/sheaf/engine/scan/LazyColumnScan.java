package dev.sheaf.engine.scan;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.column.ColumnScan;
import dev.sheaf.engine.column.table.TableScan;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.route.KeyRanges;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A query's scan of one shard's columns, which is priced and set up only on demand.
 *
 * <p>Columns may first need <i>upkeep</i>: to take in the writes that are in no segment yet. That
 * may be too dear for one narrow query, but pays off for those that follow. So the shard adds up
 * what queries lose by doing without the columns, and takes that off the upkeep's price. A query
 * that is repeated thus ends up on the columns, and a rare one stays on its index.
 */
final class LazyColumnScan {
  /** A query is charged half of the upkeep, since later ones gain from it too. */
  private static final int UPKEEP_SHARE = 2;

  /** A query does upkeep for the sake of others only if it has this many times the time for it. */
  private static final int TIME_MARGIN = 4;

  /** In nanoseconds. {@code charged} is the scan and this query's part of the upkeep. */
  private record ColumnPrice(long scan, long upkeep, long charged) {}

  private final @Nullable TableScan table;
  private final Filter filter;
  private final AccessPath stored;
  private final ShardRead read;
  private final @Nullable NamedPeriods periods;

  private @Nullable ColumnPrice price;
  private @Nullable ColumnScan scan;

  /**
   * @param table null for a store that has no columns
   */
  LazyColumnScan(@Nullable TableScan table, AccessPaths paths, ShardRead read) {
    this.table = table != null && paths.suitsColumns() ? table : null;
    this.filter = paths.filter();
    this.stored = paths.stored();
    this.read = read;
    this.periods = this.table == null ? null : NamedPeriods.of(paths, read);
  }

  /** The periods that the filter names, or null if it names none. */
  @Nullable NamedPeriods periods() {
    return periods;
  }

  /** Whether there are columns for this query. */
  boolean exist() {
    return table != null;
  }

  /** What the scan would cost this query. Only for columns that {@link #exist}. */
  long nanos() {
    if (price == null) price = priceOf(requireNonNull(table));
    return price.charged();
  }

  /** Notes what the query cost by another plan, if the columns lost to that for their upkeep. */
  void noteSpentWithout(long nanos) {
    if (price == null || scan != null || price.upkeep() == 0) return;
    long lost = nanos - Math.max(Costs.SHORT_READ, price.scan());
    if (lost > 0) requireNonNull(table).addLostNanos(lost);
    price = null;
  }

  ColumnScan scan() {
    if (scan == null) {
      KeyRanges keys = read.owned();
      if (stored.bounds().narrows()) {
        keys = keys.intersect(stored.ranges());
      }
      scan =
          new ColumnScan(
              requireNonNull(table),
              filter,
              keys,
              periods == null ? Filter.all() : periods.conditionsIn(filter),
              read.limits());
      // Done first, so that upkeep which fails is not tried by every query that follows.
      requireNonNull(table).clearLostNanos();
    }
    return scan;
  }

  private ColumnPrice priceOf(TableScan whole) {
    long documents = read.documents();
    long rows = periods == null ? documents : (long) (documents * periods.share());
    TableScan.Backlog backlog = whole.backlog();
    long upkeep = Math.min(Costs.FETCH * backlog.writes(), Costs.ROW * documents);
    long scan =
        Costs.ofColumns(rows)
            + Costs.ROW * Math.max(0, documents - backlog.builtRows().orElse(documents));
    long timeLeft = TimeUnit.MILLISECONDS.toNanos(read.limits().deadline().remainingMillis());
    long share =
        timeLeft < TIME_MARGIN * upkeep
            ? upkeep
            : Math.max(0, upkeep / UPKEEP_SHARE - whole.lostNanos());
    return new ColumnPrice(scan, upkeep, scan + share);
  }

  long examined() {
    return scan == null ? 0 : scan.examined();
  }
}
