package dev.sheaf.topology;

import static dev.sheaf.topology.NodeCluster.urlOf;
import static dev.sheaf.topology.NodeCollection.numbered;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.FindCursor;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.query.ReadResult.Paged;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.topology.cluster.ClusterDescription.ShardDescription;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.TopicNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.awaitility.core.ConditionFactory;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two instances, of which the second has the trouble. Each test leaves both well. */
class FailoverTest {
  private static final int USERS = 60;

  @TempDir private static Path directory;
  private static NodeCluster cluster;
  private static Node steady;
  private static Node troubled;
  private NodeCollection users;

  @BeforeAll
  static void start() {
    cluster = new NodeCluster(directory);
    steady = cluster.start(1);
    troubled = cluster.start(2, Freezer.SETTINGS);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @BeforeEach
  void load() {
    cluster.awaitSpread();
    users = cluster.create("{'shardKey': {'_id': 'hashed'}, 'indexes': [{'key': {'n': 1}}]}");
    users.insert(numbered(USERS, "{'_id': #, 'n': #, 'v': 0}"));
  }

  @AfterEach
  void heal() {
    Freezer.thaw();
    cluster.reconnect(2);
  }

  @Test
  void standbysFollowWritesInTheirIndexesAndColumns() {
    cluster.cutOff(2);
    for (int round = 1; round <= 3; round++) {
      String add = "{'filter': {}, 'update': {'$inc': {'n': 1000, 'v': 1}}, 'multi': true}";
      String token = users.update(troubled, add, null).getString("token").getValue();
      ReadOptions options = fromStandbys(token);

      BsonDocument byIndex =
          users.counted(steady, "{'n': {'$gte': %d}}".formatted(1000 * round), options);
      BsonDocument byColumn = users.counted(steady, "{'v': %d}".formatted(round), options);

      assertThat(List.of(byIndex, byColumn))
          .extracting(NodeCollection::text)
          .allSatisfy(answer -> assertThat(answer).contains("'count':60,", "'stale':true"));
    }

    cluster.reconnect(2);
    patiently()
        .untilAsserted(
            () ->
                assertThat(steady.cluster().describe().shards())
                    .extracting(ShardDescription::standbyLag)
                    .allSatisfy(lags -> assertThat(lags.values()).containsExactly(0L)));
  }

  @Test
  void standbysHonourTheTokenOfASync() throws Exception {
    users = cluster.create("{'shardKey': {'_id': 'hashed'}, 'source': {'topic': '$name'}}");
    cluster.createTopic(users.name(), 1);
    numbered(USERS, "{'_id': #}").lines().forEach(line -> users.produce(0, null, line));
    cluster.flush();
    String token =
        steady
            .collections()
            .sync(users.name(), Optional.empty(), 0, Deadlines.in(NodeCollection.PATIENCE_MILLIS));
    cluster.cutOff(2);

    ReadOptions options = fromStandbys(token);
    assertThat(NodeCollection.text(users.counted(steady, "{}", options)))
        .contains("'count':60,", "'stale':true");
  }

  @Test
  void aFrozenInstancesCursorGoesOnElsewhereAndItTellsNoOldValue() {
    List<BsonValue> found = new ArrayList<>();
    FindCursor cursor = null;
    for (int page = 0; page < 3; page++) cursor = nextPage(troubled, cursor, found);
    Freezer.freeze();
    cluster.cutOff(2);

    FindCursor repeated = cursor;
    while (cursor != null) cursor = nextPage(steady, cursor, found);
    assertThat(found)
        .extracting(user -> user.asDocument().getNumber("n").intValue())
        .isEqualTo(IntStream.range(0, USERS).map(n -> USERS - 1 - n).boxed().toList());
    List<BsonValue> again = new ArrayList<>();
    nextPage(steady, repeated, again);
    assertThat(again).isEqualTo(found.subList(21, 28));

    users.update(steady, "{'filter': {}, 'update': {'$set': {'v': 1}}, 'multi': true}", null);
    assertThatThrownBy(() -> users.counted(troubled, "{'v': 1}", ReadOptions.within(200)))
        .isInstanceOf(Refusal.class);
    heal();
    assertThat(NodeCollection.text(users.counted(troubled, "{'v': 1}", ReadOptions.within(90000))))
        .contains("'count':60,");
  }

  @Test
  void anInstanceWithNoDiskGivesUpItsShardsAndTheLastOneSaysWhy() throws IOException {
    Path second = Files.move(cluster.dataOf(2), directory.resolve("second"));
    patiently().until(() -> NodeCluster.servers(troubled).equals(Set.of(urlOf(1))));
    assertThat(NodeCollection.text(users.counted(troubled, "{}", ReadOptions.within(90000))))
        .contains("'count':60,");
    assertThat(NodeCollection.text(steady.cluster().describe()))
        .containsOnlyOnce("'diskFull':true");

    Path first = Files.move(cluster.dataOf(1), directory.resolve("first"));
    patiently()
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> users.counted(steady, "{}", ReadOptions.within(100)))
                    .hasMessageContaining("--data-dir is full"));

