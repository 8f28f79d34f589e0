package dev.sheaf.engine.limit;

/** Whoever waits for a request's answer. */
public interface Caller {
  /** Is given the work's deadline before any shard is asked. Cancelling it stops them all. */
  void started(Deadline work);

  /** Waits until it can hold an answer of this size, or throws a refusal. */
  default void makeRoom(long bytes, Deadline deadline) {}
}
