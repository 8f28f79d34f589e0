package dev.sheaf.engine.scan;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.route.KeyBounds;
import dev.sheaf.engine.scan.Costs.Demand;
import dev.sheaf.engine.scan.PathRace.PathTally;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Chooses how to read one shard, by {@link Costs}. The plan to beat is a <i>full scan</i>, of the
 * columns or else of the rows, whose cost follows from the number of documents. A path's cost is
 * found by counting its keys, for no more than a fraction of what the full scan would take.
 *
 * <p>A path that gives the sort's order cannot be priced in advance, since that depends on where
 * its matches lie. It is walked until it has wasted as much as another plan costs in all.
 */
final class AccessPathSelector {
  /** Counting one path's keys may take a quarter of the cost that the path has to beat. */
  private static final int PLANNING_SHARE = 4;

  /** So many keys are always worth counting, since that costs less than starting any scan. */
  private static final int MIN_COUNTED_KEYS = 128;

  /** Planning runs on a request's thread or in a shard's turn, so it stops at about 10 ms. */
  private static final int MAX_COUNTED_KEYS = 32_768;

  /** A plan with more keys runs in the scan pool. */
  private static final int SCAN_KEYS = 2048;

  /** A reader that wants more rows is an export or an aggregation, not a page. */
  private static final int MAX_PAGE_ROWS = 16_384;

  private static final Comparator<AccessPath> BY_FIT =
      Comparator.comparingInt((AccessPath path) -> path.bounds().sought().cardinality())
          .thenComparing(path -> path.ordering().isTotal())
          // Neither stored keys nor exact bounds need a get to test each key.
          .thenComparing(path -> path.keys().index() == null || path.bounds().exact());

  private final ShardRead read;
  private final LazyColumnScan columns;
  private final Demand demand;
  private final AccessPath stored;
  private final int conjuncts;

  /**
   * Whether a hint or a text search calls for an index that this shard has, so that no other is
   * considered.
   */
  private final boolean isForced;

  private final boolean isLookup;
  private final List<AccessPath> single;
  private final List<List<AccessPath>> narrowing = new ArrayList<>();

  AccessPathSelector(
      AccessPaths paths, ShardRead read, LazyColumnScan columns, Hint hint, Demand demand) {
    this.read = read;
    this.columns = columns;
    this.demand = demand;
    this.stored = paths.stored();
    this.conjuncts = paths.filter().conjuncts().size();
    IndexSpec hinted =
        (hint.isNone() ? paths.textIndexIn(read.layout()) : hint.indexIn(read.layout()))
            .orElse(null);
    this.isForced = hinted != null;
    Function<AccessPaths, List<AccessPath>> allowed =
        each -> {
          if (hinted != null) return List.of(each.through(read, hinted));
          return hint.isNatural() ? List.of(each.stored()) : each.on(read);
        };
    this.single = new ArrayList<>(allowed.apply(paths));
    this.isLookup = single.get(0).isLookup();
    // The best fit comes first and wins ties. The sort is stable, so stored keys win among equals.
    single.sort(BY_FIT.reversed());
    for (AccessPath path : single) {
      if (path.bounds().narrows()) narrowing.add(List.of(path));
    }
    if (!isLookup) narrowing.addAll(paths.unionsOn(read, single, allowed));
  }

  /** Plans for a reader that wants rows in order, and may stop early. */
  ScanPlan inOrder(long wanted) {
    AccessPath ordered = null;
    for (AccessPath path : single) {
      if (ordered == null && path.ordering().helps()) ordered = path;
    }
    if (ordered == null || isLookup) return inAnyOrder(true);
    if (!seeksMost(ordered)) {
      ScanPlan better = isForced ? inAnyOrder(false) : betterThanWalking(ordered, wanted);
      if (better != null) return better;
      if (straysFromPeriods(ordered)) return inAnyOrder(true);
    }
    KeyBounds bounds = ordered.bounds();
    boolean seeksAll = bounds.sought().cardinality() == conjuncts;
    boolean sure = seeksAll && bounds.exact() && ordered.ordering().isTotal();
    boolean isScan =
        (!seeksAll && bounds.pointFields() == 0)
            || (wanted > MAX_PAGE_ROWS && isLong(List.of(ordered)));
    return new ScanPlan(List.of(ordered), false, isScan, !sure && !isForced);
  }

