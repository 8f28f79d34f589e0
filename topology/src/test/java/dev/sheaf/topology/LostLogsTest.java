package dev.sheaf.topology;

import static dev.sheaf.topology.NodeCollection.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.topology.broker.EmbeddedBroker;
import dev.sheaf.topology.log.Command;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A broker comes back without the last records of one of a shard's two logs. */
@Tag("slow")
class LostLogsTest {
  @TempDir private Path directory;
  private EmbeddedBroker broker;
  private int port;
  private NodeCluster cluster;
  private NodeCollection users;

  @BeforeEach
  void start() throws Exception {
    broker = EmbeddedBroker.start("127.0.0.1", 0, directory.resolve("kafka"));
    port = Utils.getPort(broker.bootstrap());
    cluster = new NodeCluster(directory, broker.bootstrap());
    cluster.start(1);
    users = cluster.create("{'source': {'topic': '$name'}}");
    cluster.createTopic(users.name(), 1);
    users.insert("{'_id': 1}");
  }

  @AfterEach
  void stop() {
    try {
      cluster.close();
    } finally {
      broker.close();
    }
  }

  /** Acknowledges more writes, and then takes them out of the partition. */
  private void loseTailOf(TopicPartition partition, boolean stopsInstance) throws Exception {
    Path segment = segmentOf(partition);
    users.sync();
    long kept =
        await()
            .atMost(NodeCluster.PATIENCE)
            .until(() -> sizeBetweenTransactions(partition), size -> size >= 0);
    for (int id = 2; id <= 9; id++) users.insert("{'_id': %d}".formatted(id));
    users.sync(); // Writes are answered ahead of their commit.
    if (stopsInstance) cluster.stop(1);
    restartWith(segment, size -> kept);
  }

  /** Or -1 if a transaction may be open, which a cut at that size would part from its marker. */
  private long sizeBetweenTransactions(TopicPartition partition) throws Exception {
    long size = Files.size(segmentOf(partition));
    long committed = endOf(partition, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED));
    boolean isStill =
        committed == endOf(partition, new ListOffsetsOptions())
            && size == Files.size(segmentOf(partition));
    return isStill ? size : -1;
  }

  private long endOf(TopicPartition partition, ListOffsetsOptions which) throws Exception {
    return cluster
        .admin()
        .listOffsets(Map.of(partition, OffsetSpec.latest()), which)
        .partitionResult(partition)
        .get()
        .offset();
  }

  private Path segmentOf(TopicPartition partition) {
    return directory.resolve("kafka/log/" + partition + "/00000000000000000000.log");
  }

  private void restartWith(Path segment, LongUnaryOperator kept) throws Exception {
    broker.close();
    try (FileChannel file = FileChannel.open(segment, StandardOpenOption.WRITE)) {
      file.truncate(kept.applyAsLong(file.size()));
    }
    Files.delete(directory.resolve("kafka/log/.kafka_cleanshutdown"));
    broker = EmbeddedBroker.start("127.0.0.1", port, directory.resolve("kafka"));
  }

  @ParameterizedTest(name = "while the instance is stopped: {0}")
  @ValueSource(booleans = {true, false})
  void theCommands(boolean stopped) throws Exception {
    loseTailOf(cluster.topics().logOf(0), stopped);
    // The log grows past its old end, so that its length tells nothing.
    for (int n = 0; n < 100; n++) cluster.command(0, new Command.Tick());
    if (stopped) cluster.start(1);

    BsonDocument parked = cluster.awaitParked(0);
    assertThat(text(parked)).contains("log_truncated");
    users.produce(0, null, "{'_id': 10}");
    assertThatThrownBy(() -> users.insert("{'_id': 11}")).hasMessageContaining("is parked");
    assertThatThrownBy(() -> users.sync(null, 0, 2000)).isInstanceOf(Refusal.class);
    if (stopped) {
      // A new owner cannot tell whether the lost records had writes that its copy lacks.
      assertThatThrownBy(() -> users.counted(cluster.node(), "{}", ReadOptions.within(300)))
          .isInstanceOf(Refusal.class);
    } else {
      assertThat(users.count("{}")).isEqualTo(9);
    }

    cluster.skip(0, parked);
    users.sync();
    assertThat(users.count("{}")).isEqualTo(11);
  }

  @ParameterizedTest(name = "{0}")
  @ValueSource(strings = {"running", "stopped", "stopped and wiped"})
  void theChangelog(String instance) throws Exception {
    loseTailOf(cluster.topics().changelogOf(0), !instance.equals("running"));
    if (!instance.equals("running")) cluster.start(instance.equals("stopped") ? 1 : 2);

    assertThat(text(cluster.awaitParked(0))).contains("changelog_damaged");
    assertThatThrownBy(() -> users.counted(cluster.node(), "{}", ReadOptions.within(300)))
        .isInstanceOf(Refusal.class);

    cluster.skip(0, cluster.awaitParked(0));
    users.insert("{'_id': 10}");
    assertThat(users.count("{}")).as("the log still has the lost writes").isEqualTo(10);
  }

  /** The same as a broker that skips the marker. */
  @Test
  void theMarkerOfACommittedTransaction() throws Exception {
    TopicPartition changelog = cluster.topics().changelogOf(0);
    cluster.stop(1);
    long end = endOf(changelog, new ListOffsetsOptions());
    await()
        .atMost(NodeCluster.PATIENCE)
        .until(
            () -> endOf(changelog, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED)) >= end);
    restartWith(segmentOf(changelog), size -> size - 1);
    cluster.start(2);

    BsonDocument hanging = cluster.awaitParked(0);
    assertThat(text(hanging)).contains("transaction_hanging", changelog.toString());
    cluster.skip(0, hanging);
    BsonDocument damaged = cluster.awaitParked(0);
    assertThat(text(damaged)).contains("changelog_damaged");
    cluster.skip(0, damaged);
    users.sync();
    assertThat(users.count("{}")).isOne();
  }
}
