package dev.sheaf.api.wire;

import static dev.sheaf.api.Json.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoNamespace;
import com.mongodb.MongoWriteException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.ReplaceOptions;
import com.mongodb.client.model.UpdateOptions;
import com.mongodb.client.model.bulk.ClientNamespacedWriteModel;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonJavaScript;
import org.bson.BsonJavaScriptWithScope;
import org.bson.BsonValue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.data.mongodb.core.query.Criteria;
import org.springframework.data.mongodb.core.query.Query;
import org.springframework.data.mongodb.core.query.Update;

/** MongoDB's Java driver and Spring Data, on three instances. */
@ExtendWith(Shared.class)
class DriverTest {
  private static TestCluster cluster;
  private static List<MongoClient> clients;
  private static MongoDatabase shop;

  record Parcel(String id, String city, int weight) {}

  @BeforeAll
  static void connect(TestCluster shared) {
    cluster = shared;
    clients =
        shared.mongoPorts().stream()
            .map(port -> MongoClients.create("mongodb://127.0.0.1:" + port))
            .toList();
    shop = clients.get(0).getDatabase("shop");
  }

  @AfterAll
  static void disconnect() {
    shop.drop();
    clients.forEach(MongoClient::close);
  }

  private static MongoCollection<BsonDocument> collection(int instance, String name) {
    return clients.get(instance).getDatabase("shop").getCollection(name, BsonDocument.class);
  }

  private static BsonDocument run(int instance, String database, String command) {
    return clients
        .get(instance)
        .getDatabase(database)
        .runCommand(json(command), BsonDocument.class);
  }

  private static List<BsonDocument> all(MongoCollection<BsonDocument> collection) {
    return collection.find().sort(json("{_id: 1}")).into(new ArrayList<>());
  }

  @Test
  void aFirstWriteMakesACollectionThatHttpSeesToo() {
    MongoCollection<BsonDocument> users = collection(0, "users");
    assertThat(users.find().first()).isNull();
    users.insertMany(
        IntStream.range(0, 250)
            .mapToObj(id -> json("{_id: %d, mail: 'u%1$d'}".formatted(id)))
            .toList());
    users.createIndex(json("{mail: 1}"), new IndexOptions().unique(true));

    assertThat(collection(1, "users").find().batchSize(100).into(new ArrayList<>())).hasSize(250);
    assertThat(
            cluster
                .next()
                .post("/v1/collections/shop:users/count", "{}")
                .ok()
                .getNumber("count")
                .intValue())
        .isEqualTo(250);
    assertThat(
            users
                .updateOne(
                    json("{mail: 'new'}"), json("{$set: {n: 1}}"), new UpdateOptions().upsert(true))
                .getUpsertedId()
                .isObjectId())
        .isTrue();
    assertThatThrownBy(() -> users.insertOne(json("{mail: 'u7'}")))
        .isInstanceOfSatisfying(
            MongoWriteException.class, error -> assertThat(error.getCode()).isEqualTo(11000));
    collection(0, "notes").insertOne(json("{_id: 1, user: 7}"));
    assertThat(
            collection(2, "notes")
                .aggregate(
                    List.of(
                        json(
                            "{$lookup: {from: 'users', localField: 'user', foreignField: '_id', as: 'u'}}")))
                .first())
        .isEqualTo(json("{_id: 1, user: 7, u: [{_id: 7, mail: 'u7'}]}"));
  }

  @Test
  void springDataSavesFindsAndUpdates() {
    MongoTemplate template = new MongoTemplate(clients.get(1), "shop");
    Parcel saved = template.save(new Parcel(null, "Oslo", 3));
    template.insert(new Parcel(null, "Rome", 9));
    template.updateFirst(
        Query.query(Criteria.where("city").is("Oslo")),
        new Update().inc("weight", 1),
        Parcel.class);

    assertThat(template.find(Query.query(Criteria.where("weight").lt(5)), Parcel.class))
        .containsExactly(new Parcel(saved.id(), "Oslo", 4));
  }

