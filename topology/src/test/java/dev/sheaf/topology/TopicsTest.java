package dev.sheaf.topology;

import static dev.sheaf.topology.NodeCollection.numbered;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.sheaf.topology.Node.StartupFailure;
import dev.sheaf.topology.kafka.ClusterFacts;
import dev.sheaf.topology.kafka.ClusterTopics;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.kafka.TopicWatch;
import dev.sheaf.topology.kafka.TopicWatch.TopicFault;
import dev.sheaf.topology.metadata.PurgePolicy;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Kafka as it is found: topics that others made, changed or deleted, and users' client settings.
 */
class TopicsTest {
  private static final String MOST = "" + TopicNames.MAX_RECORD_BYTES;

  private NodeCluster cluster;
  private TestTopics operator;
  private TopicNames topics;
  private KafkaClients brokers;
  private String changelog;

  @BeforeEach
  void prepare(@TempDir Path directory) {
    cluster = new NodeCluster(directory);
    operator = new TestTopics(cluster.admin());
    topics = cluster.topics();
    brokers = new KafkaClients(cluster.configOf(1).kafka());
    changelog = topics.changelog(TopicNames.SHARD_STORE);
  }

  @AfterEach
  void stop() {
    cluster.close();
    brokers.close();
  }

  private ClusterFacts establish() {
    return new ClusterTopics(brokers, topics, Deadlines.standard())
        .establish(1, Deadlines.standard());
  }

  private void append(String topic) {
    cluster.awaitLeaders(topic, 1);
    cluster.send(topic, 0, new byte[1], new byte[1]);
    cluster.flush();
  }

  @Test
  void topicsMadeBeforehandWithStockSettingsArePutRight() throws Exception {
    Map<String, String> stock =
        Map.of(
            "retention.ms",
            "604800000",
            "max.message.bytes",
            "1048588",
            "unclean.leader.election.enable",
            "true",
            "min.insync.replicas",
            "2");
    for (String topic : List.of(topics.commands(), changelog, topics.changes())) {
      operator.create(topic, 2, stock);
    }

    ClusterTopics all = new ClusterTopics(brokers, topics, Deadlines.standard());
    ClusterFacts facts = all.establish(1, Deadlines.standard());
    all.follow(() -> PurgePolicy.DEFAULT, Deadlines.standard());

    assertThat(facts.shards()).isEqualTo(2);
    assertThat(facts.maxRecordBytes()).isEqualTo(TopicNames.MAX_RECORD_BYTES);
    operator.awaitSettings(
        changelog,
        Map.of(
            "cleanup.policy",
            "compact",
            "delete.retention.ms",
            "604800000",
            "max.message.bytes",
            MOST,
            "unclean.leader.election.enable",
            "false",
            "min.insync.replicas",
            "1"));
    for (String log : List.of(topics.commands(), topics.catalogCommands())) {
      operator.awaitSettings(
          log, Map.of("retention.ms", "-1", "message.timestamp.type", "LogAppendTime"));
    }
    assertThat(operator.describe(topics.changes()).partitions()).hasSize(8);
  }

  @Test
  void aCatalogOfSeveralPartitionsIsRefused() throws Exception {
    operator.create(topics.catalogCommands(), 3, Map.of());

    assertThatThrownBy(() -> cluster.start(1))
        .isInstanceOf(StartupFailure.class)
        .hasMessageContaining(topics.catalogCommands() + " has 3 partitions");
  }

  @Test
  void aChangelogThatHasExpiredInPartIsRefusedUntilAnOperatorAcceptsIt() throws Exception {
    establish();
    append(changelog);
    operator.set(changelog, "cleanup.policy", "delete");
    operator.awaitSettings(changelog, Map.of("cleanup.policy", "delete"));
    var oldest = Map.of(topics.changelogOf(0), RecordsToDelete.beforeOffset(1));
    cluster.admin().deleteRecords(oldest).all().get();

    assertThatThrownBy(this::establish)
        .hasMessageContainingAll(changelog, "cleanup.policy=compact");

    operator.set(changelog, "cleanup.policy", "compact");
    operator.awaitSettings(changelog, Map.of("cleanup.policy", "compact"));
    assertThat(establish().shards()).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {".commands", ".state-shards-changelog"})
  void aLostLogIsNeverMadeAnewUnderData(String suffix) throws Exception {
    String lost = topics.cluster() + suffix;
    ClusterFacts first = establish();
    append(topics.changelog(TopicNames.CATALOG_STORE));

    operator.delete(lost);
    assertThatThrownBy(this::establish).hasMessageContaining(lost + " was deleted,");
    operator.create(lost, 1, Map.of());
    assertThatThrownBy(this::establish).hasMessageContaining(lost + " was deleted and made again");

    for (String topic :
        List.of(
            topics.commands(),
            changelog,
            topics.catalogCommands(),
            topics.changelog(TopicNames.CATALOG_STORE))) {
      operator.delete(topic);
    }
    assertThat(establish().identity()).isNotEqualTo(first.identity());
  }

  @Test
  @Tag("slow")
  void whatChangesUnderARunningInstanceIsPutRightOrShown() throws Exception {
    Node node = cluster.start(1);
    NodeCollection fed = cluster.create("{'source': {'topic': '$name'}}");
    cluster.createTopic(fed.name(), 1);

    operator.set(changelog, "cleanup.policy", "delete");
    operator.delete(topics.rejected());
    fed.produce(0, null, "not JSON");
    fed.produce(0, null, "{'_id': 1}");
    fed.sync();

    assertThat(fed.count("{}")).isOne();
    operator.awaitSettings(changelog, Map.of("cleanup.policy", "compact"));
    operator.awaitSettings(topics.rejected(), Map.of("segment.bytes", "67108864"));
    assertThat(node.topicFaults()).isEmpty();

    cluster.stop(1);
    ClusterTopics established = new ClusterTopics(brokers, topics, Deadlines.standard());
    established.establish(1, Deadlines.standard());
    try (TopicWatch watch = new TopicWatch(established)) {
      watch.start();
      operator.delete(changelog);
      await().atMost(NodeCluster.PATIENCE).until(() -> !watch.faults().isEmpty());
      assertThat(watch.faults())
          .extracting(TopicFault::topic, TopicFault::endangersData)
          .containsExactly(tuple(changelog, true));
    }
  }

  @Test
  @Tag("slow")
  void noClientSettingBreaksAGuarantee() throws Exception {
    cluster.start(
        1,
        Map.of(
            "auto.offset.reset", "latest",
            "main.consumer.auto.offset.reset", "latest",
            "restore.consumer.isolation.level", "read_uncommitted",
            "acks", "0",
            "transactional.id", "mine",
            "group.id", "mine",
            "group.instance.id", "mine",
            "producer.buffer.memory", "10",
            "partitioner.class", "absent.Partitioner"));
    NodeCollection fed =
        cluster.create("{'shardKey': {'_id': 'hashed'}, 'source': {'topic': '$name'}}");
    cluster.createTopic(fed.name(), 1);
    fed.produce(0, null, "{'_id': -1}");
    fed.insert(numbered(20, "{'_id': #}"));
    fed.sync();

    assertThat(fed.count("{}")).isEqualTo(21);
  }
}
