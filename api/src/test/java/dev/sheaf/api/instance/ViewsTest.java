package dev.sheaf.api.instance;

import static dev.sheaf.api.Json.json;
import static dev.sheaf.api.Json.number;
import static dev.sheaf.api.Json.texts;
import static dev.sheaf.api.TestCluster.BY_USER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Shared;
import dev.sheaf.api.SourceTopic;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Shared.class)
record ViewsTest(TestCluster cluster, TestBroker broker) {
  private static final String BY_CITY = "'shardKey': {'city': 'hashed'}";
  private static final String TOTALS =
      "{'$group': {'_id': '$city', 'n': {'$count': {}}, 'sum': {'$sum': '$total'}, 'avg': {'$avg': '$total'}, 'min': {'$min': '$total'}, 'max': {'$max': '$total'}}}";

  @Test
  void aViewTurnsABroadcastIntoALookup() {
    TestCollection orders = orders(BY_USER);
    String explain = "{'filter': {'city': 'c1'}, 'explain': true}";
    BsonDocument suggested =
        orders.post("/find", explain).ok().getDocument("plan").getDocument("suggestedView");
    TestCollection view = cluster.create(suggested.toJson());

    change(orders);

    assertFollows(view, orders, "");
    assertThat(view.meta("{'city': 'c1'}").getArray("shards")).hasSize(1);
    BsonDocument plan = orders.post("/count", explain).ok().getDocument("plan");
    assertThat(texts(plan.getArray("views"), "name")).containsExactly(view.name());
    assertThat(plan).doesNotContainKey("suggestedView");
    assertThat(statusOf(view)).isEqualTo(json("{state: 'running', lag: 0, skipped: 0}"));
  }

  @Test
  void aViewIsSuggestedOnlyOnAFieldThatCouldBeItsKey() {
    TestCollection shops = cluster.create(BY_USER);
    assertThat(suggestedKey(shops, "{'city': 'a'}")).isEqualTo(json("{city: 'hashed'}"));

    shops
        .with(20, "{'user_id': %d, 'closed': null}"::formatted)
        .with("{'user_id': 20, 'at': {'city': 'a'}, 'n': 1, 'tags': ['a'], 'items': [{'sku': 1}]}");
    for (String path : List.of("city", "at.citty", "closed", "tags", "items.sku")) {
      assertThat(suggestedKey(shops, "{'%s': 'a'}".formatted(path))).as(path).isEmpty();
    }
    assertThat(suggestedKey(shops, "{'city': null, 'n': {'$gt': 0}, 'at.city': 'b'}"))
        .isEqualTo(json("{'at.city': 'hashed'}"));
    assertThat(suggestedKey(shops, "{'city': null, 'n': {'$gt': 0}}")).isEqualTo(json("{n: 1}"));
  }

  /** Empty if no view is suggested. */
  private static BsonDocument suggestedKey(TestCollection collection, String filter) {
    return collection
        .post("/find", "{'filter': %s, 'explain': true}".formatted(filter))
        .ok()
        .getDocument("plan")
        .getDocument("suggestedView", json("{shardKey: {}}"))
        .getDocument("shardKey");
  }

  @Test
  void aGroupThatALaterStageFailsOnIsSkippedUntilItIsMended() {
    TestCollection base =
        cluster.create(BY_USER).with("[{'user_id': 1, 'n': 0}, {'user_id': 2, 'n': 4}]");
    TestCollection view =
        view(
            base,
            "'shardKey': {'_id': 'hashed'}",
            "{'$group': {'_id': '$user_id', 'n': {'$sum': '$n'}}}, {'$set': {'n': {'$divide': [8, '$n']}}}");
    view.post("/sync", "").ok();
    assertThat(view.sortedById()).containsExactly(json("{_id: 2, n: 2.0}"));
    assertThat(view.meta("{}").getBoolean("partial").getValue()).isTrue();

    base.with("{'user_id': 1, 'n': 1}");
    view.post("/sync", "").ok();

    assertThat(view.sortedById())
        .containsExactly(json("{_id: 1, n: 8.0}"), json("{_id: 2, n: 2.0}"));
    assertThat(view.meta("{}").getBoolean("partial").getValue()).isFalse();
  }

