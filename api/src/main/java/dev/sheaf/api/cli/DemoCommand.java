package dev.sheaf.api.cli;

import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.http.HttpSettings;
import dev.sheaf.api.instance.Instance;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.json.ParsedDocument;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.Node;
import dev.sheaf.topology.NodeConfig;
import dev.sheaf.topology.broker.EmbeddedBroker;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.write.WriteRequest.InsertRequest;
import dev.sheaf.topology.write.WriteResult.Acknowledged;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.kafka.common.utils.Utils;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    description = "Run a broker and three instances with a sample shop's data. Keeps nothing.")
final class DemoCommand implements Callable<Integer> {
  private static final int INSTANCES = 3;
  private static final String ORDERS = "orders";
  private static final int EVENT_PAUSE_MILLIS = 50;
  private static final String ORDERS_DEFINITION =
      """
      {"shardKey": {"user_id": "hashed"},
       "indexes": [{"key": {"status": 1, "created_at": -1}}],
       "source": {"topic": "orders", "fixedKey": true}}""";

  /** Hashed like the orders' {@code user_id}, so that each shard can join its own documents. */
  private static final String CUSTOMERS_DEFINITION =
      """
      {"shardKey": {"_id": "hashed"}}""";

  private static final String PRODUCTS_DEFINITION =
      """
      {"indexes": [{"key": {"name": "text", "description": "text"}}]}""";

  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Flags.PortFlag.class,
      description = "The first instance's port. The others and the broker take free ones.")
  int port = ServeCommand.DEFAULT_PORT;

  @Option(
      names = "--mongo-port",
      paramLabel = "PORT",
      converter = Flags.PortFlag.class,
      description = "The first instance's port for MongoDB's clients. Any free one unless given.")
  @Nullable Integer mongoPort;

  private final LimitFlags limits = new LimitFlags();
  private long events;

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (RunningServices lifetime = new RunningServices();
        Instance first = listen(port)) {
      int wirePort = first.listenForMongo(mongoPort == null ? 0 : mongoPort);
      System.out.println("Starting a Kafka broker and three instances...");
      Path scratch = lifetime.start(DemoDirectory::create).folder();
      String broker =
          lifetime
              .start(() -> EmbeddedBroker.start(BindFlags.LOOPBACK, 0, scratch.resolve("kafka")))
              .bootstrap();
      Map<String, String> kafka = Map.of("bootstrap.servers", broker);
      List<Instance> instances = new ArrayList<>(List.of(first));
      while (instances.size() < INSTANCES) instances.add(listen(0));
      lifetime.own(() -> Instance.closeTogether(instances));
      Node node = lifetime.step(() -> joinAll(instances, scratch, kafka));

      System.out.println("Loading past orders, customers and products...");
      SampleShop shop = new SampleShop(new Random());
      TopicWriter topic =
          lifetime.start(() -> TopicWriter.open(kafka, ORDERS, ProduceCommand.DEFAULT_PARTITIONS));
      lifetime.step(() -> load(node, shop, topic));
      List<String> urls = instances.stream().map(Instance::url).toList();
      System.out.println(new DemoGuide(urls, broker, wirePort).text());
      while (true) {
        lifetime.step(() -> send(topic, shop.nextEvent(Instant.now())));
        Thread.sleep(EVENT_PAUSE_MILLIS);
      }
    }
  }

  private Instance listen(int wanted) throws IOException {
    return Instance.listen(
        new HttpSettings(
            BindFlags.LOOPBACK,
            wanted,
            null,
            Set.of(),
            limits.requests,
            limits.maxRequestBytes(),
            limits.documents()),
        SecuritySettings.OPEN);
  }

  /** Gives the first one's node. */
  private Node joinAll(List<Instance> instances, Path scratch, Map<String, String> kafka) {
    List<Node> nodes = new ArrayList<>();
    for (Instance instance : instances) {
      nodes.add(
          instance.join(
              new NodeConfig(
                  ServeCommand.DEFAULT_CLUSTER,
                  instance.url(),
                  scratch.resolve("instance-" + nodes.size()),
                  kafka,
                  ServeCommand.DEFAULT_SHARDS,
                  1,
                  null,
                  limits.limits(INSTANCES),
                  NodeConfig.NodeOptions.NONE),
              limits.slowQuery()));
    }
    return nodes.get(0);
  }

  /** Returns once the shop's past can be queried. */
  private Acknowledged load(Node node, SampleShop shop, TopicWriter topic) {
    Instant now = Instant.now();
    SampleShop.pastEventTimes(now).forEach(time -> send(topic, shop.nextEvent(time)));
    topic.flush();
    node.collections().create(ORDERS, BsonDocument.parse(ORDERS_DEFINITION));
    node.collections().sync(ORDERS, Optional.empty(), 0, Deadlines.in(300_000));
    create(node, "customers", CUSTOMERS_DEFINITION, shop.customers(now));
    return create(node, "products", PRODUCTS_DEFINITION, shop.products());
  }

  private static Acknowledged create(
      Node node, String name, String definition, List<BsonDocument> documents) {
    node.collections().create(name, BsonDocument.parse(definition));
    List<ParsedDocument> parsed =
        documents.stream()
            .<ParsedDocument>map(each -> new ParsedDocument.Valid(Documents.bytesOf(each)))
            .toList();
    return node.writes().insert(name, new InsertRequest(parsed), null);
  }

  private long send(TopicWriter topic, BsonDocument order) {
    topic.send(++events, JsonWriter.bytesOf(order.getInt64("_id")), JsonWriter.bytesOf(order));
    return events;
  }

  private record DemoDirectory(Path folder) implements AutoCloseable {
    static DemoDirectory create() throws IOException {
      return new DemoDirectory(Files.createTempDirectory("sheaf-demo-"));
    }

    @Override
    public void close() throws IOException {
      Utils.delete(folder.toFile());
    }
  }
}
