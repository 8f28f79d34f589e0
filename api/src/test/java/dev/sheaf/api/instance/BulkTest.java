package dev.sheaf.api.instance;

import static dev.sheaf.api.Json.json;
import static dev.sheaf.api.Json.number;
import static dev.sheaf.api.Json.numbers;
import static dev.sheaf.api.Json.texts;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(Shared.class)
record BulkTest(TestCluster cluster) {
  private static final String BY_USER = "{'shardKey': {'user': 'hashed'}}";
  private static final String INCREMENT =
      "{'update': {'filter': {'%s': %d}, 'update': {'$inc': {'n': 1}}}}";

  @ParameterizedTest(name = "by {0}, ordered: {1}")
  @CsvSource({"user, false", "user, true", "_id, true"})
  void twoHundredUpdatesEachTakeEffectOnce(String field, boolean ordered) {
    TestCollection things =
        cluster.create(BY_USER).with(200, "{'_id': %1$d, 'user': %1$d, 'n': 0}"::formatted);
    String body =
        bulk(
            ordered,
            IntStream.range(0, 200)
                .mapToObj(id -> INCREMENT.formatted(field, id))
                .toArray(String[]::new));

    BsonDocument done = things.post("/bulk", body, "Idempotency-Key", things.name()).ok();

    assertThat(List.of(number(done, "matched"), number(done, "modified"))).containsOnly(200);
    assertThat(
            number(things.post("/bulk", body, "Idempotency-Key", things.name()).ok(), "modified"))
        .isEqualTo(200);
    assertThat(things.count("{'n': 1}")).isEqualTo(200);
  }

  @Test
  void anOrderedBulkStopsAtItsFirstFailureOnEveryShardAndAnUnorderedOneGoesOn() {
    for (boolean ordered : List.of(true, false)) {
      TestCollection things = cluster.create(BY_USER).with("{'_id': 20, 'user': 20}");
      BsonDocument done =
          things
              .post(
                  "/bulk",
                  bulk(
                      ordered,
                      IntStream.range(0, 40)
                          .mapToObj("{'insert': {'_id': %1$d, 'user': %1$d}}"::formatted)
                          .toArray(String[]::new)))
              .ok();

      assertThat(number(done, "inserted")).isEqualTo(ordered ? 20 : 39);
      assertThat(numbers(done.getArray("errors"), "index")).containsExactly(20);
      assertThat(texts(done.getArray("errors"), "code")).containsExactly("duplicate_key");
      assertThat(things.count("{}")).isEqualTo(ordered ? 21 : 40);
    }
  }

  @Test
  void eachOperationSeesThoseBeforeIt() {
    TestCollection things =
        cluster.create(BY_USER).with(1500, "{'_id': %1$d, 'user': %1$d, 'old': true}"::formatted);
    String takeOne = "{'update': {'filter': {'old': true}, 'update': {'$set': {'old': false}}}}";

    BsonDocument done =
        things
            .post(
                "/bulk",
                bulk(
                    true,
                    "{'insert': {'_id': 'a', 'user': -1}}",
                    "{'update': {'filter': {'_id': 'a'}, 'update': {'$set': {'n': 1}}}}",
                    takeOne,
                    takeOne,
                    "{'delete': {'filter': {'old': true}, 'multi': true}}",
                    "{'update': {'filter': {'user': -2}, 'update': {'$set': {'_id': 'b'}}, 'upsert': true}}",
                    takeOne,
                    "{'delete': {'filter': {'$bad': 1}}}",
                    takeOne))
            .ok();

    assertThat(
            Stream.of("inserted", "matched", "deleted", "upserted").map(name -> number(done, name)))
        .containsExactly(1, 3, 1498, 1);
    assertThat(texts(done.getArray("ids"), "_id")).containsExactly("a", "b");
    assertThat(numbers(done.getArray("errors"), "index")).containsExactly(7);
    assertThat(things.count("{}")).isEqualTo(4);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{}", BY_USER})
  void workersThatTakeJobsByFindAndModifyEachGetTheirOwnInOrder(String layout) throws Exception {
    TestCollection jobs =
        cluster.create(layout).with(24, "{'_id': %1$d, 'user': %1$d, 'open': true}"::formatted);
    Callable<List<Integer>> worker =
        () ->
            IntStream.range(0, 6)
                .mapToObj(
                    turn ->
                        number(
                            jobs.post(
                                    "/findAndModify",
                                    "{'filter': {'open': true}, 'sort': {'_id': -1}, 'update': {'$set': {'open': false}}}")
                                .ok()
                                .get("document"),
                            "_id"))
                .toList();
    ExecutorService workers = Executors.newCachedThreadPool();
    List<Integer> taken = new ArrayList<>();
    for (Future<List<Integer>> own : workers.invokeAll(Collections.nCopies(4, worker))) {
      assertThat(own.get()).isSortedAccordingTo(Comparator.reverseOrder());
      taken.addAll(own.get());
    }
    workers.shutdown();

    assertThat(taken).hasSize(24).doesNotHaveDuplicates();
    assertThat(
            jobs.post("/findAndModify", "{'filter': {'open': true}, 'remove': true}")
                .ok()
                .isNull("document"))
        .isTrue();
  }

  @Test
  void findAndModifyReturnsTheOldOrTheNewDocumentOnce() {
    TestCollection counters = cluster.create(BY_USER);
    String next =
        "{'filter': {'user': 1}, 'update': [{'$set': {'n': {'$add': [{'$ifNull': ['$n', 0]}, '$$by']}}}], 'let': {'by': 5}, 'upsert': true, 'projection': {'_id': 0, 'n': 1}, 'new': %s}";

    assertThat(counters.post("/findAndModify", next.formatted(false)).ok().isNull("document"))
        .isTrue();
    for (int retry = 0; retry < 2; retry++) {
      assertThat(
              counters
                  .post("/findAndModify", next.formatted(true), "Idempotency-Key", counters.name())
                  .ok()
                  .get("document"))
          .isEqualTo(json("{n: 10}"));
    }
    assertThat(
            number(
                counters
                    .post("/findAndModify", "{'filter': {}, 'remove': true}")
                    .ok()
                    .get("document"),
                "n"))
        .isEqualTo(10);
    assertThat(counters.count("{}")).isZero();
  }

  @Test
  void aCollatedWriteReachesEverySpellingOfAShardKey() {
    TestCollection people =
        cluster
            .create(BY_USER)
            .with(
                "[{'user': 'ana', 'tags': ['A']}, {'user': 'ANA', 'tags': []}, {'user': 'Ana'}, {'user': 'bob'}]");
    String anyCase = "'collation': {'locale': 'en', 'strength': 2}";

    BsonDocument done =
        people
            .post(
                "/update",
                "{'filter': {'user': 'aNA'}, 'update': {'$addToSet': {'tags': 'a'}}, 'multi': true, %s}"
                    .formatted(anyCase))
            .ok();

    assertThat(List.of(number(done, "matched"), number(done, "modified"))).containsExactly(3, 2);
    people
        .post(
            "/update",
            "{'filter': {'user': 'eve'}, 'update': {}, 'upsert': true, %s}".formatted(anyCase))
        .problem(400);
  }

  private static String bulk(boolean ordered, String... operations) {
    return "{'ordered': %s, 'operations': [%s]}".formatted(ordered, String.join(", ", operations));
  }
}
