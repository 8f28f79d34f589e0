package dev.sheaf.api.instance;

import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Json;
import dev.sheaf.api.Listener;
import dev.sheaf.api.Shared;
import dev.sheaf.api.SourceTopic;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A collection after its first day: changed, rewound, retried and renamed. */
@ExtendWith(Shared.class)
class ChangingTest {
  private final TestCluster cluster;
  private final SourceTopic topic;

  ChangingTest(TestCluster cluster, TestBroker broker) throws Exception {
    this.cluster = cluster;
    this.topic = new SourceTopic(broker, "changing-" + UUID.randomUUID()).create();
  }

  private TestCollection fed(String source) {
    return cluster.create(
        "{'shardKey': {'user': 'hashed'}, 'source': {'topic': '%s'%s}}"
            .formatted(topic.name(), source));
  }

  private static List<BsonValue> synced(TestCollection collection) {
    collection.post("/sync", "{}").ok();
    return collection.sortedById();
  }

  private static BsonDocument rejected(TestCollection collection) {
    return collection.get("/rejected").ok();
  }

  @Test
  void aRetryMendsRejectedRecordsButUndoesNothingNewer() throws Exception {
    topic.sendAll(List.of("{'_id': 1, 'user': 1}"));
    topic.sendAll(
        IntStream.rangeClosed(1, 1_200)
            .mapToObj(id -> "{'_id': %d, 'user': 2, 'at': 1714555800}".formatted(id))
            .toList());
    topic.send("k", "{'_id': 2, 'user': 3}").send("{\"_id\": 3}", null).send("bad", "{oops");
    TestCollection collection = fed(", 'dates': ['at']");
    assertThat(synced(collection)).hasSize(2);
    assertThat(rejected(collection).getNumber("total").intValue()).isEqualTo(1_201);

    collection.send("PATCH", "", "{'source': {'dates': {'at': 'seconds'}}}").ok();
    collection.post("/rejected/retry?wait=true", "").ok();

    assertThat(synced(collection))
        .hasSize(1_199)
        .startsWith(
            json("{_id: 1, user: 2, at: {$date: '2024-05-01T09:30:00Z'}}"),
            json("{_id: 2, user: 3}"));
    assertThat(collection.count("{'_id': 3}")).isZero();
    BsonDocument left = rejected(collection).getArray("records").get(0).asDocument();
    assertThat(List.of(left.get("key"), left.get("value")))
        .containsExactly(Json.text("bad"), Json.text("{oops"));
    assertThat(left.isDateTime("time")).isTrue();
    assertThat(collection.send("DELETE", "/rejected", "").ok()).isEqualTo(json("{forgotten: 1}"));
    assertThat(rejected(collection)).isEqualTo(json("{total: 0, records: []}"));
  }

  @Test
  void settingsChangeUnderAStreamOfRecordsAndARewindDoublesNothing() {
    IntFunction<List<String>> batch =
        round ->
            IntStream.range(0, 500)
                .mapToObj(n -> "[{'user': %d}, {'user': %d}]".formatted(n, round))
                .toList();
    topic.sendAll(batch.apply(0));
    TestCollection collection = fed(", 'fixedKey': true, 'paused': true");
    assertThat(collection.meta("{}").get("filling")).isEqualTo(BsonBoolean.TRUE);
    assertThat(collection.post("/sync", "{}").code(409)).isEqualTo("source_paused");
    for (int round = 1; round <= 3; round++) {
      topic.sendAll(batch.apply(round));
      collection
          .send(
              "PATCH",
              "",
              "{'source': {'paused': null, 'pipeline': [{'$set': {'user': {'$add': ['$user', %d]}}}]}}"
                  .formatted(round))
          .ok();
    }
    assertThat(synced(collection)).hasSize(4_000);
    assertThat(collection.meta("{}")).doesNotContainKey("filling");

    collection.post("/source/rewind", "{'to': 'earliest'}").ok();

    assertThat(synced(collection)).hasSize(4_000);
    assertThat(collection.count("{'user': {'$lt': 3}}")).isZero();
  }

