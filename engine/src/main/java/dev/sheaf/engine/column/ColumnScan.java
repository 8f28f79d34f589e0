package dev.sheaf.engine.column;

import dev.sheaf.engine.column.block.Bitmaps;
import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.column.select.BlockFrame;
import dev.sheaf.engine.column.select.DistinctValues;
import dev.sheaf.engine.column.select.FilterCompiler;
import dev.sheaf.engine.column.select.FilterCompiler.BlockFilter;
import dev.sheaf.engine.column.select.TopRows;
import dev.sheaf.engine.column.select.TopRows.SortHit;
import dev.sheaf.engine.column.table.BlockView;
import dev.sheaf.engine.column.table.TableScan;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.kernel.KernelCompiler;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.vector.Batch;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * The documents of one shard's collection that match a filter, read from its columns. Any filter
 * and any sort work, since values with no column form go to the row evaluator. For one thread.
 */
public final class ColumnScan {
  private final TableScan table;
  private final BlockFilter periods;
  private final BlockFilter filter;
  private final Set<ColumnPath> filteredFields;
  private final boolean mayFail;
  private final KeyRanges storedKeys;
  private final QueryLimits limits;
  private final Set<String> fallbacks = new HashSet<>();
  private long examined;

  /**
   * @param storedKeys the documents to consider, by their whole keys in the store
   */
  public ColumnScan(TableScan table, Filter filter, KeyRanges storedKeys, QueryLimits limits) {
    this(table, filter, storedKeys, Filter.all(), limits);
  }

  /**
   * @param periods the filter's conditions on the time of a collection with time partitions. Other
   *     rows are passed over.
   */
  public ColumnScan(
      TableScan table, Filter filter, KeyRanges storedKeys, Filter periods, QueryLimits limits) {
    this.table = table;
    FilterCompiler compiler =
        new FilterCompiler(new KernelCompiler(limits.deadline()).fork(fallbacks::add));
    this.filter = compiler.compile(filter);
    this.periods = compiler.compile(periods);
    this.filteredFields = compiler.fields();
    this.mayFail = filter.mayFail();
    this.storedKeys = storedKeys;
    this.limits = limits;
  }

  /** Whether {@link #distinct} supports the path. It does not if a part could be an array index. */
  public static boolean canListDistinct(FieldPath path) {
    return IntStream.range(1, path.length()).allMatch(part -> path.arrayIndex(part) < 0);
  }

  public long count() {
    long[] count = {0};
    forEachBlock(List.of(), (block, rows) -> count[0] += Bitmaps.count(rows));
    return count[0];
  }

  /**
   * The first documents in a sort order, whose ties go by stored key.
   *
   * @param limit at least 1
   * @param after the position of a hit in the same order, or null to start at the first
   */
  public List<SortHit> top(SortOrder sort, int limit, byte @Nullable [] after) {
    try (TopRows top = new TopRows(sort, limit, after, limits)) {
      // The documents that came last tend to have the greatest times and ids.
      boolean descends = !sort.isEmpty() && sort.fields().get(0).descending();
      forEachBlock(
          top.fields(), descends, mayFail ? (block, rows) -> rows : top::contenders, top::add);
      return top.inOrder();
    }
  }

  /** Gives each value at the path at least once. An array gives its items instead. */
  public void distinct(FieldPath path, Consumer<BsonValue> sink) {
    ColumnPath field = fieldOf(path);
    DistinctValues values = new DistinctValues(sink);
    forEachBlock(List.of(field), (block, rows) -> values.add(block, field, rows));
  }

  /** How many documents were tested against the filter. */
  public long examined() {
    return examined;
  }

  /**
   * Visits the matches a batch at a time. {@code paths} are those that the visitor is likely to
   * read.
   */
  public void forEachBatch(Collection<List<String>> paths, Consumer<Batch> visitor) {
    List<ColumnPath> fields = paths.stream().map(path -> new ColumnPath(null, path)).toList();
    forEachBlock(
        fields, (block, rows) -> BlockFrame.forEachBatch(block, rows, limits.deadline(), visitor));
  }

  /** What the filter's expressions have left to the row evaluator. */
  public Set<String> fallbacks() {
    return fallbacks;
  }

  /** Visits each block that has matching rows, with the bitmap of those rows. */
  private void forEachBlock(Collection<ColumnPath> fields, BiConsumer<BlockView, long[]> visitor) {
    forEachBlock(fields, true, (block, rows) -> rows, visitor);
  }

  /** {@code useful} picks the rows that could matter to the visitor, before the filter is tried. */
  private void forEachBlock(
      Collection<ColumnPath> fields,
      boolean newestFirst,
      BlockFilter useful,
      BiConsumer<BlockView, long[]> visitor) {
    Set<ColumnPath> wanted = new HashSet<>(filteredFields);
    wanted.addAll(fields);
    Consumer<BlockView> filtering =
        block -> {
          // An expression must fail where it would on rows.
          if (!mayFail && !filter.mayMatch(block)) return;
          long[] candidates = periods.select(block, block.liveWithin(storedKeys));
          if (Bitmaps.isEmpty(candidates)) return;
          examined += Bitmaps.count(candidates);
          long[] rows = filter.select(block, useful.select(block, candidates));
          if (!Bitmaps.isEmpty(rows)) visitor.accept(block, rows);
        };
    table.forEachBlock(wanted, newestFirst, limits.deadline(), filtering);
  }

  private static ColumnPath fieldOf(FieldPath path) {
    return new ColumnPath(null, path.parts());
  }
}
