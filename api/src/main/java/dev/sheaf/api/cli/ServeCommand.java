package dev.sheaf.api.cli;

import static java.util.Objects.requireNonNull;

import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.http.HttpSettings;
import dev.sheaf.api.instance.Instance;
import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.NodeConfig;
import dev.sheaf.topology.broker.BrokerGuard;
import dev.sheaf.topology.broker.DirectoryLock;
import dev.sheaf.topology.broker.EmbeddedBroker;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.store.DataDirectoryFormat;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "serve",
    description = {
      "Run one instance. Without --kafka it runs an embedded broker too.",
      "To scale out, run another with the same --kafka and --cluster."
    })
final class ServeCommand implements Callable<Integer> {
  private static final Logger LOG = LoggerFactory.getLogger(ServeCommand.class);

  private static final long LOGIN_MILLIS = 20_000;

  static final int DEFAULT_PORT = 7070;
  static final int DEFAULT_SHARDS = 12;
  static final String DEFAULT_CLUSTER = "sheaf";

  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Flags.PortFlag.class,
      description = "The HTTP port, for clients and other instances.")
  int port = DEFAULT_PORT;

  @Option(
      names = "--mongo-port",
      paramLabel = "PORT",
      converter = Flags.PortFlag.class,
      description = "Also speak MongoDB's protocol, on this port.")
  @Nullable Integer mongoPort;

  @Mixin BindFlags bind = new BindFlags();

  @Option(
      names = "--advertise",
      paramLabel = "URL",
      converter = Flags.Site.class,
      description = "Where other instances reach this one, if not where it listens.")
  @Nullable URI advertise;

  @Option(
      names = "--allow-origin",
      paramLabel = "URL",
      split = ",",
      converter = Flags.Site.class,
      showDefaultValue = Visibility.NEVER,
      description = "Other sites whose pages may call this instance.")
  List<URI> allowedOrigins = new ArrayList<>();

  @Mixin AccessFlags guards = new AccessFlags();

  @Option(names = "--data-dir", paramLabel = "DIR", description = "This instance's own directory.")
  Path dataDir = BrokerCommand.DEFAULT_DATA_DIR;

  @Option(
      names = "--cluster",
      paramLabel = "NAME",
      converter = Flags.NameFlag.class,
      description = "The cluster to join or start. Its topics begin with this name.")
  String cluster = DEFAULT_CLUSTER;

  @Option(
      names = "--shards",
      paramLabel = "N",
      converter = Flags.ShardsFlag.class,
      description = "The number of shards, at the cluster's first start only.")
  int shards = DEFAULT_SHARDS;

  @Option(
      names = "--standbys",
      paramLabel = "N",
      converter = Flags.Copies.class,
      description = "How many warm copies of each shard other instances keep.")
  int standbys = 1;

  @Option(
      names = "--zone",
      paramLabel = "NAME",
      converter = Flags.NameFlag.class,
      description = "The zone that this instance is in.")
  @Nullable String zone;

  @Mixin KafkaFlags kafka = new KafkaFlags();

  @Option(
      names = "--kafka-port",
      paramLabel = "PORT",
      converter = Flags.PortFlag.class,
      description = "The embedded broker's port.")
  int kafkaPort = BrokerCommand.DEFAULT_PORT;

  @Mixin RegistryFlags registry = new RegistryFlags();

  @Option(
      names = "--purge-within",
      paramLabel = "DURATION",
      converter = Flags.PurgeFlag.class,
      description =
          "How soon deleted data leaves every topic and disk, such as P30D. It holds for the whole cluster until another is given, and starts as P14D.")
  @Nullable Duration purgeWithin;

  @Option(
      names = "--shard-threads",
      paramLabel = "N",
      converter = Flags.ShardsFlag.class,
      description =
          "The threads that apply this instance's shards. By default, one for each core but one.")
  int shardThreads = NodeConfig.NodeOptions.usualShardThreads();

  @Mixin LimitFlags limits = new LimitFlags();

  @Override
  public Integer call() throws IOException, InterruptedException {
    SecuritySettings access = guards.read(dataDir);
    HttpSettings http = httpSettings(access.scheme());
    Optional<Map<String, String>> outside = kafka.outside();
    NodeConfig.NodeOptions options =
        new NodeConfig.NodeOptions(registry.read().orElse(null), purgeWithin, shardThreads);
    // The instance stops before its broker, though it takes its port first.
    try (RunningServices lifetime = new RunningServices();
        Instance instance = Instance.listen(http, access)) {
      if (mongoPort != null) instance.listenForMongo(mongoPort);
      lifetime.start(() -> DirectoryLock.take(dataDir, "instance"));
      DataDirectoryFormat.claim(dataDir);
      instance.warmUp();
      Map<String, String> clients;
      String brokers;
      if (outside.isPresent()) {
        clients = lifetime.step(() -> logIn(outside.get(), access));
        brokers = outside.get().get("bootstrap.servers");
      } else {
        EmbeddedBroker broker = startBroker(lifetime, access);
        brokers = broker.bootstrap();
        clients = kafka.at(brokers);
        clients.putAll(broker.ownClient());
      }
      NodeConfig config =
          new NodeConfig(
              cluster,
              instance.url(),
              dataDir,
              clients,
              shards,
              standbys,
              zone,
              limits.limits(1),
              options);
      if (access.keys() != null) BrokerCommand.keepPrivate(config.stores());
      lifetime.own(instance);
      lifetime.step(() -> instance.join(config, limits.slowQuery()));
      System.out.printf(
          "Sheaf is listening on %s, in cluster %s on Kafka at %s%n",
          instance.url(), cluster, brokers);
      if (guards.worksAlone()) {
        LOG.warn("With --keys and no --cluster-secret, no other instance can work with this one");
      }
      lifetime.runUntilStopped();
    }
    return ExitCode.OK;
  }

  private Map<String, String> logIn(Map<String, String> given, SecuritySettings access) {
    String password = access.secret() == null ? null : access.secret().brokerPassword();
    try {
      return BrokerGuard.logIn(given, cluster, password, Deadlines.in(LOGIN_MILLIS));
    } catch (Refusal | KafkaException failure) {
      throw new CommandFailure(
          "Cannot use Kafka at %s. %s"
              .formatted(given.get("bootstrap.servers"), KafkaClients.reasonOf(failure)));
    }
  }

  /** Without a guard, the broker would be a way round the keys. */
  private EmbeddedBroker startBroker(RunningServices lifetime, SecuritySettings access)
      throws IOException, InterruptedException {
    String address = bind.embeddedBrokerAddress();
    Path log = dataDir.resolve(BrokerCommand.FOLDER);
    BrokerGuard guard =
        access.keys() == null
            ? null
            : new BrokerGuard(List.of(cluster), requireNonNull(access.secret()).brokerPassword());
    if (guard != null) BrokerCommand.keepPrivate(log);
    return lifetime.start(() -> EmbeddedBroker.start(address, kafkaPort, log, guard));
  }

  private HttpSettings httpSettings(String scheme) {
    if (advertise != null && !scheme.equals(advertise.getScheme())) {
      throw new CommandFailure(
          "--advertise must start with %s://, since HTTPS is on exactly when --tls-cert is given."
              .formatted(scheme));
    }
    return new HttpSettings(
        bind.address(guards),
        port,
        advertise,
        allowedOrigins.stream().map(URI::toString).collect(Collectors.toUnmodifiableSet()),
        limits.requests,
        limits.maxRequestBytes(),
        limits.documents());
  }
}
