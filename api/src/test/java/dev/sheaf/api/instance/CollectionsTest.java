package dev.sheaf.api.instance;

import static dev.sheaf.api.Eventually.await;
import static dev.sheaf.api.Json.json;
import static dev.sheaf.api.Json.number;
import static dev.sheaf.api.Json.text;
import static dev.sheaf.api.Json.texts;
import static dev.sheaf.api.TestCluster.BY_USER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import dev.sheaf.api.Together;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(Shared.class)
record CollectionsTest(TestCluster cluster) {
  @Test
  void everyInstanceIsReadyAndDescribesTheSameCluster() {
    List<String> urls = cluster.all().stream().map(Client::url).toList();

    for (Client client : cluster.all()) {
      await().untilAsserted(() -> assertDescribes(client.get("/v1/cluster").ok(), urls));
      assertThat(client.get("/health/live").status()).isEqualTo(200);
      assertThat(client.get("/health/ready").status()).isEqualTo(200);
    }
  }

  private static void assertDescribes(BsonDocument described, List<String> urls) {
    assertThat(texts(described.getArray("instances"), "url")).hasSameElementsAs(urls);
    assertThat(described.getArray("shards"))
        .hasSize(TestCluster.SHARDS)
        .map(BsonValue::asDocument)
        .allSatisfy(
            shard -> {
              assertThat(shard).containsEntry("state", text("active"));
              assertThat(shard.getArray("standbys")).hasSize(1).doesNotContain(shard.get("active"));
            });
  }

  @Test
  void creatingAgainIsFineOnlyWithTheSameDefinition() {
    TestCollection orders = cluster.create(BY_USER);

    assertThat(orders.send("PUT", "", BY_USER).ok()).containsAllEntriesOf(json(BY_USER));
    assertThat(orders.send("PUT", "", "{'shardKey': {'a': 1}}").detail(409)).contains("shardKey");
  }

  @Test
  void everyInstanceKnowsANewCollectionAtOnce() {
    TestCollection orders = cluster.create(BY_USER);

    for (Client client : cluster.all()) {
      assertThat(number(client.post(orders.path() + "/count", "").ok(), "count")).isZero();
      assertThat(texts(client.get("/v1/collections").ok().getArray("collections"), "name"))
          .contains(orders.name());
    }
  }

  @Test
  void oneOfManyRacingCreatorsCreates() {
    TestCollection orders = cluster.unused();

    assertThat(Together.race(6, n -> orders.send("PUT", "", BY_USER).status()))
        .containsExactlyInAnyOrder(201, 200, 200, 200, 200, 200);
  }

  @Test
  void aDroppedCollectionIsGoneEverywhereAndItsNameIsFree() {
    TestCollection orders = cluster.create(BY_USER).with(20, "{'user_id': %d}"::formatted);
    BsonDocument page = orders.post("/find", "{'pageSize': 5}").ok();
    cluster.all().forEach(client -> client.post(orders.path() + "/count", "").ok());

    orders.send("DELETE", "", "").ok();
    for (Client client : cluster.all()) {
      assertThat(client.post(orders.path() + "/count", "").code(404))
          .isEqualTo("collection_not_found");
      client.post(orders.path() + "/documents", "{}").problem(404);
    }
    orders.send("DELETE", "", "").problem(404);

    orders.send("PUT", "", "{'shardKey': {'other': 1}}").json(201);
    cluster.all().forEach(client -> client.post(orders.path() + "/documents", "{}").ok());
    assertThat(orders.count("{}")).isEqualTo(cluster.all().size());
    assertThat(orders.after(page, "/find", "{}").code(410)).isEqualTo("cursor_expired");
  }

  @Test
  void aNameMayBeInAnyScript() {
    TestCollection orders = new TestCollection(cluster, "%EC%A3%BC%EB%AC%B8.2024");

    assertThat(orders.send("PUT", "", "").json(201)).containsEntry("name", text("주문.2024"));
    assertThat(new TestCollection(cluster, "a%2Fb").send("PUT", "", "").code(400))
        .isEqualTo("invalid_name");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'shardkey': {'a': 1}} | shardkey
          {'shardKey': {'a': 'hashed', 'b': 'hashed'}} | hashed
          {'shardKey': {'a': 'hashed'}, 'unique': true} | unique
          {'shardKey': {'a': 1}, 'indexes': [{'key': {'b': 1}, 'unique': true}]} | unique
          {'source': {'id': 'a'}} | topic
          [] | object
          """)
  void aBadDefinitionIsNamedAndCreatesNothing(String definition, String cause) {
    TestCollection orders = cluster.unused();

    assertThat(orders.send("PUT", "", definition).detail(400)).contains(cause);
    orders.get("").problem(404);
  }
}
