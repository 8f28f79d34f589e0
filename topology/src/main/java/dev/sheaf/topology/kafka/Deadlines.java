package dev.sheaf.topology.kafka;

import dev.sheaf.engine.limit.Deadline;

/** Deadlines on the real clock, which the engine does not read by itself. */
public final class Deadlines {
  private Deadlines() {}

  /** For a step whose request sets no timeout. */
  public static Deadline standard() {
    return in(Deadline.DEFAULT_MILLIS);
  }

  public static Deadline in(long millis) {
    return Deadline.after(millis, System::nanoTime);
  }
}
