package dev.sheaf.api.instance;

import static dev.sheaf.api.Json.each;
import static dev.sheaf.api.Json.numbers;
import static dev.sheaf.api.TestCluster.BY_USER;
import static dev.sheaf.api.TestCollection.documentsOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(Shared.class)
class PagingTest {
  private static final int BOOKS = 300;

  private static TestCluster cluster;
  private static TestCollection books;

  /** A third lack {@code year}, and a third have null. */
  @BeforeAll
  static void load(TestCluster shared) {
    cluster = shared;
    books =
        cluster
            .create(
                "{'shardKey': {'user_id': 'hashed'}, 'indexes': [{'key': {'title': 1, 'n': -1}}]}")
            .with(
                BOOKS,
                n ->
                    "{'_id': %1$d, 'n': %1$d, 'user_id': %1$d, 'title': 'same'%2$s}"
                        .formatted(n, List.of("", ", 'year': null", ", 'year': " + n).get(n % 3)));
  }

  @Test
  void tiesComeOnceAndInOneOrderByCursorAndBySkip() {
    List<BsonValue> byCursor = books.all("/find", "{'sort': {'title': 1}, 'pageSize': 7}");
    List<BsonValue> bySkip = new ArrayList<>();
    for (int skip = 0; skip < BOOKS; skip += 7) {
      bySkip.addAll(books.all("/find", "{'sort': {'title': 1}, 'limit': 7, 'skip': " + skip + "}"));
    }

    assertThat(byCursor).hasSize(BOOKS).doesNotHaveDuplicates().isEqualTo(bySkip);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, -1})
  void nullAndMissingTieBelowEveryYear(int direction) {
    List<Integer> ids =
        new ArrayList<>(
            numbers(
                books.all("/find", "{'sort': {'year': " + direction + "}, 'pageSize': 23}"),
                "_id"));
    if (direction < 0) Collections.reverse(ids);

    assertThat(ids).hasSize(BOOKS).doesNotHaveDuplicates();
    assertThat(ids.subList(200, BOOKS)).isSorted().allMatch(id -> id % 3 == 2);
  }

  @Test
  void aDeepPageCostsWhatTheFirstDoes() {
    List<BsonDocument> pages =
        books.pages("/find", "{'filter': {'title': 'same'}, 'sort': {'n': -1}, 'pageSize': 10}");

    assertThat(numbers(documentsOf(pages), "n"))
        .hasSize(BOOKS)
        .isSortedAccordingTo(Comparator.reverseOrder());
    assertThat(numbers(each(pages, "meta"), "examined"))
        .allMatch(n -> n <= TestCluster.SHARDS * 12);
  }

  @Test
  void limitBoundsAllPagesTogether() {
    assertThat(books.pages("/find", "{'limit': 25, 'pageSize': 10}"))
        .map(page -> page.getArray("documents").size())
        .containsExactly(10, 10, 5);
  }

  @Test
  void aCursorGivesTheSamePageOnEveryInstanceButOnlyForItsQuery() {
    String request = "{'sort': {'n': 1}, 'pageSize': 2}";
    BsonDocument first = books.post("/find", request).ok();

    for (int i = 0; i < 2 * cluster.all().size(); i++) {
      BsonArray second = books.after(first, "/find", request).ok().getArray("documents");
      assertThat(numbers(second, "n")).containsExactly(2, 3);
    }
    books.after(first, "/find", "{'sort': {'n': -1}}").problem(400);
  }

  @Test
  void aCursorSeesOnlyTheWritesThatSortAfterIt() {
    TestCollection live = cluster.create(BY_USER).with("[{'user_id': 2}, {'user_id': 4}]");
    String request = "{'sort': {'user_id': 1}, 'pageSize': 1}";
    BsonDocument first = live.post("/find", request).ok();

    live.with("[{'user_id': 1}, {'user_id': 3}]");

    assertThat(numbers(live.after(first, "/find", request).ok().getArray("documents"), "user_id"))
        .containsExactly(3);
  }

  @Test
  void anAggregatesPagesComeThroughAnyInstance() {
    String request =
        "{'pipeline': [{'$group': {'_id': '$n'}}, {'$sort': {'_id': 1}}], 'pageSize': 40}";

    assertThat(numbers(books.all("/aggregate", request), "_id"))
        .isEqualTo(IntStream.range(0, BOOKS).boxed().toList());
  }
}
