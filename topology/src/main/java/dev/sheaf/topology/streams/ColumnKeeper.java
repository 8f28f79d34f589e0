package dev.sheaf.topology.streams;

import dev.sheaf.engine.limit.Periodic;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.store.LocalCopy;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The threads that write and merge the column segments of all copies on this instance, standbys
 * included.
 */
public final class ColumnKeeper implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ColumnKeeper.class);
  private static final long PAUSE_MILLIS = 200;
  private static final long PAUSE_AFTER_FAILURE_MILLIS = 2_000;

  /** Building columns takes well under this share of the work of ingest. */
  private static final int CORES_PER_THREAD = 4;

  private final Replicas replicas;
  private final ScheduledExecutorService timer;
  private volatile long restsUntil = System.nanoTime();

  @SuppressWarnings("FutureReturnValueIgnored") // The tasks run until the timer is shut down.
  public ColumnKeeper(Replicas replicas) {
    this.replicas = replicas;
    int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / CORES_PER_THREAD);
    timer = Executors.newScheduledThreadPool(threads, work -> new Thread(work, "sheaf-columns"));
    for (int thread = 0; thread < threads; thread++) {
      Periodic.repeat(timer, PAUSE_MILLIS, this::keepUp, this::note);
    }
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }

  private void keepUp() {
    boolean worked = System.nanoTime() - restsUntil >= 0;
    while (worked && !timer.isShutdown()) {
      worked = false;
      for (LocalCopy copy : replicas.copies()) worked |= step(copy);
    }
  }

  /** A copy that fails does not hold up the others. */
  private boolean step(LocalCopy copy) {
    try {
      return copy.columns().keepUp(System.nanoTime());
    } catch (ShardLost closed) {
      return false;
    } catch (RuntimeException failure) {
      note(failure);
      return false;
    }
  }

  private void note(Throwable failure) {
    LOG.warn("Writing column segments failed, and will be tried again", failure);
    restsUntil = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(PAUSE_AFTER_FAILURE_MILLIS);
  }
}
