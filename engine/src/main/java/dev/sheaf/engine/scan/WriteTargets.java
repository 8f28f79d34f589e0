package dev.sheaf.engine.scan;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.limit.Spill;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.store.KeyValues;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Finds the documents that an update or a delete applies to. */
public final class WriteTargets {
  /** The most documents that one step examines, and so may have to sort. */
  static final int MAX_STEP_DOCUMENTS = 20_000;

  /**
   * The shard's count of documents is unsettled in the midst of a commit. So a write plans as for a
   * large collection, and takes any index that is short enough to count.
   */
  private static final long ASSUMED_DOCUMENTS = Integer.MAX_VALUE;

  /** A step's memory is bounded by its number of documents, so it never needs to spill. */
  private static final Spill NO_SPILL =
      () -> {
        throw new IllegalStateException("A search for a write's documents tried to spill");
      };

  /**
   * The matches of one step.
   *
   * @param storedKeys in ascending order. May be empty even if the search is not finished.
   * @param resumeAfter where the next step starts, or null if the search is finished
   */
  public record TargetBatch(List<byte[]> storedKeys, byte @Nullable [] resumeAfter) {}

  private final CollectionLayout layout;
  private final KeyRanges among;
  private final Filter filter;
  private final AccessPaths paths;
  private final Hint hint;
  private final FilterMatcher matcher;
  private final Deadline deadline;

  /**
   * Plans once for all steps, since planning a long {@code $in} costs more than a step.
   *
   * @param layout the collection with only the indexes that are complete in the store
   * @param among the stored keys to look at
   */
  public WriteTargets(
      CollectionLayout layout, KeyRanges among, Filter filter, Hint hint, Deadline deadline) {
    this.hint = hint;
    this.layout = layout;
    this.among = among;
    this.filter = filter.withBounds();
    this.paths =
        new AccessPaths(
            this.filter, new RowOrder(SortOrder.NONE, layout), KeyOrder.storedKeys(layout));
    this.matcher = filter.matcher(deadline);
    this.deadline = deadline;
  }

  /**
   * One bounded step of the search, by the best index. Nothing is left open, so the caller may then
   * write.
   *
   * @param after a stored key to go on from, or null to start at the first
   * @param limit the most matches to find, at least 1
   * @param enough asked after each document, to end the step early
   */
  public TargetBatch next(
      KeyValues store, byte @Nullable [] after, int limit, BooleanSupplier enough) {
    QueryLimits limits = new QueryLimits(deadline, new MemoryBudget(Long.MAX_VALUE), NO_SPILL);
    ShardRead read =
        new ShardRead(
            layout,
            among,
            store,
            index -> index.multikeyFields(store),
            () -> ASSUMED_DOCUMENTS,
            null,
            limits);
    List<byte[]> keys = new ArrayList<>();
    int documents = 0;
    try (OrderedScan candidates =
        new OrderedScan(read, paths, hint, null, after, MAX_STEP_DOCUMENTS)) {
      for (ScanRow row = candidates.next(); row != null; row = candidates.next()) {
        if (matcher.matches(row.document())) keys.add(row.storedKey());
        documents++;
        if (keys.size() == limit || documents == MAX_STEP_DOCUMENTS || enough.getAsBoolean()) {
          return new TargetBatch(keys, row.storedKey());
        }
      }
    }
    return new TargetBatch(keys, null);
  }

  /**
   * The stored key of the first match in an order, or null. It is one step, however long that
   * takes.
   */
  public byte @Nullable [] first(KeyValues store, SortOrder sort) {
    QueryLimits limits =
        new QueryLimits(deadline, new MemoryBudget(MemoryBudget.DEFAULT_BYTES), NO_SPILL);
    ShardRead read =
        new ShardRead(
            layout,
            among,
            store,
            index -> index.multikeyFields(store),
            () -> ASSUMED_DOCUMENTS,
            matcher,
            limits);
    AccessPaths inOrder =
        new AccessPaths(filter, new RowOrder(sort, layout), KeyOrder.storedKeys(layout));
    try (OrderedScan matches = new OrderedScan(read, inOrder, hint, null, null, 1)) {
      ScanRow first = matches.next();
      return first == null ? null : first.storedKey();
    }
  }
}
