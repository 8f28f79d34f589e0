package dev.sheaf.bench.server;

import dev.sheaf.bench.client.SheafClient;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.bson.json.JsonMode;

/** A broker and some instances without standbys, each started by the {@code sheaf} launcher. */
public record SheafCluster(List<URI> urls, String kafka, Server broker, List<Server> instances) {
  /** Returns once the shards are spread evenly. The heap is each instance's, as for -Xmx. */
  public static SheafCluster start(Scratch scratch, int size, String heap) {
    int kafkaPort = Scratch.freePort();
    String kafka = "127.0.0.1:" + kafkaPort;
    Server broker = scratch.start("broker", launcher(scratch, "broker", "broker", kafkaPort));
    scratch.await("the broker", () -> Server.listensOn(kafkaPort));

    List<URI> urls = new ArrayList<>();
    List<Server> instances = new ArrayList<>();
    for (int i = 0; i < size; i++) {
      String name = "instance-" + i;
      int port = Scratch.freePort();
      ProcessBuilder serve = launcher(scratch, "serve", name, port);
      serve.command().addAll(List.of("--kafka", kafka, "--standbys", "0"));
      serve
          .environment()
          .merge("SHEAF_JAVA_OPTS", "-Xmx" + heap, (given, max) -> given + " " + max);
      instances.add(scratch.start(name, serve));
      urls.add(URI.create("http://127.0.0.1:" + port));
    }
    try (SheafClient client = new SheafClient(urls, JsonMode.RELAXED)) {
      scratch.await("Sheaf to spread its shards", client::isBalanced);
    }
    return new SheafCluster(urls, kafka, broker, instances);
  }

  private static ProcessBuilder launcher(Scratch scratch, String command, String name, int port) {
    return new ProcessBuilder(
        System.getProperty("sheaf.launcher", "./sheaf"),
        command,
        "--port=" + port,
        "--data-dir=" + scratch.path(name));
  }
}
