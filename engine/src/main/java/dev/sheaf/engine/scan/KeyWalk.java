package dev.sheaf.engine.scan;

import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.index.IndexFormat;
import dev.sheaf.engine.route.KeyBounds;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.value.KeyBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Iterates over one branch of an access path. It starts before the first key, and reads a document
 * only when the key alone is not enough.
 */
final class KeyWalk implements AutoCloseable {
  private final ShardRead read;
  private final AccessPath path;
  private final @Nullable IndexFormat index;

  /** Null if no document needs to be tested. */
  private final @Nullable FilterMatcher matcher;

  private final boolean checksKeys;
  private final boolean keysHaveSortKey;
  private final int[] offsets;
  private final RangeWalk entries;
  private byte @Nullable [] storedKey;
  private byte @Nullable [] document;

  /**
   * @param whole whether the path is for the whole filter, and not for a branch of an {@code $or}
   * @param after a position to resume after. Some rows up to it may still appear.
   */
  KeyWalk(
      ShardRead read,
      AccessPath path,
      boolean whole,
      KeyBounds.BoundsBranch branch,
      byte @Nullable [] after) {
    this.read = read;
    this.path = path;
    this.index = path.keys().index();
    this.matcher = whole && path.bounds().exact() ? null : read.matcher();
    this.checksKeys = read.matcher() != null && path.bounds().checksKeys();
    this.keysHaveSortKey = path.ordering().keysHaveSortKey();
    int slots = index != null || checksKeys ? path.keys().pattern().size() : 0;
    this.offsets = new int[1 + Math.max(slots, keysHaveSortKey ? path.ordering().slotsRead() : 0)];
    KeyRanges ranges = branch.ranges();
    if (after != null) {
      ranges = ranges.intersect(KeyRanges.of(path.ordering().from(after, branch.prefix())));
    }
    this.entries = new RangeWalk(read, path, ranges);
  }

  /** Moves to the next key. Returns false at the end, and must not be called again. */
  boolean next() {
    storedKey = null;
    document = null;
    if (!entries.next()) return false;
    read.examine();
    read.spend(Costs.ofKey(path));
    if (offsets.length > 1) path.keys().split(entries.key(), offsets);
    return true;
  }

  boolean matches() {
    if (checksKeys && !path.bounds().admits(entries.key(), offsets)) return false;
    if (index != null && !read.owned().contains(storedKey())) return false;
    return matcher == null || matcher.matches(document());
  }

  /**
   * Whether {@link #position} needs only the key, so it is cheap and safe before {@link #matches}.
   */
  boolean knowsPosition() {
    return keysHaveSortKey;
  }

  byte[] position(RowOrder positions) {
    return keysHaveSortKey
        ? path.ordering().positionOf(entries.key(), offsets, storedKey())
        : positions.of(document(), storedKey());
  }

  /** The score in a text index's entry. */
  double score() {
    // A score is positive and descends, so the eight bytes after its tag are its bits inverted, but
    // for the sign.
    return Double.longBitsToDouble(
        ~KeyBuilder.wordAt(entries.key(), offsets[1] + 1, offsets[2]) ^ Long.MIN_VALUE);
  }

  byte[] storedKey() {
    if (storedKey == null) {
      byte[] key = entries.key();
      storedKey =
          index == null ? key : index.storedKeyOf(key, offsets[path.keys().pattern().size()]);
    }
    return storedKey;
  }

  byte[] document() {
    if (document == null) {
      if (index != null) read.spend(Costs.FETCH);
      document =
          read.holding(index == null ? entries.value() : ScanRow.fetch(read.store(), storedKey()));
    }
    return document;
  }

  /**
   * The current row. With {@code withDocument}, it keeps its document if that needs no extra get.
   */
  ScanRow row(RowOrder positions, boolean withDocument) {
    byte[] kept = null;
    if (withDocument) kept = index == null ? document() : document;
    return new ScanRow(position(positions), storedKey(), read.store(), kept);
  }

  @Override
  public void close() {
    entries.close();
  }
}
