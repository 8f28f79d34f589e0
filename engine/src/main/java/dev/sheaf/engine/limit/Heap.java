package dev.sheaf.engine.limit;

/**
 * How a heap is shared out, so that a small one refuses or spills before it runs out. The shares
 * are bounds, and few are reached at the same time.
 */
public record Heap(long bytes) {
  public static final Heap OF_THIS_PROCESS = new Heap(Runtime.getRuntime().maxMemory());

  /** For requests' bodies as they arrive. */
  public long forBodies() {
    return bytes / 8;
  }

  /** For what requests become once they are parsed, and for large pages. */
  public long forRequests() {
    return bytes / 3;
  }

  /** For all queries' sorts and groups. */
  public long forQueries() {
    return bytes / 4;
  }

  public long forColumns() {
    return bytes / 4;
  }

  /** For aggregates' results between their pages. */
  public long forHeldResults() {
    return bytes / 32;
  }
}
