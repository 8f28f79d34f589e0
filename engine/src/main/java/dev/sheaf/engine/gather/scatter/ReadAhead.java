package dev.sheaf.engine.gather.scatter;

import dev.sheaf.engine.Source;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Future;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Pulls a shard's items on the scan pool, one batch ahead of its reader. A step ends with its
 * batch, so a slow reader holds no scan thread. Batches start small, for readers that stop early.
 */
final class ReadAhead<T> implements Source<T> {
  private static final int FIRST_BATCH_ITEMS = 32;
  private static final int MAX_BATCH_ITEMS = 1024;
  private static final long MAX_BATCH_BYTES = 256 << 10;

  private record Batch<T>(Queue<T> items, boolean isLast) {}

  private final Source<T> source;
  private final ToLongFunction<T> heldBytes;
  private final Pools pools;
  private final Attempt attempt;
  private int batchItems = FIRST_BATCH_ITEMS;
  private Queue<T> ready = new ArrayDeque<>(0);
  private @Nullable Future<Batch<T>> coming;

  ReadAhead(Source<T> source, ToLongFunction<T> heldBytes, Pools pools, Attempt attempt) {
    this.source = source;
    this.heldBytes = heldBytes;
    this.pools = pools;
    this.attempt = attempt;
    coming = pools.startScan(() -> attempt.help(this::fill));
  }

  @Override
  public @Nullable T next() {
    if (ready.isEmpty() && coming != null) {
      Batch<T> batch = Pools.await(coming, attempt.limits().deadline());
      ready = batch.items();
      batchItems = Math.min(2 * batchItems, MAX_BATCH_ITEMS);
      coming = batch.isLast() ? null : pools.continueScan(() -> attempt.help(this::fill));
    }
    return ready.poll();
  }

  private Batch<T> fill() {
    Queue<T> items = new ArrayDeque<>();
    long bytes = 0;
    while (items.size() < batchItems && bytes < MAX_BATCH_BYTES) {
      T item = source.next();
      if (item == null) return new Batch<>(items, true);
      items.add(item);
      bytes += heldBytes.applyAsLong(item);
    }
    return new Batch<>(items, false);
  }
}
