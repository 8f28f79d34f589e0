package dev.sheaf.api;

import static dev.sheaf.api.Eventually.await;

import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.http.HttpRoute;
import dev.sheaf.api.http.HttpSettings;
import dev.sheaf.api.instance.Instance;
import dev.sheaf.api.observe.Monitor;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.Node;
import dev.sheaf.topology.NodeConfig;
import dev.sheaf.topology.NodeConfig.NodeLimits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Instances in this process, which reach each other over HTTP as separate processes do. */
public final class TestCluster implements AutoCloseable {
  public static final int SHARDS = 6;
  public static final int MAX_REQUESTS = 16;
  public static final int MAX_REQUEST_BYTES = 8 << 20;
  public static final int MAX_DOCUMENT_BYTES = 1 << 20;
  public static final int QUERY_BYTES = 16 << 20;
  public static final String BY_USER = "{'shardKey': {'user_id': 'hashed'}}";

  private final TestBroker broker;
  private final String name;
  private final NodeConfig.NodeOptions options;
  private final SecuritySettings access;
  private final Function<String, Client> clientOf;
  private final List<TestInstance> instances = new CopyOnWriteArrayList<>();
  private final AtomicInteger turn = new AtomicInteger();
  private final AtomicInteger collections = new AtomicInteger();

  private record TestInstance(Instance instance, Node node, Client client, int mongoPort) {}

  /** Returns once the shards have settled on so many instances. */
  public TestCluster(TestBroker broker, String name, int size) {
    this(broker, name, size, SecuritySettings.OPEN, Client::new);
  }

  /** {@code clientOf} gives a client that may do everything at a URL. */
  public TestCluster(
      TestBroker broker,
      String name,
      int size,
      SecuritySettings access,
      Function<String, Client> clientOf) {
    this(broker, name, size, access, clientOf, NodeConfig.NodeOptions.NONE);
  }

  public TestCluster(TestBroker broker, String name, int size, NodeConfig.NodeOptions options) {
    this(broker, name, size, SecuritySettings.OPEN, Client::new, options);
  }

  private TestCluster(
      TestBroker broker,
      String name,
      int size,
      SecuritySettings access,
      Function<String, Client> clientOf,
      NodeConfig.NodeOptions options) {
    this.options = options;
    this.access = access;
    this.clientOf = clientOf;
    this.broker = broker;
    this.name = name;
    for (int i = 0; i < size; i++) add();
    awaitBalance();
  }

  public Client add() {
    return add(null);
  }

  /** One that tells the others to reach it at this URL, or where it listens if that is null. */
  public Client add(@Nullable URI advertise) {
    try {
      Instance instance =
          Instance.listen(
              new HttpSettings(
                  "127.0.0.1",
                  0,
                  advertise,
                  Set.of(),
                  MAX_REQUESTS,
                  MAX_REQUEST_BYTES,
                  DocumentLimit.ofBytes(MAX_DOCUMENT_BYTES)),
              access);
      NodeLimits limits =
          new NodeLimits(
              DocumentLimit.ofBytes(MAX_DOCUMENT_BYTES), QUERY_BYTES, 64 << 20, 64 << 20);
      Node node =
          instance.join(
              new NodeConfig(
                  name,
                  instance.url(),
                  broker.newFolder(),
                  broker.clients(),
                  SHARDS,
                  1,
                  null,
                  limits,
                  options),
              Duration.ofMillis(Monitor.SLOW_QUERY_MILLIS));
      Client client = clientOf.apply(instance.url());
      instances.add(new TestInstance(instance, node, client, instance.listenForMongo(0)));
      return client;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  public void stop(Client which) {
    for (TestInstance member : instances) {
      if (member.client().url().equals(which.url()) && instances.remove(member)) {
        member.instance().close();
      }
    }
  }

  /** Until every instance is ready, and sees the shards shared out evenly. */
  public void awaitBalance() {
    await().until(() -> all().stream().allMatch(this::seesBalance));
  }

  private boolean seesBalance(Client client) {
    if (client.get("/health/ready").status() != 200) return false;
    List<BsonValue> owners = Json.each(client.get("/v1/cluster").ok().getArray("shards"), "active");
    return all().stream()
        .map(each -> owners.stream().filter(Json.text(each.url())::equals).count())
        .allMatch(count -> count == SHARDS / instances.size());
  }

  public List<Client> all() {
    return instances.stream().map(TestInstance::client).toList();
  }

  /** For what HTTP does not show. */
  public List<Node> nodes() {
    return instances.stream().map(TestInstance::node).toList();
  }

  /** Where each instance speaks MongoDB's protocol. */
  public List<Integer> mongoPorts() {
    return instances.stream().map(TestInstance::mongoPort).toList();
  }

  public List<HttpRoute> routes() {
    return instances.get(0).instance().routes();
  }

  /** Each instance in turn. */
  public Client next() {
    List<Client> all = all();
    return all.get(turn.getAndIncrement() % all.size());
  }

  /** A collection that does not exist yet. */
  public TestCollection unused() {
    return new TestCollection(this, "c" + collections.incrementAndGet());
  }

  public TestCollection create(String definition) {
    TestCollection collection = unused();
    collection.send("PUT", "", definition).json(201);
    return collection;
  }

  @Override
  public void close() {
    Instance.closeTogether(instances.stream().map(TestInstance::instance).toList());
  }
}
