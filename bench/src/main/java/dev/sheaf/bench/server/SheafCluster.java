package dev.sheaf.bench.server;

import static java.util.stream.Collectors.joining;

import dev.sheaf.bench.client.SheafClient;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.bson.json.JsonMode;

/**
 * A broker and some instances, each started by the {@code sheaf} launcher. The first also listens
 * on {@code mongoPort}.
 */
public record SheafCluster(
    List<URI> urls, int mongoPort, String kafka, Server broker, List<Server> instances) {
  static final String LAUNCHER = System.getProperty("sheaf.launcher", "./sheaf");

  private static final List<String> NO_STANDBYS = List.of("--standbys=0");

  /** Starts instances without standbys. The heap is each one's, as for -Xmx. */
  public static SheafCluster start(Scratch scratch, int size, String heap) {
    return start(scratch, size, "-Xmx" + heap, NO_STANDBYS);
  }

  /** Returns once the shards are spread evenly. The options and flags are each instance's. */
  public static SheafCluster start(
      Scratch scratch, int size, String javaOptions, List<String> flags) {
    int kafkaPort = Scratch.freePort();
    String kafka = "127.0.0.1:" + kafkaPort;
    Server broker = startBroker(scratch, kafkaPort);
    return new SheafCluster(List.of(), Scratch.freePort(), kafka, broker, List.of())
        .grownTo(scratch, size, javaOptions, flags);
  }

  /** Adds an instance without standbys, and returns once it has its share of the shards. */
  public SheafCluster withOneMore(Scratch scratch, String heap) {
    return grownTo(scratch, instances.size() + 1, "-Xmx" + heap, NO_STANDBYS);
  }

  /** A line for each instance, with what a profiler or a client needs to reach it. */
  public String describe() {
    return IntStream.range(0, instances.size())
        .mapToObj(
            i ->
                "%s: pid %d, %s"
                    .formatted(instances.get(i).name(), instances.get(i).pid(), urls.get(i)))
        .collect(joining("\n"));
  }

  /** Stops cleanly, so that the next start on the same data has no log to recover. */
  public void stop() {
    // All at once, or the last would begin to restore the shards of the first.
    instances.forEach(Server::askToStop);
    instances.forEach(Server::stop);
    broker.stop();
  }

  private SheafCluster grownTo(Scratch scratch, int size, String javaOptions, List<String> flags) {
    List<URI> allUrls = new ArrayList<>(urls);
    List<Server> allInstances = new ArrayList<>(instances);
    for (int i = instances.size(); i < size; i++) {
      String name = "instance-" + i;
      int port = Scratch.freePort();
      ProcessBuilder serve = launcher(scratch, "serve", name, port);
      serve.command().add("--kafka=" + kafka);
      serve.command().addAll(flags);
      if (i == 0) serve.command().add("--mongo-port=" + mongoPort);
      serve.environment().merge("SHEAF_JAVA_OPTS", javaOptions, (given, own) -> given + " " + own);
      allInstances.add(scratch.start(name, serve));
      allUrls.add(URI.create("http://127.0.0.1:" + port));
    }
    try (SheafClient client = new SheafClient(allUrls, JsonMode.RELAXED)) {
      scratch.await("Sheaf to spread its shards", client::isBalanced);
    }
    return new SheafCluster(allUrls, mongoPort, kafka, broker, allInstances);
  }

  /** Sheaf has no flag for this, so it changes the running broker's setting and puts it back. */
  public void withoutFlushing(Runnable work) {
    ConfigEntry never =
        new ConfigEntry("log.flush.interval.messages", Long.toString(Long.MAX_VALUE));
    alterBroker(new AlterConfigOp(never, AlterConfigOp.OpType.SET));
    try {
      work.run();
    } finally {
      alterBroker(new AlterConfigOp(never, AlterConfigOp.OpType.DELETE));
    }
  }

  private void alterBroker(AlterConfigOp change) {
    ConfigResource anyBroker = new ConfigResource(ConfigResource.Type.BROKER, "");
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka))) {
      admin
          .incrementalAlterConfigs(Map.of(anyBroker, List.of(change)))
          .all()
          .toCompletionStage()
          .toCompletableFuture()
          .join();
    }
  }

  private static ProcessBuilder launcher(Scratch scratch, String command, String name, int port) {
    return new ProcessBuilder(
        LAUNCHER, command, "--port=" + port, "--data-dir=" + scratch.path(name));
  }

  static Server startBroker(Scratch scratch, int port) {
    Server broker = scratch.start("broker", launcher(scratch, "broker", "broker", port));
    scratch.await("the broker", () -> Server.listensOn(port));
    return broker;
  }
}
