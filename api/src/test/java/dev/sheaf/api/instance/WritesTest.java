package dev.sheaf.api.instance;

import static dev.sheaf.api.Json.each;
import static dev.sheaf.api.Json.json;
import static dev.sheaf.api.Json.number;
import static dev.sheaf.api.Json.numbers;
import static dev.sheaf.api.TestCluster.BY_USER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import dev.sheaf.api.Together;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Shared.class)
record WritesTest(TestCluster cluster) {
  private static final String UNIQUE_XY =
      "{'shardKey': {'x': 1, 'y': 1}, 'unique': true, 'splitPoints': [{'x': 'h', 'y': {'$minKey': 1}}]}";

  @Test
  void aWriteIsSeenAtOnceByEveryInstance() {
    TestCollection orders = cluster.create(BY_USER);

    for (int n = 1; n <= 12; n++) {
      BsonValue token = orders.post("/documents", "{'user_id': " + n + "}").ok().get("token");
      String request = new BsonDocument("after", token).toJson();

      for (Client client : cluster.all()) {
        assertThat(number(client.post(orders.path() + "/count", "").ok(), "count")).isEqualTo(n);
      }
      assertThat(number(orders.post("/count", request).ok(), "count")).isEqualTo(n);
    }
  }

  @Test
  void generatedIdsNeverCollideAcrossInstances() {
    TestCollection orders = cluster.create(BY_USER);

    List<BsonValue> ids =
        Together.race(
                6, n -> orders.post("/documents", ("{'user_id': " + n + "}").repeat(1000)).ok())
            .stream()
            .flatMap(answer -> answer.getArray("ids").stream())
            .sorted(Comparator.comparing(id -> id.asNumber().longValue()))
            .toList();

    assertThat(ids)
        .hasSize(6000)
        .doesNotHaveDuplicates()
        .isEqualTo(each(orders.sortedById(), "_id"));
  }

  @Test
  void refusedDocumentsAreListedAndTheOthersStored() {
    TestCollection orders = cluster.create(BY_USER);

    BsonDocument problem =
        orders
            .post(
                "/documents",
                "{'_id': 1}\r\n{'_id':\r\n{'user_id': [1]}\r\n{'user_id': 1e17}\r\n{'_id': 2}\r\n")
            .problem(400);

    assertThat(number(problem, "inserted")).isEqualTo(2);
    assertThat(numbers(problem.getArray("errors"), "index")).containsExactly(1, 2, 3);
    assertThat(numbers(orders.sortedById(), "_id")).containsExactly(1, 2);
  }

  @Test
  void aUniqueKeyIsTheWholeCombinationAndMissingIsNull() {
    TestCollection pairs =
        cluster.create(UNIQUE_XY).with("[{'x': 'a', 'y': 1}, {'x': 'a', 'y': 2}, {'x': 'a'}]");

    pairs.post("/documents", "{'x': 'a', 'y': 1.0}").problem(409);
    pairs.post("/documents", "{'x': 'a', 'y': null}").problem(409);
    assertThat(Together.race(6, n -> pairs.post("/documents", "{'x': 'z'}").status()))
        .containsExactlyInAnyOrder(200, 409, 409, 409, 409, 409);
    assertThat(pairs.count("{}")).isEqualTo(4);
  }

  @Test
  void withoutTheKeyOneDocumentChangesUnlessMultiIsSaid() {
    TestCollection orders = cluster.create(BY_USER).with(50, "{'user_id': %d}"::formatted);
    String set = "{'filter': {}, 'update': {'$set': {'seen': true}}, 'multi': %s}";

    assertThat(orders.post("/update", set.formatted(false)).ok())
        .containsAllEntriesOf(json("{matched: 1, modified: 1, upsertedId: null}"));
    assertThat(orders.post("/update", set.formatted(true)).ok())
        .containsAllEntriesOf(json("{matched: 50, modified: 49}"));
    assertThat(number(orders.post("/delete", "{'filter': {}}").ok(), "deleted")).isOne();
    assertThat(number(orders.post("/delete", "{'filter': {}, 'multi': true}").ok(), "deleted"))
        .isEqualTo(49);
    assertThat(orders.count("{}")).isZero();
  }

  @Test
  void racingClientsEachClaimADifferentJob() {
    TestCollection jobs = cluster.create(BY_USER).with(9, "{'user_id': %d}"::formatted);
    String claim = "{'filter': {'by': null}, 'update': {'$set': {'by': %d}}}";

    assertThat(
            Together.race(
                9, n -> number(jobs.post("/update", claim.formatted(n)).ok(), "modified")))
        .containsOnly(1);
    assertThat(numbers(jobs.sortedById(), "by")).doesNotHaveDuplicates();
  }

  @Test
  void racingUpsertsMakeOneDocumentAndLoseNoIncrement() {
    TestCollection counters = cluster.create(BY_USER);
    String add = "{'filter': {'user_id': 7}, 'update': {'$inc': {'n': 1}}, 'upsert': true}";

    assertThat(Together.race(12, n -> counters.post("/update", add).ok()))
        .filteredOn(answer -> !answer.isNull("upsertedId"))
        .hasSize(1);
    assertThat(numbers(counters.sortedById(), "n")).containsExactly(12);
  }

  @Test
  void anUpdateThatBreaksARuleChangesNothing() {
    String original = "{'_id': 1, 'user_id': 7, 'text': '" + "x".repeat(600_000) + "'}";
    TestCollection orders = cluster.create(BY_USER).with(original);
    String update = "{'filter': {'_id': 1}, 'update': %s}";

    orders.post("/update", update.formatted("{'$set': {'user_id': 8}}")).problem(400);
    orders.post("/update", update.formatted("{'$set': {'_id': 2}}")).problem(400);
    orders.post("/update", update.formatted("{'$inc': {'text': 1}}")).problem(400);
    orders.post("/update", update.formatted("[{'$set': {'copy': '$text'}}]")).problem(413);
    orders
        .post("/update", "{'filter': {'a': 1}, 'update': {'$set': {'n': 1}}, 'upsert': true}")
        .problem(400);
    assertThat(orders.sortedById()).containsExactly(json(original));
  }

  @Test
  void documentsAndRequestsAreHeldToTheirLimits() {
    TestCollection orders = cluster.create(BY_USER);
    String padded = "{'_id': 1, 'a': '%s'}";
    String largest = padded.formatted("x".repeat(TestCluster.MAX_DOCUMENT_BYTES - 22));
    String tooLarge = padded.formatted("x".repeat(TestCluster.MAX_DOCUMENT_BYTES - 21));

    orders.post("/documents", tooLarge).problem(413);
    assertThat(
            orders.post("/documents", " ".repeat(TestCluster.MAX_REQUEST_BYTES) + "{}").code(413))
        .isEqualTo("request_too_large");
    orders.post("/documents", nested(101)).problem(400);
    orders.post("/find", "{'filter': " + nested(101) + "}").problem(400);
    assertThat(orders.with(largest).with(nested(100)).sortedById())
        .hasSize(2)
        .contains(json(largest));
    assertThat(orders.count(nested(100))).isOne();
  }

  private static String nested(int depth) {
    return "{'a':".repeat(depth) + "1" + "}".repeat(depth);
  }
}
