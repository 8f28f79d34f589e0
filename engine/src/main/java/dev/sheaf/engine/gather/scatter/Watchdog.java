package dev.sheaf.engine.gather.scatter;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Looks at calls and replies in flight on one timer, so that a quick one sets no timer at all. */
final class Watchdog implements AutoCloseable {
  static final long TICK_MILLIS = 25;

  private final Set<Runnable> checks = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(Pools.threadsNamed("sheaf-watchdog"));

  Watchdog() {
    repeat(() -> checks.forEach(Runnable::run), TICK_MILLIS);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It runs until the timer is shut down.
  void repeat(Runnable chore, long periodMillis) {
    timer.scheduleWithFixedDelay(chore, periodMillis, periodMillis, TimeUnit.MILLISECONDS);
  }

  /** Runs the check, which neither blocks nor throws, at every tick until the result is run. */
  Runnable watch(Runnable check) {
    checks.add(check);
    return () -> checks.remove(check);
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }
}