  @Test
  void aRewindToADateAfterAPartitionsLastRecordReadsNothingOfItAgain() throws Exception {
    topic.send("k", "{'_id': 1, 'user': 1}");
    TestCollection collection = fed("");
    assertThat(synced(collection)).hasSize(1);
    collection.post("/delete", "{'filter': {'_id': 1}}").ok();

    collection.post("/source/rewind", "{'to': '%s'}".formatted(Instant.now())).ok();
    assertThat(synced(collection)).isEmpty();
    collection.post("/source/rewind", "{'to': '2024-05-01T00:00:00Z'}").ok();
    assertThat(synced(collection)).hasSize(1);
  }

  @Test
  void aValidatorHoldsForRecordsAndWritesFromThenOn() throws Exception {
    topic.send("a", "{'_id': 1, 'user': 1}");
    TestCollection collection = fed("");
    synced(collection);
    collection
        .send(
            "PATCH",
            "",
            "{'validator': {'$jsonSchema': {'required': ['total'], 'properties': {'total': {'minimum': 0}}}}}")
        .ok();

    topic
        .send("b", "{'_id': 2, 'user': 2, 'total': -1}")
        .send("c", "{'_id': 3, 'user': 3, 'total': 1}");

    assertThat(synced(collection)).hasSize(2);
    assertThat(rejected(collection).toJson()).contains("validator", "minimum");
    String touch = "{'filter': {'_id': 1}, 'update': {'$set': {'seen': true}}}";
    assertThat(collection.post("/update", touch).detail(400)).contains("required");

    collection.send("PATCH", "", "{'validationLevel': 'moderate'}").ok();
    collection.post("/update", touch).ok();
    assertThat(
            collection
                .post("/update", "{'filter': {'_id': 3}, 'update': {'$unset': {'total': 1}}}")
                .code(400))
        .isEqualTo("validation_failed");

    collection.send("PATCH", "", "{'validator': null}").ok();
    collection.post("/rejected/retry?wait=true", "").ok();
    assertThat(synced(collection)).hasSize(3);
  }

  @Test
  void aNewSourceFindsTheDocumentsThatAreThereAndCanStartLate() throws Exception {
    TestCollection collection =
        cluster
            .create("{'shardKey': {'user': 'hashed'}}")
            .with(40, id -> "{'_id': %d, 'user': %1$d}".formatted(id));
    topic.send("old", "{'_id': 99, 'user': 0}");

    collection
        .send(
            "PATCH", "", "{'source': {'topic': '%s', 'startAt': 'latest'}}".formatted(topic.name()))
        .ok();
    topic
        .sendAll(
            IntStream.range(0, 39).mapToObj(id -> "{'_id': %d, 'user': -1}".formatted(id)).toList())
        .send("{\"_id\": 39}", null);

    assertThat(Json.numbers(synced(collection), "user")).hasSize(39).containsOnly(-1);
    collection.post("/source/rewind", "{'to': '2001-01-01'}").ok();
    assertThat(synced(collection)).hasSize(40);
    assertThat(collection.send("PATCH", "", "{'source': null}").ok()).doesNotContainKey("source");
    topic.send("late", "{'_id': 100, 'user': 0}");
    assertThat(synced(collection)).hasSize(40);
  }

