package dev.sheaf.api.instance;

import static dev.sheaf.api.Eventually.await;
import static dev.sheaf.api.Json.json;
import static dev.sheaf.api.Json.number;
import static dev.sheaf.api.Json.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Client;
import dev.sheaf.api.Client.HttpReply;
import dev.sheaf.api.Shared;
import dev.sheaf.api.SourceTopic;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A record is written as its key, a bar and its value. Either may be empty for null. */
@ExtendWith(Shared.class)
@Tag("slow")
record TopicPreviewTest(TestBroker broker, TestCluster cluster) {
  private static final Map<String, String> COMPACTED = Map.of("cleanup.policy", "compact");

  private SourceTopic newTopic(int partitions, Map<String, String> settings) throws Exception {
    SourceTopic topic =
        new SourceTopic(broker, "previewed-" + UUID.randomUUID()).create(partitions, settings);
    await().until(() -> ask(topic, "").status() == 200);
    return topic;
  }

  private SourceTopic topicOf(String... records) throws Exception {
    return send(newTopic(1, Map.of()), 0, records);
  }

  private static SourceTopic send(SourceTopic topic, int partition, String... records) {
    return topic.sendRecords(
        Stream.of(records)
            .map(record -> record.replace('\'', '"').split("\\|", 2))
            .map(
                parts ->
                    new ProducerRecord<>(
                        topic.name(), partition, bytesOf(parts[0]), bytesOf(parts[1])))
            .toList());
  }

  private static byte[] bytesOf(String text) {
    return text.isEmpty() ? null : text.getBytes(UTF_8);
  }

  private HttpReply ask(SourceTopic topic, String request) {
    return cluster.next().post("/v1/topics/" + topic.name() + "/preview", request);
  }

  private BsonDocument preview(SourceTopic topic) {
    return ask(topic, "").ok();
  }

  private static BsonDocument sourceIn(BsonDocument preview) {
    BsonDocument source = preview.getDocument("definition").getDocument("source").clone();
    source.remove("topic");
    return source;
  }

  private static List<String> effectsIn(BsonDocument preview) {
    return texts(preview.getArray("records"), "effect");
  }

  private static String warningsIn(BsonDocument preview) {
    return preview.getArray("warnings").toString();
  }

  private static String reasonFor(String setting, BsonDocument preview) {
    return preview.getDocument("suggestions").getDocument(setting).getString("reason").getValue();
  }

  /** What the collection holds once it is created as the preview says. */
  private List<BsonValue> filled(BsonDocument preview) {
    TestCollection collection = cluster.create(preview.getDocument("definition").toJson());
    collection.post("/sync", "").ok();
    List<BsonValue> documents = collection.sortedById();
    collection.send("DELETE", "", "").ok();
    return documents;
  }

  @Test
  void topicsAreListedWithWhatTheyFeedButNoClustersOwnIsListedOrRead() throws Exception {
    SourceTopic topic = topicOf();
    new SourceTopic(broker, "neighbour.catalog-commands").create();
    new SourceTopic(broker, "neighbour.commands").create();
    TestCollection fed = cluster.create("{'source': {'topic': '%s'}}".formatted(topic.name()));
    Client client = cluster.next();
    List<BsonValue> topics = client.get("/v1/topics").ok().getArray("topics");

    assertThat(topics)
        .contains(json("{name: '%s', collections: ['%s']}".formatted(topic.name(), fed.name())));
    assertThat(texts(topics, "name"))
        .noneMatch(name -> name.matches("(shared\\.|neighbour\\.|__).*"));
    for (String name :
        List.of(
            "shared.commands",
            "shared.rejected",
            "shared.state-shards-changelog",
            "neighbour.commands",
            "__consumer_offsets",
            "no%20such")) {
      assertThat(client.post("/v1/topics/" + name + "/preview", "").code(404))
          .isEqualTo("source_topic_missing");
    }
  }