    Files.move(first, cluster.dataOf(1));
    Files.move(second, cluster.dataOf(2));
    cluster.awaitSpread();
    assertThat(users.count("{'n': {'$gte': 0}}")).isEqualTo(USERS);
  }

  @Test
  void aRebalanceAbortsWhatADepartedInstanceLeftOpen() {
    TopicNames topics = new TopicNames(cluster.configOf(1).cluster());
    String departed = topics.application() + "-" + UUID.randomUUID() + "-1";
    var settings =
        Map.<String, Object>of("transactional.id", departed, "transaction.timeout.ms", 600_000);
    try (KafkaProducer<byte[], byte[]> producer = cluster.producer(settings)) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topics.commands(), 0, null, new byte[1]));
      producer.flush();

      cluster.stop(1);
      steady = cluster.start(1);

      assertThat(users.count("{}")).isEqualTo(USERS);
      assertThat(
              users
                  .update("{'filter': {}, 'update': {'$set': {'v': 1}}, 'multi': true}")
                  .getNumber("modified")
                  .intValue())
          .isEqualTo(USERS);
      assertThatThrownBy(producer::commitTransaction).isInstanceOf(KafkaException.class);
    }
  }

  @Test
  void taggedShardsMoveToTheirZoneWithoutARestart() {
    for (int shard = 0; shard < NodeCluster.SHARDS; shard++) tag(shard, "zone-2", "elsewhere");
    patiently().until(() -> NodeCluster.servers(steady).equals(Set.of(urlOf(2))));
    assertThat(NodeCollection.text(steady.cluster().describe()))
        .contains("'zones':['zone-2','elsewhere']");

    for (int shard = 0; shard < NodeCluster.SHARDS; shard++) tag(shard, "elsewhere");
    cluster.awaitSpread();
    assertThat(users.count("{}")).isEqualTo(USERS);
  }

  private static void tag(int shard, String... zones) {
    steady.placement().admin().setShardZones("" + shard, List.of(zones));
  }

  private static ReadOptions fromStandbys(String token) {
    return new ReadOptions(
        Deadline.DEFAULT_MILLIS,
        false,
        false,
        true,
        true,
        ReadOptions.DEFAULT_MAX_LAG,
        token,
        Hint.NONE,
        QueryContext.NONE,
        new BsonDocument());
  }

  /** Adds the page's documents to {@code found}, and gives the next cursor. */
  private FindCursor nextPage(Node node, FindCursor cursor, List<BsonValue> found) {
    Paged<FindCursor> page = users.page(node, "{'n': -1}", 7, cursor);
    found.addAll(page.documents());
    return page.next();
  }

  private static ConditionFactory patiently() {
    return await().dontCatchUncaughtExceptions().atMost(NodeCluster.PATIENCE);
  }
}
