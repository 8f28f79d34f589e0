package dev.sheaf.topology;

import static dev.sheaf.topology.NodeCluster.json;
import static dev.sheaf.topology.NodeCollection.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.broker.EmbeddedBroker;
import dev.sheaf.topology.changes.ChangeQuery;
import dev.sheaf.topology.changes.ChangeStreams;
import dev.sheaf.topology.changes.Subscription;
import dev.sheaf.topology.kafka.ChangeTopic;
import dev.sheaf.topology.kafka.Deadlines;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.bson.BsonInt32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Logs that come back shorter from a restart of their broker, as after an unclean election. */
@Tag("slow")
class LostTailsTest {
  private Path brokerDirectory;
  private EmbeddedBroker broker;
  private NodeCluster cluster;

  /** The size to which each segment is cut at the next restart. */
  private final Map<Path, Long> cuts = new HashMap<>();

  @BeforeEach
  void start(@TempDir Path directory) throws IOException {
    brokerDirectory = directory.resolve("broker");
    broker = EmbeddedBroker.start("127.0.0.1", 0, brokerDirectory);
    cluster = new NodeCluster(directory, broker.bootstrap());
    cluster.start(1);
  }

  @AfterEach
  void stop() {
    try {
      cluster.close();
    } finally {
      broker.close();
    }
  }

  @Test
  void aRunningReaderStallsAndEveryInstanceSaysWhy() throws Exception {
    cluster.start(2);
    cluster.awaitSpread();
    NodeCollection damaged = halfDoomed();
    NodeCollection whole = halfDoomed();
    cuts.remove(segmentOf(whole.name(), 0));

    restartBroker();
    produce(damaged, 1, 1000, 5);
    produce(whole, 0, 1000, 5);
    whole.sync();

    assertThat(whole.count("{}")).isEqualTo(25);
    assertThat(text(whole.status())).contains("running");
    assertStalled(damaged);
    assertThat(List.of(damaged.status(), damaged.status()))
        .as("the status on each instance in turn")
        .allSatisfy(status -> assertThat(text(status)).contains("stalled"));
    await().atMost(NodeCluster.PATIENCE).until(() -> damaged.count("{}") == 25);

    // The topic forgets the loss once its head is deleted, but the ledger does not.
    produce(damaged, 0, 2000, 30);
    var head = Map.of(new TopicPartition(damaged.name(), 0), RecordsToDelete.beforeOffset(30));
    cluster.admin().deleteRecords(head).all().get();
    assertStalled(damaged);
    assertThat(damaged.count("{'_id': {'$gte': 2000}}")).isZero();

    new TestTopics(cluster.admin()).delete(damaged.name());
    cluster.createTopic(damaged.name(), 1);
    try (var producer = cluster.producer(Map.of())) {
      producer
          .send(new ProducerRecord<>(damaged.name(), NodeCollection.bytes("{'_id': 3000}")))
          .get();
    }
    damaged.sync();
    assertThat(damaged.count("{}")).isEqualTo(26);
  }

  @Test
  void aLossIsFoundLaterHoweverFarTheTopicHasGrownAndWithoutTheGroupsOffsets() throws Exception {
    Map<Integer, NodeCollection> byGrowth = new HashMap<>();
    for (int growth : List.of(0, 10, 15)) byGrowth.put(growth, halfDoomed());
    cluster.stop(1);
    List<String> groups =
        cluster.admin().listGroups().all().get().stream()
            .map(GroupListing::groupId)
            .filter(group -> group.contains(".source-"))
            .toList();
    assertThat(groups).hasSize(3);
    await()
        .atMost(NodeCluster.PATIENCE)
        .ignoreExceptions()
        .untilAsserted(() -> cluster.admin().deleteConsumerGroups(groups).all().get());

    restartBroker();
    byGrowth.forEach((growth, collection) -> produce(collection, 0, 1000, growth));
    Node node = cluster.start(1);
    cluster.awaitSpread();

    for (NodeCollection each : byGrowth.values()) {
      assertStalled(each);
      assertThat(each.count("{}")).isEqualTo(20);
    }
    NodeCollection moved = byGrowth.get(15);
    String reshard =
        node.operations().reshard(moved.name(), json("{'shardKey': {'user': 'hashed'}}"));
    node.operations().await(reshard, Deadlines.in(NodeCluster.PATIENCE.toMillis()));
    assertThat(text(node.operations().get(reshard))).contains("'state':'done'");
    assertThat(moved.count("{}")).isEqualTo(20);
    assertStalled(moved);
  }

  @Test
  void aListenerIsToldOfLostChangesWhetherOrNotItHadThem() throws Exception {
    NodeCollection carts = cluster.create("{'changes': true}");
    NodeCollection spared = cluster.create("{'changes': true}");
    ChangeStreams changes = cluster.node().changes();
    spared.insert("{'_id': 1}");
    try (Subscription listener =
            changes.subscribe(carts.name(), new ChangeQuery(Filter.all(), null, null));
        Subscription other =
            changes.subscribe(spared.name(), new ChangeQuery(Filter.all(), null, null));
        Subscription behind = subscribeAfterOneChange(carts)) {
      String othersPlace = other.place();
      String beforeTheGap = behind.place();
      int lineage = Integer.parseInt(beforeTheGap.split("\\.", -1)[2]);
      var partition =
          new TopicPartition(cluster.topics().changes(), ChangeTopic.partitionOf(lineage));
      next(listener);
      doomWhatFollows(partition.topic(), partition.partition());
      carts.insert("{'_id': 2}");
      String inTheGap = next(listener).id();
      awaitNoted(partition, Long.parseLong(inTheGap.split("\\.", -1)[3]));

      restartBroker();
      assertGone(carts, inTheGap);
      assertGone(carts, beforeTheGap);
      cluster.awaitSpread();
      for (int id = 3; id < 6; id++) carts.insert("{'_id': " + id + "}");
      spared.insert("{'_id': 2}");

      assertEnds(listener);
      assertEnds(behind);
      assertGone(carts, beforeTheGap);
      assertThat(next(other).change().id()).isEqualTo(new BsonInt32(2));
      try (Subscription resumed =
          changes.subscribe(spared.name(), new ChangeQuery(Filter.all(), null, othersPlace))) {
        assertThat(next(resumed).change().id()).isEqualTo(new BsonInt32(2));
      }
    }
  }

