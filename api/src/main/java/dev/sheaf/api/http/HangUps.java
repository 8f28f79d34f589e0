package dev.sheaf.api.http;

import dev.sheaf.api.peer.Sweeper;
import dev.sheaf.engine.limit.Deadline;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Cancels the work of clients that have gone. Jetty does not read a connection while its request is
 * being served, so it would notice only when the answer is written.
 */
final class HangUps implements AutoCloseable {
  private static final long SWEEP_MILLIS = 200;

  private final Map<Deadline, SocketChannel> watched = new ConcurrentHashMap<>();
  private final Sweeper sweeper = new Sweeper("sheaf-hang-ups", SWEEP_MILLIS, this::sweep);

  void watch(Deadline work, SocketChannel client) {
    watched.put(work, client);
  }

  void forget(Deadline work) {
    watched.remove(work);
  }

  @Override
  public void close() {
    sweeper.close();
    watched.keySet().forEach(Deadline::cancel);
  }

  private void sweep() {
    if (watched.isEmpty()) return;
    try (Selector selector = Selector.open()) {
      watched.forEach(
          (work, client) -> {
            // Once the work is forgotten, Jetty may have taken the next request's bytes.
            if (hasHungUp(client, selector) && watched.containsKey(work)) work.cancel();
          });
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Readable with nothing to read is the end of the stream. No byte is taken from Jetty. */
  private static boolean hasHungUp(SocketChannel client, Selector selector) {
    try {
      SelectionKey key = client.register(selector, SelectionKey.OP_READ);
      boolean readable = selector.selectNow(ready -> {}) > 0;
      key.interestOps(0);
      return readable && client.socket().getInputStream().available() == 0;
    } catch (IOException | CancelledKeyException closed) {
      return true;
    }
  }
}
