package dev.sheaf.engine.view;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.value.ByteKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What a change to one base document does to a view. */
public final class ViewUpdate {
  private record RowIdentity(ByteKey key, ByteKey value) {
    RowIdentity(RowChange row) {
      this(new ByteKey(row.key()), new ByteKey(row.value()));
    }
  }

  private final List<RowChange> rows;
  private final BooleanSupplier abandoned;
  private int skipped;
  private @Nullable Refusal reason;

  /**
   * Null stands for no document. This never throws a refusal: see {@link #reason}.
   *
   * @param abandoned once this is true the work ends soon, and its result means nothing
   */
  public ViewUpdate(
      ViewPipeline pipeline,
      CollectionLayout layout,
      byte @Nullable [] old,
      byte @Nullable [] now,
      BooleanSupplier abandoned) {
    this.abandoned = abandoned;
    rows = difference(rowsOf(pipeline, layout, old, false), rowsOf(pipeline, layout, now, true));
  }

  /** The removals, then the additions. Rows that both versions give are in neither. */
  public List<RowChange> rows() {
    return rows;
  }

  /** The change in the number of base documents that the view skips: 1, 0 or -1. */
  public int skipped() {
    return skipped;
  }

  /** Why the view cannot take the new version. */
  public Optional<Refusal> reason() {
    return Optional.ofNullable(reason);
  }

  private List<RowChange> rowsOf(
      ViewPipeline pipeline, CollectionLayout layout, byte @Nullable [] document, boolean adds) {
    try {
      return document == null ? List.of() : pipeline.rowsOf(layout, document, adds, abandoned);
    } catch (RuntimeException | StackOverflowError failure) {
      // Catch bugs too. An exception would stop the base's shard at this write on every instance.
      skipped += adds ? 1 : -1;
      if (adds) {
        reason =
            failure instanceof Refusal refusal
                ? refusal
                : new Refusal(ErrorCode.PIPELINE_FAILED, "The pipeline failed on it: " + failure);
      }
      return List.of();
    }
  }

  static List<RowChange> difference(List<RowChange> removed, List<RowChange> added) {
    if (removed.isEmpty()) return added;
    if (added.isEmpty()) return removed;
    List<RowChange> changes = without(removed, added);
    changes.addAll(without(added, removed));
    return changes;
  }

  private static List<RowChange> without(List<RowChange> rows, List<RowChange> others) {
    Map<RowIdentity, Integer> unmatched = new HashMap<>();
    others.forEach(other -> unmatched.merge(new RowIdentity(other), 1, Integer::sum));
    List<RowChange> left = new ArrayList<>();
    for (RowChange row : rows) {
      if (unmatched.merge(new RowIdentity(row), -1, Integer::sum) < 0) left.add(row);
    }
    return left;
  }

  /**
   * A row that a view gains or loses, or for a grouped view, what one document gives to a group.
   *
   * @param shard the shard that owns the key
   * @param key in the view's document space
   */
  public record RowChange(int shard, byte[] key, byte[] value, boolean adds) {}
}