  @Test
  void thePreviewShowsTheDocumentsThatTheCollectionThenHolds() throws Exception {
    BsonDocument preview =
        preview(
            topicOf(
                "|{'id': 1, 'at': '2025-06-01T10:00:00Z', 'paidAt': 1748772000, 'phone': 1748772000}",
                "|[{'id': 2, 'steps': [{'ts': 1748772000000000}]}, {'id': 3, 'due_date': 20240}]"));

    assertThat(sourceIn(preview))
        .isEqualTo(
            json(
                """
                {format: 'json', id: '$offset',
                 dates: {at: 'millis', paidAt: 'seconds', 'steps.ts': 'micros', due_date: 'days'}}"""));
    assertThat(reasonFor("id", preview)).contains("the same 'id'");
    assertThat(preview.getArray("warnings")).isEmpty();
    assertThat(filled(preview))
        .hasSize(3)
        .isEqualTo(
            preview.getArray("records").stream()
                .flatMap(record -> record.asDocument().getArray("documents").stream())
                .toList());
  }

  @Test
  void aFieldIsADateOnlyIfEveryValueIsOneAndItIsNotTheId() throws Exception {
    SourceTopic topic =
        topicOf(
            "|{'a': '2025-06-01', 'b': '2025-06-01', 'time': 35, 'at': 1748772000, 'c': '2025-06-01'}",
            "|{'a': null, 'b': 'soon', 'time': 12, 'at': 1748772000000, 'c': '2025-06-02'}");

    assertThat(sourceIn(ask(topic, "{'source': {'id': 'c'}}").ok()))
        .isEqualTo(json("{format: 'json', id: 'c', dates: ['a']}"));
  }

  @Test
  void eventsThatShareAKeyAreAllKeptEvenAfterAStrayTombstone() throws Exception {
    BsonDocument preview =
        preview(
            topicOf(
                "ann|{'user': 'ann', 'click_id': 1}",
                "ann|{'user': 'ann', 'click_id': 2}",
                "bob|"));

    assertThat(sourceIn(preview)).isEqualTo(json("{format: 'json', id: '$offset'}"));
    assertThat(effectsIn(preview)).containsExactly("store", "store", "reject");
  }

  @Test
  void recordsReplaceEachOtherWhereTheTopicSaysSo() throws Exception {
    BsonDocument compacted =
        preview(
            send(newTopic(1, COMPACTED), 0, "a|{'sku': 'a', 'n': 1}", "a|{'sku': 'a', 'n': 2}"));
    assertThat(sourceIn(compacted)).isEqualTo(json("{format: 'json', id: 'sku'}"));
    assertThat(effectsIn(compacted)).containsExactly("store", "replace");
    assertThat(warningsIn(compacted)).contains("1 of 2 records would replace");

    BsonDocument ownIds = preview(topicOf("|{'_id': 1}", "|{'_id': 1}"));
    assertThat(sourceIn(ownIds)).isEqualTo(json("{format: 'json'}"));
    assertThat(reasonFor("id", ownIds)).contains("_id of their own");
  }

  @Test
  void anIdIsNeverOneThatATombstoneCouldNotName() throws Exception {
    for (String field : List.of("n", "_id")) {
      String row = "%d|{'" + field + "': %1$d}";
      BsonDocument preview = preview(topicOf(row.formatted(7), row.formatted(8), "7|"));

      assertThat(sourceIn(preview)).isEqualTo(json("{format: 'json', id: '$key'}"));
      assertThat(effectsIn(preview)).containsExactly("store", "store", "delete");
      assertThat(texts(filled(preview), "_id")).containsExactly("8");
    }
  }

  @Test
  void binaryKeysGetTheirFormat() throws Exception {
    Map<Integer, String> formats = Map.of(4, "int", 8, "long", 16, "uuid", 5, "bytes");
    for (Map.Entry<Integer, String> format : formats.entrySet()) {
      SourceTopic topic = newTopic(1, COMPACTED);
      byte[] key = ByteBuffer.allocate(format.getKey()).put((byte) 1).array();
      topic.sendRecords(List.of(new ProducerRecord<>(topic.name(), key, bytesOf("{}"))));

      assertThat(sourceIn(preview(topic)))
          .isEqualTo(
              json("{format: 'json', id: '$key', keyFormat: '%s'}".formatted(format.getValue())));
    }
  }

  private static String event(String op, String before, String after) {
    return "{'op': '%s', 'before': %s, 'after': %s, 'source': {'connector': 'postgresql', 'lsn': 1}}"
        .formatted(op, before, after);
  }