  @Test
  void viewsAreRightThroughMovesAndAReshard() {
    TestCollection orders = orders("{'shardKey': {'user_id': 1}}");
    String items = "{'$unwind': '$tags'}, {'$project': {'_id': 0, 'tags': 1, 'city': 1}}";
    TestCollection tags = view(orders, "'shardKey': {'tags': 1}", items);
    TestCollection totals = view(orders, "'shardKey': {'_id': 1}", TOTALS);

    orders.post("/chunks/move?wait=true", "{'key': {'user_id': 1}, 'to': 1}").ok();
    tags.post("/chunks/move?wait=true", "{'key': {'tags': 1}, 'to': 2}").ok();
    totals.post("/chunks/move?wait=true", "{'key': {'_id': 'c1'}, 'to': 3}").ok();
    orders.post("/reshard?wait=true", "{'shardKey': {'_id': 'hashed'}}").ok();
    change(orders);

    assertFollows(tags, orders, items);
    assertFollows(totals, orders, TOTALS);
  }

  @Test
  void rowsThatShareAnIdAreEachReadOnceByEveryPath() {
    TestCollection orders = orders(BY_USER);
    String unwind = "{'$unwind': '$tags'}";
    TestCollection view = view(orders, BY_CITY + ", 'indexes': [{'key': {'total': -1}}]", unwind);
    view.post("/sync", "").ok();

    for (String filter :
        List.of(
            "{'city': 'c1', '_id': 1}", "{'_id': 1}", "{'total': {'$gt': 55}}", "{'tags': 3}")) {
      List<BsonValue> expected =
          orders.all("/aggregate", "{'pipeline': [%s, {'$match': %s}]}".formatted(unwind, filter));
      assertThat(view.count(filter)).isEqualTo(expected.size()).isGreaterThan(1);
      for (String sort : List.of("{}", "{'_id': -1}", "{'total': 1}")) {
        String find = "{'filter': %s, 'sort': %s, 'pageSize': %d}";
        List<BsonValue> whole = view.all("/find", find.formatted(filter, sort, 1000));
        assertThat(whole).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(view.all("/find", find.formatted(filter, sort, 1 + expected.size() / 4)))
            .isEqualTo(whole);
      }
    }
  }

  @Test
  void tombstonesTakeAGroupAway() throws Exception {
    SourceTopic topic = new SourceTopic(broker, "viewed-orders").create();
    topic.send("a", "{'user_id': 1, 'city': 'Oslo'}").send("b", "{'user_id': 2, 'city': 'Oslo'}");
    TestCollection orders =
        cluster.create(
            "{'shardKey': {'user_id': 'hashed'}, 'indexes': [{'key': {'city': 1}}], 'source': {'topic': 'viewed-orders', 'id': '$key'}}");
    TestCollection cities = view(orders, "'shardKey': {'_id': 'hashed'}", TOTALS);
    topic.send("b", "{'user_id': 3, 'city': 'Oslo'}");
    cities.post("/sync", "").ok();
    assertThat(number(cities.get("/documents/Oslo").ok(), "n")).isEqualTo(2);

    topic.send("a", null).send("b", null).send("never", null);
    cities.post("/sync", "").ok();

    cities.get("/documents/Oslo").problem(404);
    orders.get("/documents/a").problem(404);
    orders.get("/documents/b").problem(404);
    assertThat(orders.count("{'city': 'Oslo'}")).isZero();
    assertThat(number(orders.get("/rejected").ok(), "total")).isZero();
  }

  @Test
  void aDocumentThatTheViewCannotTakeIsShownAndFailsNoWrite() {
    TestCollection orders = cluster.create(BY_USER);
    TestCollection view = view(orders, BY_CITY, "");
    assertThat(view.count("{}")).isZero();

    orders.with("[{'_id': 1, 'city': ['Oslo', 'Lima']}, {'_id': 2, 'city': 'Oslo'}]");
    view.post("/sync", "").ok();
    assertThat(number(statusOf(view), "skipped")).isOne();
    assertThat(statusOf(view).getString("reason").getValue())
        .contains("_id 1", "'city' is an array");

    orders.post("/update", "{'filter': {'_id': 1}, 'update': {'$set': {'city': 'Lima'}}}").ok();
    assertFollows(view, orders, "");
    assertThat(statusOf(view)).isEqualTo(json("{state: 'running', lag: 0, skipped: 0}"));
  }

