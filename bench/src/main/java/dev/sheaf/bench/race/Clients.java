package dev.sheaf.bench.race;

import dev.sheaf.bench.result.Samples;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Closed-loop clients: each sends its next request when the last is answered. */
final class Clients {
  /** How many clients a throughput is measured with. */
  static final int MANY = 16;

  private Clients() {}

  static double millisOf(Runnable work) {
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1e6;
  }

  /** One client's milliseconds for requests 0, 1, 2, ...; preparing each is not timed. */
  static Samples latencies(Duration window, int atLeast, LongFunction<Runnable> prepare) {
    DoubleStream.Builder millis = DoubleStream.builder();
    long start = System.nanoTime();
    for (long n = 0; n < atLeast || System.nanoTime() - start < window.toNanos(); n++) {
      millis.add(millisOf(prepare.apply(n)));
    }
    return new Samples(millis.build());
  }

  /** One client's milliseconds for as long as the work takes. */
  static Samples latenciesDuring(Runnable work, Supplier<Runnable> prepare) {
    DoubleStream.Builder millis = DoubleStream.builder();
    beside(unused -> millis.add(millisOf(prepare.get())), work);
    return new Samples(millis.build());
  }

  /** Requests answered a second, when the clients share requests 0, 1, 2, ... among them. */
  static double throughput(int clients, Duration window, LongConsumer request) {
    AtomicLong next = new AtomicLong();
    long start = System.nanoTime();
    inParallel(
        clients,
        () -> {
          while (System.nanoTime() - start < window.toNanos()) {
            request.accept(next.getAndIncrement());
          }
        });
    return next.get() * 1e9 / (System.nanoTime() - start);
  }

  static void inParallel(int threads, Runnable work) {
    List<CompletableFuture<Void>> running =
        Stream.generate(() -> fork(work)).limit(threads).toList();
    running.forEach(CompletableFuture::join);
  }

  /** Does the work while another thread takes steps 0, 1, 2, ... until it is done. */
  static void beside(LongConsumer step, Runnable work) {
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> background =
        fork(
            () -> {
              for (long n = 0; !done.get(); n++) step.accept(n);
            });
    try {
      work.run();
    } finally {
      done.set(true);
    }
    background.join();
  }

  private static CompletableFuture<Void> fork(Runnable work) {
    return CompletableFuture.runAsync(work, task -> new Thread(task).start());
  }
}
