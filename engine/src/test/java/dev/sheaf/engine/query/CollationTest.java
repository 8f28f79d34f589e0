package dev.sheaf.engine.query;

import static dev.sheaf.engine.query.QueryClient.ReadKind.AGGREGATE;
import static dev.sheaf.engine.query.QueryClient.ReadKind.DISTINCT;
import static dev.sheaf.engine.query.QueryClient.ReadKind.FIND;
import static dev.sheaf.engine.query.QueryClient.documents;
import static dev.sheaf.engine.query.QueryClient.documentsOf;
import static dev.sheaf.engine.query.QueryClient.ids;
import static dev.sheaf.engine.query.QueryClient.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Collation;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A collation decides every comparison of strings, whatever the shard key and the indexes are. */
class CollationTest {
  private static final String ANY_CASE = "collation: {locale: 'en', strength: 2}";
  private static final List<String> NAMES =
      List.of("Bob", "ana", "ANA", "Äna", "bob", "Zoe", "carl");
  private static final List<BsonDocument> ROWS =
      documents(NAMES.size(), id -> "{_id: %d, name: '%s'}".formatted(id, NAMES.get(id)));

  static Stream<String> layouts() {
    return Stream.of(
        "{}",
        "{shardKey: {name: 'hashed'}}",
        "{shardKey: {name: 1}, splitPoints: [{name: 'B'}, {name: 'a'}]}",
        "{indexes: [{key: {name: 1}}]}",
        "{indexes: [{key: {name: -1}, %s}]}".formatted(ANY_CASE),
        "{indexes: [{key: {name: 1}, collation: {locale: 'en', strength: 1}}]}");
  }

  @ParameterizedTest
  @MethodSource("layouts")
  void filtersSortsAndGroupsFollowIt(String layout) {
    try (FakeCluster cluster = new FakeCluster(2, 3).create(layout, ROWS)) {
      QueryEngine engine = cluster.engine(0);
      Function<String, List<Integer>> find =
          request -> ids(FIND.pages(cluster, "{%s}".formatted(request), 2));

      assertThat(find.apply("filter: {name: 'aNa'}, sort: {_id: 1}, " + ANY_CASE))
          .containsExactly(1, 2);
      assertThat(find.apply("filter: {name: {$in: ['BOB', 5]}}, sort: {_id: 1}, " + ANY_CASE))
          .containsExactly(0, 4);
      assertThat(find.apply("filter: {name: {$gt: 'ANA', $lt: 'c'}}, sort: {_id: 1}, " + ANY_CASE))
          .containsExactly(0, 3, 4);
      assertThat(
              find.apply("filter: {$expr: {$eq: ['$name', 'BOB']}}, sort: {_id: 1}, " + ANY_CASE))
          .containsExactly(0, 4);
      assertThat(find.apply("sort: {name: 1, _id: 1}, " + ANY_CASE))
          .containsExactly(1, 2, 3, 0, 4, 6, 5);
      assertThat(find.apply("filter: {name: {$gte: 'B'}}, sort: {name: 1}"))
          .containsExactly(0, 5, 1, 4, 6, 3);
      assertThat(find.apply("filter: {name: {$regex: '^b'}}, " + ANY_CASE)).containsExactly(4);
      assertThat(
              DISTINCT.send(engine, "{field: 'name', %s}".formatted(ANY_CASE)).getArray("values"))
          .isEqualTo(BsonArray.parse("['ANA', 'Äna', 'Bob', 'carl', 'Zoe']"));
      assertThat(
              documentsOf(
                  AGGREGATE.send(
                      engine,
                      "{pipeline: [{$sort: {_id: 1}}, {$group: {_id: '$name', n: {$sum: 1}}}, {$limit: 3}], %s}"
                          .formatted(ANY_CASE))))
          .isEqualTo(
              BsonArray.parse("[{_id: 'ana', n: 2}, {_id: 'Äna', n: 1}, {_id: 'Bob', n: 2}]")
                  .getValues());
      assertThat(
              documentsOf(
                  AGGREGATE.send(
                      engine,
                      "{pipeline: [{$group: {_id: 0, last: {$max: '$name'}, all: {$addToSet: '$name'}}}, {$set: {all: {$size: '$all'}}}], %s}"
                          .formatted(ANY_CASE))))
          .containsExactly(BsonDocument.parse("{_id: 0, last: 'Zoe', all: 5}"));
      assertThat(
              documentsOf(
                  AGGREGATE.send(
                      engine,
                      "{pipeline: [{$lookup: {from: 'c', localField: 'name', foreignField: 'name', as: 'j'}}, {$unwind: '$j'}, {$count: 'n'}], %s}"
                          .formatted(ANY_CASE))))
          .containsExactly(BsonDocument.parse("{n: 11}"));
      assertThat(
              documentsOf(
                  AGGREGATE.send(
                      engine,
                      "{pipeline: [{$group: {_id: {p: '$none'}}}], %s}".formatted(ANY_CASE))))
          .containsExactly(BsonDocument.parse("{_id: {p: null}}"));
    }
  }

  @Test
  void anIndexServesTheQueriesOfItsOwnCollation() {
    try (FakeCluster cluster =
        new FakeCluster(1, 1)
            .create(
                "{indexes: [{key: {name: 1}, %s}]}".formatted(ANY_CASE),
                documents(2000, id -> "{_id: %d, name: 'Name %d'}".formatted(id, id)))) {
      ToIntFunction<String> examined =
          request ->
              FIND.send(cluster.engine(0), request)
                  .getDocument("meta")
                  .getNumber("examined")
                  .intValue();

      assertThat(examined.applyAsInt("{filter: {name: 'NAME 7'}, %s}".formatted(ANY_CASE)))
          .isEqualTo(1);
      assertThat(examined.applyAsInt("{filter: {name: 'Name 7'}}")).isGreaterThan(1000);
    }
  }

  /** An index's entries hold these keys, so a new ICU that changes them needs a migration. */
  @Test
  void theKeysOfStoredIndexesStayTheSame() {
    BsonValue key =
        Collation.parse(BsonDocument.parse("{locale: 'en'}")).keyOf(new BsonString("Äb 1한"));

    assertThat(
            HexFormat.of()
                .formatHex(key.asString().getValue().getBytes(StandardCharsets.ISO_8859_1)))
        .isEqualTo("2b2d04147c2a67b90145960a01dc0b");
  }

  @Test
  void aMistakeAndAnOlderInstanceAreRefused() {
    try (FakeCluster cluster = new FakeCluster(2, 3).create("{}", ROWS)) {
      assertThat(
              refused(
                      Refusal.Kind.BAD_REQUEST,
                      () -> FIND.send(cluster.engine(0), "{collation: {locale: 'english'}}"))
                  .detail())
          .contains("\"english\" is not a locale");
      cluster.runsFragments = false;
      assertThat(
              refused(
                      Refusal.Kind.CONFLICT,
                      () -> FIND.send(cluster.engine(0), "{%s}".formatted(ANY_CASE)))
                  .code())
          .isEqualTo(ErrorCode.UPGRADE_REQUIRED);
    }
  }
}
