package dev.sheaf.engine.sort;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SortOrderTest {
  @ParameterizedTest(name = "{0}: {1}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {a: 1}  | {a: MinKey}, {a: []}, {}, {a: NaN}, {a: [9, 1]}, {a: 1.5}, {a: 'a'}, {a: [[0]]}
      {a: -1} | {a: true}, {a: [1, 9]}, {a: 5}, {a: null}, {a: []}
      {'a.b': 1} | {a: [{b: 3}, {}]}, {a: {b: [4, 1]}}, {a: [{b: 2}]}
      {'a.1': 1} | {a: [0, []]}, {a: [0]}, {a: [9, 1]}, {a: [0, 2]}, {a: [0, [0]]}
      {'a.x': 1, 'a.y': 1} | {a: {x: 1, y: 5}}, {a: [{x: 1, y: 9}, {x: 2, y: 0}]}
      {a: 1, b: -1} | {a: 'a', b: 2}, {a: 'a', b: 1}, {a: 'ab', b: 3}
      """)
  void keysAscendInTheOrderOfTheDocuments(String sort, String documents) {
    SortOrder order = SortOrder.parse(BsonDocument.parse(sort));
    List<ByteKey> keys = new ArrayList<>();
    for (BsonValue document : BsonArray.parse("[" + documents + "]")) {
      byte[] key = order.keyOf(document.asDocument());
      assertThat(order.keyOf(Documents.bytesOf(document.asDocument()))).isEqualTo(key);
      keys.add(new ByteKey(key));
    }

    assertThat(keys).isSorted().doesNotHaveDuplicates();
  }

  @Test
  void refusesParallelArraysAndOddDirections() {
    SortOrder order = SortOrder.parse(BsonDocument.parse("{a: 1, b: 1}"));

    assertThatThrownBy(() -> order.keyOf(BsonDocument.parse("{a: [1], b: [2]}")))
        .hasMessageContaining("both 'a' and 'b'");
    assertThatThrownBy(() -> SortOrder.parse(BsonDocument.parse("{a: 2}")))
        .hasMessageContaining("1 (ascending), -1");
  }
}
