package dev.sheaf.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.peer.Peers;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.NodeConfig.NodeLimits;
import dev.sheaf.topology.broker.EmbeddedBroker;
import dev.sheaf.topology.cluster.ClusterDescription;
import dev.sheaf.topology.cluster.ClusterDescription.Parking;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandCodec;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.store.KeyPrefix;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.utils.internals.Exit;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;

/**
 * Instances in this process, on an embedded broker that all tests share. They call each other
 * directly.
 */
final class NodeCluster implements AutoCloseable, Peers {
  static final int SHARDS = 4;
  static final Duration PATIENCE = Duration.ofSeconds(90);

  // A broker that meets a fatal fault would end the JVM, and with it the reports of all tests.
  static {
    Exit.Procedure report =
        (status, message) -> {
          throw new IllegalStateException("A broker gave up: " + message);
        };
    Exit.setHaltProcedure(report);
    Exit.setExitProcedure(report);
  }

  /** Started when a test first needs it. */
  private static final class SharedNodes {
    static final EmbeddedBroker BROKER = startBroker();
  }

  private final String name = "c" + UUID.randomUUID().toString().substring(0, 8);
  private final Path directory;
  private final Map<String, Node> nodes = new ConcurrentSkipListMap<>();
  private final Set<String> unreachable = ConcurrentHashMap.newKeySet();
  private final AtomicInteger turn = new AtomicInteger();
  private DocumentLimit documents = DocumentLimit.ofBytes(64 << 10);
  private NodeConfig.NodeOptions options = NodeConfig.NodeOptions.NONE;
  private final String bootstrap;
  private final Admin admin;
  private final KafkaProducer<byte[], byte[]> producer;

  NodeCluster(Path directory) {
    this(directory, SharedNodes.BROKER.bootstrap());
  }

  /** On a broker of the test's own. */
  NodeCluster(Path directory, String bootstrap) {
    this.directory = directory;
    this.bootstrap = bootstrap;
    this.admin = Admin.create(Map.of("bootstrap.servers", bootstrap));
    this.producer = producer(Map.of());
  }

