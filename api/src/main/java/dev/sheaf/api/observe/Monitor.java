package dev.sheaf.api.observe;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.engine.peer.PeerHandler;
import dev.sheaf.topology.Node;
import dev.sheaf.topology.cluster.ClusterDescription;
import dev.sheaf.topology.cluster.ClusterDescription.InstanceDescription;
import dev.sheaf.topology.cluster.PeerCall;
import dev.sheaf.topology.cluster.PeerCall.Nothing;
import dev.sheaf.topology.cluster.PeerCall.PeerCodec;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Watches one instance: its metrics, its slow reads and its keys file. */
public final class Monitor implements AutoCloseable {

  public static final int SLOW_QUERY_MILLIS = 500;

  private static final Pattern OF_A_COLLECTION =
      Pattern.compile("(?m)^.*[{,]collection=\"([^\"]*)\".*\n");

  /** The latest slow reads of all instances, newest first, each as it was logged. */
  public record SlowQueryList(long thresholdMs, List<BsonDocument> queries) {}

  private final Node node;
  private final PrometheusMeterRegistry lasting = newRegistry();
  private final JvmGcMetrics garbage = new JvmGcMetrics();
  private final SlowQueries slowQueries;
  private final PeerCall<Nothing, String> keyFault;
  private final TrafficMeters traffic;

  /** A read that takes {@code slowQuery} or longer is logged. */
  public Monitor(Node node, Duration slowQuery, @Nullable KeyFile keys) {
    this.node = node;
    this.slowQueries = new SlowQueries(node.network(), slowQuery);
    this.keyFault =
        PeerCall.forReport(
            node.network(),
            "key-fault",
            PeerCodec.of(text -> text.getBytes(UTF_8), bytes -> new String(bytes, UTF_8)),
            () -> keys == null ? "" : keys.fault().orElse(""));
    this.traffic = new TrafficMeters(lasting, slowQueries::isSlow);
    List.<MeterBinder>of(
            garbage,
            new JvmMemoryMetrics(),
            new JvmThreadMetrics(),
            new ProcessorMetrics(),
            new FileDescriptorMetrics(),
            new UptimeMetrics())
        .forEach(binder -> binder.bindTo(lasting));
    node.queries().observe(traffic);
    node.queries().observe(slowQueries);
  }

  /** What other instances call, by route. */
  public Map<String, PeerHandler> peerHandlers() {
    return PeerCall.handlers(slowQueries.call(), keyFault);
  }

  /** Counts a client's request that has ended. {@code route} has placeholders in place of names. */
  public void served(String method, String route, int status, long nanos) {
    traffic.served(method, route, status, nanos);
  }

  /** With the fault of each keys file that cannot be used, so that a failed revocation is seen. */
  public ClusterDescription cluster() {
    ClusterDescription cluster = node.cluster().describe();
    Map<String, String> faults =
        keyFault.askAll(
            cluster.instances().stream().map(InstanceDescription::url).toList(), Nothing.NOTHING);
    faults.values().removeIf(String::isEmpty);
    return cluster.withKeysErrors(faults);
  }

  public SlowQueryList slowQueries(CollectionScope scope) {
    return slowQueries.list(node.cluster().members(), scope);
  }

  /** In Prometheus's text format. */
  public String metrics(CollectionScope scope) {
    forgetDropped();
    // Made anew each time, so that a shard's series end here when it moves away.
    PrometheusMeterRegistry moment = newRegistry();
    try {
      new ShardMeters(moment).read(node);
      String all = moment.scrape() + lasting.scrape();
      return scope.isAll()
          ? all
          : OF_A_COLLECTION
              .matcher(all)
              .replaceAll(line -> scope.reaches(line.group(1)) ? "$0" : "");
    } finally {
      moment.close();
    }
  }

  private void forgetDropped() {
    List<Meter> meters = lasting.getMeters();
    Set<String> living = Set.copyOf(node.stats().collections());
    for (Meter meter : meters) {
      String collection = meter.getId().getTag("collection");
      if (collection != null && !living.contains(collection)) lasting.remove(meter);
    }
  }

  private static PrometheusMeterRegistry newRegistry() {
    return new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  }

  @Override
  public void close() {
    garbage.close();
    lasting.close();
  }
}
