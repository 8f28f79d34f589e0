package dev.sheaf.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.WaitingClient;
import dev.sheaf.topology.broker.EmbeddedBroker;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.source.MockRegistry;
import dev.sheaf.topology.source.TopicSample;
import dev.sheaf.topology.source.preview.TopicPreview;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.clients.admin.TopicDescription;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The previews that need a schema registry, or a broker that can be stopped. */
@Tag("slow")
class TopicBrowserTest {
  private static final String AVRO =
      "{'type': 'record', 'name': 'N', 'fields': [{'name': '_id', 'type': 'int'}]}";
  private static final String ENVELOPE =
      """
      {'type': 'record', 'name': 'Envelope', 'fields': [{'name': 'after', 'type': %s},
        {'name': 'source', 'type': {'type': 'record', 'name': 'Source', 'fields': []}},
        {'name': 'op', 'type': 'string'}]}"""
          .formatted(AVRO);

  @Test
  void aSchemaInTheRegistryGivesTheFormat(@TempDir Path directory) throws Exception {
    try (MockRegistry registry = new MockRegistry();
        NodeCluster cluster = new NodeCluster(directory)) {
      cluster.startWith(new NodeConfig.NodeOptions(registry.settings(), null, 3));
      Node node = cluster.start(1);
      byte[] avro = MockRegistry.framed(registry.add("a", "AVRO", AVRO), new byte[] {14});
      int message =
          registry.add("p", "PROTOBUF", "syntax = 'proto3'; message N { int32 _id = 1; }");
      Map<String, byte[]> values =
          Map.of(
              "avro", avro,
              "protobuf", MockRegistry.framed(message, new byte[] {0, 8, 7}),
              "debezium",
                  MockRegistry.framed(
                      registry.add("e", "AVRO", ENVELOPE), new byte[] {14, 2, 'c'}));
      for (Map.Entry<String, byte[]> value : values.entrySet()) {
        cluster.createTopic(value.getKey(), 1);
        cluster.send(value.getKey(), 0, avro, value.getValue());
      }

      registry.failWith(503);
      await()
          .atMost(NodeCluster.PATIENCE)
          .untilAsserted(
              () ->
                  assertThatThrownBy(() -> preview(node, "avro"))
                      .hasMessageContaining("answered 503")
                      .extracting(refusal -> ((Refusal) refusal).code())
                      .isEqualTo(ErrorCode.REGISTRY_UNAVAILABLE));
      registry.failWith(0);

      for (String format : values.keySet()) {
        TopicPreview preview =
            await()
                .atMost(NodeCluster.PATIENCE)
                .until(() -> preview(node, format), found -> found.sampled() == 1);
        assertThat(preview.definition().get("source"))
            .isEqualTo(BsonDocument.parse("{topic: '%s', format: '%1$s'}".formatted(format)));
        assertThat(preview.records().get(0).documents())
            .containsExactly(BsonDocument.parse("{_id: 7}"));
      }
    }
  }

  private static TopicPreview preview(Node node, String topic) {
    return node.topicBrowser()
        .preview(topic, new BsonDocument(), new BsonDocument(), WaitingClient.PATIENT);
  }

  @Test
  void aBrokerThatDoesNotAnswerIsNamedAsTheCause(@TempDir Path directory) throws Exception {
    EmbeddedBroker broker = EmbeddedBroker.start("127.0.0.1", 0, directory);
    try (KafkaClients clients = new KafkaClients(Map.of("bootstrap.servers", broker.bootstrap()))) {
      TopicDescription topic;
      try (broker) {
        TestTopics topics = new TestTopics(clients.admin());
        topics.create("orders", 1, Map.of());
        topic = topics.describe("orders");
      }

      assertThatThrownBy(() -> TopicSample.take(clients, topic, Map.of(), Deadlines.in(500)))
          .isInstanceOf(Refusal.class)
          .hasMessageContaining("no broker answered in time");
    }
  }
}