  private static EmbeddedBroker startBroker() {
    try {
      Path log = Files.createTempDirectory(Files.createDirectories(Path.of("target")), "broker");
      EmbeddedBroker broker = EmbeddedBroker.start("127.0.0.1", 0, log);
      Runtime.getRuntime()
          .addShutdownHook(new Thread(() -> org.assertj.core.util.Files.delete(log.toFile())));
      return broker;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  static BsonDocument json(String text, Object... values) {
    return JsonReader.request(text.formatted(values).replace('\'', '"').getBytes(UTF_8), 64 << 20);
  }

  static String urlOf(int instance) {
    return "http://instance-" + instance + ":7070";
  }

  NodeConfig configOf(int instance) {
    return configOf(instance, Map.of());
  }

  /** Each instance is in a zone of its own. */
  private NodeConfig configOf(int instance, Map<String, String> more) {
    Map<String, String> kafka = new HashMap<>(more);
    kafka.put("bootstrap.servers", bootstrap);
    return new NodeConfig(
        name,
        urlOf(instance),
        dataOf(instance),
        kafka,
        SHARDS,
        1,
        "zone-" + instance,
        new NodeLimits(documents, 64L << 20, 64L << 20, 64 << 20),
        options);
  }

  /** For the instances that start from now on. */
  void startWith(NodeConfig.NodeOptions given) {
    options = given;
  }

  /** For the instances that start from now on. */
  void allowLargeDocuments() {
    documents = DocumentLimit.HIGHEST;
  }

  Path dataOf(int instance) {
    return directory.resolve("instance-" + instance);
  }

  Node start(int instance) {
    return start(instance, Map.of());
  }

  Node start(int instance, Map<String, String> kafka) {
    Node node = Node.start(configOf(instance, kafka), this);
    nodes.put(urlOf(instance), node);
    return node;
  }

  void stop(int instance) {
    nodes.remove(urlOf(instance)).close();
  }

  /** It goes on running, but the other instances' calls fail. */
  void cutOff(int instance) {
    unreachable.add(urlOf(instance));
  }

  void reconnect(int instance) {
    unreachable.remove(urlOf(instance));
  }

  /** Until each instance runs a shard and can answer for all. */
  void awaitSpread() {
    await()
        .atMost(PATIENCE)
        .until(
            () ->
                nodes.values().stream()
                    .allMatch(
                        node -> node.cluster().ready() && servers(node).equals(nodes.keySet())));
  }

  static Set<String> servers(Node node) {
    return node.cluster().describe().shards().stream()
        .map(shard -> Objects.requireNonNullElse(shard.active(), "none"))
        .collect(Collectors.toSet());
  }

  /** Another one each time. */
  Node node() {
    List<Node> all = List.copyOf(nodes.values());
    return all.get(turn.getAndIncrement() % all.size());
  }

  /** A new collection, whose name stands for {@code $name} in its definition. */
  NodeCollection create(String definition) {
    String collection = "t" + UUID.randomUUID().toString().substring(0, 8);
    node().collections().create(collection, json(definition.replace("$name", collection)));
    return new NodeCollection(this, collection);
  }

  String bootstrap() {
    return bootstrap;
  }

  Admin admin() {
    return admin;
  }

  TopicNames topics() {
    return new TopicNames(name);
  }

  String rejectedTopic() {
    return name + ".rejected";
  }

  void createTopic(String topic, int partitions) throws Exception {
    admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1))).all().get();
    awaitLeaders(topic, partitions);
  }

  void awaitLeaders(String topic, int partitions) {
    Map<TopicPartition, OffsetSpec> all = new HashMap<>();
    IntStream.range(0, partitions)
        .forEach(each -> all.put(new TopicPartition(topic, each), OffsetSpec.latest()));
    await()
        .atMost(PATIENCE)
        .ignoreExceptions()
        .until(() -> admin.listOffsets(all).all().get() != null);
  }

  KafkaProducer<byte[], byte[]> producer(Map<String, Object> more) {
    Map<String, Object> settings = new HashMap<>(more);
    settings.put("bootstrap.servers", bootstrap);
    return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
  }

  KafkaConsumer<String, String> consumer() {
    return new KafkaConsumer<>(
        Map.of(
            "bootstrap.servers",
            bootstrap,
            "auto.offset.reset",
            "earliest",
            "isolation.level",
            "read_committed"),
        new StringDeserializer(),
        new StringDeserializer());
  }

  void send(String topic, int partition, byte[] key, byte[] value) {
    producer.send(new ProducerRecord<>(topic, partition, key, value));
  }

  /** Appends to a shard's log, as an instance would. */
  void command(int shard, Command command, Header... headers) {
    TopicPartition log = topics().logOf(shard);
    producer.send(
        new ProducerRecord<>(
            log.topic(),
            log.partition(),
            (byte[]) null,
            CommandCodec.encode(command),
            List.of(headers)));
    flush();
  }

  /** As the catalog's changelog has it. */
  CollectionLayout layoutOf(String collection) {
    Map<Integer, CollectionLayout> layouts = new HashMap<>();
    TopicPartition catalog = topics().changelogOf(TopicNames.CATALOG);
    var settings =
        Map.<String, Object>of(
            "bootstrap.servers",
            bootstrap,
            "isolation.level",
            "read_committed",
            "auto.offset.reset",
            "earliest");
    node().collections().list();
    try (var reader =
        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      reader.assign(List.of(catalog));
      long end = reader.endOffsets(List.of(catalog)).get(catalog);
      while (reader.position(catalog) < end) {
        for (var record : reader.poll(Duration.ofMillis(100))) {
          if (!KeyPrefix.COLLECTION.holds(record.key())) continue;
          layouts.compute(
              KeySpace.collectionOf(record.key()),
              (id, old) ->
                  record.value() == null
                      ? null
                      : RecordCodec.decode(record.value(), CollectionEntry.class).layout());
        }
      }
    }
    return layouts.values().stream()
        .filter(layout -> layout.name().equals(collection))
        .findAny()
        .orElseThrow();
  }

  /** Why the shard is parked, once it is. */
  BsonDocument awaitParked(int shard) {
    return await()
        .atMost(PATIENCE)
        .dontCatchUncaughtExceptions()
        .until(() -> parkingOf(shard), BsonValue::isDocument)
        .asDocument();
  }

  BsonValue parkingOf(int shard) {
    ClusterDescription cluster = node().cluster().describe();
    Parking parked =
        shard == TopicNames.CATALOG
            ? cluster.catalog().parked()
            : cluster.shards().get(shard).parked();
    return parked == null ? BsonNull.VALUE : NodeCollection.treeOf(parked);
  }

  void skip(int shard, BsonDocument parked) {
    node()
        .parked()
        .skip(
            shard == TopicNames.CATALOG ? "catalog" : "" + shard,
            parked.getNumber("offset").longValue());
  }

  void flush() {
    producer.flush();
  }

  @Override
  public InputStream call(String instance, String route, byte[] request, Deadline deadline)
      throws IOException {
    Node node = nodes.get(instance);
    if (node == null || unreachable.contains(instance)) {
      throw new ConnectException(instance + " is down");
    }
    ByteArrayOutputStream reply = new ByteArrayOutputStream();
    node.peerHandlers().get(route).serve(request, reply);
    return new ByteArrayInputStream(reply.toByteArray());
  }

  @Override
  public void close() {
    nodes.values().forEach(Node::close);
    producer.close();
    admin.close();
  }
}
