package dev.sheaf.api.peer;

import dev.sheaf.engine.limit.Chores;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats a check of open connections on a thread of its own, which spares each one a timer. */
public final class Sweeper implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Sweeper.class);

  private final ScheduledExecutorService thread;
  private final Future<?> repeating;

  public Sweeper(String name, long pauseMillis, Runnable sweep) {
    thread = Executors.newSingleThreadScheduledExecutor(work -> daemon(name, work));
    repeating =
        Chores.repeat(
            thread,
            pauseMillis,
            sweep,
            failure -> LOG.error("A sweep failed; the next one will try again", failure));
  }

  @Override
  public void close() {
    repeating.cancel(false);
    thread.shutdown();
  }

  private static Thread daemon(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }
}
