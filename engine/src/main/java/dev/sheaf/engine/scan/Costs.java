package dev.sheaf.engine.scan;

/**
 * The cost model by which a shard chooses its access path. Costs are in nanoseconds, and are rough:
 * they only have to tell apart plans that differ severalfold.
 */
final class Costs {
  /** Starting to read a range of keys. */
  static final long SEEK = 2_000;

  /** Counting a key, or walking an index entry. */
  static final long ENTRY = 300;

  /** Fetching a document by its key, and using it. */
  static final long FETCH = 7_000;

  /** Using a document in a range of stored keys. Building its columns costs about the same. */
  static final long ROW = 1_500;

  /**
   * A path that costs no more than this is taken without pricing the columns. It runs on the
   * request's own thread, whereas a column scan may queue behind others.
   */
  static final long SHORT_READ = 250_000;

  private static final long COLUMN_SCAN = 30_000;
  private static final long COLUMN_ROW = 5;

  /** What a reader needs of each match, which decides whether an index entry is enough. */
  enum Demand {
    COUNT,
    POSITION,
    DOCUMENT
  }

  private Costs() {}

  /** Scanning columns that are up to date. */
  static long ofColumns(long rows) {
    return COLUMN_SCAN + COLUMN_ROW * rows;
  }

  /** Passing one of the path's keys, without any fetch. */
  static long ofKey(AccessPath path) {
    return path.keys().index() == null ? ROW : ENTRY;
  }

  /**
   * Whether each key within the path's bounds costs a fetch too.
   *
   * @param whole whether the path is for the whole filter, and not for a branch of an {@code $or}
   */
  static boolean fetches(AccessPath path, boolean whole, Demand demand) {
    if (path.keys().index() == null) return false;
    if (!whole || !path.bounds().exact()) return true;
    return switch (demand) {
      case COUNT -> false;
      case POSITION -> !path.ordering().keysHaveSortKey();
      case DOCUMENT -> true;
    };
  }
}
