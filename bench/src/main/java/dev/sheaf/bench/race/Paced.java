package dev.sheaf.bench.race;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.sheaf.bench.result.Samples;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * Open-loop clients: from its creation on, requests go out on a timetable, answered or not. A
 * closed loop would meet each stall with a single request, which no percentile shows.
 */
final class Paced {
  private final ExecutorService senders = Executors.newCachedThreadPool();
  private final List<CompletableFuture<Double>> millis = new ArrayList<>();
  private final CompletableFuture<Void> timetable;
  private volatile boolean stopped;

  Paced(int perSecond, Supplier<Runnable> prepare) {
    long interval = SECONDS.toNanos(1) / perSecond;
    timetable = CompletableFuture.runAsync(() -> sendEvery(interval, prepare), senders);
  }

  /** Waits for the last answers. Each latency runs from the time at which its request was due. */
  Samples stop() {
    stopped = true;
    timetable.join();
    senders.shutdown();
    return new Samples(millis.stream().mapToDouble(CompletableFuture::join));
  }

  private void sendEvery(long nanos, Supplier<Runnable> prepare) {
    for (long next = System.nanoTime(); millis.isEmpty() || !stopped; next += nanos) {
      Runnable request = prepare.get();
      long due = next;
      while (System.nanoTime() - due < 0) LockSupport.parkNanos(due - System.nanoTime());
      millis.add(
          CompletableFuture.runAsync(request, senders)
              .thenApply(answered -> (System.nanoTime() - due) / 1e6));
    }
  }
}
