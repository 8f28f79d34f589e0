package dev.sheaf.api.peer;

import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats a check of open connections on a thread of its own, which spares each one a timer. */
public final class Sweeper implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Sweeper.class);

  private final ScheduledExecutorService thread;
  private final ScheduledFuture<?> repeating;

  public Sweeper(String name, long pauseMillis, Runnable sweep) {
    thread = Executors.newSingleThreadScheduledExecutor(work -> daemon(name, work));
    repeating =
        thread.scheduleWithFixedDelay(
            () -> runLogged(sweep), pauseMillis, pauseMillis, TimeUnit.MILLISECONDS);
  }

  @Override
  public void close() {
    repeating.cancel(false);
    thread.shutdown();
  }

  private static void runLogged(Runnable sweep) {
    try {
      sweep.run();
    } catch (RuntimeException failure) {
      LOG.error("A sweep failed; the next one will try again", failure);
    }
  }

  private static Thread daemon(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }
}
