package dev.sheaf.bench.server;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.client.SheafClient;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.json.JsonMode;
import org.jspecify.annotations.Nullable;

/**
 * Three instances whose lines can be cut and whose clocks can be set, on the embedded broker or on
 * a {@link KafkaCluster}.
 */
public final class ChaosCluster {
  public static final int INSTANCES = 3;

  /** No instance lives long enough to repay the optimising compiler. */
  private static final String JAVA_OPTIONS = "-Xmx768m -XX:TieredStopAtLevel=1";

  private static final Optional<Path> FAKETIME =
      Stream.of("x86_64", "aarch64")
          .map(
              machine ->
                  Path.of("/usr/lib", machine + "-linux-gnu", "faketime", "libfaketime.so.1"))
          .filter(Files::exists)
          .findAny();

  private final Scratch scratch;
  private final Optional<KafkaCluster> replicated;
  private final List<Server> brokers;
  private final String kafka;
  private final List<URI> urls = new ArrayList<>();
  private final List<Proxy> lines = new ArrayList<>();
  private final List<Server> instances = new ArrayList<>();

  /**
   * @param release the launcher of an earlier release, on which the instances start until they are
   *     {@linkplain #upgrade upgraded}
   */
  public ChaosCluster(Scratch scratch, boolean isReplicated, @Nullable Path release) {
    this.scratch = scratch;
    replicated =
        isReplicated
            ? Optional.of(new KafkaCluster(scratch, INSTANCES, libraries()))
            : Optional.empty();
    int port = Scratch.freePort();
    brokers =
        replicated
            .map(KafkaCluster::brokers)
            .orElseGet(() -> List.of(SheafCluster.startBroker(scratch, port)));
    kafka = replicated.map(KafkaCluster::address).orElse("127.0.0.1:" + port);
    for (int instance = 0; instance < INSTANCES; instance++) {
      urls.add(URI.create("http://127.0.0.1:" + Scratch.freePort()));
      lines.add(new Proxy(urls.get(instance).getPort()));
      skewClock(instance, 0);
      instances.add(scratch.start(nameOf(instance), commandOf(instance, release)));
    }
    try (SheafClient client = new SheafClient(urls, JsonMode.RELAXED)) {
      scratch.await("Sheaf to spread its shards", client::isBalanced);
    }
  }

  /** Running the launcher builds them if they are missing. */
  private static Path libraries() {
    try {
      new ProcessBuilder(SheafCluster.LAUNCHER, "--version").inheritIO().start().onExit().join();
      return Path.of(SheafCluster.LAUNCHER).resolveSibling("api/target/lib");
    } catch (IOException e) {
      throw new BenchFailure("Cannot run " + SheafCluster.LAUNCHER, e);
    }
  }

  private ProcessBuilder commandOf(int instance, @Nullable Path release) {
    ProcessBuilder serve =
        new ProcessBuilder(
            release == null ? SheafCluster.LAUNCHER : release.toString(),
            "serve",
            "--shards=4",
            "--standbys=1",
            "--port=" + urls.get(instance).getPort(),
            "--advertise=http://127.0.0.1:" + lines.get(instance).port(),
            "--data-dir=" + scratch.path(nameOf(instance)),
            "--kafka=" + replicated.map(cluster -> cluster.addressFor(instance)).orElse(kafka));
    if (release == null) serve.command().add("--shard-threads=" + Math.min(2, 1 + instance));
    serve.environment().merge("SHEAF_JAVA_OPTS", JAVA_OPTIONS, (given, own) -> given + " " + own);
    FAKETIME.ifPresent(
        library ->
            serve
                .environment()
                .putAll(
                    Map.of(
                        "LD_PRELOAD",
                        library.toString(),
                        "FAKETIME_TIMESTAMP_FILE",
                        clockOf(instance).toString(),
                        "FAKETIME_CACHE_DURATION",
                        "1",
                        "FAKETIME_DONT_FAKE_MONOTONIC",
                        "1",
                        "FAKETIME_FORCE_MONOTONIC_FIX",
                        "0",
                        "NO_FAKE_STAT",
                        "1")));
    return serve;
  }

  /** Has a stopped instance start on this checkout from now on. */
  public void upgrade(int instance) {
    instances.get(instance).replaceCommand(commandOf(instance, null));
  }

  public static boolean canSkewClocks() {
    return FAKETIME.isPresent();
  }

  /** Sets an instance's wall clock this far from the machine's, while it runs. */
  public void skewClock(int instance, int seconds) {
    try {
      Files.move(
          Files.writeString(scratch.path("clock.new"), (seconds < 0 ? "" : "+") + seconds + "\n"),
          clockOf(instance),
          StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new BenchFailure("Cannot set a clock", e);
    }
  }

  private Path clockOf(int instance) {
    return scratch.path(nameOf(instance) + ".clock");
  }

  private static String nameOf(int instance) {
    return "instance-" + instance;
  }

  public List<URI> urls() {
    return urls;
  }

  public String kafka() {
    return kafka;
  }

  public List<Server> brokers() {
    return brokers;
  }

  public List<Server> instances() {
    return instances;
  }

  public Optional<KafkaCluster> replicated() {
    return replicated;
  }

  /** The line on which the other instances call this one. Clients do not use it. */
  public Proxy lineTo(int instance) {
    return lines.get(instance);
  }
}