  private Subscription subscribeAfterOneChange(NodeCollection collection) {
    collection.insert("{'_id': 1}");
    return cluster
        .node()
        .changes()
        .subscribe(collection.name(), new ChangeQuery(Filter.all(), null, null));
  }

  private void awaitNoted(TopicPartition partition, long offset) {
    await()
        .atMost(NodeCluster.PATIENCE)
        .ignoreExceptions()
        .until(
            () ->
                cluster
                        .admin()
                        .listConsumerGroupOffsets(partition.topic())
                        .partitionsToOffsetAndMetadata()
                        .get()
                        .get(partition)
                        .offset()
                    >= offset);
  }

  @Test
  void aListenerIsToldOfAChangesTopicThatWasMadeAgain() throws Exception {
    NodeCollection carts = cluster.create("{'changes': true}");
    ChangeStreams changes = cluster.node().changes();
    try (Subscription listener =
        changes.subscribe(carts.name(), new ChangeQuery(Filter.all(), null, null))) {
      String start = listener.place();
      carts.insert("{'_id': 1}");

      new TestTopics(cluster.admin()).delete(cluster.topics().changes());
      try (Subscription fresh =
          changes.subscribe(carts.name(), new ChangeQuery(Filter.all(), null, null))) {
        carts.insert("{'_id': 2}");
        assertThat(next(fresh).change().id()).isEqualTo(new BsonInt32(2));
      }

      assertEnds(listener);
      assertGone(carts, start);
    }
  }

  private static Subscription.StreamEvent next(Subscription listener) {
    return await()
        .pollInSameThread()
        .atMost(NodeCluster.PATIENCE)
        .until(() -> listener.poll(Deadlines.standard()), events -> !events.isEmpty())
        .get(0);
  }

  private static void assertEnds(Subscription listener) {
    Deadline deadline = Deadlines.in(NodeCluster.PATIENCE.toMillis());
    while (listener.isOpen()) {
      deadline.check();
      assertThat(listener.poll(deadline)).isEmpty();
    }
  }

  private void assertGone(NodeCollection collection, String id) {
    assertThatThrownBy(
            () ->
                cluster
                    .node()
                    .changes()
                    .subscribe(collection.name(), new ChangeQuery(Filter.all(), null, id)))
        .isInstanceOfSatisfying(
            Refusal.class, refusal -> assertThat(refusal.codeName()).isEqualTo("changes_gone"));
  }

  /** It has read 20 records, of which the restart will take the last 10. */
  private NodeCollection halfDoomed() throws Exception {
    NodeCollection collection =
        cluster.create("{'shardKey': {'_id': 'hashed'}, 'source': {'topic': '$name'}}");
    cluster.createTopic(collection.name(), 2);
    produce(collection, 0, 0, 10);
    doomWhatFollows(collection.name(), 0);
    produce(collection, 0, 10, 10);
    collection.sync();
    return collection;
  }

  /** Each time with a new producer, since the broker may have forgotten the last one. */
  private void produce(NodeCollection collection, int partition, int first, int count) {
    try (var producer = cluster.producer(Map.of("max.in.flight.requests.per.connection", 1))) {
      for (int id = first; id < first + count; id++) {
        byte[] value = NodeCollection.bytes("{'_id': %d, 'user': %1$d}".formatted(id));
        producer.send(new ProducerRecord<>(collection.name(), partition, null, value));
      }
    }
  }

  private void doomWhatFollows(String topic, int partition) throws IOException {
    cuts.put(segmentOf(topic, partition), Files.size(segmentOf(topic, partition)));
  }

  private Path segmentOf(String topic, int partition) {
    return brokerDirectory.resolve("log/%s-%d/%020d.log".formatted(topic, partition, 0));
  }

  private void restartBroker() throws IOException {
    broker.close();
    for (Map.Entry<Path, Long> cut : cuts.entrySet()) {
      try (FileChannel segment = FileChannel.open(cut.getKey(), StandardOpenOption.WRITE)) {
        segment.truncate(cut.getValue());
      }
    }
    Files.delete(brokerDirectory.resolve("log/.kafka_cleanshutdown"));
    broker = EmbeddedBroker.start("127.0.0.1", Utils.getPort(broker.bootstrap()), brokerDirectory);
  }

  private static void assertStalled(NodeCollection collection) {
    String cause =
        "Partition 0 of the topic %s lost its records from offset 10".formatted(collection.name());
    assertThatThrownBy(collection::sync).hasMessageContaining(cause);
    await()
        .atMost(NodeCluster.PATIENCE)
        .untilAsserted(
            () ->
                assertThat(text(collection.status()))
                    .contains("'state':'stalled'", cause, "create it again"));
  }
}