  @Test
  void debeziumsEventsMirrorTheirTable() throws Exception {
    SourceTopic topic =
        topicOf(
            "{'id': 1}|" + event("c", "null", "{'id': 1, 'city': 'Oslo'}"),
            "{'id': 2}|" + event("c", "null", "{'id': 2, 'city': 'Oslo'}"),
            "{'id': 1}|" + event("u", "null", "{'id': 1, 'city': 'Rome'}"),
            "{'id': 2}|" + event("d", "{'id': 2}", "null"),
            "{'id': 2}|");
    BsonDocument preview = preview(topic);

    assertThat(sourceIn(preview)).isEqualTo(json("{format: 'debezium'}"));
    assertThat(preview.getDocument("definition").get("shardKey"))
        .isEqualTo(json("{_id: 'hashed'}"));
    assertThat(effectsIn(preview)).containsExactly("store", "store", "replace", "delete", "none");
    assertThat(warningsIn(preview))
        .contains("The events have no schemas")
        .doesNotContain("would replace");
    assertThat(filled(preview)).containsExactly(json("{_id: 1, id: 1, city: 'Rome'}"));
    assertThat(warningsIn(ask(topic, "{'source': {'id': 'id'}}").ok()))
        .doesNotContain("would replace");
    assertThat(warningsIn(ask(topic, "{'source': {'id': 'city'}}").ok()))
        .contains("1 of 5 records would replace");
    assertThat(warningsIn(ask(topic, "{'shardKey': {'city': 1}}").ok()))
        .contains("The shard key changes");
    assertThat(effectsIn(preview(send(topic, 0, "|" + event("t", "null", "null")))))
        .endsWith("truncate");
  }

  @Test
  void aTableWithoutAPrimaryKeyKeepsEveryEvent() throws Exception {
    BsonDocument preview = preview(topicOf("|" + event("c", "null", "{'n': 1}")));

    assertThat(sourceIn(preview)).isEqualTo(json("{format: 'debezium', id: '$offset'}"));
    assertThat(reasonFor("id", preview)).contains("no primary key");
  }

  @Test
  void eventsWithoutKeysMirrorTheirTableByAColumnNamedId() throws Exception {
    SourceTopic topic =
        topicOf(
            "|" + event("c", "null", "{'id': 1, 'n': 1}"),
            "|" + event("c", "null", "{'id': 2, 'n': 1}"),
            "|" + event("u", "null", "{'id': 1, 'n': 2}"),
            "|" + event("d", "{'id': 2}", "null"));
    BsonDocument preview = preview(topic);

    assertThat(sourceIn(preview)).isEqualTo(json("{format: 'debezium', id: 'id'}"));
    assertThat(warningsIn(preview)).doesNotContain("would replace");
    assertThat(filled(preview)).containsExactly(json("{_id: 1, id: 1, n: 2}"));
    assertThat(warningsIn(ask(topic, "{'source': {'id': 'n'}}").ok()))
        .contains("1 of 4 records would replace");
  }

  @Test
  void connectsWrapperAndFlattenedRowsAreRecognized() throws Exception {
    assertThat(
            sourceIn(
                preview(topicOf("|{'schema': {'type': 'struct', 'fields': []}, 'payload': {}}"))))
        .isEqualTo(json("{format: 'connect', id: '$offset'}"));
    assertThat(sourceIn(preview(topicOf("|{'op': 'u', 'before': {}, 'after': {}}"))))
        .isEqualTo(json("{format: 'json', id: '$offset'}"));

    BsonDocument flattened =
        preview(
            topicOf(
                "{'id': 1}|{'id': 1}",
                "{'id': 2}|{'id': 2, 'n': 1}",
                "{'id': 2}|{'id': 2}",
                "{'id': 1}|{'id': 1, '__deleted': 'true'}"));
    assertThat(sourceIn(flattened)).isEqualTo(json("{format: 'connect', id: 'id'}"));
    assertThat(warningsIn(flattened)).doesNotContain("would replace");
    assertThat(filled(flattened)).containsExactly(json("{_id: 2, id: 2}"));
  }

