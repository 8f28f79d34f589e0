package dev.sheaf.api.instance;

import static dev.sheaf.api.Json.json;
import static dev.sheaf.api.Json.texts;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.util.UUID;
import org.bson.BsonArray;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(Shared.class)
record OutputStagesTest(TestCluster cluster) {
  private static final String TOTALS = "{'$group': {'_id': '$city', 'n': {'$sum': 1}}}";

  @Test
  void mergeRefusesAKeyThatItCouldNotHonour() {
    TestCollection things = cluster.create("{}").with("{'_id': 1}");
    String body = "{'pipeline': [{'$merge': '%s'}]}".formatted(things.name());

    assertThat(things.post("/aggregate", body, "Idempotency-Key", things.name()).detail(400))
        .contains("idempotency key");
  }

  @Test
  void outReplacesTheDocumentsAndKeepsTheDefinition() {
    TestCollection report =
        cluster
            .create("{'shardKey': {'_id': 'hashed'}, 'indexes': [{'key': {'n': 1}}]}")
            .with("{'_id': 'old'}");

    assertThat(
            run("%s, {'$out': '%s'}".formatted(TOTALS, report.name())).ok().getArray("documents"))
        .isEmpty();

    for (int instance = 0; instance < 3; instance++) {
      assertThat(report.sortedById())
          .containsExactly(json("{_id: 0, n: 4}"), json("{_id: 1, n: 3}"), json("{_id: 2, n: 3}"));
    }
    assertThat(texts(report.get("/indexes").ok().getArray("indexes"), "name")).contains("n_1");
  }

  @Test
  void anOutThatFailsChangesNothingAndLeavesNothing() {
    TestCollection report =
        cluster.create("{'indexes': [{'key': {'n': 1}, 'unique': true}]}").with("{'_id': 'old'}");

    run("%s, {'$out': '%s'}".formatted(TOTALS, report.name())).problem(409);

    assertThat(report.sortedById()).containsExactly(json("{_id: 'old'}"));
    assertThat(texts(cluster.next().get("/v1/collections").ok().getArray("collections"), "name"))
        .noneMatch(name -> name.startsWith("_out"));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
      'on': '_id'; [{_id: 0, n: 4, x: 1}, {_id: 1, n: 3}, {_id: 2, n: 3}]
      'whenMatched': 'replace', 'whenNotMatched': 'discard'; [{_id: 0, n: 4}]
      'whenMatched': 'keepExisting'; [{_id: 0, n: 9, x: 1}, {_id: 1, n: 3}, {_id: 2, n: 3}]
      'whenMatched': [{'$set': {'n': {'$add': ['$n', '$$new.n']}}}]; [{_id: 0, n: 13, x: 1}, {_id: 1, n: 3}, {_id: 2, n: 3}]
      """)
  void mergeWritesEachDocumentByItsMode(String mode, String expected) {
    TestCollection report =
        cluster.create("{'shardKey': {'_id': 'hashed'}}").with("{'_id': 0, 'n': 9, 'x': 1}");

    run("%s, {'$merge': {'into': '%s', %s}}".formatted(TOTALS, report.name(), mode)).ok();

    assertThat(report.sortedById()).isEqualTo(BsonArray.parse(expected).getValues());
  }

  @Test
  void mergeCreatesItsTargetAndFailsWhereItIsToldTo() {
    TestCollection report = new TestCollection(cluster, "merged-" + UUID.randomUUID());
    String merge = "%s, {'$merge': {'into': '%s', %%s}}".formatted(TOTALS, report.name());

    run(merge.formatted("'whenMatched': 'fail'")).ok();
    run(merge.formatted("'whenMatched': 'fail'")).problem(409);
    run(merge.formatted("'on': 'n'")).problem(400);
    report.post("/delete", "{'filter': {'_id': 1}}").ok();
    run(merge.formatted("'whenNotMatched': 'fail'")).problem(409);

    assertThat(report.count("{}")).isEqualTo(2);
  }

  private Client.HttpReply run(String stages) {
    return cluster
        .create("{'shardKey': {'_id': 'hashed'}}")
        .with(10, id -> "{'_id': %d, 'city': %d}".formatted(id, id % 3))
        .post("/aggregate", "{'pipeline': [%s]}".formatted(stages));
  }
}
