package dev.sheaf.topology.broker;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.BrokerIdNotRegisteredException;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.metadata.storage.Formatter;

/**
 * Kafka in KRaft mode, as broker and controller at once. Its log outlives the process.
 *
 * <p>It must never be fenced while it runs. Its partitions would have no leader for a moment, and
 * Kafka's coordinator ends a transaction without the markers for such partitions (KAFKA-20734).
 * There the transaction stays open, and no reader gets past it.
 */
public final class EmbeddedBroker implements AutoCloseable {
  private static final int NODE_ID = 1;
  private static final String CONTROLLER = "CONTROLLER";

  private final KafkaRaftServer server;
  private final DirectoryLock lock;
  private final String bootstrap;

  private EmbeddedBroker(KafkaRaftServer server, DirectoryLock lock, String bootstrap) {
    this.server = server;
    this.lock = lock;
    this.bootstrap = bootstrap;
  }

  /**
   * Returns once the broker takes requests. Port 0 is any free one.
   *
   * @throws IOException with one line for the user, if the port or the directory cannot be had
   */
  public static EmbeddedBroker start(String bind, int port, Path dataDir) throws IOException {
    InetAddress address = InetAddress.getByName(bind);
    int freePort = freePort(address, port);
    String host = address.isAnyLocalAddress() ? InetAddress.getLocalHost().getHostName() : bind;
    String bootstrap = Utils.formatAddress(host, freePort);
    // Kafka's own lock comes too late: its controller has touched the log by then.
    DirectoryLock lock = DirectoryLock.take(dataDir, "broker");
    try {
      Path log = dataDir.resolve("log").toAbsolutePath();
      if (Files.exists(log.resolve("meta.properties"))) unregisterLastRun(log);
      else format(log);
      Properties settings = controllerSettings(log);
      settings.put("process.roles", "broker,controller");
      String listener = "PLAINTEXT://" + Utils.formatAddress(bind, freePort);
      settings.put("listeners", listener + "," + settings.getProperty("listeners"));
      settings.put("advertised.listeners", "PLAINTEXT://" + bootstrap);
      KafkaRaftServer server = startUp(settings);
      return new EmbeddedBroker(server, lock, bootstrap);
    } catch (Exception failure) {
      lock.close();
      throw new IOException(
          "The broker could not start in %s: %s".formatted(dataDir, failure.getMessage()), failure);
    }
  }

  /** The {@code host:port} that clients connect to. */
  public String bootstrap() {
    return bootstrap;
  }

  @Override
  public void close() {
    shutDown(server);
    lock.close();
  }

  /**
   * Runs the controller alone to end the last run's registration. Otherwise the broker would start
   * out coordinating under that one, and could not register until it had been fenced.
   */
  private static void unregisterLastRun(Path log) throws Exception {
    Properties settings = controllerSettings(log);
    String address = settings.getProperty("controller.quorum.voters").split("@", 2)[1];
    KafkaRaftServer controller = startUp(settings);
    try (Admin admin = Admin.create(Map.of("bootstrap.controllers", address))) {
      admin.unregisterBroker(NODE_ID).all().get();
    } catch (ExecutionException failure) {
      if (!(failure.getCause() instanceof BrokerIdNotRegisteredException)) throw failure;
    } finally {
      shutDown(controller);
    }
  }

  private static KafkaRaftServer startUp(Properties settings) {
    KafkaRaftServer server =
        new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    try {
      server.startup();
      return server;
    } catch (RuntimeException failure) {
      server.shutdown();
      throw failure;
    }
  }

  private static void shutDown(KafkaRaftServer server) {
    server.shutdown();
    server.awaitShutdown();
  }

  private static Properties controllerSettings(Path log) throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    // A static quorum keeps no address in its log, so each start may take another port.
    String controller = Utils.formatAddress(loopback.getHostAddress(), freePort(loopback, 0));
    Properties settings = new Properties();
    try (var fixed = EmbeddedBroker.class.getResourceAsStream("broker.properties")) {
      settings.load(fixed);
    }
    settings.put("node.id", Integer.toString(NODE_ID));
    settings.put("controller.listener.names", CONTROLLER);
    settings.put("controller.quorum.voters", NODE_ID + "@" + controller);
    settings.put("process.roles", "controller");
    settings.put("listeners", CONTROLLER + "://" + controller);
    settings.put("log.dirs", log.toString());
    return settings;
  }

  private static void format(Path log) throws Exception {
    new Formatter()
        .setPrintStream(
            new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8))
        .setNodeId(NODE_ID)
        .setClusterId(Uuid.randomUuid().toString())
        .setControllerListenerName(CONTROLLER)
        .addDirectory(log.toString())
        .setMetadataLogDirectory(log.toString())
        .run();
  }

  /** Binds without listening, so that no client takes the trial for the broker. */
  private static int freePort(InetAddress address, int port) throws IOException {
    try (Socket trial = new Socket()) {
      trial.setReuseAddress(true);
      trial.bind(new InetSocketAddress(address, port));
      return trial.getLocalPort();
    } catch (IOException taken) {
      throw new IOException(
          "The broker cannot listen on %s: %s. Stop what uses the port, or choose another."
              .formatted(Utils.formatAddress(address.getHostAddress(), port), taken.getMessage()),
          taken);
    }
  }
}
