package dev.sheaf.engine.column.segment;

import dev.sheaf.engine.column.block.Bitmaps;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * What a part was built from, by which a reader decides whether it can use it.
 *
 * @param id tells this build from any other build of the same part
 * @param alignedWith the id of the offsets or the column that it was built on, or 0 for none
 * @param rows the rows whose documents it was built from, or null for all
 */
public record PartOrigin(long id, long alignedWith, long @Nullable [] rows) {
  /** For a part that is being built now. */
  public static PartOrigin of(long alignedWith, long @Nullable [] rows) {
    return new PartOrigin(ThreadLocalRandom.current().nextLong() | 1, alignedWith, rows);
  }

  /**
   * @param live the reader's live rows, or null for all
   */
  public boolean serves(long @Nullable [] live, long alignment) {
    return alignedWith == alignment
        && (rows == null || (live != null && Bitmaps.includes(rows, live)));
  }
}
