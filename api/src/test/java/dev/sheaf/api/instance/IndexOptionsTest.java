package dev.sheaf.api.instance;

import static dev.sheaf.api.Eventually.await;
import static dev.sheaf.api.Json.number;
import static dev.sheaf.api.Json.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(Shared.class)
record IndexOptionsTest(TestCluster cluster) {
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
      'sparse': true; {'mail': 'a'}; {'mail': null}
      'partialFilterExpression': {'n': {'$gte': 5}}; {'mail': 'a', 'n': {'$in': [5, 7]}}; {'mail': {'$ne': 'b'}}
      """)
  void anIndexThatLacksSomeDocumentsIsUsedOnlyWhereItHasAllMatches(
      String option, String covered, String uncovered) {
    TestCollection users =
        cluster.create("{}").with(300, "{'_id': %d}"::formatted).with("{'mail': 'a', 'n': 7}");
    users
        .post(
            "/indexes?wait=true",
            "{'key': {'mail': 1}, 'name': 'mail', 'unique': true, %s}".formatted(option))
        .ok();

    users.post("/documents", "{'mail': 'a', 'n': 9}").problem(409);
    assertThat(number(users.meta(covered), "examined")).isEqualTo(1);
    assertThat(
            number(
                users.post("/count", "{'filter': %s, 'hint': 'mail'}".formatted(uncovered)).ok(),
                "count"))
        .isEqualTo(users.count(uncovered))
        .isGreaterThanOrEqualTo(300);
  }

  @Test
  void aUniqueIndexWithACollationRefusesAnotherSpelling() {
    String index =
        "'indexes': [{'key': {'mail': 1}, 'unique': true, 'collation': {'locale': 'en', 'strength': 2}}]";
    TestCollection users =
        cluster.create("{%s}".formatted(index)).with("{'mail': 'ana@example.com'}");

    users.post("/documents", "{'mail': 'ANA@example.com'}").problem(409);
    users.send("PUT", "-sharded", "{'shardKey': {'mail': 1}, %s}".formatted(index)).problem(400);
  }

  @Test
  void aTtlIndexDeletesByTheEarliestDate() {
    String old = "{'$date': '2001-01-01T00:00:00Z'}";
    TestCollection sessions =
        cluster
            .create("{'shardKey': {'_id': 'hashed'}}")
            .with(
                "[{'_id': 1, 'a': %1$s}, {'_id': 2, 'b': [%1$s, {'$date': '2002-01-01T00:00:00Z'}, %2$s]}, {'_id': 3, 'a': %2$s, 'b': %2$s}, {'_id': 4, 'a': 5, 'b': 'old'}]"
                    .formatted(
                        old,
                        "{'$date': '%s'}"
                            .formatted(
                                Instant.now().minusSeconds(60).truncatedTo(ChronoUnit.SECONDS))));
    sessions.post("/indexes?wait=true", "{'key': {'a': 1}, 'expireAfterSeconds': 3600}").ok();
    sessions.post("/indexes?wait=true", "{'key': {'b': -1}, 'expireAfterSeconds': 3600}").ok();

    await()
        .untilAsserted(
            () -> assertThat(numbers(sessions.sortedById(), "_id")).containsExactly(3, 4));
  }

  @Test
  void aTextIndexFollowsWritesAndMoves() {
    TestCollection notes =
        cluster
            .create("{'shardKey': {'_id': 1}}")
            .with("[{'_id': 1, 'text': 'red shoes'}, {'_id': 2, 'text': 'a red hat'}]");
    notes.post("/indexes?wait=true", "{'key': {'$**': 'text'}}").ok();
    Function<String, Integer> count =
        words -> notes.count("{'$text': {'$search': '%s'}}".formatted(words));

    notes
        .post(
            "/update",
            "{'filter': {'$text': {'$search': 'shoe'}}, 'update': {'$set': {'text': 'blue boots'}}}")
        .ok();
    notes.post("/chunks/move?wait=true", "{'key': {'_id': 1}, 'to': 2}").ok();

    assertThat(Stream.of("red", "shoes", "boot hats").map(count)).containsExactly(1, 0, 2);
  }
}
