package dev.sheaf.api.http;

import dev.sheaf.api.peer.PeerEndpoint;
import dev.sheaf.engine.peer.PeerHandler;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.HostPort;
import org.eclipse.jetty.util.NanoTime;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An instance's port. It listens before there is a node, so that a port in use is found at once and
 * the liveness probe answers during a slow start.
 */
public final class HttpServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HttpServer.class);

  /** Threads that clients can never take. They are made only when they are needed. */
  private static final int PEER_THREADS = 1024;

  private static final int ACCEPT_QUEUE = 1024;
  private static final long IDLE_MILLIS = 120_000;
  private static final long DRAIN_MILLIS = 3000;
  private static final long STOP_MILLIS = 1000;

  /** Room for the routing that a call carries besides the client's request. */
  private static final long PEER_EXTRA_BYTES = 16 << 20;

  /** A document's id may be any text, and no path names a file. */
  private static final UriCompliance ANY_ID =
      UriCompliance.DEFAULT.with(
          "ids",
          UriCompliance.Violation.AMBIGUOUS_PATH_SEGMENT,
          UriCompliance.Violation.AMBIGUOUS_PATH_SEPARATOR,
          UriCompliance.Violation.AMBIGUOUS_PATH_ENCODING,
          UriCompliance.Violation.SUSPICIOUS_PATH_CHARACTERS,
          UriCompliance.Violation.ILLEGAL_PATH_CHARACTERS);

  private final HttpSettings settings;
  private final Server jetty;
  private final FrontDoor door;
  private final Admission admission;
  private final URI url;
  private final HangUps hangUps = new HangUps();

  private HttpServer(
      HttpSettings settings, Server jetty, FrontDoor door, Admission admission, URI url) {
    this.admission = admission;
    this.settings = settings;
    this.jetty = jetty;
    this.door = door;
    this.url = url;
  }

  /** Throws an exception with one line for the user if the port cannot be had. */
  public static HttpServer listen(HttpSettings settings) throws IOException {
    InetAddress address = InetAddress.getByName(settings.bind());
    Admission admission = new Admission(settings.maxRequests());
    QueuedThreadPool threads = new QueuedThreadPool(admission.capacity() + PEER_THREADS);
    threads.setName("sheaf-http");
    threads.setStopTimeout(STOP_MILLIS);
    Server jetty = new Server(threads);
    int port = bind(jetty, settings);
    String host =
        address.isAnyLocalAddress() ? InetAddress.getLocalHost().getHostAddress() : settings.bind();
    URI url =
        settings.advertise() != null
            ? settings.advertise()
            : URI.create("http://" + HostPort.normalizeHost(host) + ":" + port);
    SiteGuard guard = new SiteGuard(settings, url, address.isLoopbackAddress());
    FrontDoor door = new FrontDoor(guard);
    jetty.setHandler(door);
    jetty.setErrorHandler(HttpServer::answerJettysError);
    LifeCycle.start(jetty);
    return new HttpServer(settings, jetty, door, admission, url);
  }

  /** Where other instances reach this one. */
  public String url() {
    return url.toString();
  }

  /** Tells the observer of each client's request once it has ended. It may not block. */
  public void observe(Consumer<Served> observer) {
    jetty.setRequestLog(
        (request, response) -> {
          if (PeerEndpoint.owns(request.getHttpURI().getPath())) return;
          long nanos = NanoTime.since(request.getBeginNanoTime());
          observer.accept(new Served(Router.routeOf(request), response.getStatus(), nanos));
        });
  }

  public void serve(
      String cluster, List<Route> routes, Map<String, PeerHandler> peers, BooleanSupplier ready) {
    Router clients = new Router(routes, settings, hangUps, admission);
    long peerBytes = settings.maxRequestBytes() + PEER_EXTRA_BYTES;
    door.open(new FrontDoor.Inside(clients, new PeerEndpoint(cluster, peers, peerBytes), ready));
  }

  /** Turns new clients away and gives the others a moment. Other instances are still served. */
  public void drain() {
    door.turnClientsAway();
    try {
      if (!admission.awaitIdle(DRAIN_MILLIS)) LOG.warn("Stopping with requests still under way");
    } catch (InterruptedException hurried) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    hangUps.close();
    LifeCycle.stop(jetty);
  }

  private static int bind(Server jetty, HttpSettings settings) throws IOException {
    HttpConfiguration http = new HttpConfiguration();
    http.setSendServerVersion(false);
    http.setUriCompliance(ANY_ID);
    ServerConnector connector = new ServerConnector(jetty, new HttpConnectionFactory(http));
    connector.setHost(settings.bind());
    connector.setPort(settings.port());
    connector.setAcceptQueueSize(ACCEPT_QUEUE);
    connector.setIdleTimeout(IDLE_MILLIS);
    try {
      connector.open();
    } catch (IOException taken) {
      Throwable cause = taken.getCause() == null ? taken : taken.getCause();
      throw new IOException(
          "Cannot listen on %s:%d: %s. Stop what uses the port, or choose another with --port."
              .formatted(settings.bind(), settings.port(), cause.getMessage()),
          taken);
    }
    jetty.addConnector(connector);
    return connector.getLocalPort();
  }

  private static boolean answerJettysError(Request request, Response response, Callback callback) {
    String reason = String.valueOf(request.getAttribute(ErrorHandler.ERROR_MESSAGE));
    Problem.ofJetty(response.getStatus(), reason).send(request, response, callback);
    return true;
  }
}
