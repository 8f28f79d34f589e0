package dev.sheaf.engine.column.table;

import dev.sheaf.engine.limit.Deadline;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;

/** Waits for locks under a query's deadline. */
final class LockWaits {
  private static final long POLL_MILLIS = 10;

  private LockWaits() {}

  static void lock(Lock lock, Deadline deadline) {
    try {
      while (!lock.tryLock(POLL_MILLIS, TimeUnit.MILLISECONDS)) deadline.check();
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw deadline.refusal();
    }
  }
}
