package dev.sheaf.topology;

import static dev.sheaf.topology.NodeCluster.json;
import static dev.sheaf.topology.NodeCollection.bytes;
import static dev.sheaf.topology.NodeCollection.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.changes.ChangeQuery;
import dev.sheaf.topology.changes.Subscription;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.bson.BsonArray;
import org.bson.BsonInt32;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A collection equals its source, with a real reader on two instances. */
@Tag("slow")
class MirrorTest {
  private static final String BY_ID = "'shardKey': {'_id': 'hashed'}";
  private static final String BY_CITY = "'shardKey': {'city': 'hashed'}";
  private static final String DEBEZIUM = "'source': {'topic': '$name', 'format': 'debezium'%s}";

  @TempDir private static Path directory;
  private static NodeCluster cluster;

  @BeforeAll
  static void start() {
    cluster = new NodeCluster(directory);
    cluster.start(1);
    cluster.start(2);
    cluster.awaitSpread();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  private static NodeCollection mirror(String key, String more, int partitions) throws Exception {
    String definition = "{%s, %s}".formatted(key, DEBEZIUM.formatted(more));
    String topic = "t" + UUID.randomUUID().toString().substring(0, 8);
    cluster.createTopic(topic, partitions);
    cluster.node().collections().create(topic, json(definition.replace("$name", topic)));
    return new NodeCollection(cluster, topic);
  }

  private static String event(String op, String row, int lsn) {
    return "{'op': '%s', '%s': %s, 'source': {'lsn': %d}}"
        .formatted(op, op.equals("d") ? "before" : "after", row, lsn);
  }

  private static void create(NodeCollection into, int partition, int id, int lsn) {
    into.produce(
        partition,
        "{'id': %d}".formatted(id),
        event("c", "{'id': %d, 'city': %d}".formatted(id, lsn), lsn));
  }

  private static List<Integer> idsOf(NodeCollection collection) {
    collection.sync();
    return BsonArray.parse(collection.contents()).stream()
        .map(each -> each.asDocument().getNumber("_id").intValue())
        .toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ", 'changes': true"})
  void aCountNeverChangesWhileShardKeysDo(String more) throws Exception {
    NodeCollection users = mirror(BY_CITY + more, "", 2);
    NodeCollection view =
        cluster.create("{%s, 'view': {'of': '%s'}}".formatted(BY_CITY, users.name()));
    for (int id = 0; id < 200; id++) create(users, id % 2, id, id);
    cluster.flush();
    view.sync();
    Random random = new Random(1);

    for (int round = 0; round < 60; round++) {
      for (int record = 0; record < 20; record++) {
        int id = random.nextInt(200);
        create(users, id % 2, id, 1_000 + 20 * round + record);
      }
      cluster.flush();
      assertThat(List.of(users.count("{'city': {'$gte': 0}}"), view.count("{}")))
          .containsOnly(200L);
    }
    view.sync();
    assertThat(view.contents()).isEqualTo(users.contents()).contains("'city':2199");
  }

  @Test
  void aUniqueValueIsHandedOverInOrderAndARejectionLeavesTheOldDocument() throws Exception {
    NodeCollection users =
        cluster.create(
            "{'shardKey': {'email': 1}, 'unique': true, 'splitPoints': [{'email': 'f'}], 'source': {'topic': '$name'}}");
    cluster.createTopic(users.name(), 1);
    Stream.of(
            "1, 'email': 'a'",
            "2, 'email': 'x'",
            "1, 'email': 'y'",
            "2, 'email': 'a'",
            "1, 'email': 'a'")
        .forEach(row -> users.produce(0, null, "{'_id': " + row + "}"));
    users.sync();

    assertThat(users.contents()).isEqualTo("[{'_id':1,'email':'y'},{'_id':2,'email':'a'}]");
    assertThat(text(users.rejected())).contains("'total':1,", "'offset':4");
    users.insert("{'_id': 3, 'email': 'x'}");
  }

  @ParameterizedTest
  @ValueSource(strings = {BY_ID, BY_CITY})
  void aTruncationRemovesTheOlderRowsOfEveryPartition(String key) throws Exception {
    NodeCollection rows = mirror(key, "", 3);
    create(rows, 0, 1, 10);
    create(rows, 1, 2, 20);
    create(rows, 1, 3, 60);
    rows.sync();
    rows.produce(0, null, event("t", "null", 50));
    create(rows, 0, 4, 70);
    assertThat(idsOf(rows)).containsExactly(3, 4);

    create(rows, 2, 5, 40);
    create(rows, 2, 6, 80);
    assertThat(idsOf(rows)).containsExactly(3, 4, 6);
  }

