package dev.sheaf.engine.column.segment;

import java.util.List;
import java.util.Set;

/**
 * Where one shard keeps its segments' files, each under its segment's id. A failure is never an
 * error, since all of it can be made again. Safe for many threads.
 */
public interface SegmentFiles {
  /** Fills the array from an offset on. False if the file is missing, unreadable or too short. */
  boolean read(long segment, long offset, byte[] into);

  /** Replaces all from an offset on. False if that failed. */
  boolean write(long segment, long offset, List<byte[]> pieces);

  void delete(long segment);

  Set<Long> list();
}
