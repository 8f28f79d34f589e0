package dev.sheaf.api.instance;

import dev.sheaf.api.access.Access;
import dev.sheaf.api.http.HttpServer;
import dev.sheaf.api.http.HttpSettings;
import dev.sheaf.api.peer.HttpPeers;
import dev.sheaf.api.route.Routes;
import dev.sheaf.topology.Node;
import dev.sheaf.topology.NodeConfig;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Starts in two steps, since the node needs the URL that listening settles. */
public final class Instance implements AutoCloseable {
  private final HttpServer http;
  private final Access access;
  private volatile @Nullable Member member;

  private record Member(Node node, HttpPeers peers) {}

  private Instance(HttpServer http, Access access) {
    this.access = access;
    this.http = http;
  }

  /** Takes the port. Until {@link #join}, only the liveness probe is answered. */
  public static Instance listen(HttpSettings settings, Access access) throws IOException {
    return new Instance(HttpServer.listen(settings, access), access);
  }

  public String url() {
    return http.url();
  }

  /** Returns once Kafka has answered. Shards come up in the background. */
  public Node join(NodeConfig config) {
    HttpPeers peers = new HttpPeers(config.cluster(), access);
    try {
      Node node = Node.start(config, peers);
      member = new Member(node, peers);
      http.serve(config.cluster(), Routes.of(node), node.peerHandlers(), node.cluster()::ready);
      return node;
    } catch (RuntimeException failure) {
      peers.close();
      throw failure;
    }
  }

  /** One after another, each would hand its shards to the next for nothing. */
  public static void closeTogether(List<Instance> instances) {
    instances.stream()
        .map(each -> CompletableFuture.runAsync(each::close, work -> new Thread(work).start()))
        .toList()
        .forEach(CompletableFuture::join);
  }

  /** Finishes clients' requests, hands its shards over, and only then closes the port. */
  @Override
  public void close() {
    try (http) {
      Member joined = member;
      member = null;
      if (joined == null) return;
      http.drain();
      joined.node().close();
      joined.peers().close();
    }
  }
}