  @Test
  void aTruncationThatCannotBePutInOrderStallsItsPartition() throws Exception {
    NodeCollection rows = mirror(BY_ID, "", 2);
    create(rows, 1, 1, 10);
    rows.sync();
    rows.produce(0, null, "{'op': 't', 'source': {}}");

    assertThatThrownBy(rows::sync).hasMessageContaining("cannot be told which rows");
    assertThat(text(rows.status())).contains("stalled", "truncated at offset 0");
    assertThat(rows.count("{}")).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {BY_ID, BY_CITY})
  void aVersionOrdersDeletesAndOutlastsThem(String key) throws Exception {
    NodeCollection rows = mirror(key, ", 'version': 'v'", 1);
    for (String step : "c 1 9,d 1 4,c 2 5,d 2 5,u 2 3,c 3 5,d 3 5,c 3 6".split(",", -1)) {
      String[] parts = step.split(" ", -1);
      String id = "{'id': %s}".formatted(parts[1]);
      rows.produce(
          0,
          id,
          event(parts[0], "{'id': %s, 'city': 1, 'v': %s}".formatted(parts[1], parts[2]), 1));
      if (parts[0].equals("d")) rows.produce(0, id, null);
    }
    assertThat(idsOf(rows)).containsExactly(1, 3);
  }

  @ParameterizedTest
  @ValueSource(strings = {BY_ID, BY_CITY})
  void aChangeOfPrimaryKeyCarriesLargeColumnsOverFromALaterPartition(String key) throws Exception {
    NodeCollection rows = mirror(key, "", 2);
    String moved = event("c", "{'id': 2, 'city': 1, 'text': '__debezium_unavailable_value'}", 20);
    try (var producer = cluster.producer(Map.of("linger.ms", 1_000))) {
      producer.send(
          record(rows, 1, 1, event("c", "{'id': 1, 'city': 1, 'text': 'long'}", 10), Map.of()));
      producer.send(
          record(rows, 1, 1, event("d", "{'id': 1}", 20), Map.of("__debezium.newkey", 2)));
      producer.send(record(rows, 0, 2, moved, Map.of("__debezium.oldkey", 1)));
    }
    rows.sync();
    assertThat(rows.contents()).isEqualTo("[{'_id':2,'id':2,'city':1,'text':'long'}]");
  }

  @Test
  void partitionsThatBothWaitForADeleteThatIsGoneLetEachOtherPass() throws Exception {
    NodeCollection rows = mirror(BY_ID, "", 2);
    try (var producer = cluster.producer(Map.of("linger.ms", 1_000))) {
      for (int id = 1; id <= 4; id++) {
        String row = "{'id': %d, 'text': '__debezium_unavailable_value'}".formatted(id);
        producer.send(
            record(rows, id % 2, id, event("c", row, id), Map.of("__debezium.oldkey", -id)));
      }
    }
    assertThat(idsOf(rows)).containsExactly(1, 2, 3, 4);
  }

  private static ProducerRecord<byte[], byte[]> record(
      NodeCollection into, int partition, int id, String value, Map<String, Integer> keys) {
    var record =
        new ProducerRecord<>(into.name(), partition, bytes("{'id': " + id + "}"), bytes(value));
    keys.forEach((header, other) -> record.headers().add(header, bytes("{'id': " + other + "}")));
    return record;
  }

  @Test
  void aViewThatHasSkippedDocumentsSaysSoUntilTheyAreMended() {
    NodeCollection base = cluster.create("{%s}".formatted(BY_ID));
    base.insert("{'_id': 1, 'n': 0} {'_id': 2, 'n': 2}");
    NodeCollection view =
        cluster.create(
            "{%s, 'view': {'of': '%s', 'pipeline': [{'$set': {'half': {'$divide': [1, '$n']}}}]}}"
                .formatted(BY_ID, base.name()));
    view.sync();
    for (String filter : List.of("{}", "{'_id': 1}")) {
      await()
          .during(Duration.ofSeconds(1))
          .untilAsserted(
              () ->
                  assertThat(text(view.counted(filter))).contains("'partial':true", "'skipped':1"));
    }
    assertThatThrownBy(() -> view.lookup(new BsonInt32(1))).hasMessageContaining("has skipped 1");

    base.update("{'filter': {'_id': 1}, 'update': {'$set': {'n': 1}}}");
    view.sync();
    await()
        .untilAsserted(
            () ->
                assertThat(text(view.counted("{}")))
                    .contains("'count':2", "'partial':false")
                    .doesNotContain("skipped"));
  }

  @Test
  void aListenerHearsOfADocumentThatLeavesItsFilter() {
    NodeCollection carts = cluster.create("{'changes': true}");
    carts.insert("{'_id': 1, 'open': true} {'_id': 2, 'open': false}");
    try (Subscription listener =
        cluster
            .node()
            .changes()
            .subscribe(
                carts.name(), new ChangeQuery(Filter.parse(json("{'open': true}")), null, null))) {
      carts.update("{'filter': {'_id': 2}, 'update': {'$set': {'n': 1}}}");
      carts.update("{'filter': {'_id': 1}, 'update': {'$set': {'open': false}}}");
      var events =
          await()
              .pollInSameThread()
              .until(() -> listener.poll(Deadline.never()), found -> !found.isEmpty());
      assertThat(events)
          .extracting(each -> each.change().op() + " " + text(each.change().document()))
          .containsExactly("update {'_id':1,'open':false}");
    }
  }
}
