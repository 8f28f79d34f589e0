package dev.sheaf.api.instance;

import static dev.sheaf.api.Eventually.await;
import static dev.sheaf.api.Json.json;
import static dev.sheaf.api.Json.numbers;
import static dev.sheaf.api.Json.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Client;
import dev.sheaf.api.Listener;
import dev.sheaf.api.Shared;
import dev.sheaf.api.SourceTopic;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import dev.sheaf.topology.kafka.ChangeTopic;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Shared.class)
record ChangesTest(TestCluster cluster, TestBroker broker) {
  private static final String KEPT = "{'shardKey': {'user_id': 'hashed'}, 'changes': true}";
  private static final String LAST = "Last-Event-ID";

  @Test
  void eachChangeFromNowOnIsOneEvent() throws IOException {
    TestCollection carts = cluster.create(KEPT).with("{'_id': 0, 'user_id': 1}");
    try (Listener listener = listen(carts, "")) {
      carts.with("{'_id': 1, 'user_id': 1}");
      carts.post("/documents", "{'_id': 1, 'user_id': 1}").problem(409);
      for (int twice = 0; twice < 2; twice++) {
        carts.post("/update", "{'filter': {'_id': 1}, 'update': {'$set': {'n': 2}}}").ok();
      }
      carts.post("/delete", "{'filter': {'_id': 1}}").ok();

      assertThat(listener.takeBare(3))
          .containsExactly(
              json("{op: 'insert', id: 1, document: {_id: 1, user_id: 1}}"),
              json("{op: 'update', id: 1, document: {_id: 1, user_id: 1, n: 2}}"),
              json("{op: 'delete', id: 1, document: null}"));
    }
  }

  @Test
  void aViewHasTheChangesOfItsRows() throws IOException {
    TestCollection carts = cluster.create("{}");
    TestCollection best =
        cluster.create(
            "{'changes': true, 'view': {'of': '%s', 'pipeline': [{'$group': {'_id': 0, 'top': {'$top': {'sortBy': {'n': -1}, 'output': '$_id'}}}}]}}"
                .formatted(carts.name()));
    best.post("/sync", "").ok();
    try (Listener listener = listen(best, "")) {
      for (String document : List.of("{'_id': 1, 'n': 5}", "{'_id': 2, 'n': 3}")) {
        carts.with(document);
        best.post("/sync", "").ok();
      }
      for (int id = 1; id <= 2; id++) {
        carts.post("/delete", "{'filter': {'_id': %d}}".formatted(id)).ok();
        best.post("/sync", "").ok();
      }

      assertThat(listener.takeBare(3))
          .containsExactly(
              json("{op: 'insert', id: 0, document: {_id: 0, top: 1}}"),
              json("{op: 'update', id: 0, document: {_id: 0, top: 2}}"),
              json("{op: 'delete', id: 0, document: null}"));
    }
  }

  @Test
  void anyInstanceResumesWithNoGapOrRepeat() throws IOException {
    TestCollection carts = cluster.create(KEPT);
    String id = now(carts);
    carts.with(60, "{'_id': %1$d, 'user_id': %1$d}"::formatted);

    List<BsonDocument> events = new ArrayList<>();
    for (int part = 0; part < 3; part++) {
      try (Listener listener = listen(carts, id)) {
        events.addAll(listener.take(20));
        id = listener.lastId();
      }
    }

    assertThat(numbers(events, "id")).hasSize(60).doesNotHaveDuplicates();
  }

  @Test
  void deletesAndDocumentsThatTheFilterFailsOnPassIt() throws IOException {
    TestCollection carts = cluster.create("{'changes': true}");
    String filter =
        URLEncoder.encode("{\"$expr\": {\"$gt\": [{\"$divide\": [8, \"$n\"]}, 2]}}", UTF_8);
    try (Listener listener =
        new Listener(cluster.next(), carts.path() + "/changes?filter=" + filter, "")) {
      carts.with("[{'_id': 1, 'n': 8}, {'_id': 2, 'n': 2}, {'_id': 3, 'n': 0}]");
      carts.post("/delete", "{'filter': {'_id': 1}}").ok();

      assertThat(numbers(listener.take(3), "id")).containsExactly(2, 3, 1);
    }
  }

  @Test
  void aClientThatWasAwayGetsDeletesOverHttpAndByTombstone() throws Exception {
    SourceTopic topic = new SourceTopic(broker, "changed-carts").create();
    topic.send("a", "{'user_id': 1}").send("b", "{'user_id': 2}");
    TestCollection carts =
        cluster.create(
            "{'shardKey': {'user_id': 'hashed'}, 'changes': true, 'source': {'topic': 'changed-carts', 'id': '$key'}}");
    carts.post("/sync", "").ok();
    String id = now(carts);

    topic.send("b", "{'user_id': 3}");
    carts.post("/sync", "").ok();
    carts.post("/delete", "{'filter': {'_id': 'a'}}").ok();
    topic.send("never", null).send("b", null);

    try (Listener listener = listen(carts, id)) {
      assertThat(listener.takeBare(3))
          .containsExactly(
              json("{op: 'update', id: 'b', document: {_id: 'b', user_id: 3}}"),
              json("{op: 'delete', id: 'a', document: null}"),
              json("{op: 'delete', id: 'b', document: null}"));
    }
  }

