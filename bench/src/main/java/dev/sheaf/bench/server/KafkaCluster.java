package dev.sheaf.bench.server;

import static java.util.stream.Collectors.joining;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.Pause;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.common.Uuid;

/**
 * Three stock Kafka brokers as processes, which do not flush. Each instance of Sheaf has a listener
 * of its own on each broker, behind a proxy, so that its lines can be cut alone.
 */
public final class KafkaCluster {
  private static final int SIZE = 3;
  private static final Duration UNFLUSHED = Duration.ofSeconds(2);

  private final List<Server> brokers = new ArrayList<>();
  private final List<Integer> clientPorts = freePorts();
  private final List<Proxy> betweenBrokers = new ArrayList<>();
  private final List<List<Proxy>> ofInstances = new ArrayList<>();

  /** {@code libraries} is the folder of Sheaf's own libraries, which include the broker. */
  public KafkaCluster(Scratch scratch, int instances, Path libraries) {
    List<Integer> controllers = freePorts();
    String voters =
        IntStream.range(0, SIZE)
            .mapToObj(id -> id + "@" + addressOf(controllers.get(id)))
            .collect(joining(","));
    String clusterId = Uuid.randomUuid().toString();
    IntStream.range(0, instances).forEach(unused -> ofInstances.add(new ArrayList<>()));
    List<Path> files = new ArrayList<>();
    for (int id = 0; id < SIZE; id++) {
      files.add(configure(scratch, id, controllers.get(id), voters));
    }
    files.parallelStream()
        .forEach(
            file ->
                format(
                    java(
                        libraries,
                        "kafka.tools.StorageTool",
                        "format",
                        "--cluster-id=" + clusterId,
                        "--config=" + file)));
    for (int id = 0; id < SIZE; id++) {
      brokers.add(
          scratch.start("broker-" + id, java(libraries, "kafka.Kafka", files.get(id).toString())));
    }
    scratch.await(
        "the brokers", () -> clientPorts.stream().allMatch(Server::listensOn) && isInSync());
  }

  private Path configure(Scratch scratch, int id, int controller, String voters) {
    Map<String, Integer> ports =
        new HashMap<>(Map.of("CONTROLLER", controller, "CLIENT", clientPorts.get(id)));
    Map<String, Integer> advertised = new HashMap<>(ports);
    for (int instance = -1; instance < ofInstances.size(); instance++) {
      String listener = instance < 0 ? "BROKER" : "INSTANCE" + instance;
      int port = Scratch.freePort();
      Proxy proxy = new Proxy(port);
      (instance < 0 ? betweenBrokers : ofInstances.get(instance)).add(proxy);
      ports.put(listener, port);
      advertised.put(listener, proxy.port());
    }
    String settings =
        """
        node.id=%d
        log.dirs=%s
        controller.quorum.voters=%s
        listeners=%s
        advertised.listeners=%s
        listener.security.protocol.map=%s
        process.roles=broker,controller
        controller.listener.names=CONTROLLER
        inter.broker.listener.name=BROKER
        default.replication.factor=3
        min.insync.replicas=2
        offsets.topic.num.partitions=1
        transaction.state.log.num.partitions=1
        group.min.session.timeout.ms=1000
        group.initial.rebalance.delay.ms=0
        broker.heartbeat.interval.ms=500
        broker.session.timeout.ms=4000
        replica.lag.time.max.ms=5000
        num.network.threads=1
        num.io.threads=2
        log.cleaner.dedupe.buffer.size=8388608
        """
            .formatted(
                id,
                scratch.path("broker-" + id),
                voters,
                listenersOf(ports),
                listenersOf(advertised),
                ports.keySet().stream().map(name -> name + ":PLAINTEXT").collect(joining(",")));
    try {
      return Files.writeString(scratch.path("broker-" + id + ".properties"), settings);
    } catch (IOException e) {
      throw new BenchFailure("Cannot write a broker's settings", e);
    }
  }

