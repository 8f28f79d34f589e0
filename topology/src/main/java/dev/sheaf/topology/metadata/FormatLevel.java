package dev.sheaf.topology.metadata;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;

/**
 * The levels of the stored formats. The catalog holds the cluster's level, and raises it once every
 * instance can read a higher one. Until then, nothing of the higher level is written.
 */
public final class FormatLevel {
  /** The lowest level, which is also assumed for an instance that announces none. */
  public static final int FIRST = 1;

  /**
   * Adds commands that pause, numbered commands between shards, ids below 2^53, views' versions,
   * the hints and collations of writes, bulk writes, validators, and the options of indexes.
   */
  public static final int SECOND = 2;

  /** The highest that this release reads and writes. */
  public static final int LATEST = SECOND;

  private FormatLevel() {}

  public static boolean isReadable(int level) {
    return level >= FIRST && level <= LATEST;
  }

  public static void checkStorable(IndexSpec index, int level) {
    if (level < SECOND && !index.options().areNone()) {
      throw Refusal.needsUpgrade("A sparse, partial, TTL, collated, text or geospatial index");
    }
  }
}
