package dev.sheaf.api.instance;

import static java.util.Objects.requireNonNull;

import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.http.HttpRoute;
import dev.sheaf.api.http.HttpServer;
import dev.sheaf.api.http.HttpServer.Health;
import dev.sheaf.api.http.HttpSettings;
import dev.sheaf.api.http.route.Routes;
import dev.sheaf.api.observe.Monitor;
import dev.sheaf.api.peer.HttpPeers;
import dev.sheaf.api.service.Services;
import dev.sheaf.api.wire.WireServer;
import dev.sheaf.engine.peer.PeerHandler;
import dev.sheaf.engine.warmup.WarmUp;
import dev.sheaf.topology.Node;
import dev.sheaf.topology.NodeConfig;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One Sheaf process's parts, put together. It starts in two steps, since the node needs the URL
 * that listening settles.
 */
public final class Instance implements AutoCloseable {
  private final HttpServer http;
  private final SecuritySettings access;
  private volatile @Nullable JoinedNode member;
  private volatile @Nullable Services services;
  private volatile @Nullable Thread warming;
  private volatile @Nullable WireServer wire;
  private final HttpSettings settings;

  private record JoinedNode(Node node, HttpPeers peers, Monitor monitor) {}

  private Instance(HttpSettings settings, SecuritySettings access) throws IOException {
    this.access = access;
    this.settings = settings;
    this.http =
        HttpServer.listen(
            settings, access, config -> Routes.register(config, () -> requireNonNull(services)));
  }

  /** Takes the port. Until {@link #join}, only the liveness probe is answered. */
  public static Instance listen(HttpSettings settings, SecuritySettings access) throws IOException {
    return new Instance(settings, access);
  }

  public String url() {
    return http.url();
  }

  /**
   * Also speaks MongoDB's protocol, on the same address. Gives the port, which is any free one for
   * 0.
   */
  public int listenForMongo(int port) throws IOException {
    WireServer server =
        new WireServer(
            new WireServer.WireSettings(
                settings.bind(), port, settings.maxRequestBytes(), settings.documents()),
            access,
            http.admission(),
            () -> member == null ? null : services);
    wire = server;
    return server.port();
  }

  /**
   * Starts to warm the engine's loops in the background. The instance is not ready until that ends.
   */
  public void warmUp() {
    Thread thread = new Thread(WarmUp::run, "sheaf-warm-up");
    thread.start();
    warming = thread;
  }

  /**
   * Returns once Kafka has answered. Shards come up in the background.
   *
   * @param slowQuery a read that takes this long is logged
   */
  public Node join(NodeConfig config, Duration slowQuery) {
    HttpPeers peers = new HttpPeers(config.cluster(), access);
    try {
      Node node = Node.start(config, peers);
      Monitor monitor = new Monitor(node, slowQuery, access.keys());
      Services joined = Services.of(node, monitor);
      services = joined;
      member = new JoinedNode(node, peers, monitor);
      Map<String, PeerHandler> handlers = new HashMap<>(node.peerHandlers());
      handlers.putAll(monitor.peerHandlers());
      http.observe(monitor::served);
      http.serve(
          config.cluster(),
          handlers,
          new Health(joined.cluster()::isServing, () -> isWarm() && joined.cluster().isReady()));
      return node;
    } catch (RuntimeException failure) {
      peers.close();
      throw failure;
    }
  }

  public List<HttpRoute> routes() {
    return http.routes();
  }

  /** Closes them all at once. Closed in turn, each would first hand its shards to the next. */
  public static void closeTogether(List<Instance> instances) {
    instances.stream()
        .map(each -> CompletableFuture.runAsync(each::close, work -> new Thread(work).start()))
        .toList()
        .forEach(CompletableFuture::join);
  }

  /** Finishes clients' requests, hands its shards over, and only then closes the port. */
  @Override
  public void close() {
    WireServer mongo = wire;
    try (http;
        mongo) {
      JoinedNode joined = member;
      member = null;
      if (joined == null) return;
      http.drain();
      joined.node().close();
      joined.monitor().close();
      joined.peers().close();
    }
  }

  private boolean isWarm() {
    Thread thread = warming;
    return thread == null || !thread.isAlive();
  }
}
