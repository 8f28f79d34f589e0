package dev.sheaf.engine.limit;

/**
 * The memory of the few rows that a scan, a merge or a sort needs at hand, whatever it spills. It
 * matters only when rows are large, and then limits how many such queries run at once. Any thread.
 */
public final class InHand implements AutoCloseable {
  /** The limit on requests bounds rows up to this size well enough. */
  public static final long FREE_BYTES = 64 << 10;

  private final MemoryBudget memory;
  private final int rows;
  private volatile long largestBytes = FREE_BYTES;

  /** For a holder of so many rows at a time. */
  public InHand(MemoryBudget memory, int rows) {
    this.memory = memory;
    this.rows = rows;
  }

  /** Throws a refusal if the instance has no room for rows of this size. */
  public void note(long rowBytes) {
    if (rowBytes > FREE_BYTES && rowBytes > largestBytes) grow(rowBytes);
  }

  /** The size of row that there is room for. */
  public long rowBytes() {
    return largestBytes;
  }

  /** For a holder that ends before its query. It can be used again. */
  @Override
  public void close() {
    if (largestBytes > FREE_BYTES) empty();
  }

  private synchronized void grow(long rowBytes) {
    if (rowBytes <= largestBytes) return;
    memory.occupy(rows * (rowBytes - largestBytes));
    largestBytes = rowBytes;
  }

  private synchronized void empty() {
    memory.vacate(rows * (largestBytes - FREE_BYTES));
    largestBytes = FREE_BYTES;
  }
}
