package dev.sheaf.engine.scan;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.Limits;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.Spill;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.store.KeyValues;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds what an update or a delete applies to. The answer depends on the store's content alone. */
public final class Matches {
  /** These two keep a step short, since the shard's other writes wait for it. */
  static final int MAX_STEP_DOCUMENTS = 20_000;

  private static final long MAX_STEP_BYTES = 64L << 20;

  /** What a step holds is bounded by its documents, so it has no budget to reach. */
  private static final Spill NO_SPILL =
      () -> {
        throw new IllegalStateException("A search for a write's documents tried to spill");
      };

  /**
   * @param storedKeys in ascending order; there may be none, though the search is not finished
   * @param resumeAfter where the next step starts, or null if the search is finished
   */
  public record Found(List<byte[]> storedKeys, byte @Nullable [] resumeAfter) {}

  private Matches() {}

  /**
   * One bounded step of the search, by the best index. Nothing is left open, so the caller may then
   * write.
   *
   * @param layout the collection with only the indexes that are complete in this store
   * @param among the stored keys to look at
   * @param after a stored key to go on from, or null to start at the first
   * @param limit the most matches to find, at least 1
   */
  public static Found next(
      CollectionLayout layout,
      KeyRanges among,
      KeyValues store,
      Filter filter,
      byte @Nullable [] after,
      int limit,
      Deadline deadline) {
    Limits limits = new Limits(deadline, new MemoryBudget(Long.MAX_VALUE), NO_SPILL);
    ShardRead read =
        new ShardRead(layout, among, store, index -> index.multikeyFields(store), null, limits);
    Positions positions = new Positions(SortOrder.NONE, layout);
    KeyPaths paths = new KeyPaths(filter, positions, KeyOrder.storedKeys(layout));
    FilterMatcher matcher = filter.matcher(deadline);
    List<byte[]> keys = new ArrayList<>();
    int documents = 0;
    long bytes = 0;
    try (OrderedScan candidates = new OrderedScan(read, paths, null, after, MAX_STEP_DOCUMENTS)) {
      for (ScanRow row = candidates.next(); row != null; row = candidates.next()) {
        byte[] document = row.document();
        if (matcher.matches(document)) keys.add(row.storedKey());
        documents++;
        bytes += document.length;
        if (keys.size() == limit || documents == MAX_STEP_DOCUMENTS || bytes > MAX_STEP_BYTES) {
          return new Found(keys, row.storedKey());
        }
      }
    }
    return new Found(keys, null);
  }
}
