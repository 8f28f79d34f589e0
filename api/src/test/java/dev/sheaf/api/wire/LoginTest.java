package dev.sheaf.api.wire;

import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.mongodb.MongoSecurityException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.access.SecuritySettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(Shared.class)
class LoginTest {
  private static MongoCollection<BsonDocument> collection(MongoClient client, String name) {
    return client.getDatabase("shop").getCollection(name, BsonDocument.class);
  }

  @Test
  void aKeyLogsInAndHasItsRoleAndItsCollectionsUntilItIsRevoked(
      TestBroker broker, @TempDir Path folder) throws IOException {
    Path file = folder.resolve("keys.json");
    String admin = KeyFile.addTo(file, "ops", Role.ADMIN, CollectionScope.ALL);
    String reader =
        KeyFile.addTo(file, "report", Role.READ, new CollectionScope(List.of("shop:orders")));
    try (TestCluster cluster =
        new TestCluster(
            broker,
            "logins",
            1,
            new SecuritySettings(new KeyFile(file), null, null),
            url -> new Client(url).withKey(admin))) {
      Function<String, MongoClient> as =
          user ->
              MongoClients.create("mongodb://" + user + "127.0.0.1:" + cluster.mongoPorts().get(0));
      try (MongoClient ops = as.apply("ops:" + admin + "@");
          MongoClient report = as.apply("report:" + reader + "@");
          MongoClient guesser = as.apply("ops:" + reader + "@");
          MongoClient stranger = as.apply("")) {
        collection(ops, "orders").insertOne(json("{_id: 1}"));
        collection(ops, "people").insertOne(json("{_id: 1}"));

        assertThat(collection(report, "orders").countDocuments()).isOne();
        assertThat(report.getDatabase("shop").listCollectionNames()).containsExactly("orders");
        assertThatThrownBy(() -> collection(report, "people").countDocuments())
            .hasMessageContaining("does not reach");
        assertThatThrownBy(
                () ->
                    collection(report, "orders")
                        .aggregate(List.of(json("{$unionWith: 'people'}")))
                        .first())
            .hasMessageContaining("does not reach");
        assertThatThrownBy(() -> collection(report, "orders").deleteOne(json("{}")))
            .hasMessageContaining("role");
        assertThatThrownBy(() -> collection(guesser, "orders").countDocuments())
            .isInstanceOf(MongoSecurityException.class);
        assertThatThrownBy(() -> collection(stranger, "orders").countDocuments())
            .hasMessageContaining("needs a key");

        KeyFile.removeFrom(file, "report");
        await()
            .untilAsserted(
                () ->
                    assertThatThrownBy(() -> collection(report, "orders").countDocuments())
                        .hasMessageContaining("does not know that key"));
      }
    }
  }
}