  @Test
  void aPutMayBeRepeatedAndAPatchChangesOnlyWhatItCan() {
    String definition =
        "{'shardKey': {'user': 1}, 'indexes': [{'key': {'a': 1}}], 'timePartition': {'field': 'at', 'every': 'day'}, 'source': {'topic': '%s'}}"
            .formatted(topic.name());
    TestCollection collection = cluster.create(definition);
    collection.post("/indexes?wait=true", "{'key': {'b': 1}}").ok();
    collection.post("/chunks/split", "{'at': {'user': 5}}").ok();
    BsonDocument changed =
        collection
            .send(
                "PATCH",
                "",
                "{'changes': true, 'timePartition': {'retain': 'P30D'}, 'source': {'dates': ['at']}}")
            .ok();

    assertThat(changed.get("timePartition"))
        .isEqualTo(json("{field: 'at', every: 'day', retain: 'P30D'}"));
    collection.send("PUT", "", definition).ok();
    collection.send("PUT", "", changed.toJson()).ok();
    for (String more :
        List.of(
            "{'indexes': [{'key': {'c': 1}}]}",
            "{'changes': false}",
            "{'source': {'topic': 'other'}}",
            "{'shardKey': {'b': 1}}")) {
      assertThat(collection.send("PUT", "", more).code(409)).isEqualTo("collection_differs");
    }
    for (String fixed :
        List.of(
            "{'shardKey': {'b': 1}, 'splitPoints': []}",
            "{'timePartition': {'every': 'hour'}}",
            "{'timePartition': null}")) {
      assertThat(collection.send("PATCH", "", fixed).code(400)).isEqualTo("invalid_definition");
    }
  }

  @Test
  void aRenamedCollectionKeepsItsSourceAndItsViews() throws Exception {
    TestCollection old = cluster.create("{}").with("{'_id': 'old'}");
    TestCollection fresh = fed("");
    TestCollection view = cluster.create("{'view': {'of': '%s'}}".formatted(fresh.name()));
    synced(view);

    assertThat(fresh.post("/rename", "{'to': '%s'}".formatted(old.name())).code(409))
        .isEqualTo("collection_exists");
    fresh.post("/rename", "{'to': '%s', 'replace': true}".formatted(old.name())).ok();
    topic.send("k", "{'_id': 'new', 'user': 1}");

    assertThat(synced(old)).containsExactly(json("{_id: 'new', user: 1}")).isEqualTo(synced(view));
    fresh.get("").problem(404);
  }

  @Test
  void anEventSaysWhatChangedAndAStreamStartsAtATime() throws Exception {
    TestCollection collection = cluster.create("{'shardKey': {'user': 1}}");
    Instant before = Instant.now();
    collection.send("PATCH", "", "{'changes': true}").ok();
    String since = collection.path() + "/changes?before=true&since=" + Instant.now().plusMillis(1);
    collection.with("{'_id': 1, 'user': 7, 'a': {'b': 1, 'c': 1}, 'd': 1}");
    collection
        .post(
            "/update",
            "{'filter': {'user': 7}, 'update': {'$set': {'a.b': 2}, '$unset': {'d': 1}}}")
        .ok();
    collection.post("/delete", "{'filter': {'user': 7}}").ok();

    String lastId;
    try (Listener listener = new Listener(cluster.next(), since, "")) {
      List<BsonDocument> events = listener.take(3);
      assertThat(Json.each(events, "shardKey")).containsOnly(json("{user: 7}"));
      assertThat(events.get(1).getArray("changed"))
          .containsExactly(Json.text("a.b"), Json.text("d"));
      assertThat(events.get(2).get("before")).isEqualTo(events.get(1).get("document"));
      assertThat(events.get(0).getDateTime("time").getValue())
          .isBetween(before.toEpochMilli(), System.currentTimeMillis());
      lastId = listener.lastId();
    }
    String afterAll = collection.path() + "/changes?since=" + Instant.now();
    try (Listener listener = new Listener(cluster.next(), afterAll, "")) {
      collection.with("{'_id': 2, 'user': 8}");
      assertThat(Json.each(listener.take(1), "shardKey")).containsExactly(json("{user: 8}"));
    }
    assertThat(collection.get("/changes?since=" + before.minusSeconds(1)).code(410))
        .isEqualTo("changes_gone");
    collection.send("PATCH", "", "{'changes': false}").ok();
    collection.send("PATCH", "", "{'changes': true}").ok();
    assertThat(collection.send("GET", "/changes", "", "Last-Event-ID", lastId).code(410))
        .isEqualTo("changes_gone");
  }
}
