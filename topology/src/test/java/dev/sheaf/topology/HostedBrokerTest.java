package dev.sheaf.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sheaf.topology.Node.StartupFailure;
import dev.sheaf.topology.kafka.TopicWatch.TopicFault;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.StringReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.policy.AlterConfigPolicy;
import org.apache.kafka.server.policy.CreateTopicPolicy;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A broker with stock limits, and a policy such as hosted services have. */
@Tag("slow")
class HostedBrokerTest {
  private static final String SETTINGS =
      """
      node.id=1
      process.roles=broker,controller
      controller.listener.names=CONTROLLER
      controller.quorum.voters=1@%2$s
      listeners=PLAINTEXT://%1$s,CONTROLLER://%2$s
      create.topic.policy.class.name=%3$s
      alter.config.policy.class.name=%3$s
      auto.create.topics.enable=false
      offsets.topic.replication.factor=1
      offsets.topic.num.partitions=1
      transaction.state.log.replication.factor=1
      transaction.state.log.min.isr=1
      transaction.state.log.num.partitions=1
      group.initial.rebalance.delay.ms=0
      log.cleaner.dedupe.buffer.size=4194304
      """;

  private static volatile int cap;
  private static volatile Set<String> forbidden;
  private static KafkaRaftServer server;
  private static String address;

  private NodeCluster cluster;

  public static final class HostPolicy implements CreateTopicPolicy, AlterConfigPolicy {
    @Override
    public void validate(CreateTopicPolicy.RequestMetadata request) {
      if (!request.topic().startsWith("__")) check(request.configs());
    }

    @Override
    public void validate(AlterConfigPolicy.RequestMetadata request) {
      if (!request.resource().name().startsWith("__")) check(request.configs());
    }

    private static void check(Map<String, String> settings) {
      settings.forEach(
          (name, value) -> {
            if (forbidden.contains(name)
                || (name.equals("max.message.bytes") && Integer.parseInt(value) > cap)) {
              throw new PolicyViolationException("Your plan does not allow this");
            }
          });
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  @BeforeAll
  static void startBroker(@TempDir Path log) throws Exception {
    address = freeAddress();
    Properties settings = new Properties();
    settings.load(
        new StringReader(SETTINGS.formatted(address, freeAddress(), HostPolicy.class.getName())));
    settings.put("log.dirs", log.toString());
    new Formatter()
        .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
        .setNodeId(1)
        .setClusterId(Uuid.randomUuid().toString())
        .setControllerListenerName("CONTROLLER")
        .addDirectory(log.toString())
        .setMetadataLogDirectory(log.toString())
        .run();
    server = new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    server.startup();
  }

  private static String freeAddress() throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return "127.0.0.1:" + free.getLocalPort();
    }
  }

  @AfterAll
  static void stopBroker() {
    server.shutdown();
    server.awaitShutdown();
  }

  @BeforeEach
  void prepare(@TempDir Path directory) {
    cap = 8 << 20;
    forbidden = Set.of("segment.bytes", "segment.ms", "unclean.leader.election.enable");
    cluster = new NodeCluster(directory, address);
    cluster.allowLargeDocuments();
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @ParameterizedTest
  @CsvSource({"8388608, 2097152", "4500000, 699050"})
  void limitsFollowTheBrokers(int recordBytes, int documentBytes) throws Exception {
    cap = recordBytes;
    Node node = cluster.start(1);
    NodeCollection large =
        cluster.create(
            "{'shardKey': {'_id': 'hashed'}, 'changes': true, 'source': {'topic': '$name'}}");
    String text = "x".repeat(documentBytes - 100);

    for (int id = 0; id < 4; id++) {
      large.insert("{'_id': %d, 'user': %d, 'text': '%s'}".formatted(id, id, text));
    }
    assertThatThrownBy(() -> large.insert("{'text': '%s'}".formatted(text + "x".repeat(200))))
        .hasMessageContaining("the limit is " + documentBytes);
    assertThatThrownBy(
            () ->
                large.update(
                    "{'filter': {'_id': 0}, 'update': {'$set': {'more': '%s'}}}"
                        .formatted("x".repeat(200))))
        .hasMessageContaining("the limit is " + documentBytes);
    String several = ("'" + text + "', ").repeat(7);
    assertThatThrownBy(
            () ->
                large.delete("{'filter': {'_id': 0, 'text': {'$nin': [%s 1]}}}".formatted(several)))
        .hasMessageContaining((recordBytes >> 20) + " MiB at most");

    // A record that cannot be used, and is as large as its topic takes.
    new TestTopics(cluster.admin()).create(large.name(), 1, Map.of("max.message.bytes", "" + cap));
    cluster.awaitLeaders(large.name(), 1);
    try (var producer = cluster.producer(Map.of("max.request.size", cap))) {
      producer.send(new ProducerRecord<>(large.name(), new byte[cap - 200])).get();
    }
    large.sync();

    assertThat(large.rejected().getNumber("total").intValue()).isOne();
    assertThat(large.count("{}")).isEqualTo(4);
    // This broker's long segments delay erasure, which is reported, but no size is at fault.
    assertThat(node.topicFaults())
        .allMatch(fault -> !fault.endangersData() && fault.detail().contains("segment.ms"));
  }

  @Test
  void aCapBelowTheMinimumIsRefusedByName() {
    cap = 2 << 20;

    assertThatThrownBy(() -> cluster.start(1))
        .isInstanceOf(StartupFailure.class)
        .hasMessageContainingAll(
            cluster.topics().commands(), "max.message.bytes", "4194304", "Your plan");
  }

  @Test
  void aSettingThatDataRestsOnIsNotLeftOut() {
    forbidden = Set.of("retention.ms");

    assertThatThrownBy(() -> cluster.start(1))
        .isInstanceOf(StartupFailure.class)
        .hasMessageContainingAll(
            cluster.topics().commands(), "retention.ms=604800000 and needs -1");
  }

  @Test
  void aSettingThatIsOnlyWantedIsAWarning() {
    forbidden = Set.of("message.timestamp.type");
    Node node = cluster.start(1);

    await().atMost(NodeCluster.PATIENCE).until(() -> !node.topicFaults().isEmpty());
    assertThat(node.topicFaults())
        .hasSize(2)
        .allSatisfy(fault -> assertThat(fault.detail()).contains("LogAppendTime"))
        .noneMatch(TopicFault::endangersData);
  }
}
