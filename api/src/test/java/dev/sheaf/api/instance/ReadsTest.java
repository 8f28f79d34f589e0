package dev.sheaf.api.instance;

import static dev.sheaf.api.Json.json;
import static dev.sheaf.api.Json.number;
import static dev.sheaf.api.Json.numbers;
import static dev.sheaf.api.Json.text;
import static dev.sheaf.api.Json.texts;
import static dev.sheaf.api.TestCluster.BY_USER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import org.bson.BsonDocument;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(Shared.class)
class ReadsTest {
  private static final int ORDERS = 600;
  private static final int USERS = 60;

  private static TestCluster cluster;
  private static TestCollection orders;

  @BeforeAll
  static void load(TestCluster shared) {
    cluster = shared;
    orders =
        cluster
            .create(BY_USER)
            .with(
                ORDERS,
                n ->
                    "{'_id': %d, 'user_id': %d, 'country': '%s', 'total': %d}"
                        .formatted(n, n % USERS, n % 3 == 0 ? "KR" : "NO", n));
  }

  @ParameterizedTest
  @ValueSource(strings = {"7", "7.0", "{'$numberLong': '7'}", "{'$numberDecimal': '7.00'}"})
  void theShardKeyReachesOneShardHoweverItsNumberIsWritten(String seven) {
    BsonDocument page = orders.post("/find", "{'filter': {'user_id': " + seven + "}}").ok();

    assertThat(numbers(page.getArray("documents"), "user_id"))
        .hasSize(ORDERS / USERS)
        .containsOnly(7);
    assertThat(page.getDocument("meta"))
        .containsAllEntriesOf(json("{routing: 'targeted', partial: false, stale: false}"))
        .containsKeys("examined", "tookMs")
        .containsEntry("shards", orders.meta("{'user_id': 7}").get("shards"));
    assertThat(page.getDocument("meta").getArray("shards")).hasSize(1);
  }

  @Test
  void anOrIsTargetedOnlyIfEveryBranchIs() {
    String filter = "{'$and': [{'$or': [%s]}, {'$or': [{'country': 'KR'}, {'total': 1}]}]}";
    String targeted = filter.formatted("{'user_id': 1}, {'user_id': 3}");
    String broadcast = filter.formatted("{'user_id': 1}, {'user_id': 3}, {'total': 6}");

    assertThat(orders.count(targeted)).isEqualTo(11);
    assertThat(orders.meta(targeted).getArray("shards")).hasSizeBetween(1, 2);
    assertThat(orders.count(broadcast)).isEqualTo(12);
    assertThat(orders.meta(broadcast).getArray("shards")).hasSize(TestCluster.SHARDS);
    orders.post("/find", "{'allowBroadcast': false, 'filter': " + broadcast + "}").problem(400);
  }

  @Test
  void aRangeOfARangedKeyIsTargeted() {
    TestCollection users =
        cluster
            .create("{'shardKey': {'n': 1}, 'splitPoints': [{'n': 10}, {'n': 20}]}")
            .with(30, "{'n': %d}"::formatted)
            .with("{}");

    assertThat(users.count("{'n': {'$gte': 10, '$lte': 20}}")).isEqualTo(11);
    assertThat(users.meta("{'n': {'$gte': 10, '$lte': 20}}").getArray("shards")).hasSize(2);
    assertThat(users.count("{'n': {'$exists': false}}")).isOne();
    assertThat(users.meta("{'n': {'$exists': false}}").getArray("shards")).hasSize(1);
  }

  @Test
  void findSortsSkipsLimitsAndProjectsAcrossShards() {
    String request =
        "{'filter': {'country': 'KR'}, 'sort': {'total': -1}, 'skip': 1, 'limit': 2,"
            + " 'projection': {'_id': 0, 'total': 1}}";

    assertThat(orders.all("/find", request))
        .containsExactly(json("{total: 594}"), json("{total: 591}"));
  }

  @Test
  void countAndDistinctCoverEveryShard() {
    assertThat(orders.count("{}")).isEqualTo(ORDERS);
    assertThat(number(orders.post("/count", "{'skip': 595, 'limit': 9}").ok(), "count"))
        .isEqualTo(5);
    assertThat(orders.post("/distinct", "{'field': 'country'}").ok().getArray("values"))
        .containsExactlyInAnyOrder(text("KR"), text("NO"));
  }

  @Test
  void groupsAreMergedExactly() {
    String request =
        """
        {'pipeline': [
          {'$group': {'_id': '$country', 'n': {'$sum': 1}, 'mean': {'$avg': '$total'}}},
          {'$sort': {'n': -1}}]}""";

    assertThat(orders.all("/aggregate", request))
        .containsExactly(
            json("{_id: 'NO', n: 400, mean: 300.0}"), json("{_id: 'KR', n: 200, mean: 298.5}"));
  }

  @Test
  void explainNamesEachShardsInstance() {
    BsonDocument plan = orders.post("/count", "{'explain': true}").ok().getDocument("plan");

    assertThat(texts(plan.getArray("shards"), "instance"))
        .hasSize(TestCluster.SHARDS)
        .hasSameElementsAs(cluster.all().stream().map(Client::url).toList());
  }

  @Test
  void everyInstanceLooksUpEveryDocument() {
    for (Client client : cluster.all()) {
      for (int id = 0; id < 20; id++) {
        String path = orders.path() + "/documents/" + id;

        assertThat(number(client.get(path + "?user_id=" + id).ok(), "total")).isEqualTo(id);
        assertThat(number(client.get(path).ok(), "total")).isEqualTo(id);
        client.get(path + "?user_id=" + (id + 1)).problem(404);
      }
    }
    assertThat(orders.get("/documents/1?usr_id=1").detail(400)).contains("usr_id");
  }

  @Test
  void idsAndValuesKeepEveryDigitAndCharacter() {
    String exact = "{\"_id\":9007199254740993,\"price\":{\"$numberDecimal\":\"19.990\"}}";
    TestCollection things =
        cluster
            .create("{'shardKey': {'_id': 'hashed'}}")
            .with(
                exact
                    + "{'_id': 9007199254740992} {'_id': '12'} {'_id': 'a/b c+é'} {'_id': {'k': 1}}");

    assertThat(things.get("/documents/9007199254740993").text()).isEqualTo(exact);
    assertThat(things.get("/documents/12").ok()).isEqualTo(json("{_id: '12'}"));
    assertThat(things.get("/documents/a%2Fb%20c+%C3%A9").ok()).isEqualTo(json("{_id: 'a/b c+é'}"));
    assertThat(things.get("/documents/%7B%22k%22:1%7D").ok()).isEqualTo(json("{_id: {k: 1}}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          /find | {'fliter': {}} | fliter
          /find | {'filter': {'total': {'$gtt': 1}}} | $gtt
          /find | {'filter': | cut off
          /find | {'pageSize': 10001} | pageSize
          /find | {'cursor': 'nonsense'} | cursor
          /find | {'after': 'nonsense'} | token
          /find?limit=1 | {} | limit
          /count | {'timeoutMs': 'soon'} | timeoutMs
          /distinct | {} | field
          /aggregate | {'pipeline': [{'$grup': {}}]} | $grup
          /aggregate | {'pipeline': [{'$project': {'x': {'$divide': [1, '$total']}}}]} | zero
          """)
  void aMistakeIsNamedByEveryInstance(String route, String request, String cause) {
    for (Client client : cluster.all()) {
      assertThat(client.post(orders.path() + route, request).detail(400)).contains(cause);
    }
  }
}
