package dev.sheaf.engine.scan;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.Periods;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The time partitions (periods) of one shard that can hold a filter's matches. */
final class NamedPeriods {

  private final Periods periods;
  private final AccessPath path;
  private final List<KeyRange> named;
  private final KeyValues store;

  private NamedPeriods(Periods periods, AccessPath path, List<KeyRange> named, KeyValues store) {
    this.periods = periods;
    this.path = path;
    this.named = named;
    this.store = store;
  }

  /** Returns null unless the collection has periods and the filter matches only dated documents. */
  static @Nullable NamedPeriods of(AccessPaths paths, ShardRead read) {
    Periods periods = read.layout().periods().orElse(null);
    if (periods == null) return null;
    AccessPath path = paths.through(read, periods.index());
    if (!path.bounds().narrows() || !path.keys().multikey().isEmpty()) return null;
    List<KeyRange> named = path.ranges().list();
    KeyRange dated = periods.dated();
    boolean onlyDates = named.stream().allMatch(range -> covers(dated, range));
    return onlyDates ? new NamedPeriods(periods, path, named, read.store()) : null;
  }

  /** The access path through the periods' index. */
  AccessPath path() {
    return path;
  }

  /** Those of a filter's conditions that name the periods. */
  Filter conditionsIn(Filter filter) {
    List<Filter> conjuncts = filter.conjuncts();
    return new Filter.And(
        path.bounds().sought().stream()
            .mapToObj(conjuncts::get)
            .filter(each -> !each.hasExpr())
            .toList());
  }

  /**
   * Whether one of the filter's time ranges covers most of the time that the shard's documents
   * span.
   */
  boolean holdMost() {
    long all = periodsSpanned(periods.dated());
    return named.stream().anyMatch(range -> 2 * periodsSpanned(range) > all);
  }

  /** The share of the shard's time that lies between the first and the last period named. */
  double share() {
    if (named.isEmpty()) return 0;
    KeyRange hull = new KeyRange(named.get(0).from(), named.get(named.size() - 1).to());
    return (double) periodsSpanned(hull) / Math.max(1, periodsSpanned(periods.dated()));
  }

  private long periodsSpanned(KeyRange range) {
    byte[] first = firstIn(range, false);
    byte[] last = firstIn(range, true);
    return first == null || last == null ? 0 : periods.ofEntry(last) - periods.ofEntry(first) + 1;
  }

  private byte @Nullable [] firstIn(KeyRange range, boolean descending) {
    try (KeyValueIterator entries = store.scan(range.from(), range.to(), descending)) {
      return entries.next() ? entries.key() : null;
    }
  }

  private static boolean covers(KeyRange outer, KeyRange inner) {
    return Arrays.compareUnsigned(outer.from(), inner.from()) <= 0
        && Arrays.compareUnsigned(inner.to(), outer.to()) <= 0;
  }
}
