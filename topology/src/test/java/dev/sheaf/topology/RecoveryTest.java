package dev.sheaf.topology;

import static dev.sheaf.topology.NodeCluster.json;
import static dev.sheaf.topology.NodeCollection.numbered;
import static dev.sheaf.topology.NodeCollection.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.topology.Node.StartupFailure;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.store.KeyPrefix;
import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class RecoveryTest {
  private static final String FED =
      "{'shardKey': {'user': 'hashed'}, 'indexes': [{'key': {'n': 1}}], 'source': {'topic': '$name'}}";

  private static final int LARGE_BYTES = 4 << 20;

  private NodeCluster cluster;

  @BeforeEach
  void prepare(@TempDir Path directory) {
    cluster = new NodeCluster(directory);
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void nothingIsLostOrDoubledWhileInstancesComeAndGo() throws Exception {
    Node steady = cluster.start(1);
    NodeCollection events = cluster.create(FED);
    NodeCollection counters = cluster.create("{'shardKey': {'user': 'hashed'}}");
    cluster.createTopic(events.name(), 3);
    counters.insert(numbered(40, "{'user': #, 'n': 0}"));
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Integer> client =
        CompletableFuture.supplyAsync(
            () -> {
              String addOne = "{'filter': {}, 'update': {'$inc': {'n': 1}}, 'multi': true}";
              int rounds = 0;
              while (!done.get()) {
                for (int n = 0; n < 30; n++) events.produce(n % 3, null, "{'user': " + n + "}");
                counters.update(steady, addOne, null);
                String current = "{'n': %d}".formatted(++rounds);
                assertThat(
                        text(
                            counters.counted(
                                steady, current, ReadOptions.within(Deadline.DEFAULT_MILLIS))))
                    .contains("'count':40,");
              }
              return rounds;
            });

    cluster.start(2);
    cluster.awaitSpread();
    cluster.start(3);
    cluster.stop(2);
    cluster.awaitSpread();
    done.set(true);

    int rounds = client.get();
    events.sync();
    assertThat(events.count("{}")).isEqualTo(30L * rounds);
  }

  @Test
  void allComesBackFromKafkaAndWhatWasDeletedUnreadIsCounted() throws Exception {
    cluster.start(1);
    NodeCollection events = cluster.create(FED);
    cluster.createTopic(events.name(), 1);
    for (int n = 0; n < 100; n++) {
      events.produce(0, null, n == 5 ? "[1]" : "{'user': %d, 'n': %d}".formatted(n, n));
    }
    events.sync();
    BsonDocument first = events.insert("{'user': 1}", "retried");
    cluster.create(FED); // Its topic never appears.
    NodeCollection large = cluster.create("{'shardKey': {'_id': 'hashed'}}");
    large.insert(noise(LARGE_BYTES));
    cluster.stop(1);

    for (int n = 100; n < 150; n++) {
      events.produce(0, null, "{'user': %d, 'n': %d}".formatted(n, n));
    }
    cluster.flush();
    TopicPartition source = new TopicPartition(events.name(), 0);
    cluster.admin().deleteRecords(Map.of(source, RecordsToDelete.beforeOffset(130))).all().get();
    await().atMost(NodeCluster.PATIENCE).until(cluster.start(2).cluster()::ready);
    assertThatThrownBy(events::sync).hasMessageContaining("\"acceptSkipped\": 30");
    events.sync(null, 30, NodeCollection.PATIENCE_MILLIS);

    assertThat(events.insert("{'user': 1}", "retried")).isEqualTo(first);
    assertThat(events.count("{}")).isEqualTo(99 + 1 + 20);
    assertThat(text(events.counted("{'n': 42}"))).contains("'count':1,", "'examined':1,");
    assertThat(events.rejected().getNumber("total").intValue()).isOne();
    assertThat(events.status().getNumber("skipped").intValue()).isEqualTo(30);

    // The first instance's stores are behind now, and hold a collection that is dropped.
    cluster.node().collections().drop(events.name());
    cluster.node().collections().create(events.name(), json("{'shardKey': {'user': 'hashed'}}"));
    events.insert("{'_id': 1}");
    cluster.node().collections().drop(large.name());
    assertThat(bytesIn(cluster.dataOf(1))).isGreaterThan(LARGE_BYTES);
    cluster.stop(2);
    Node returned = cluster.start(1);
    await().atMost(NodeCluster.PATIENCE).until(returned.cluster()::ready);
    assertThat(events.contents()).isEqualTo("[{'_id':1}]");
    await().atMost(NodeCluster.PATIENCE).until(() -> bytesIn(cluster.dataOf(1)) < LARGE_BYTES / 2);
    assertThat(endOf(source)).isEqualTo(150);
  }

  /** Documents that do not compress. */
  private static String noise(int bytes) {
    Random random = new Random(1);
    StringBuilder lines = new StringBuilder();
    byte[] chunk = new byte[32 << 10];
    for (int left = bytes; left > 0; left -= chunk.length) {
      random.nextBytes(chunk);
      lines.append("{'noise': '").append(Base64.getEncoder().encodeToString(chunk)).append("'}\n");
    }
    return lines.toString();
  }

  private static long bytesIn(Path path) {
    File[] inside = path.toFile().listFiles();
    if (inside == null) return path.toFile().length();
    return Arrays.stream(inside).mapToLong(each -> bytesIn(each.toPath())).sum();
  }

  @Test
  void aNewerReleasesCatalogIsRefusedAndLeftAlone() throws Exception {
    cluster.start(1);
    cluster.create("{}");
    cluster.stop(1);
    TopicPartition catalog = cluster.topics().changelogOf(TopicNames.CATALOG);
    byte[] newerPlan = HexFormat.of().parseHex("7f0500000000");
    cluster.send(catalog.topic(), 0, KeyPrefix.PLAN.key().build(), newerPlan);
    cluster.flush();
    long end = endOf(catalog);

    assertThatThrownBy(() -> cluster.start(1))
        .isInstanceOf(StartupFailure.class)
        .hasMessageContainingAll("ClusterPlan of format level 127", "Upgrade")
        .hasMessageNotContaining("\n");
    assertThat(endOf(catalog)).isEqualTo(end);
  }

  private long endOf(TopicPartition partition) throws Exception {
    var ends = cluster.admin().listOffsets(Map.of(partition, OffsetSpec.latest()));
    return ends.partitionResult(partition).get().offset();
  }

  @Test
  void aDataDirectoryInUseIsNamed() {
    cluster.start(1);

    assertThatThrownBy(() -> cluster.start(1))
        .isInstanceOf(StartupFailure.class)
        .hasMessageContaining(cluster.dataOf(1).toString())
        .hasMessageNotContaining("\n");
  }
}
