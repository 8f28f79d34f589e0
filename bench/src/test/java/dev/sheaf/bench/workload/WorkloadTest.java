package dev.sheaf.bench.workload;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class WorkloadTest {
  private final Orders orders = new Orders(10_000_000, 1);

  @Test
  void anOrderDependsOnlyOnTheSeedAndItsId() {
    assertThat(orders.get(9_999_999))
        .isEqualTo(new Orders(10_000_000, 1).get(9_999_999))
        .isNotEqualTo(new Orders(10_000_000, 2).get(9_999_999));
  }

  @Test
  void ordersAddUpAndNeverShareATime() {
    List<BsonDocument> some = IntStream.range(0, 5_000).mapToObj(orders::get).toList();
    assertThat(some.stream().map(order -> order.get("created_at")).distinct()).hasSize(5_000);
    assertThat(
            some.stream().filter(order -> order.getString("status").getValue().equals("pending")))
        .hasSizeBetween(430, 570);
    assertThat(some).allMatch(order -> order.getInt32("total").getValue() == sumOfItems(order));
  }

  @Test
  void aRevisionKeepsTheShardKey() {
    BsonDocument revised = orders.revision(7, 1);
    assertThat(revised)
        .isNotEqualTo(orders.get(7))
        .containsEntry("_id", orders.get(7).get("_id"))
        .containsEntry("user_id", orders.get(7).get("user_id"));
  }

  @Test
  void everyOrderHasItsCustomerAndProducts() {
    Orders few = new Orders(500, 1);
    Set<BsonValue> ids =
        new OrderReferences(few)
            .corpora().stream()
                .flatMap(corpus -> corpus.documents().get())
                .map(document -> document.get("_id"))
                .collect(Collectors.toSet());
    for (int id = 0; id < few.count(); id++) {
      BsonDocument order = few.get(id);
      assertThat(ids.contains(order.get("user_id"))).isTrue();
      assertThat(order.getArray("items"))
          .allMatch(item -> ids.contains(item.asDocument().get("sku")));
    }
  }

  @Test
  void aSearchedWordIsNeitherRareNorEverywhere() {
    List<List<String>> texts =
        new Articles(10_000, 1)
            .corpus()
            .documents()
            .get()
            .map(article -> List.of(article.getString("body").getValue().split("[ .]")))
            .toList();
    for (long number = 0; number < 20; number++) {
      String search = Query.TEXT_SEARCH.parameters(orders, number).getString("words").getValue();
      for (String word : search.split(" ")) {
        assertThat(texts.stream().filter(text -> text.contains(word) || text.contains(word + "s")))
            .as(word)
            .hasSizeBetween(10, 300);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void requestsHaveFreshParametersThatCanBeDrawnAgain(Query query) {
    List<String> requests = requestsOf(query);
    assertThat(requests).isEqualTo(requestsOf(query)).noneMatch(json -> json.contains("?"));
    assertThat(requests.stream().distinct()).hasSizeGreaterThan(17);
  }

  private List<String> requestsOf(Query query) {
    return LongStream.range(-10, 10)
        .mapToObj(number -> query.request(query.parameters(orders, number)).toJson())
        .toList();
  }

  private static int sumOfItems(BsonDocument order) {
    return order.getArray("items").stream()
        .map(BsonValue::asDocument)
        .mapToInt(item -> item.getInt32("qty").getValue() * item.getInt32("price").getValue())
        .sum();
  }
}
