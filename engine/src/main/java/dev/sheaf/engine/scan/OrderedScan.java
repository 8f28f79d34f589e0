package dev.sheaf.engine.scan;

import dev.sheaf.engine.column.table.TableScan;
import dev.sheaf.engine.scan.Costs.Demand;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A shard's matches in the order of their positions. If the path that gives that order turns out to
 * hold few matches, the scan goes on from the same position by a plan that finds them sooner.
 */
public final class OrderedScan implements ShardScan {
  /** Any other plan would have to sort and fetch each row, so one miss for each is no waste. */
  private static final long ROW_WORTH_NANOS = 2 * (Costs.ENTRY + Costs.FETCH);

  private final ShardRead read;
  private final AccessPathSelector selector;
  private final LazyColumnScan columns;
  private final RowOrder positions;
  private final long wanted;
  private final ScanPlan first;
  private final BooleanSupplier givesUp = this::findsCheaperPlan;

  /** The rows that the first plan must read before it can give one. */
  private final long leadRows;

  private ScanPlan plan;
  private @Nullable ScanPlan cheaper;
  private OrderedRows rows;
  private byte @Nullable [] last;
  private long given;

  /** How much the walk may waste before other plans are priced again. */
  private long patienceNanos;

  OrderedScan(
      ShardRead read,
      AccessPaths paths,
      Hint hint,
      @Nullable TableScan table,
      byte @Nullable [] after,
      long wanted) {
    if (after != null) paths.positions().check(after);
    this.read = read;
    this.columns = new LazyColumnScan(table, paths, read);
    Demand demand = read.isForWrite() ? Demand.DOCUMENT : Demand.POSITION;
    this.selector = new AccessPathSelector(paths, read, columns, hint, demand);
    this.positions = paths.positions();
    this.last = after;
    this.wanted = wanted;
    this.first = selector.inOrder(wanted);
    this.plan = first;
    this.leadRows =
        first.branches() + (first.isInOrder() ? 0 : Math.min(wanted, SortedRows.FIRST_PASS_ROWS));
    this.patienceNanos = first.isGamble() ? Costs.SHORT_READ : Long.MAX_VALUE;
    this.rows = open();
  }

  /** The next row, or null once the matches have ended or the wanted number was given. */
  public @Nullable ScanRow next() {
    if (given == wanted) return null;
    ScanRow row = rows.next(givesUp);
    if (row == null && cheaper != null) {
      rows.close();
      plan = cheaper;
      cheaper = null;
      patienceNanos = Long.MAX_VALUE;
      rows = open();
      row = rows.next(givesUp);
    }
    if (row != null) {
      last = row.position();
      given++;
    }
    return row;
  }

  /** Whether the first plan gives rows in order from an index or the stored keys, with no sort. */
  public boolean isInOrder() {
    return first.isInOrder();
  }

  private boolean findsCheaperPlan() {
    long wasted = wastedNanos();
    if (cheaper == null && wasted >= patienceNanos) {
      cheaper = selector.cheaperThan(first, wasted);
      patienceNanos = selector.patienceAfter(wasted);
    }
    return cheaper != null;
  }

  private long wastedNanos() {
    return read.spentNanos() - ROW_WORTH_NANOS * (leadRows + given);
  }

  private OrderedRows open() {
    if (ScoredRows.areNeeded(plan, positions)) {
      return new ScoredRows(read, plan.paths().get(0), positions, last);
    }
    return plan.isInOrder()
        ? new MergedRows(read, plan, positions, last)
        : new SortedRows(read, plan, positions, columns, last, wanted - given);
  }

  @Override
  public boolean isScan() {
    return first.isScan();
  }

  @Override
  public String accessPath() {
    return plan.equals(first) ? describe(first) : describe(first) + "; then " + describe(plan);
  }

  private static String describe(ScanPlan plan) {
    if (plan.isInOrder()) return plan.describe() + ", in order";
    return plan.describe() + (plan.isPartlyInOrder() ? ", partly in order" : ", top-k sort");
  }

  @Override
  public long examined() {
    return read.examined() + columns.examined();
  }

  @Override
  public long countedBytes() {
    return read.countedBytes();
  }

  @Override
  public void close() {
    rows.close();
    columns.noteSpentWithout(wastedNanos());
  }
}