  @Test
  void aRowThatAnIndexCannotHoldMovesWithItsChunkAndComesBackWithoutTheIndex() {
    TestCollection orders = cluster.create(BY_USER).with("{'_id': 1, 'a': [1, 2], 'b': [3, 4]}");
    TestCollection view =
        view(orders, "'shardKey': {'_id': 1}, 'indexes': [{'key': {'a': 1, 'b': 1}}]", "");
    view.post("/chunks/move?wait=true", "{'key': {'_id': 1}, 'to': 4}").ok();
    view.post("/sync", "").ok();
    assertThat(view.count("{}")).isZero();
    assertThat(number(statusOf(view), "skipped")).isOne();

    view.send("DELETE", "/indexes/a_1_b_1", "").ok();

    assertFollows(view, orders, "");
    assertThat(number(statusOf(view), "skipped")).isZero();
  }

  @Test
  void aViewIsReadOnlyAndKeepsItsBase() {
    TestCollection orders = cluster.create(BY_USER);
    String definition = "{'view': {'of': '%s', 'pipeline': [%s]}%s}";
    TestCollection view = cluster.create(definition.formatted(orders.name(), "", ""));

    view.send("PUT", "", definition.formatted(orders.name(), "", "")).ok();
    view.send("PUT", "", definition.formatted(orders.name(), TOTALS, "")).problem(409);
    view.post("/documents", "{}").problem(400);
    view.post("/update", "{'filter': {}, 'update': {'$set': {'a': 1}}}").problem(400);
    view.post("/delete", "{'filter': {}, 'multi': true}").problem(400);
    view.post("/reshard", "{'shardKey': {'a': 1}}").problem(400);
    view.post("/indexes?wait=true", "{'key': {'a': 1}, 'unique': true}").problem(400);
    TestCollection other = cluster.unused();
    other.send("PUT", "", definition.formatted("absent", "", "")).problem(404);
    other.send("PUT", "", definition.formatted(view.name(), "", "")).problem(400);
    other.send("PUT", "", definition.formatted(orders.name(), "{'$limit': 1}", "")).problem(400);
    other
        .send("PUT", "", definition.formatted(orders.name(), "", ", 'source': {'topic': 't'}"))
        .problem(400);
    assertThat(orders.send("DELETE", "", "").detail(409)).contains(view.name());
    view.send("DELETE", "", "").ok();
    orders.with("{'_id': 1}").send("DELETE", "", "").ok();
  }

  private TestCollection orders(String definition) {
    return cluster
        .create(definition)
        .with(
            60,
            n ->
                "{'_id': %d, 'user_id': %d, 'city': 'c%d', 'total': %d.1, 'tags': [1, %d, 1]}"
                    .formatted(n, n % 20, n % 7, n, n % 5));
  }

  private static void change(TestCollection orders) {
    orders
        .post(
            "/update",
            "{'filter': {'city': 'c2'}, 'update': {'$set': {'city': 'c1'}, '$pop': {'tags': -1}}, 'multi': true}")
        .ok();
    orders
        .post(
            "/delete",
            "{'filter': {'$or': [{'total': {'$gt': 50}}, {'_id': {'$lt': 5}}, {'city': 'c3'}]}, 'multi': true}")
        .ok();
    orders.with("{'_id': 100, 'user_id': 1, 'city': 'new', 'tags': [9]}");
  }

  private TestCollection view(TestCollection base, String layout, String stages) {
    return cluster.create(
        "{%s, 'view': {'of': '%s', 'pipeline': [%s]}}".formatted(layout, base.name(), stages));
  }

  private static void assertFollows(TestCollection view, TestCollection base, String stages) {
    view.post("/sync", "").ok();
    assertThat(view.all("/find", "{}"))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(
            base.all("/aggregate", "{'pipeline': [%s]}".formatted(stages)));
  }

  private static BsonDocument statusOf(TestCollection view) {
    return view.get("").ok().getDocument("view").getDocument("status");
  }
}
