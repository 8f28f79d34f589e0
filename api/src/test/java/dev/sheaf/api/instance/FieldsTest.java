package dev.sheaf.api.instance;

import static dev.sheaf.api.Json.json;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Json;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Shared.class)
record FieldsTest(TestCluster cluster) {
  @Test
  void fieldsComeWithTheirTypesAndCommonValues() {
    TestCollection orders =
        cluster
            .create("{}")
            .with(
                """
                {'_id': 1, 'at': {'$date': '2025-06-01T00:00:00Z'}, 'items': [{'sku': 'b'}, {'sku': 'a'}]}
                {'_id': 2, 'at': 'soon', 'items': [{'sku': 'b'}]}
                {'_id': 3, 'at': 'soon'}
                """);
    BsonDocument answer = orders.get("/fields").ok();

    assertThat(answer).containsAllEntriesOf(json("{sampled: 3, truncated: false}"));
    assertThat(answer.getArray("fields").subList(1, 4))
        .containsExactly(
            json(
                """
                {path: 'at', count: 3, types: {string: 2, date: 1},
                 common: [{value: 'soon', count: 2}, {value: {$date: '2025-06-01T00:00:00Z'}, count: 1}]}
                """),
            json("{path: 'items', count: 2, types: {object: 3, array: 2}, common: []}"),
            json(
                """
                {path: 'items.sku', count: 2, types: {string: 3},
                 common: [{value: 'b', count: 2}, {value: 'a', count: 1}]}
                """));
  }

  @Test
  void anEmptyCollectionHasNoFieldsAndAMissingOneIsNotFound() {
    assertThat(cluster.create("{}").get("/fields").ok())
        .isEqualTo(json("{sampled: 0, fields: [], truncated: false}"));
    cluster.unused().get("/fields").problem(404);
  }

  @Test
  void theSampleIsBoundedAndSpansARangedKey() {
    TestCollection orders =
        cluster
            .create("{'shardKey': {'region': 1}, 'splitPoints': [{'region': 'us'}]}")
            .with(3000, n -> "{'_id': %d, 'region': '%s'}".formatted(n, n < 1500 ? "eu" : "us"));
    BsonDocument answer = orders.get("/fields").ok();

    assertThat(Json.number(answer, "sampled")).isEqualTo(1000);
    assertThat(field(answer, 0).getArray("common")).hasSize(10);
    assertThat(Json.texts(field(answer, 1).getArray("common"), "value"))
        .containsExactlyInAnyOrder("eu", "us");
  }

  @Test
  void longValuesAndEndlessFieldsAreLeftOut() {
    String many = IntStream.range(0, 600).mapToObj("'f%d': 1"::formatted).collect(joining(", "));
    BsonDocument answer =
        cluster
            .create("{}")
            .with("{'_id': 1, 'text': '%s', %s}".formatted("x".repeat(5000), many))
            .get("/fields")
            .ok();

    assertThat(answer.getArray("fields")).hasSize(500);
    assertThat(answer.getBoolean("truncated").getValue()).isTrue();
    assertThat(field(answer, 1))
        .isEqualTo(json("{path: 'text', count: 1, types: {string: 1}, common: []}"));
  }

  private static BsonDocument field(BsonDocument answer, int position) {
    return answer.getArray("fields").get(position).asDocument();
  }
}