  @Test
  void aMoveAndAReshardEmitNothing() throws IOException {
    TestCollection carts = cluster.create("{'shardKey': {'user_id': 1}, 'changes': true}");
    carts.with(20, "{'_id': %1$d, 'user_id': %1$d}"::formatted);
    String before = now(carts);
    try (Listener listener = listen(carts, "")) {
      carts.post("/chunks/move?wait=true", "{'key': {'user_id': 1}, 'to': 3}").ok();
      carts.post("/reshard?wait=true", "{'shardKey': {'_id': 'hashed'}}").ok();
      carts.with("{'_id': 100}");

      assertThat(numbers(listener.take(1), "id")).containsExactly(100);
    }
    try (Listener resumed = listen(carts, before)) {
      assertThat(numbers(resumed.take(1), "id")).containsExactly(100);
    }
  }

  @Test
  void aDropEndsTheStreamAndItsIds() throws IOException {
    TestCollection carts = cluster.create(KEPT);
    try (Listener listener = listen(carts, "")) {
      carts.with("{'_id': 1}").send("DELETE", "", "").ok();

      assertThat(texts(listener.take(1), "op")).containsExactly("insert");
      assertThat(listener.hasEnded()).isTrue();
      carts.get("/changes").problem(404);
      assertThat(carts.send("GET", "/changes", "", LAST, listener.lastId()).code(410))
          .isEqualTo("changes_gone");
      carts.send("PUT", "", KEPT).json(201);
      carts.send("GET", "/changes", "", LAST, listener.lastId()).problem(410);
    }
  }

  @Test
  void anIdBeforeWhatIsKeptIsGone() throws Exception {
    TestCollection carts = cluster.create(KEPT);
    String id = now(carts);
    carts.with("{'_id': 1}");
    int lineage = Integer.parseInt(id.split("\\.", -1)[2]);
    try (Admin admin = Admin.create(new HashMap<String, Object>(broker.clients()))) {
      TopicPartition partition =
          new TopicPartition("shared.changes", ChangeTopic.partitionOf(lineage));
      admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(-1))).all().get();
    }

    assertThat(carts.send("GET", "/changes", "", LAST, id).detail(410)).contains("too old");
  }

  @Test
  void aBadRequestIsRefusedBeforeTheStreamStarts() {
    TestCollection carts = cluster.create(KEPT);

    assertThat(cluster.create("{}").get("/changes").code(400)).isEqualTo("changes_not_kept");
    assertThat(carts.send("GET", "/changes", "", LAST, "17").code(400))
        .isEqualTo("invalid_event_id");
    assertThat(carts.get("/changes?filter=5").code(400)).isEqualTo("invalid_filter");
    assertThat(carts.get("/changes?filter=%7B%22$near%22:1%7D").detail(400)).contains("$near");
  }

  @Test
  void aClientThatDoesNotReadHoldsUpNobody() throws IOException {
    TestCollection files = cluster.create("{'changes': true}");
    Client instance = cluster.next();
    String path = files.path() + "/changes";
    String large = "{'_id': %d, 'text': '" + "x".repeat(500_000) + "'}";
    try (Listener stuck = new Listener(instance, path, "");
        Listener reading = new Listener(instance, path, "")) {
      for (int id = 0; id < 24; id++) {
        files.with(large.formatted(id));
        assertThat(numbers(reading.take(1), "id")).containsExactly(id);
      }
      assertThat(numbers(stuck.take(24), "id")).isSorted().doesNotHaveDuplicates();
    }
    files.send("DELETE", "", "").ok();
  }

  @Test
  void listenersAreBoundedAndAHangUpFreesItsPlace() throws IOException {
    TestCollection carts = cluster.create(KEPT);
    Client instance = cluster.next();
    String path = carts.path() + "/changes";
    List<Listener> listeners = new ArrayList<>();
    try {
      // The listeners of earlier tests may take a moment to be noticed gone.
      while (listeners.size() < TestCluster.MAX_REQUESTS) {
        await().ignoreExceptions().until(() -> listeners.add(new Listener(instance, path, "")));
      }
      instance.get(path, LAST, "bad").problem(429);
      instance.post(carts.path() + "/count", "{}").ok();
    } finally {
      listeners.forEach(Listener::close);
    }
    await().until(() -> instance.get(path, LAST, "bad").status() == 400);
  }

  private Listener listen(TestCollection collection, String lastEventId) throws IOException {
    return new Listener(cluster.next(), collection.path() + "/changes", lastEventId);
  }

  private String now(TestCollection collection) throws IOException {
    try (Listener listener = listen(collection, "")) {
      return listener.lastId();
    }
  }
}
