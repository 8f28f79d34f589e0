package dev.sheaf.engine.limit;

/**
 * The memory of the few rows that a merge or a sort needs at hand, whatever it spills. It matters
 * only when rows are large, and then limits how many such queries run at once. For one thread at a
 * time.
 */
public final class InHand {
  /** The limit on requests bounds rows up to this size well enough. */
  private static final long FREE_BYTES = 64 << 10;

  /** One in the merge, and one read ahead. */
  private static final int ROWS = 2;

  private final MemoryBudget memory;
  private long largestBytes = FREE_BYTES;

  public InHand(MemoryBudget memory) {
    this.memory = memory;
  }

  /** Throws a refusal if other queries have left no room for rows of this size. */
  public void note(long rowBytes) {
    if (rowBytes <= largestBytes) return;
    memory.occupy(ROWS * (rowBytes - largestBytes));
    largestBytes = rowBytes;
  }
}
