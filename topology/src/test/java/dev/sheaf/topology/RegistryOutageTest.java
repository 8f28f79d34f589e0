package dev.sheaf.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sheaf.topology.source.MockRegistry;
import dev.sheaf.topology.source.SourceStatus;
import java.nio.file.Path;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RegistryOutageTest {
  @Test
  void aRegistryThatIsDownStallsTheSourceOnEveryInstanceAndRejectsNothing(@TempDir Path directory)
      throws Exception {
    try (MockRegistry registry = new MockRegistry();
        NodeCluster cluster = new NodeCluster(directory)) {
      cluster.startWith(new NodeConfig.NodeOptions(registry.settings(), null, 3));
      List<Node> nodes = List.of(cluster.start(1), cluster.start(2));
      int id =
          registry.add(
              "n",
              "AVRO",
              "{'type': 'record', 'name': 'N', 'fields': [{'name': '_id', 'type': 'int'}]}");
      registry.failWith(503);
      NodeCollection collection =
          cluster.create("{'source': {'topic': '$name', 'format': 'avro'}}");
      cluster.createTopic(collection.name(), 1);
      cluster.send(collection.name(), 0, null, MockRegistry.framed(id, new byte[] {14}));

      for (Node node : nodes) {
        await()
            .atMost(NodeCluster.PATIENCE)
            .untilAsserted(
                () ->
                    assertThat(
                            node.collections()
                                .describe(collection.name())
                                .source()
                                .orElseThrow()
                                .error()
                                .orElse(""))
                        .contains("503")
                        .doesNotContain("s3cret"));
      }
      registry.failWith(0);
      collection.sync();

      assertThat(collection.documents()).containsExactly(BsonDocument.parse("{_id: 7}"));
      assertThat(nodes.get(0).collections().describe(collection.name()).source().orElseThrow())
          .extracting("state", "rejected")
          .containsExactly(SourceStatus.SourceState.RUNNING, 0L);
    }
  }
}
