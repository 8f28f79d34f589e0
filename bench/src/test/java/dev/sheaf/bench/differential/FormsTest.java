package dev.sheaf.bench.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.bench.client.Likeness;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FormsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {bag: [1, "a", null]}               | {bag: [null, 1, "a"]}               | true
          {bag: [1, 1.0, 2]}                  | {bag: [1.0, 2, NumberLong(1)]}      | true
          {bag: [{bag2: [1, 2]}, {bag2: []}]} | {bag: [{bag2: []}, {bag2: [2, 1]}]} | true
          {bag: [1, 1, 2]}                    | {bag: [1, 2, 2]}                    | false
          {bag: [[1, 2]]}                     | {bag: [[2, 1]]}                     | false
          {list: [1, 2]}                      | {list: [2, 1]}                      | false
          """)
  void onlyABagsItemsMayComeInAnyOrder(String one, String other, boolean same) {
    assertThat(
            Likeness.STRICT.same(
                Forms.withSortedBags(BsonDocument.parse(one)),
                Forms.withSortedBags(BsonDocument.parse(other))))
        .isEqualTo(same);
  }

  @Test
  void collectionsGetTheirRealNames() {
    assertThat(Forms.withNames(BsonDocument.parse("{a: [{from: '@second', as: 'b@c'}]}"), "x_"))
        .isEqualTo(BsonDocument.parse("{a: [{from: 'x_second', as: 'b@c'}]}"));
  }
}
