package dev.sheaf.engine.scan;

import dev.sheaf.engine.column.select.FilterCompiler;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.index.IndexOptions;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.text.TextSearch;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The candidate access paths for one filter, each worked out once for all shards. */
final class AccessPaths {
  private static final BitSet NO_ARRAYS = new BitSet();

  private final Filter filter;
  private final RowOrder positions;
  private final AccessPath stored;
  private final boolean suitsColumns;

  /** False for one branch of an {@code $or}. */
  private final boolean isWhole;

  private final @Nullable TextSearch search;
  private final Map<Variant, AccessPath> byIndex = new ConcurrentHashMap<>();
  private final Map<Integer, List<AccessPaths>> byBranch = new ConcurrentHashMap<>();

  private record Variant(int index, BitSet multikey) {}

  AccessPaths(Filter filter, RowOrder positions, KeyOrder storedKeys) {
    this(filter, positions, storedKeys, true);
  }

  private AccessPaths(Filter filter, RowOrder positions, KeyOrder storedKeys, boolean isWhole) {
    this.filter = filter;
    this.positions = positions;
    this.isWhole = isWhole;
    this.search = filter.textSearch();
    this.suitsColumns = FilterCompiler.suits(filter) && positions.sort().scoredBy() == null;
    this.stored = AccessPath.of(storedKeys, filter, positions);
  }

  /**
   * The text index to read, unless the stored keys narrow the search too. Testing a document for
   * terms costs far more than {@link Costs} assumes.
   */
  Optional<IndexSpec> textIndexIn(CollectionLayout layout) {
    if (search == null || stored.bounds().narrows()) return Optional.empty();
    return layout.indexes().stream()
        .filter(
            index ->
                index.options().text() != null
                    && !index.hidden()
                    && canAnswer(index)
                    && through(layout, index, NO_ARRAYS).bounds().narrows())
        .findAny();
  }

  /** False for an index that may lack some of the matches. */
  private boolean canAnswer(IndexSpec index) {
    IndexOptions options = index.options();
    if (options.areNone()) return true;
    return (options.text() == null || (search != null && search.index().equals(options.text())))
        && options.holdAllOf(filter);
  }

  Filter filter() {
    return filter;
  }

  boolean suitsColumns() {
    return suitsColumns;
  }

  AccessPath stored() {
    return stored;
  }

  RowOrder positions() {
    return positions;
  }

  /** The stored keys, and each visible index that narrows the search or gives the sort's order. */
  List<AccessPath> on(ShardRead read) {
    List<AccessPath> paths = new ArrayList<>(List.of(stored));
    if (stored.isLookup()) return paths;
    CollectionLayout layout = read.layout();
    for (IndexSpec index : layout.indexes()) {
      if (index.hidden()
          || !layout.holdsEntries(index)
          || (index.options().text() == null && !mayServe(index.entryKey().field(0)))
          || !canAnswer(index)) {
        continue;
      }
      AccessPath path = through(layout, index, NO_ARRAYS);
      // Arrays only make an index less useful, so the store is asked only about a useful one.
      if (isUseful(path)) path = through(read, index);
      // A document with no term or shape has no entry, so such an index cannot be read for its
      // order alone.
      if (index.options().derivesEntries() ? path.bounds().narrows() : isUseful(path)) {
        paths.add(path);
      }
    }
    return paths;
  }

  /**
   * For each {@code $or} that no single path answers, one path for each of its clauses, if every
   * clause has one.
   *
   * @param allowed gives the paths that a clause may take
   */
  List<List<AccessPath>> unionsOn(
      ShardRead read, List<AccessPath> single, Function<AccessPaths, List<AccessPath>> allowed) {
    List<List<AccessPath>> unions = new ArrayList<>();
    List<Filter> conjuncts = filter.conjuncts();
    for (int i = 0; i < conjuncts.size(); i++) {
      int conjunct = i;
      if (conjuncts.get(i) instanceof Filter.Or or
          && single.stream().noneMatch(path -> path.bounds().answers(conjunct))) {
        unionOf(byBranch.computeIfAbsent(i, absent -> branchesOf(or)), read, allowed)
            .ifPresent(unions::add);
      }
    }
    return unions;
  }

  private List<AccessPaths> branchesOf(Filter.Or or) {
    return or.clauses().stream()
        .map(each -> new AccessPaths(each, positions, stored.keys(), false))
        .toList();
  }

  private static Optional<List<AccessPath>> unionOf(
      List<AccessPaths> branches, ShardRead read, Function<AccessPaths, List<AccessPath>> allowed) {
    List<AccessPath> union = new ArrayList<>();
    for (AccessPaths branch : branches) {
      read.limits().deadline().check();
      Optional<AccessPath> best =
          allowed.apply(branch).stream()
              .filter(path -> path.bounds().narrows())
              .max(
                  Comparator.comparingInt((AccessPath path) -> path.bounds().pointFields())
                      .thenComparingInt(path -> path.bounds().sought().cardinality()));
      if (best.isEmpty()) return Optional.empty();
      union.add(best.get());
    }
    return Optional.of(union);
  }

  /**
   * The path through the index, useful or not. The stored keys stand in for one that has no
   * entries, or may lack matches.
   */
  AccessPath through(ShardRead read, IndexSpec index) {
    CollectionLayout layout = read.layout();
    if (!layout.holdsEntries(index) || !canAnswer(index)) return stored;
    if (!index.options().derivesEntries()) {
      return through(layout, index, read.multikeyFields(index));
    }
    // An entry's score is for one term. Only the path of a whole filter adds them up.
    boolean isScored =
        isWhole
            && search != null
            && (positions.sort().scoredBy() == null
                || positions.sort().scoredBy().asSortKey().equals(search.asSortKey()));
    AccessPath path =
        through(
            layout,
            index,
            BitSet.valueOf(new long[] {isScored || index.options().text() == null ? 0b01 : 0b11}));
    return path.bounds().narrows() ? path : stored;
  }

  private AccessPath through(CollectionLayout layout, IndexSpec index, BitSet multikey) {
    return byIndex.computeIfAbsent(
        new Variant(index.id(), multikey),
        absent -> AccessPath.of(KeyOrder.of(layout, index, multikey), filter, positions));
  }

  private boolean isUseful(AccessPath path) {
    return path.bounds().narrows() || (positions.sortSlots() > 0 && path.ordering().helps());
  }

  /** A cheap first test, since most of a collection's indexes have nothing to do with a query. */
  private boolean mayServe(KeyField leading) {
    return positions.slots().get(0).path().equals(leading.path()) || names(filter, leading.path());
  }

  private static boolean names(Filter filter, FieldPath path) {
    if (filter instanceof Filter.Field field) return path.startsWith(field.path());
    if (filter instanceof Filter.Not not) return names(not.clause(), path);
    List<Filter> clauses = List.of();
    if (filter instanceof Filter.And and) clauses = and.clauses();
    if (filter instanceof Filter.Or or) clauses = or.clauses();
    for (Filter clause : clauses) {
      if (names(clause, path)) return true;
    }
    return false;
  }
}