  @Test
  void aTransactionNeitherLosesAnUpdateNorCommitsOnReadsOfTwoMoments() {
    MongoCollection<BsonDocument> accounts = collection(0, "accounts");
    accounts.insertMany(List.of(json("{_id: 1, sum: 10}"), json("{_id: 2, sum: 0}")));
    for (String last : List.of("{_id: 1}", "{_id: 2}")) {
      try (ClientSession session = clients.get(0).startSession()) {
        session.startTransaction();
        accounts.find(session, json("{_id: 1}")).first();
        collection(1, "accounts").updateOne(json("{_id: 1}"), json("{$inc: {sum: 1}}"));
        accounts.updateOne(session, json(last), json("{$inc: {sum: 100}}"));
        assertThatThrownBy(session::commitTransaction)
            .isInstanceOfSatisfying(
                MongoCommandException.class,
                error ->
                    assertThat(error.getErrorLabels())
                        .containsExactly("TransientTransactionError"));
      }
    }
    try (ClientSession session = clients.get(0).startSession()) {
      long seen =
          session.withTransaction(
              () -> {
                accounts.deleteOne(session, json("{_id: 2}"));
                accounts.insertOne(session, json("{_id: 3, sum: 5}"));
                return accounts.countDocuments(session, json("{sum: {$gt: 0}}"));
              });
      assertThat(seen).isEqualTo(2);
    }
    assertThat(all(accounts)).containsExactly(json("{_id: 1, sum: 12}"), json("{_id: 3, sum: 5}"));
  }

  @Test
  void aTransactionOnSeveralShardsIsRefusedWithTheReason() {
    run(0, "admin", "{shardCollection: 'shop.spread', key: {_id: 'hashed'}}");
    try (ClientSession session = clients.get(0).startSession()) {
      session.startTransaction();
      collection(0, "spread")
          .insertMany(
              session, IntStream.range(0, 20).mapToObj(id -> json("{_id: " + id + "}")).toList());
      assertThatThrownBy(session::commitTransaction).hasMessageContaining("works on one shard");
    }
    assertThat(collection(0, "spread").countDocuments()).isZero();
  }

  @Test
  void aStreamResumesOnAnotherInstanceAndTellsAnEditFromAReplacement() {
    BsonDocument token;
    try (var stream = collection(0, "watched").watch().cursor()) {
      collection(1, "watched").insertOne(json("{_id: 1, a: 1}"));
      token = stream.next().getResumeToken();
    }
    collection(1, "watched").updateOne(json("{_id: 1}"), json("{$set: {a: 2}}"));
    collection(1, "watched").replaceOne(json("{_id: 1}"), json("{b: 1}"));

    try (var stream = collection(2, "watched").watch().resumeAfter(token).cursor()) {
      assertThat(stream.next().getUpdateDescription().getUpdatedFields()).isEqualTo(json("{a: 2}"));
      assertThat(stream.next().getOperationTypeString()).isEqualTo("replace");
    }
  }

  @Test
  void aValidatorIsListedChangedAndNeverBypassed() {
    run(0, "shop", "{create: 'checked', validator: {n: {$gt: 0}}}");
    MongoCollection<BsonDocument> checked = collection(1, "checked");
    assertThatThrownBy(() -> checked.insertOne(json("{n: 0}")))
        .isInstanceOfSatisfying(
            MongoWriteException.class, error -> assertThat(error.getCode()).isEqualTo(121));
    assertThatThrownBy(
            () ->
                run(
                    1,
                    "shop",
                    "{insert: 'checked', documents: [{n: 0}], bypassDocumentValidation: true}"))
        .hasMessageContaining("bypassDocumentValidation");

    run(0, "shop", "{collMod: 'checked', validationAction: 'warn'}");

    checked.insertOne(json("{n: 0}"));
    assertThat(shop.listCollections(BsonDocument.class).filter(json("{name: 'checked'}")).first())
        .containsEntry(
            "options",
            json(
                "{validator: {n: {$gt: 0}}, validationLevel: 'strict', validationAction: 'warn'}"));
  }

