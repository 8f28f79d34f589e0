package dev.sheaf.api.wire;

import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.mongodb.client.model.IndexOptions;
import java.io.IOException;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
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
  void aMalformedWriteIsRefusedThoughItsCollectionDoesNotExist() throws IOException {
    String updates =
        "{update: 'items', ordered: %b, $db: '%s', updates: [{q: {}, u: {$set: {n: 1}}}, {q: {$bad: 1}, u: {}}, {q: {}, u: {$bad: {n: 1}}}, {q: {}, u: {n: 1}, multi: true}]}";
    assertThat(writeErrorsOf(updates.formatted(false, database.getName())))
        .containsExactly("1: 2", "2: 9", "3: 9");
    assertThat(writeErrorsOf(updates.formatted(true, database.getName()))).containsExactly("1: 2");
    assertCode(2, () -> items.deleteMany(json("{$bad: 1}")));
    assertCode(9, () -> items.findOneAndUpdate(json("{}"), json("{$bad: {n: 1}}")));

    assertThat(items.deleteMany(json("{n: 1}")).getDeletedCount()).isZero();
    assertThat(items.findOneAndUpdate(json("{}"), json("{$set: {n: 1}}"))).isNull();
    assertThat(database.listCollectionNames()).isEmpty();
  }

  @Test
  void aTransactionDoesNotReplaceManyDocuments() throws IOException {
    fill(2, "{_id: %d}");
    assertThat(
            writeErrorsOf(
                "{update: 'items', updates: [{q: {}, u: {n: 1}, multi: true}], startTransaction: true, autocommit: false, $db: '%s', %s}"
                    .formatted(database.getName(), newStatement())))
        .containsExactly("0: 9");
  }

  /** Each as its index and its code. */
  private List<String> writeErrorsOf(String command) throws IOException {
    return WireSocket.ask(ports.get(0), command).getArray("writeErrors").stream()
        .map(BsonValue::asDocument)
        .map(error -> error.getInt32("index").getValue() + ": " + error.getInt32("code").getValue())
        .toList();
  }

  @Test
  void aWildcardIndexIsRefusedByName() {
    for (String key : List.of("{'$**': 1}", "{n: 1, 'a.$**': -1}")) {
      assertThatThrownBy(() -> items.createIndex(json(key))).hasMessageContaining("wildcard");
    }
  }

  @Test
  void aTextIndexOfAnOlderVersionIsRefusedByName() {
    assertThatThrownBy(
            () -> items.createIndex(json("{a: 'text'}"), new IndexOptions().textVersion(2)))
        .hasMessageContaining("textIndexVersion");
    assertThat(items.createIndex(json("{a: 'text'}"), new IndexOptions().textVersion(3)))
        .isEqualTo("a_text");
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
