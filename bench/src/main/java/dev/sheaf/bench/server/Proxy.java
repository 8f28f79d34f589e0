package dev.sheaf.bench.server;

import dev.sheaf.bench.BenchFailure;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Forwards a local port to another, and can cut the line. A cut holds bytes back in silence, as a
 * lost route does.
 */
public final class Proxy implements AutoCloseable {
  /** The way that bytes go, seen from the side that connects. */
  public enum Way {
    REQUESTS,
    REPLIES
  }

  private static final int BUFFER_BYTES = 32 << 10;

  private final ServerSocket listener;
  private final int target;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private Set<Way> cut = Set.of();

  Proxy(int target) {
    this.target = target;
    try {
      listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new BenchFailure("Cannot start a proxy", e);
    }
    inBackground(this::accept);
  }

  int port() {
    return listener.getLocalPort();
  }

  public synchronized void cut(Set<Way> ways) {
    cut = ways;
    notifyAll();
  }

  /** What was held back arrives late, unless the connections are reset. */
  public void heal(boolean resets) {
    if (resets) sockets.forEach(this::drop);
    cut(Set.of());
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        Socket client = listener.accept();
        inBackground(() -> connect(client));
      } catch (IOException closed) {
        return;
      }
    }
  }

  private void connect(Socket client) {
    sockets.add(client);
    try (Socket server = new Socket(InetAddress.getLoopbackAddress(), target)) {
      sockets.add(server);
      inBackground(() -> pump(client, server, Way.REQUESTS));
      pump(server, client, Way.REPLIES);
    } catch (IOException down) {
      drop(client);
    }
  }

  private void pump(Socket from, Socket to, Way way) {
    byte[] buffer = new byte[BUFFER_BYTES];
    try {
      to.setTcpNoDelay(true);
      InputStream in = from.getInputStream();
      for (int read = in.read(buffer); passes(way) && read >= 0; read = in.read(buffer)) {
        to.getOutputStream().write(buffer, 0, read);
      }
    } catch (IOException | InterruptedException ended) {
      // Both sides see the connection close.
    }
    drop(from);
    drop(to);
  }

  private synchronized boolean passes(Way way) throws InterruptedException {
    while (cut.contains(way)) wait();
    return true;
  }

  private void drop(Socket socket) {
    sockets.remove(socket);
    try {
      socket.close();
    } catch (IOException broken) {
      // It is of no use either way.
    }
  }

  private static void inBackground(Runnable work) {
    Thread thread = new Thread(work, "proxy");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    heal(true);
  }
}
