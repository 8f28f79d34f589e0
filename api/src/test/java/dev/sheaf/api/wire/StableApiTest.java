package dev.sheaf.api.wire;

import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.ServerApi;
import com.mongodb.ServerApiVersion;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class StableApiTest extends DriverCase {
  @Test
  void aStrictDriverDoesWhatTheVersionHas() {
    MongoClientSettings settings =
        MongoClientSettings.builder()
            .applyConnectionString(new ConnectionString("mongodb://127.0.0.1:" + ports.get(0)))
            .serverApi(ServerApi.builder().version(ServerApiVersion.V1).strict(true).build())
            .build();
    try (MongoClient strict = MongoClients.create(settings);
        ClientSession session = strict.startSession()) {
      MongoCollection<BsonDocument> same =
          strict.getDatabase(database.getName()).getCollection("items", BsonDocument.class);
      same.createIndex(json("{n: 1}"));
      same.insertMany(List.of(json("{_id: 1, n: 1}"), json("{_id: 2, n: 1}")));
      session.withTransaction(
          () -> same.updateOne(session, json("{_id: 1}"), json("{$inc: {n: 1}}")));

      assertThat(same.find().batchSize(1)).hasSize(2);
      assertThat(same.countDocuments(json("{n: 2}"))).isOne();
      assertThat(same.estimatedDocumentCount()).isEqualTo(2);
      assertThat(
              same.aggregate(List.of(json("{$project: {_id: 0, saved: {$literal: {$text: 1}}}}"))))
          .containsOnly(json("{saved: {$text: 1}}"));
    }
  }

  @Test
  void whatLiesOutsideTheVersionIsRefusedOnlyIfTheClientIsStrict() {
    items.createIndex(json("{t: 'text'}"));
    String search = "{$text: {$search: 'a'}}";
    for (String command :
        List.of(
            "buildInfo: 1",
            "distinct: 'items', key: 'n'",
            "find: 'items', noCursorTimeout: true",
            "find: 'items', filter: " + search,
            "explain: {find: 'items', filter: %s}".formatted(search),
            "delete: 'items', deletes: [{q: %s, limit: 1}]".formatted(search),
            "aggregate: 'items', pipeline: [], explain: true",
            "aggregate: 'items', pipeline: [{$indexStats: {}}], cursor: {}",
            "aggregate: 'items', pipeline: [{$collStats: {storageStats: {}}}], cursor: {}",
            "createIndexes: 'other', indexes: [{key: {t: 'text'}, name: 't'}]")) {
      String versioned = "{%s, apiVersion: '1', apiStrict: %b}";
      assertCode(323, () -> database.runCommand(json(versioned.formatted(command, true))));
      assertThat(database.runCommand(json(versioned.formatted(command, false))).getDouble("ok"))
          .isOne();
    }
  }

  @Test
  void theVersionMustBeGivenAndKnown() {
    assertCode(4886600, () -> database.runCommand(json("{ping: 1, apiStrict: true}")));
    assertCode(322, () -> database.runCommand(json("{ping: 1, apiVersion: '2'}")));
    assertCode(14, () -> database.runCommand(json("{ping: 1, apiVersion: '1', apiStrict: 1}")));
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
}
