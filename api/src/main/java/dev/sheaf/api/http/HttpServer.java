package dev.sheaf.api.http;

import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.peer.PeerEndpoint;
import dev.sheaf.api.service.Admission;
import dev.sheaf.api.service.Authenticator;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.HeapShares;
import dev.sheaf.engine.peer.PeerHandler;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.config.RoutesConfig;
import io.javalin.http.HandlerType;
import io.javalin.json.JavalinJackson;
import io.javalin.router.Endpoint;
import io.javalin.security.RouteRole;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.HostPort;
import org.eclipse.jetty.util.NanoTime;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An instance's port, served by Javalin. It listens before there is a node, so that a port in use
 * is found at once and the liveness probe answers during a slow start.
 */
public final class HttpServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HttpServer.class);

  /** Threads that clients can never take. They are made only when they are needed. */
  private static final int PEER_THREADS = 1024;

  private static final long DRAIN_MILLIS = 3000;
  private static final long STOP_MILLIS = 1000;

  /** Room for the routing that a call carries besides the client's request. */
  private static final long PEER_EXTRA_BYTES = 16 << 20;

  /** Is told of each client's request once it has ended. It may not block. */
  public interface RequestObserver {
    /** {@code nanos} is from the request's first byte to the answer's last. */
    void served(String method, String route, int status, long nanos);
  }

  /**
   * What the probes ask of an instance that has started.
   *
   * @param serving whether it can route requests, even if some shard is down
   * @param ready whether it can answer for every shard
   */
  public record Health(BooleanSupplier serving, BooleanSupplier ready) {}

  private final HttpSettings settings;
  private final SecuritySettings security;
  private final Server jetty;
  private final URI url;
  private final Admission admission;
  private final DisconnectWatcher disconnects;
  private final RootHandler root;
  private final RequestGuard guard;
  private final List<HttpRoute> routes = new ArrayList<>();
  private volatile Health health = new Health(() -> false, () -> false);

  private HttpServer(HttpSettings settings, SecuritySettings security) throws IOException {
    this.settings = settings;
    this.security = security;
    QueuedThreadPool threads = new QueuedThreadPool();
    threads.setName("sheaf-http");
    threads.setStopTimeout(STOP_MILLIS);
    jetty = new Server(threads);
    InetAddress address = InetAddress.getByName(settings.bind());
    int port = Port.open(jetty, settings, security.tls());
    url = settings.advertise() != null ? settings.advertise() : urlOf(address, port);

    HeapShares heap = HeapShares.OF_THIS_PROCESS;
    Uploads uploads = new Uploads();
    admission = new Admission(settings.maxRequests(), heap, security.keys(), uploads);
    threads.setMaxThreads(admission.capacity() + PEER_THREADS + AttentiveConnector.THREADS);
    disconnects = new DisconnectWatcher();
    SiteGuard site = new SiteGuard(settings, url, security, address.isLoopbackAddress());
    root = new RootHandler(site);
    guard =
        new RequestGuard(
            site,
            new HttpCall.CallResources(
                new Authenticator(security),
                admission,
                new Bodies(settings, heap, uploads),
                disconnects));
    jetty.setHandler(root);
    jetty.setErrorHandler(ExceptionMappers::answerJettysError);
  }

  /**
   * Throws an exception with one line for the user if the port cannot be had.
   *
   * @param routes adds the routes, none of whose handlers runs before {@link #serve}
   */
  public static HttpServer listen(
      HttpSettings settings, SecuritySettings security, Consumer<JavalinConfig> routes)
      throws IOException {
    HttpServer server = new HttpServer(settings, security);
    Javalin.create(config -> server.configure(config, routes)).start();
    return server;
  }

  private void configure(JavalinConfig config, Consumer<JavalinConfig> addRoutes) {
    config.unsafe.jettyInternal.server = jetty;

    config.startup.showJavalinBanner = false;
    config.startup.showOldJavalinVersionWarning = false;
    config.startup.startupWatcherEnabled = false;
    config.http.compressionStrategy = CompressionStrategy.NONE;
    config.http.defaultContentType = "application/json";
    config.http.prefer405over404 = true;
    config.jsonMapper(new JavalinJackson(JsonMapping.MAPPER, false));
    ConsoleFiles.addTo(config);
    if (!settings.allowedOrigins().isEmpty()) allowOtherSites(config);
    ExceptionMappers.register(config, guard);

    config.routes.before(guard::screen);
    config.routes.beforeMatched(guard::admit);
    addRoutes.accept(config);
    addProbes(config.routes);
    routes.addAll(HttpRoute.allOf(config));
    answerHeadAsGet(config);
  }

  /**
   * Any origin that gets this far may be echoed, since the {@link SiteGuard} has refused the rest.
   */
  private static void allowOtherSites(JavalinConfig config) {
    config.bundledPlugins.enableCors(
        cors ->
            cors.addRule(
                rule -> {
                  rule.reflectClientOrigin = true;
                  rule.allowCredentials = true;
                  rule.exposeHeader("Location");
                  rule.exposeHeader("Retry-After");
                  rule.exposeHeader("Sheaf-Skipped");
                  rule.exposeHeader("Sheaf-Filling");
                }));
  }

  private void addProbes(RoutesConfig probes) {
    probes.get("/health/live", ctx -> ctx.json(Map.of("status", "live")));
    probes.get(
        "/health/serving",
        ctx -> {
          guard.requireOpen();
          if (!health.serving().getAsBoolean()) {
            throw new Refusal(
                ErrorCode.NOT_SERVING,
                "This instance cannot read the catalog. GET /v1/cluster says why.");
          }
          ctx.json(Map.of("status", "serving"));
        });
    probes.get(
        "/health/ready",
        ctx -> {
          guard.requireOpen();
          if (!health.ready().getAsBoolean()) {
            throw new Refusal(
                ErrorCode.NOT_READY,
                "Some shard has no live copy yet. GET /v1/cluster shows which.");
          }
          ctx.json(Map.of("status", "ready"));
        });
  }

  /** Javalin would answer HEAD with a 200, without running the handler or checking its role. */
  private static void answerHeadAsGet(JavalinConfig config) {
    for (var parsed : config.unsafe.internalRouter.allHttpHandlers()) {
      Endpoint get = parsed.endpoint;
      if (!get.method.equals(HandlerType.GET)) continue;
      config.routes.head(
          get.path,
          get.handler,
          HttpRoute.of(get).map(HttpRoute::policy).stream().toArray(RouteRole[]::new));
    }
  }

  /** Where other instances reach this one. */
  public String url() {
    return url.toString();
  }

  /** Every front door of an instance shares it. */
  public Admission admission() {
    return admission;
  }

  public List<HttpRoute> routes() {
    return List.copyOf(routes);
  }

  /** A probe, and a request that fits no route, is observed as "other". */
  public void observe(RequestObserver observer) {
    jetty.setRequestLog(
        (request, response) -> {
          if (PeerEndpoint.owns(request.getHttpURI().getPath())) return;
          long nanos = NanoTime.since(request.getBeginNanoTime());
          HttpRoute route = RequestGuard.routeOf(request);
          if (route == null) observer.served("other", "other", response.getStatus(), nanos);
          else observer.served(route.method(), route.path(), response.getStatus(), nanos);
        });
  }

  /**
   * Lets clients and other instances in. Until now they were told that the instance is starting.
   */
  public void serve(String cluster, Map<String, PeerHandler> peers, Health probes) {
    health = probes;
    long peerBytes = settings.maxRequestBytes() + PEER_EXTRA_BYTES;
    root.open(new PeerEndpoint(cluster, security.secret(), peers, peerBytes));
    guard.open();
  }

  /** Turns new clients away and gives the others a moment. Other instances are still served. */
  public void drain() {
    guard.turnClientsAway();
    try {
      if (!admission.awaitIdle(DRAIN_MILLIS)) LOG.warn("Stopping with requests still under way");
    } catch (InterruptedException hurried) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    admission.close();
    disconnects.close();
    LifeCycle.stop(jetty);
  }

  private URI urlOf(InetAddress address, int port) throws IOException {
    String host =
        address.isAnyLocalAddress() ? InetAddress.getLocalHost().getHostAddress() : settings.bind();
    return URI.create(security.scheme() + "://" + HostPort.normalizeHost(host) + ":" + port);
  }
}
