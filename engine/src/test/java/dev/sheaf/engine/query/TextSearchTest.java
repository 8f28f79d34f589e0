package dev.sheaf.engine.query;

import static dev.sheaf.engine.query.QueryClient.ReadKind.AGGREGATE;
import static dev.sheaf.engine.query.QueryClient.ReadKind.FIND;
import static dev.sheaf.engine.query.QueryClient.documents;
import static dev.sheaf.engine.query.QueryClient.documentsOf;
import static dev.sheaf.engine.query.QueryClient.ids;
import static dev.sheaf.engine.query.QueryClient.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.Refusal;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TextSearchTest {
  private static final String LAYOUT =
      "{shardKey: {_id: 'hashed'}, indexes: [{key: {title: 'text', tags: 'text'}, weights: {title: 3}}]}";
  private static final String SCORE = "{score: {$meta: 'textScore'}}";
  private static final List<BsonDocument> ROWS =
      Stream.of(
              "{_id: 1, title: 'Running shoes for the road'}",
              "{_id: 2, title: 'Café', tags: ['runs', 'coffee shop']}",
              "{_id: 3, title: 'Shop for coffee'}",
              "{_id: 4, title: '서울에서 커피를 마셨다', language: 'korean'}",
              "{_id: 5, title: '東京で寿司を食べました', language: 'ja'}",
              "{_id: 6, other: 'run'}")
          .map(BsonDocument::parse)
          .toList();

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
      $search: 'RUN'; [1, 2]
      $search: 'the'; []
      $search: 'run coffee -shoe'; [2, 3]
      $search: '"coffee shop"'; [2]
      $search: 'coffee -"coffee shop"'; [3]
      $search: 'cafe'; [2]
      $search: 'cafe', $diacriticSensitive: true; []
      $search: 'Shop', $caseSensitive: true; [3]
      $search: '커피 서울', $language: 'ko'; [4]
      $search: '食べる', $language: 'japanese'; [5]
      """)
  void aSearchFindsWordsByTheirStems(String search, String expected) {
    try (FakeCluster cluster = new FakeCluster(2, 3).create(LAYOUT, ROWS)) {
      for (String hint : List.of("{}", "{$natural: 1}")) {
        assertThat(
                ids(documentsOf(
                        FIND.send(
                            cluster.engine(0),
                            "{filter: {$text: {%s}}, sort: {_id: 1}, hint: %s}"
                                .formatted(search, hint))))
                    .toString())
            .isEqualTo(expected);
      }
    }
  }

  @Test
  void anIndexOfEveryFieldLeavesOutTheNameOfTheLanguage() {
    try (FakeCluster cluster =
        new FakeCluster(1, 1).create("{indexes: [{key: {'$**': 'text'}}]}", ROWS)) {
      String request = "{filter: {$text: {$search: 'korean run'}}, sort: {_id: 1}}";

      assertThat(ids(documentsOf(FIND.send(cluster.engine(0), request))).toString())
          .isEqualTo("[1, 2, 6]");
    }
  }

  @Test
  void aScoreFollowsItsDocumentThroughThePipeline() {
    try (FakeCluster cluster = new FakeCluster(2, 3).create(LAYOUT, ROWS)) {
      String pipeline =
          "{pipeline: [{$match: {$text: {$search: 'run'}}}, {$project: {n: '$_id'}}, {$replaceWith: {n: '$n'}}, {$sort: %s}, {$set: %s}]}"
              .formatted(SCORE, SCORE);

      assertThat(documentsOf(AGGREGATE.send(cluster.engine(0), pipeline)))
          .isEqualTo(BsonArray.parse("[{n: 1, score: 2.0}, {n: 2, score: 1.0}]").getValues());
      assertThat(
              documentsOf(
                  FIND.send(
                      cluster.engine(0),
                      "{filter: {$text: {$search: 'shoe'}}, projection: %s}".formatted(SCORE))))
          .containsExactly(ROWS.get(0).clone().append("score", new BsonDouble(2)));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"w1", "w1 w2", "w0 w3 w7 -w4", "w2 \\\"w1 w1\\\""})
  void theIndexGivesTheOrderThatScoringEveryDocumentDoes(String search) {
    Random random = new Random(1);
    Supplier<String> words =
        () ->
            random
                .ints(1 + random.nextInt(8), 0, 12)
                .mapToObj(word -> "w" + word)
                .collect(Collectors.joining(" "));
    try (FakeCluster cluster =
        new FakeCluster(3, 4)
            .create(
                LAYOUT,
                documents(
                    400,
                    id ->
                        "{_id: %d, n: %d, title: '%s', tags: ['%s']}"
                            .formatted(id, id % 3, words.get(), words.get())))) {
      for (String sort :
          List.of(
              SCORE,
              "{score: {$meta: 'textScore'}, _id: 1}",
              "{n: -1, score: {$meta: 'textScore'}}")) {
        String request =
            "{filter: {$text: {$search: '%s'}, n: {$lt: 2}}, sort: %s, projection: %s, hint: %%s}"
                .formatted(search, sort, SCORE);

        assertThat(FIND.pages(cluster, request.formatted("{}"), 17))
            .isNotEmpty()
            .isEqualTo(FIND.pages(cluster, request.formatted("{$natural: 1}"), 1000));
      }
    }
  }

  @Test
  void theBestFewOfOneTermAreReadWithoutTheRest() {
    try (FakeCluster cluster =
        new FakeCluster(1, 1)
            .create(
                LAYOUT,
                documents(
                    500,
                    id -> "{_id: %d, title: 'red %s'}".formatted(id, "hat ".repeat(id % 50))))) {
      BsonDocument top =
          AGGREGATE.send(
              cluster.engine(0),
              "{pipeline: [{$match: {$text: {$search: 'red'}}}, {$project: %s}, {$sort: {score: -1}}, {$limit: 5}]}"
                  .formatted(SCORE));

      assertThat(ids(documentsOf(top))).hasSize(5).allMatch(id -> id % 50 == 0);
      assertThat(top.getDocument("meta").getNumber("examined").intValue()).isLessThan(10);
    }
  }

  @Test
  void aSearchNeedsAnIndexAndAScoreNeedsASearch() {
    try (FakeCluster cluster = new FakeCluster(1, 1).create("{}", ROWS)) {
      assertThat(
              refused(
                      Refusal.Kind.BAD_REQUEST,
                      () -> FIND.send(cluster.engine(0), "{filter: {$text: {$search: 'a'}}}"))
                  .detail())
          .contains("needs a text index");
      assertThat(
              refused(
                      Refusal.Kind.BAD_REQUEST,
                      () -> FIND.send(cluster.engine(0), "{projection: %s}".formatted(SCORE)))
                  .detail())
          .contains("$text");
    }
  }
}
