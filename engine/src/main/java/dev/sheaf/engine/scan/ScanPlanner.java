package dev.sheaf.engine.scan;

import dev.sheaf.engine.column.table.TableScan;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.scan.Costs.Demand;
import dev.sheaf.engine.sort.SortOrder;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Plans one query on the shards of one collection. What the shards have in common, the compiled
 * filter and the key ranges, is worked out once. Safe for many threads.
 *
 * <p>Planning may count some keys in the store, but reads no document and leaves nothing open.
 */
public final class ScanPlanner {
  private final Filter filter;
  private final SortOrder sort;
  private final QueryLimits limits;
  private final Hint hint;
  private final FilterMatcher matcher;
  private final Map<Integer, AccessPaths> byCollection = new ConcurrentHashMap<>(2);

  public ScanPlanner(Filter filter, SortOrder sort, QueryLimits limits, Hint hint) {
    this.hint = hint;
    this.filter = filter.withBounds();
    this.sort = sort;
    this.limits = limits;
    this.matcher = filter.matcher(limits.deadline());
  }

  /**
   * The matches in the sort's order. Ties, and all rows of an unsorted query, go by stored key.
   *
   * @param after a {@link ScanRow#position} to go on from, which any shard may have given
   * @param wanted the most rows to give
   */
  public OrderedScan ordered(
      ShardSnapshot snapshot, CollectionLayout layout, byte @Nullable [] after, long wanted) {
    return new OrderedScan(
        read(snapshot, layout), pathsIn(layout), hint, tableOf(snapshot, layout), after, wanted);
  }

  /** The matches in whatever order is fastest, for a reader of their fields. */
  public UnorderedScan unordered(ShardSnapshot snapshot, CollectionLayout layout) {
    return inAnyOrder(snapshot, layout, Demand.DOCUMENT);
  }

  /** The same for a reader that only counts them, which an index may do with no document. */
  public UnorderedScan counting(ShardSnapshot snapshot, CollectionLayout layout) {
    return inAnyOrder(snapshot, layout, Demand.COUNT);
  }

  private UnorderedScan inAnyOrder(ShardSnapshot snapshot, CollectionLayout layout, Demand demand) {
    return new UnorderedScan(
        read(snapshot, layout), pathsIn(layout), hint, tableOf(snapshot, layout), demand);
  }

  private ShardRead read(ShardSnapshot snapshot, CollectionLayout layout) {
    return new ShardRead(
        layout,
        layout.ownedKeys(snapshot.shard()),
        snapshot.store(),
        snapshot::multikeyFields,
        () -> snapshot.documents(layout.id()),
        matcher,
        limits);
  }

  private AccessPaths pathsIn(CollectionLayout layout) {
    return byCollection.computeIfAbsent(
        layout.id(),
        id -> new AccessPaths(filter, new RowOrder(sort, layout), KeyOrder.storedKeys(layout)));
  }

  private static TableScan tableOf(ShardSnapshot snapshot, CollectionLayout layout) {
    return snapshot.columns().table(snapshot.store(), layout.id());
  }
}