  /** Plans for a reader that has to see every match. */
  ScanPlan inAnyOrder(boolean takesColumns) {
    if (isLookup) return new ScanPlan(single, false, false, false);
    if (isForced) {
      List<AccessPath> paths = narrowing.isEmpty() ? single : narrowing.get(0);
      // Each step of a write would sort all these keys again, and a step must stay short.
      if (read.isForWrite() && hasMoreKeys(paths, MAX_COUNTED_KEYS)) return fullScan(false);
      return new ScanPlan(paths, false, isLong(paths), false);
    }
    if (narrowing.isEmpty()) return fullScan(takesColumns && columns.exist());
    try (PathRace race = new PathRace(read, narrowing, demand)) {
      PathTally best = race.cheapest(Costs.SHORT_READ, MIN_COUNTED_KEYS);
      if (best != null) return planOf(best);
      boolean byColumns = takesColumns && columns.exist();
      long toBeat = fullScanNanos(byColumns);
      best = race.cheapest(toBeat, keysWorthCounting(toBeat));
      // A path that was too long to count may lose to columns, but seldom to reading every row.
      if (best == null && !byColumns) best = race.leastWithin(toBeat, Integer.MAX_VALUE);
      return best != null ? planOf(best) : fullScan(byColumns);
    }
  }

  /** A plan that costs no more than the walk has wasted, or null if there is none. */
  @Nullable ScanPlan cheaperThan(ScanPlan walk, long wastedNanos) {
    boolean byColumns = columns.exist();
    long full = fullScanNanos(byColumns);
    long toBeat = Math.min(wastedNanos, full);
    List<List<AccessPath>> others = new ArrayList<>(narrowing);
    others.remove(walk.paths());
    try (PathRace race = new PathRace(read, others, demand)) {
      PathTally best = race.cheapest(toBeat, keysWorthCounting(toBeat));
      if (best != null) return planOf(best);
    }
    ScanPlan scan = fullScan(byColumns);
    return full <= wastedNanos && !scan.paths().equals(walk.paths()) ? scan : null;
  }

  /** How much a walk may have wasted when {@link #cheaperThan} is next worth asking. */
  long patienceAfter(long wastedNanos) {
    long full = fullScanNanos(columns.exist());
    return full > wastedNanos ? Math.min(full, 2 * wastedNanos) : 2 * wastedNanos;
  }

  /**
   * If another path leaves k of n documents, a walk that ignores it passes about n / k keys for
   * each row. So the walk is the worse choice while k is below the root of n times the rows wanted.
   */
  private @Nullable ScanPlan betterThanWalking(AccessPath ordered, long wanted) {
    try (PathRace race = new PathRace(read, narrowing, demand)) {
      PathTally best = race.cheapest(Costs.SHORT_READ, MIN_COUNTED_KEYS);
      if (best != null) return planOf(best);
      boolean byColumns = columns.exist();
      long full = fullScanNanos(byColumns);
      double few = Math.max(MIN_COUNTED_KEYS, Math.sqrt((double) wanted * read.documents()));
      int keys = (int) Math.min(few, keysWorthCounting(full));
      best = race.cheapest(keys * (Costs.ENTRY + Costs.FETCH), keys);
      if (best == null || best.paths().equals(List.of(ordered))) return null;
      return best.nanos() <= full ? planOf(best) : fullScan(byColumns);
    }
  }

  private ScanPlan fullScan(boolean byColumns) {
    return byColumns ? ScanPlan.COLUMNS : new ScanPlan(List.of(stored), false, true, false);
  }

  private long fullScanNanos(boolean byColumns) {
    return Math.max(Costs.SHORT_READ, byColumns ? columns.nanos() : Costs.ROW * read.documents());
  }

  private static int keysWorthCounting(long nanosToBeat) {
    long keys = nanosToBeat / PLANNING_SHARE / Costs.ENTRY;
    return (int) Math.max(MIN_COUNTED_KEYS, Math.min(keys, MAX_COUNTED_KEYS));
  }

  private static ScanPlan planOf(PathTally tally) {
    return new ScanPlan(tally.paths(), false, tally.keys() > SCAN_KEYS, false);
  }

  private boolean isLong(List<AccessPath> paths) {
    boolean narrows = paths.get(0).bounds().narrows();
    return narrows ? hasMoreKeys(paths, SCAN_KEYS) : read.documents() > SCAN_KEYS;
  }

  private boolean hasMoreKeys(List<AccessPath> paths, int keys) {
    try (PathRace race = new PathRace(read, List.of(paths), Demand.COUNT)) {
      return race.cheapest(Long.MAX_VALUE, keys) == null;
    }
  }

  /** Whether this path's ranges use every condition that any other path's ranges use. */
  private boolean seeksMost(AccessPath path) {
    for (List<AccessPath> other : narrowing) {
      if (other.size() > 1 || !seeksAllOf(path, other.get(0))) return false;
    }
    return true;
  }

  /** Whether the path would spend most of its time in periods that the filter rules out. */
  private boolean straysFromPeriods(AccessPath path) {
    NamedPeriods periods = columns.periods();
    return periods != null && !seeksAllOf(path, periods.path()) && !periods.holdMost();
  }

  private static boolean seeksAllOf(AccessPath path, AccessPath other) {
    BitSet beyond = (BitSet) other.bounds().sought().clone();
    beyond.andNot(path.bounds().sought());
    return beyond.isEmpty();
  }
}
