package dev.sheaf.api;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Clients that act at the same time, each on a thread of its own. */
public final class Together {
  private static final Executor NEW_THREAD = work -> new Thread(work).start();

  private Together() {}

  public static <T> List<T> race(int clients, IntFunction<T> client) {
    List<CompletableFuture<T>> running =
        IntStream.range(0, clients)
            .mapToObj(n -> CompletableFuture.supplyAsync(() -> client.apply(n), NEW_THREAD))
            .toList();
    return running.stream().map(CompletableFuture::join).toList();
  }

  /** Repeats the first, at least once, for as long as the second runs. */
  public static void repeatDuring(Runnable repeated, Runnable main) {
    AtomicBoolean over = new AtomicBoolean();
    CompletableFuture<Void> repeating =
        CompletableFuture.runAsync(
            () -> {
              do {
                repeated.run();
              } while (!over.get());
            },
            NEW_THREAD);
    try {
      main.run();
    } finally {
      over.set(true);
    }
    repeating.join();
  }
}
