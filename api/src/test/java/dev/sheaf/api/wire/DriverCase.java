package dev.sheaf.api.wire;

import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;

/** Gives each test a driver, and a database of its own in the shared cluster. */
@ExtendWith(Shared.class)
abstract class DriverCase {
  List<Integer> ports;
  MongoClient client;
  MongoDatabase database;
  MongoCollection<BsonDocument> items;

  @BeforeEach
  void connect(TestCluster cluster) {
    ports = cluster.mongoPorts();
    client = MongoClients.create("mongodb://127.0.0.1:" + ports.get(0));
    database = client.getDatabase(UUID.randomUUID().toString());
    items = collection("items");
  }

  @AfterEach
  void disconnect() {
    database.drop();
    client.close();
  }

  MongoCollection<BsonDocument> collection(String name) {
    return database.getCollection(name, BsonDocument.class);
  }

  /** The template takes each number from 0. */
  void fill(int count, String template) {
    items.insertMany(
        IntStream.range(0, count).mapToObj(id -> json(template.formatted(id))).toList());
  }

  List<BsonDocument> stored() {
    return items.find().sort(json("{_id: 1}")).into(new ArrayList<>());
  }

  static void assertCode(int code, ThrowingCallable work) {
    assertThatThrownBy(work)
        .isInstanceOfSatisfying(
            MongoException.class, error -> assertThat(error.getCode()).isEqualTo(code));
  }

  /** The fields by which a driver names a new session's first write or transaction. */
  static String newStatement() {
    return "lsid: {id: {$uuid: '%s'}}, txnNumber: {$numberLong: '1'}".formatted(UUID.randomUUID());
  }
}
