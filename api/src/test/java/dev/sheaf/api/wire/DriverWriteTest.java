package dev.sheaf.api.wire;

import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.mongodb.client.model.IndexOptions;
import java.io.IOException;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class DriverWriteTest extends DriverCase {
  private void aggregate(String source, String stages) {
    database.runCommand(
        json("{aggregate: %s, pipeline: [%s], cursor: {}}".formatted(source, stages)));
  }

  @Test
  void writesThatWantNoReplyOutliveTheirConnection() throws IOException {
    try (WireSocket socket = new WireSocket(ports.get(0))) {
      for (int id = 0; id < 20; id++) {
        socket.send(
            "{insert: 'items', documents: [{_id: %d}], $db: '%s'}"
                .formatted(id, database.getName()),
            false);
      }
      socket.send(
          "{update: 'items', updates: [{q: {}, u: {$set: {n: 1}}, multi: true}], $db: '%s'}"
              .formatted(database.getName()),
          false);
    }
    await().until(() -> items.countDocuments(json("{n: 1}")) == 20);
  }

  @Test
  void aRetryOnAnotherInstanceGetsTheFirstAnswer() throws IOException {
    client
        .getDatabase("admin")
        .runCommand(
            json(
                "{shardCollection: '%s.items', key: {k: 'hashed'}}".formatted(database.getName())));
    fill(4, "{_id: %d, k: %1$d, n: 0}");
    for (String write :
        List.of(
            "findAndModify: 'items', sort: {n: 1, _id: 1}, update: {$inc: {n: 1}}, new: true",
            "update: 'items', updates: [{q: {}, u: {$inc: {n: 1}}, sort: {n: 1, _id: 1}}]",
            "update: 'items', updates: [{q: {k: 8}, u: {$inc: {n: 1}}, upsert: true}, {q: {n: 0}, u: {$inc: {n: 1}}}]",
            "insert: 'items', documents: [{k: 9, n: 1}, {k: 10, n: 1}]",
            "delete: 'items', deletes: [{q: {n: 1}, limit: 1}]")) {
      String command = "{%s, $db: '%s', %s}".formatted(write, database.getName(), newStatement());
      BsonDocument first = WireSocket.ask(ports.get(0), command);
      assertThat(WireSocket.ask(ports.get(1), command)).isEqualTo(first);
    }
    assertThat(stored())
        .extracting(each -> each.getInt32("n").getValue())
        .containsExactlyInAnyOrder(0, 1, 1, 1, 1, 1);
  }

  @Test
  void maxTimeEndsAWriteOfManyDocuments() {
    fill(20_000, "{_id: %d}");
    assertCode(
        50,
        () ->
            database.runCommand(
                json(
                    "{update: 'items', updates: [{q: {}, u: {$set: {n: 1}}, multi: true}], maxTimeMS: 1}")));
    assertThat(items.countDocuments(json("{n: 1}"))).isLessThan(20_000);
  }

  @Test
  void aPipelineWritesFromAnySourceAndGivesObjectIds() {
    collection("source").insertOne(json("{_id: 1, k: 1}"));
    items.createIndex(json("{k: 1}"), new IndexOptions().unique(true));

    aggregate("'source'", "{$unset: '_id'}, {$out: 'items'}");
    aggregate(
        "1", "{$documents: [{k: 1, n: 1}, {k: 2, n: 1}]}, {$merge: {into: 'items', on: 'k'}}");
    assertThat(stored())
        .hasSize(2)
        .allMatch(each -> each.isObjectId("_id") && each.containsKey("n"));

    assertCode(
        26,
        () ->
            aggregate(
                "'source'",
                "{$unionWith: {coll: 'none', pipeline: [{$match: {$text: {$search: 'a'}}}]}}, {$out: 'items'}"));
    assertThat(stored()).hasSize(2);
    aggregate("'none'", "{$out: 'items'}");
    assertThat(stored()).isEmpty();
  }

  @Test
  void aKeyThatTwoIndexesShareDropsNeither() {
    items.createIndex(json("{a: 1}"));
    items.createIndex(
        json("{a: 1}"), new IndexOptions().name("some").partialFilterExpression(json("{b: 1}")));
    assertCode(181, () -> database.runCommand(json("{dropIndexes: 'items', index: {a: 1}}")));
    assertThat(items.listIndexes()).hasSize(3);
  }

  @Test
  void anIndexThatExistsIsNotedAndParallelArraysHaveTheirCode() {
    BsonDocument create =
        json("{createIndexes: 'items', indexes: [{key: {a: 1, b: 1}, name: 'ab'}]}");
    assertThat(database.runCommand(create)).doesNotContainKey("note");
    assertThat(database.runCommand(create)).containsKey("note");
    assertCode(171, () -> items.insertOne(json("{a: [1], b: [2]}")));
  }

  @Test
  void mongoDbsOwnCollectionsTakeNoWrites() {
    assertCode(73, () -> collection("system.views").insertOne(json("{viewOn: 'items'}")));
    assertCode(73, () -> database.createCollection("system.buckets.weather"));
    assertThat(database.listCollectionNames()).isEmpty();
  }

  @Test
  void theStableApiLeavesOutTextAndSparseIndexes() {
    items.createIndex(json("{a: 1}"));
    items.createIndex(json("{b: 1}"), new IndexOptions().sparse(true));
    items.createIndex(json("{c: 'text'}"));
    String command = "{validateDBMetadata: 1, db: '%s', apiParameters: {version: '1', strict: %b}}";

    assertThat(
            database
                .runCommand(json(command.formatted(database.getName(), true)), BsonDocument.class)
                .getArray("apiVersionErrors"))
        .map(error -> error.asDocument().getString("errmsg").getValue().split(" ")[2])
        .containsExactly("b_1", "c_text");
    assertThat(
            database
                .runCommand(json(command.formatted(database.getName(), false)), BsonDocument.class)
                .getArray("apiVersionErrors"))
        .isEmpty();
  }

  @Test
  void aShardingOptionThatWouldDoNothingIsNamed() {
    for (String command :
        List.of(
            "{enableSharding: 'a', primaryShard: 'shard99'}",
            "{analyzeShardKey: 'a.b', readWriteDistribution: true}")) {
      assertCode(115, () -> client.getDatabase("admin").runCommand(json(command)));
    }
  }
}