  private static String listenersOf(Map<String, Integer> ports) {
    return ports.entrySet().stream()
        .map(each -> each.getKey() + "://" + addressOf(each.getValue()))
        .collect(joining(","));
  }

  private static ProcessBuilder java(Path libraries, String... command) {
    ProcessBuilder java =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx512m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-Dlogback.configurationFile=" + KafkaCluster.class.getResource("broker-log.xml"),
            "-cp",
            libraries + "/*");
    java.command().addAll(List.of(command));
    return java;
  }

  private static void format(ProcessBuilder tool) {
    try {
      if (tool.redirectError(ProcessBuilder.Redirect.INHERIT)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .start()
              .onExit()
              .join()
              .exitValue()
          != 0) {
        throw new BenchFailure("Cannot format a broker's log");
      }
    } catch (IOException e) {
      throw new BenchFailure("Cannot format a broker's log", e);
    }
  }

  public List<Server> brokers() {
    return brokers;
  }

  /** For clients whose lines are never cut. */
  public String address() {
    return clientPorts.stream().map(KafkaCluster::addressOf).collect(joining(","));
  }

  String addressFor(int instance) {
    return linesOf(instance).stream().map(proxy -> addressOf(proxy.port())).collect(joining(","));
  }

  /** An instance's line to each broker. */
  public List<Proxy> linesOf(int instance) {
    return ofInstances.get(instance);
  }

  /** The line on which the other brokers call this one. */
  public Proxy lineTo(int broker) {
    return betweenBrokers.get(broker);
  }

  /** Whether every partition is on all three brokers, so that one may fail. */
  public boolean isInSync() {
    try (Admin admin =
        Admin.create(
            Map.of(
                "bootstrap.servers",
                address(),
                "default.api.timeout.ms",
                3_000,
                "request.timeout.ms",
                3_000))) {
      return admin.describeCluster().nodes().get().size() == SIZE
          && admin
              .describeTopics(
                  admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get())
              .allTopicNames()
              .get()
              .values()
              .stream()
              .flatMap(topic -> topic.partitions().stream())
              .allMatch(partition -> partition.isr().size() == SIZE);
    } catch (ExecutionException unanswered) {
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new BenchFailure("Interrupted", e);
    }
  }

  /**
   * Kills the brokers and takes back what they wrote in their last seconds, as a power cut would.
   * Only the metadata log is flushed.
   */
  public static void cutPower(List<Server> victims) {
    Map<Path, Long> flushed = new HashMap<>();
    for (Server broker : victims) {
      try (Stream<Path> partitions = Files.list(broker.data())) {
        partitions
            .filter(Files::isDirectory)
            .filter(folder -> !folder.toString().contains("__cluster_metadata"))
            .forEach(
                folder ->
                    lastSegmentIn(folder)
                        .forEach(file -> flushed.put(file, file.toFile().length())));
      } catch (IOException e) {
        throw new BenchFailure("Cannot list the logs of " + broker.name(), e);
      }
    }
    Pause.of(UNFLUSHED);
    victims.forEach(Server::kill);
    flushed.forEach(
        (file, bytes) -> {
          if (!lastSegmentIn(file.resolveSibling("")).contains(file)) return;
          try (FileChannel segment = FileChannel.open(file, StandardOpenOption.WRITE)) {
            segment.truncate(bytes);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  private static List<Path> lastSegmentIn(Path folder) {
    return Stream.ofNullable(folder.toFile().list())
        .flatMap(Stream::of)
        .filter(name -> name.endsWith(".log"))
        .max(String::compareTo)
        .map(folder::resolve)
        .stream()
        .toList();
  }

  private static List<Integer> freePorts() {
    return Stream.generate(Scratch::freePort).limit(SIZE).toList();
  }

  private static String addressOf(int port) {
    return "127.0.0.1:" + port;
  }
}
