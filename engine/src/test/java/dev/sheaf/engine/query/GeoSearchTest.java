package dev.sheaf.engine.query;

import static dev.sheaf.engine.query.QueryClient.ReadKind.AGGREGATE;
import static dev.sheaf.engine.query.QueryClient.ReadKind.FIND;
import static dev.sheaf.engine.query.QueryClient.documents;
import static dev.sheaf.engine.query.QueryClient.documentsOf;
import static dev.sheaf.engine.query.QueryClient.ids;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GeoSearchTest {
  private static final String LAYOUT =
      "{shardKey: {_id: 'hashed'}, indexes: [{key: {at: '2dsphere'}}]}";
  private static final String SQUARE =
      "{type: 'Polygon', coordinates: [[[0, 0], [4, 0], [4, 4], [0, 4], [0, 0]]]}";
  private static final List<BsonDocument> PLACES =
      Stream.of(
              "{_id: 1, at: {type: 'Point', coordinates: [1, 1]}}",
              "{_id: 2, at: [3, 0]}",
              "{_id: 3, at: {type: 'LineString', coordinates: [[2, 2], [9, 2]]}}",
              "{_id: 4, at: {type: 'Point', coordinates: [-179.9, 0]}}",
              "{_id: 5, at: [[50, 50], [0.5, 0]]}",
              "{_id: 6, at: null}",
              "{_id: 7, at: {type: 'Point', coordinates: [0, 90]}}")
          .map(BsonDocument::parse)
          .toList();

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
      $geoWithin: {$geometry: SQUARE}; [1, 2, 5]
      $geoIntersects: {$geometry: SQUARE}; [1, 2, 3, 5]
      $geoIntersects: {$geometry: {type: 'Point', coordinates: [90, 90]}}; [7]
      $not: {$geoIntersects: {$geometry: SQUARE}}; [4, 6, 7]
      $geoWithin: {$centerSphere: [[179.9, 0], 0.01]}; [4]
      $geoWithin: {$box: [[3, 1], [1, 0]]}; [1, 2]
      $geoWithin: {$center: [[0, 0], 3]}; [1, 2, 5]
      $geoWithin: {$polygon: [[0, -1], [2, -1], [0, 2]]}; [5]
      """)
  void anAreaFindsItsShapes(String condition, String expected) {
    try (FakeCluster cluster = new FakeCluster(2, 3).create(LAYOUT, PLACES)) {
      for (String hint : List.of("'at_2dsphere'", "{$natural: 1}")) {
        String request =
            "{filter: {at: {%s}}, sort: {_id: 1}, hint: %s}"
                .formatted(condition.replace("SQUARE", SQUARE), hint);

        assertThat(ids(documentsOf(FIND.send(cluster.engine(0), request)))).hasToString(expected);
      }
    }
  }

  @Test
  void nearPagesFromTheNearestShapeOfEachDocument() {
    try (FakeCluster cluster = new FakeCluster(2, 3).create(LAYOUT, PLACES)) {
      String request =
          "{filter: {at: {$near: {$geometry: {type: 'Point', coordinates: [0, 0]}, %s}}}}";

      assertThat(ids(FIND.pages(cluster, request.formatted("$maxDistance: 400000"), 1)))
          .hasToString("[5, 1, 3, 2]");
      assertThat(ids(FIND.pages(cluster, request.formatted("$minDistance: 320000"), 2)))
          .hasToString("[2, 7, 4]");
    }
  }

  @Test
  void geoNearGivesTheDistanceAndThePlaceThatItIsTo() {
    try (FakeCluster cluster = new FakeCluster(2, 3).create(LAYOUT, PLACES)) {
      String pipeline =
          """
          {let: {here: {type: 'Point', coordinates: [0, 0]}}, pipeline: [
            {$geoNear: {near: '$$here', distanceField: 'at.km', distanceMultiplier: 0.001,
                        includeLocs: 'place', query: {_id: {$in: [2, 5]}}}},
            {$set: {'at.km': {$round: ['$at.km', 1]}}}]}""";

      assertThat(documentsOf(AGGREGATE.send(cluster.engine(0), pipeline)))
          .isEqualTo(
              BsonArray.parse(
                      "[{_id: 5, at: {km: 55.7}, place: [0.5, 0]}, {_id: 2, at: {km: 334.0}, place: [3, 0]}]")
                  .getValues());
    }
  }

  @ParameterizedTest(name = "{1}")
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
      at: {$near: [0, 0]}; needs the index
      $or: [{at: {$nearSphere: [0, 0]}}, {_id: 1}]; at the top of a find's filter
      at: {$nearSphere: [0, 91]}; a latitude is from -90 to 90
      at: {$nearSphere: [0, 0], $maxDistance: '5'}; must be a number
      at: {$geoWithin: {$geometry: {type: 'Polygon', coordinates: [[[0, 0], [2, 2], [2, 0], [0, 2], [0, 0]]]}}}; cross or touch itself
      at: {$geoWithin: {$geometry: {type: 'Polygon', coordinates: [[[0, 0], [2, 0], [2, 2], [0, 2]]]}}}; end where it starts
      """)
  void aMistakeIsNamed(String filter, String message) {
    try (FakeCluster cluster = new FakeCluster(1, 1).create(LAYOUT, PLACES)) {
      assertThatThrownBy(() -> FIND.send(cluster.engine(0), "{filter: {%s}}".formatted(filter)))
          .isInstanceOf(Refusal.class)
          .hasMessageContaining(message);
    }
  }

  /** The points are on a grid, so many lie on the edges of areas, cells and the map. */
  @ParameterizedTest
  @ValueSource(strings = {"2d", "2dsphere"})
  void theIndexFindsWhatAScanDoes(String kind) {
    Random random = new Random(1);
    Supplier<String> point =
        () -> "[%d, %d]".formatted(15 * random.nextInt(-12, 13), 15 * random.nextInt(-6, 7));
    try (FakeCluster cluster =
        new FakeCluster(2, 3)
            .create(
                "{shardKey: {_id: 'hashed'}, indexes: [{key: {at: '%s'}, name: 'geo'}]}"
                    .formatted(kind),
                documents(600, id -> "{_id: %d, at: %s}".formatted(id, point.get())))) {
      int found = 0;
      for (int round = 0; round < 30; round++) {
        for (String condition :
            List.of(
                "$geoWithin: {$box: [%s, %s]}".formatted(point.get(), point.get()),
                "$geoWithin: {$center: [%s, 30]}".formatted(point.get()),
                "$geoWithin: {$centerSphere: [%s, %s]}".formatted(point.get(), Math.PI / 6),
                "$geoIntersects: {$geometry: {type: 'Point', coordinates: %s}}"
                    .formatted(point.get()),
                "$nearSphere: %s, $maxDistance: 0.3".formatted(point.get()))) {
          String request = "{filter: {at: {%s}}, sort: {_id: 1}, hint: %%s}".formatted(condition);
          List<BsonValue> scanned = FIND.pages(cluster, request.formatted("{$natural: 1}"), 1000);
          found += scanned.size();

          assertThat(FIND.pages(cluster, request.formatted("'geo'"), 1000))
              .as(condition)
              .isEqualTo(scanned);
        }
      }
      assertThat(found).isGreaterThan(1000);
    }
  }
}