  @Test
  void theProducersKeyIsTheShardKeyOnlyWhereNoDocumentChanges() throws Exception {
    SourceTopic topic =
        topicOf(
            IntStream.range(0, 600)
                .mapToObj(n -> "%d|{'user': %1$d, 'kind': 'click'}".formatted(n % 100))
                .toArray(String[]::new));
    BsonDocument preview = preview(topic);

    assertThat(number(preview, "sampled")).isEqualTo(500);
    assertThat(preview.getArray("records")).hasSize(20);
    assertThat(preview.getDocument("definition").get("shardKey"))
        .isEqualTo(json("{user: 'hashed'}"));
    assertThat(
            ask(topic, "{'source': {'id': '$key'}}").ok().getDocument("definition").get("shardKey"))
        .isEqualTo(json("{_id: 'hashed'}"));
    assertThat(ask(topic, "{'shardKey': null}").ok().getDocument("definition"))
        .containsOnlyKeys("source");
    assertThat(warningsIn(ask(topic, "{'shardKey': {'kind': 1}}").ok()))
        .contains("only 1 different value");
    assertThat(warningsIn(ask(topic, "{'shardKey': {'usr': 1}}").ok()))
        .contains("No record has 'usr'");
  }

  @Test
  void whatIsGivenIsTriedAndCheckedAsCreatingWouldCheckIt() throws Exception {
    SourceTopic topic = send(newTopic(2, Map.of()), 0, "|{'n': 1, 'tags': [1]}", "|{'n': 2}");
    send(topic, 1, "|{'n': 1}");

    assertThat(warningsIn(ask(topic, "{'source': {'id': 'n'}}").ok()))
        .contains("several partitions");
    assertThat(effectsIn(ask(topic, "{'shardKey': {'tags': 1}}").ok()))
        .containsExactly("reject", "store", "store");
    assertThat(effectsIn(ask(topic, "{'source': {'pipeline': [{'$match': {'n': 2}}]}}").ok()))
        .containsExactly("none", "none", "store");
    assertThat(texts(ask(topic, "{'from': {'0': 1}}").ok().getArray("records"), "value"))
        .containsExactly("{\"n\": 2}");
    assertThat(ask(topic, "{'source': {'format': 'avro'}}").detail(400))
        .contains("--schema-registry");
    assertThat(ask(topic, "{'source': {'format': 'xml'}}").code(400)).isEqualTo("invalid_source");
    assertThat(ask(topic, "{'source': {'date': []}}").detail(400)).contains("Unknown field 'date'");
    assertThat(ask(topic, "{'from': {'2': 0}}").detail(400)).contains("It takes: 0, 1");
    ask(topic, "{'shardKey': 'n'}").problem(400);
  }

  @Test
  void anEmptyTopicAndOneWithOnlyAnOpenTransactionSaySo() throws Exception {
    SourceTopic topic = topicOf();
    Map<String, Object> settings = new HashMap<>(broker.clients());
    settings.put("transactional.id", topic.name());
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      assertThat(warningsIn(preview(topic))).contains("no committed records");
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic.name(), "{}")).get();
      assertThat(warningsIn(preview(topic))).contains("no committed records");

      producer.commitTransaction();
      await().until(() -> effectsIn(preview(topic)).equals(List.of("store")));
      assertThat(preview(topic).getArray("warnings")).isEmpty();
    }
  }

  @Test
  void junkIsShownAsBytesWithTheReason() throws Exception {
    SourceTopic topic = topicOf();
    topic.sendRecords(
        List.of(
            new ProducerRecord<>(topic.name(), new byte[] {0, 0, 0, 0, 1, 14}),
            new ProducerRecord<>(topic.name(), new byte[] {-1, -2, -3})));
    BsonDocument preview = preview(topic);

    assertThat(effectsIn(preview)).containsExactly("reject", "reject");
    assertThat(reasonFor("format", preview)).contains("No format can read");
    assertThat(warningsIn(preview))
        .contains("2 of 2 records would be rejected", "--schema-registry");
    assertThat(preview.getArray("records").get(1).asDocument().isBinary("value")).isTrue();
  }

  @Test
  void hugeRecordsGiveASmallAnswer() throws Exception {
    // As BSON, each number in an array takes several times its bytes as JSON.
    String tooLarge = "|{'a': [%s1]}".formatted("1,".repeat(200_000));
    String large = "|{'text': '%s'}".formatted("x".repeat(900_000));
    HttpReply reply = ask(topicOf(tooLarge, large, large, large, large, large, large, large), "");
    BsonDocument preview = reply.ok();

    assertThat(reply.text().length()).isLessThan(10_000);
    assertThat(effectsIn(preview)).startsWith("reject", "store").hasSizeLessThan(8);
    assertThat(preview.getArray("records").get(1).asDocument())
        .containsAllEntriesOf(json("{bytes: 900012, documents: [], omitted: 1}"));
  }
}