  @Test
  void aWriteOfOneDocumentTakesTheFirstInItsOrder() {
    MongoCollection<BsonDocument> cabs = collection(0, "cabs");
    cabs.createIndex(json("{at: '2dsphere'}"));
    cabs.insertMany(
        List.of(json("{_id: 1, at: [9, 9]}"), json("{_id: 2, at: [1, 1]}"), json("{_id: 3}")));
    BsonDocument nearest = json("{at: {$nearSphere: [0, 0]}}");

    assertThatThrownBy(() -> cabs.deleteOne(nearest)).hasMessageContaining("findAndModify");
    assertThat(cabs.findOneAndDelete(nearest)).containsEntry("_id", new BsonInt32(2));
    assertThat(
            cabs.updateOne(
                    json("{}"),
                    json("{$set: {last: true}}"),
                    new UpdateOptions().sort(json("{_id: -1}")))
                .getModifiedCount())
        .isOne();
    assertThatThrownBy(() -> cabs.insertOne(json("{at: [200, 0]}")))
        .isInstanceOfSatisfying(
            MongoWriteException.class, error -> assertThat(error.getCode()).isEqualTo(16755));
    assertThat(
            run(1, "shop", "{explain: {delete: 'cabs', deletes: [{q: {}, limit: 0}]}}")
                .getDocument("executionStats"))
        .containsEntry("nReturned", new BsonInt32(2));
    assertThat(all(cabs))
        .containsExactly(json("{_id: 1, at: [9, 9]}"), json("{_id: 3, last: true}"));
  }

  @Test
  void anIndexsExpiryIsChangedInPlace() {
    collection(0, "visits").createIndex(json("{at: 1}"));

    run(0, "shop", "{collMod: 'visits', index: {name: 'at_1', expireAfterSeconds: 60}}");

    assertThat(
            run(
                1,
                "shop",
                "{collMod: 'visits', index: {keyPattern: {at: 1}, expireAfterSeconds: 90}}"))
        .containsEntry("expireAfterSeconds_old", new BsonInt64(60));
    assertThat(
            collection(2, "visits").listIndexes(BsonDocument.class).into(new ArrayList<>()).get(1))
        .containsEntry("expireAfterSeconds", new BsonInt32(90));
  }

