package dev.sheaf.api.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.api.TestCertificates;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;

/**
 * Three brokers and a controller in this process. Clients must use TLS and SASL, and the one user
 * may do only what is granted.
 */
final class SecuredBrokers implements AutoCloseable {
  static final String PASSWORD = "s3cret-for-kafka";

  private static final int CONTROLLER = 0;
  private static final String LOGIN =
      "org.apache.kafka.common.security.plain.PlainLoginModule required ";

  /** Only times and sizes differ from a stock cluster's. */
  private static final String SETTINGS =
      """
      controller.listener.names=CONTROLLER
      inter.broker.listener.name=INSIDE
      listener.security.protocol.map=CONTROLLER:PLAINTEXT,INSIDE:PLAINTEXT,OUTSIDE:SASL_SSL
      sasl.enabled.mechanisms=PLAIN
      ssl.keystore.type=PEM
      authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
      super.users=User:ANONYMOUS
      controlled.shutdown.enable=false
      broker.session.timeout.ms=3000
      broker.heartbeat.interval.ms=500
      group.initial.rebalance.delay.ms=0
      offsets.topic.num.partitions=3
      transaction.state.log.num.partitions=3
      log.cleaner.dedupe.buffer.size=4194304
      num.network.threads=1
      num.io.threads=2
      background.threads=2
      """;

  private final Path folder;
  private final String clusterId = Uuid.randomUuid().toString();
  private final String controller = freeAddress();
  private final List<String> inside = List.of(freeAddress(), freeAddress(), freeAddress());
  private final List<String> outside = List.of(freeAddress(), freeAddress(), freeAddress());
  private final Map<Integer, KafkaRaftServer> servers = new ConcurrentHashMap<>();
  private final Admin admin;

  SecuredBrokers(Path folder) throws Exception {
    this.folder = folder;
    for (int id = CONTROLLER; id <= inside.size(); id++) start(id);
    admin = Admin.create(Map.of("bootstrap.servers", String.join(",", inside)));
  }

  /** May do anything. */
  Admin admin() {
    return admin;
  }

  /** What a user would save for {@code --kafka-config}. {@code login} follows the module's name. */
  Path clientFile(String login) throws IOException, GeneralSecurityException {
    Path authority =
        Files.writeString(folder.resolve("ca.pem"), TestCertificates.AUTHORITY.certificatePem());
    String text =
        """
        bootstrap.servers=%s
        security.protocol=SASL_SSL
        sasl.mechanism=PLAIN
        sasl.jaas.config=%s
        ssl.truststore.type=PEM
        ssl.truststore.location=%s
        """
            .formatted(String.join(",", outside), LOGIN + login, authority);
    return Files.writeString(Files.createTempFile(folder, "client", ".properties"), text);
  }

  void grant(ResourceType type, String prefix, AclOperation... operations) throws Exception {
    ResourcePattern resources = new ResourcePattern(type, prefix, PatternType.PREFIXED);
    admin
        .createAcls(
            Stream.of(operations)
                .map(
                    each ->
                        new AccessControlEntry("User:sheaf", "*", each, AclPermissionType.ALLOW))
                .map(entry -> new AclBinding(resources, entry))
                .toList())
        .all()
        .get();
  }

  /** It hands nothing over first, so the others find out as they would after a crash. */
  void kill(int broker) {
    KafkaRaftServer server = servers.remove(broker);
    server.shutdown();
    server.awaitShutdown();
  }

  private void start(int id) throws Exception {
    String log = folder.resolve("kafka-" + id).toString();
    Properties settings = new Properties();
    settings.load(new StringReader(SETTINGS));
    settings.put("node.id", "" + id);
    settings.put("log.dirs", log);
    settings.put("controller.quorum.voters", CONTROLLER + "@" + controller);
    if (id == CONTROLLER) {
      settings.put("process.roles", "controller");
      settings.put("listeners", "CONTROLLER://" + controller);
    } else {
      settings.put("process.roles", "broker");
      settings.put(
          "listeners",
          "INSIDE://%s,OUTSIDE://%s".formatted(inside.get(id - 1), outside.get(id - 1)));
      settings.put("ssl.keystore.key", TestCertificates.SIGNED.keyPem());
      settings.put("ssl.keystore.certificate.chain", TestCertificates.SIGNED.certificatePem());
      settings.put(
          "listener.name.outside.plain.sasl.jaas.config",
          LOGIN + "user_sheaf=\"%s\";".formatted(PASSWORD));
    }
    new Formatter()
        .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
        .setNodeId(id)
        .setClusterId(clusterId)
        .setControllerListenerName("CONTROLLER")
        .addDirectory(log)
        .setMetadataLogDirectory(log)
        .run();
    KafkaRaftServer server =
        new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    servers.put(id, server);
    server.startup();
  }

  private static String freeAddress() throws IOException {
    return "127.0.0.1:" + SheafProcess.freePort();
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
    List.copyOf(servers.keySet()).parallelStream()
        .filter(id -> id != CONTROLLER)
        .forEach(this::kill);
    kill(CONTROLLER);
  }
}
