package dev.sheaf.topology.changes;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * The newest changes of one partition, which all of an instance's listeners that keep up read
 * through one consumer. It has no thread: whichever listener first needs more polls for all.
 */
final class SharedTail {
  private static final long KEPT_BYTES = 1 << 20;
  private static final int KEPT_BATCHES = 256;

  /** Each poll wakes every listener, so polls are this much further apart for each one. */
  private static final long PAUSE_NANOS_EACH = 500_000;

  private final ChangeReader reader;
  private final Deque<ChangeReader.ChangeBatch> batches = new ArrayDeque<>();
  private long bytes;
  private long end;
  private int listeners;
  private boolean isPolling;
  private boolean hasEnded;
  private long polledAt = System.nanoTime();

  SharedTail(ChangeReader reader, long start) {
    this.reader = reader;
    this.end = start;
  }

  /** Takes a listener that is at this offset, if the tail has what follows it or will soon. */
  synchronized boolean join(long offset) {
    if (hasEnded || offset < start()) return false;
    listeners++;
    return true;
  }

  synchronized void leave() {
    if (--listeners > 0) return;
    hasEnded = true;
    batches.clear();
    reader.close();
  }

  synchronized boolean hasEnded() {
    return hasEnded;
  }

  private long start() {
    return batches.isEmpty() ? end : batches.element().from();
  }

  /**
   * The batches that go past the offset, after waiting a moment for some. Empty if the listener
   * must read for itself.
   */
  Optional<List<ChangeReader.ChangeBatch>> after(long offset) throws InterruptedException {
    if (takesTurn(offset)) pollForAll();
    synchronized (this) {
      if (hasEnded || offset < start()) return Optional.empty();
      return Optional.of(batches.stream().filter(batch -> batch.next().offset() > offset).toList());
    }
  }

  private synchronized boolean takesTurn(long offset) throws InterruptedException {
    while (isPolling && offset >= end) {
      long before = polledAt;
      wait(ChangeReader.POLL.toMillis());
      if (polledAt != before || isPolling) return false;
    }
    if (hasEnded || offset < end) return false;
    isPolling = true;
    return true;
  }

  private void pollForAll() throws InterruptedException {
    Optional<ChangeReader.ChangeBatch> polled = Optional.empty();
    try {
      TimeUnit.NANOSECONDS.sleep(pauseNanos());
      polled = reader.poll();
    } finally {
      take(polled);
    }
  }

  /** There is no pause in a backlog. */
  private synchronized long pauseNanos() {
    boolean isBacklog =
        !batches.isEmpty()
            && (batches.getLast().changes().size() >= 400
                || batches.getLast().bytes() >= KEPT_BYTES / 8);
    return isBacklog ? 0 : polledAt + (listeners - 1) * PAUSE_NANOS_EACH - System.nanoTime();
  }

  private synchronized void take(Optional<ChangeReader.ChangeBatch> polled) {
    isPolling = false;
    polledAt = System.nanoTime();
    hasEnded |= polled.isEmpty();
    polled
        .filter(batch -> batch.next().offset() > end)
        .ifPresent(
            batch -> {
              while (!batches.isEmpty() && (bytes > KEPT_BYTES || batches.size() >= KEPT_BATCHES)) {
                bytes -= batches.remove().bytes();
              }
              batches.add(batch);
              bytes += batch.bytes();
              end = batch.next().offset();
            });
    notifyAll();
  }
}
