package dev.sheaf.api.console;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.SocketFactory;

/**
 * Serves an instance under a path prefix, which it strips. It passes the {@code Host} header on,
 * which the JDK's HTTP client cannot, so it works on sockets, with one request on each.
 */
final class ReverseProxy implements AutoCloseable {
  private static final String PREFIX = "/tools/sheaf";

  private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"));
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<String> strays = new CopyOnWriteArrayList<>();
  private final URI instance;
  private final SocketFactory sockets;

  ReverseProxy(URI instance, SocketFactory sockets) throws IOException {
    this.instance = instance;
    this.sockets = sockets;
    threads.execute(this::accept);
  }

  String url() {
    return "http://127.0.0.1:" + listener.getLocalPort() + PREFIX;
  }

  /** The requests that were outside the prefix. */
  List<String> strays() {
    return strays;
  }

  private void accept() {
    try {
      while (true) {
        Socket browser = listener.accept();
        threads.execute(() -> relay(browser));
      }
    } catch (IOException closed) {
      threads.shutdownNow();
    }
  }

  private void relay(Socket browser) {
    try (browser;
        Socket upstream = sockets.createSocket(instance.getHost(), instance.getPort())) {
      String head = headOf(browser.getInputStream());
      if (!head.matches("(?s)\\w+ " + PREFIX + "/.*")) {
        head.lines().findFirst().ifPresent(strays::add);
        return;
      }
      String passed = head.replaceFirst(PREFIX, "").replace("keep-alive", "close");
      upstream.getOutputStream().write(passed.getBytes(ISO_8859_1));
      threads.execute(() -> pipe(browser, upstream));
      pipe(upstream, browser);
    } catch (IOException hungUp) {
      // A browser drops its requests when it leaves a page.
    }
  }

  private static String headOf(InputStream request) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.lastIndexOf("\r\n\r\n") < 0) {
      int next = request.read();
      if (next < 0) break;
      head.append((char) next);
    }
    return head.toString();
  }

  private static void pipe(Socket from, Socket to) {
    try {
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException hungUp) {
      // The other direction has ended, and closed both sockets.
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