  @Test
  void whatIsNotSupportedIsNamed() {
    Map.of(
            "{find: 'a', tailable: true}",
            "tailable",
            "{find: 'a', readConcern: {level: 'snapshot'}}",
            "snapshot",
            "{create: 'a', capped: true}",
            "capped",
            "{create: 'a', viewOn: 'b'}",
            "viewOn",
            "{mapReduce: 'a'}",
            "mapReduce",
            "{find: 'a', filter: {$where: '1'}}",
            "$where")
        .forEach(
            (command, name) ->
                assertThatThrownBy(() -> run(0, "shop", command)).hasMessageContaining(name));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {$project: {r: {$size: '$n'}}}                             | 17124
      {$project: {r: {$substrCP: ['a', 0, '$n.x']}}}             | 34452
      {$project: {r: {$substrCP: ['a', '$n.x', 0]}}}             | 34450
      {$project: {r: {$trim: {input: 'a', chars: '$n'}}}}        | 50700
      {$project: {r: {$concat: [{$toInt: 'x'}]}}}                | 241
      {$project: {r: {$abs: [1, 2]}}}                            | 16020
      {$project: {a: 1, b: 0}}                                   | 31254
      {$set: {r: '$$none'}}                                      | 17276
      {$group: {_id: 1, r: {$sum: [1]}}}                         | 40237
      {$sort: {'a..b': 1}}                                       | 15998
      {$limit: 0}                                                | 15958
      {$facet: {a: [{$out: 'b'}]}}                               | 40600
      {$match: {$text: {$search: 'a'}}}                          | 27
      {$lookup: {from: 'b', localField: 'a', as: 'c'}}           | 9
      {$match: {$jsonSchema: {required: 1}}}                     | 14
      """)
  void aMistakeHasMongoDbsOwnNumberWhereverItIsFound(String stage, int number) {
    collection(0, "mistakes")
        .replaceOne(json("{_id: 1}"), json("{n: 1}"), new ReplaceOptions().upsert(true));
    for (int instance = 0; instance < clients.size(); instance++) {
      var result = collection(instance, "mistakes").aggregate(List.of(json(stage)));
      assertThatThrownBy(result::first)
          .isInstanceOfSatisfying(
              MongoCommandException.class,
              error -> assertThat(error.getErrorCode()).isEqualTo(number));
    }
  }

  @Test
  void aClientsBulkWriteReachesSeveralCollectionsAndIsAppliedOnce() {
    String bulk =
        """
        {bulkWrite: 1, nsInfo: [{ns: 'shop.left'}, {ns: 'shop.right'}], ordered: false, txnNumber: {$numberLong: '1'},
         ops: [{insert: 0, document: {_id: 1}}, {insert: 0, document: {_id: 1}},
               {update: 1, filter: {_id: 2}, updateMods: {$inc: {n: 1}}, upsert: true},
               {update: 1, filter: {_id: 2}, updateMods: {$inc: {n: 1}}}, {delete: 0, filter: {_id: 9}}]}""";
    try (ClientSession session = clients.get(0).startSession()) {
      for (int attempt = 0; attempt < 2; attempt++) {
        BsonDocument reply =
            clients.get(0).getDatabase("admin").runCommand(session, json(bulk), BsonDocument.class);
        assertThat(reply)
            .containsAllEntriesOf(
                json(
                    "{nErrors: 1, nInserted: 1, nUpserted: 1, nMatched: 1, nModified: 1, nDeleted: 0}"));
        assertThat(reply.getDocument("cursor").getArray("firstBatch"))
            .extracting(result -> result.asDocument().getNumber("n").intValue())
            .containsExactly(1, 0, 1, 1, 0);
      }
    }
    assertThat(all(collection(1, "right"))).containsExactly(json("{_id: 2, n: 2}"));

    var insert =
        ClientNamespacedWriteModel.insertOne(new MongoNamespace("shop.left"), json("{_id: 5}"));
    assertThat(clients.get(2).bulkWrite(List.of(insert)).getInsertedCount()).isOne();
  }

  @Test
  void javaScriptIsHeldAndOrderedLikeAnyValue() {
    List<BsonDocument> scripts =
        List.of(
            new BsonDocument("_id", new BsonInt32(1))
                .append("f", new BsonJavaScriptWithScope("a", json("{x: 1}"))),
            new BsonDocument("_id", new BsonInt32(2)).append("f", new BsonJavaScript("b")),
            json("{_id: 3, f: 'c'}"));
    collection(0, "scripts").insertMany(scripts);

    assertThat(collection(1, "scripts").find().sort(json("{f: -1}")))
        .containsExactlyElementsOf(scripts);
    assertThat(collection(2, "scripts").distinct("f", BsonValue.class)).hasSize(3);
    assertThat(
            cluster
                .next()
                .post(
                    "/v1/collections/shop:scripts/find",
                    "{'filter': {'f': {'$type': 'javascriptWithScope'}}}")
                .text())
        .contains("{\"$code\":\"a\",\"$scope\":{\"x\":1}}");
  }

  @Test
  void noOddValueInACommandIsAnInternalError() {
    collection(0, "odd").insertOne(json("{_id: 1}"));
    List<BsonValue> values =
        json("{v: [null, -1, 1e300, '', '$', [], [1], [{}], {}, {'': 1}, {$x: 1}, true]}")
            .getArray("v");
    for (String sample :
        List.of(
            "{find: 'odd', filter: {}, sort: {}, projection: {}, batchSize: 1, hint: {}, collation: {locale: 'en'}, let: {}}",
            "{aggregate: 'none', pipeline: [], cursor: {}}",
            "{count: 'none', query: {}, limit: 1}",
            "{distinct: 'none', key: 'a'}",
            "{update: 'none', updates: [{q: {}, u: {}}]}",
            "{delete: 'none', deletes: [{q: {}, limit: 1}]}",
            "{findAndModify: 'none', query: {}, remove: true, fields: {}}",
            "{explain: {find: 'odd'}}",
            "{collMod: 'odd', validationLevel: 'strict', index: {name: '_id_'}}",
            "{killCursors: 'odd', cursors: []}",
            "{listCollections: 1, filter: {}, cursor: {}}",
            "{dropIndexes: 'odd', index: 'a'}",
            "{saslStart: 1, mechanism: 'a', payload: ''}")) {
      for (String field : json(sample).keySet()) {
        for (BsonValue value : values) {
          try {
            shop.runCommand(json(sample).append(field, value));
          } catch (MongoCommandException error) {
            assertThat(error.getErrorCode())
                .as("%s with %s: %s", sample, field, value)
                .isNotEqualTo(1);
          }
        }
      }
    }
  }

  @Test
  void aWebPagesRequestOnlyClosesItsConnection() throws IOException {
    try (Socket socket = new Socket("127.0.0.1", cluster.mongoPorts().get(0))) {
      socket.getOutputStream().write("POST / HTTP/1.1\r\n\r\n".getBytes(UTF_8));
      assertThat(socket.getInputStream().read()).isEqualTo(-1);
    }
  }
}
