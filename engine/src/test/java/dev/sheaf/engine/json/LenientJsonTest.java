package dev.sheaf.engine.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Documents;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LenientJsonTest {
  private static List<BsonDocument> read(String text) {
    return LenientJson.documents(text.replace('\'', '"').getBytes(UTF_8), 1 << 10).stream()
        .map(Documents::treeOf)
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {'a': 1, 'b': 2, 'a': {'c': 1, 'c': 3}}             | {a: {c: 3}, b: 2}
      {'a': NaN, 'b': [Infinity, -Infinity], 'c': 1e999}  | {a: NaN, b: [Infinity, -Infinity], c: Infinity}
      {'a': 'cut \\ud83d', 'b': '\\ude00\\ud83d\\ude00'}  | {a: 'cut \\ufffd', b: '\\ufffd😀'}
      {'a': {'$binary': 'AAH/', '$type': '80'}}           | {a: {$binary: {base64: 'AAH/', subType: '80'}}}
      {'a': {'$regex': '^x', '$options': 'i'}}            | {a: {$regularExpression: {pattern: '^x', options: 'i'}}}
      {'a': {'$date': 1714555800000.0}}                   | {a: {$date: '2024-05-01T09:30:00Z'}}
      {'a': {'$undefined': true}, 'b': {'$symbol': 's'}}  | {a: null, b: 's'}
      {'a': [1, 2,], 'n': {'$numberLong': '5'}, 'x': 1.0,} | {a: [1, 2], n: {$numberLong: '5'}, x: 1.0}
      '{\\'a\\': 1}'                                      | {a: 1}
      """)
  void whatIsPlainIsRead(String sent, String meant) {
    assertThat(read(sent)).containsExactly(BsonDocument.parse(meant));
    assertThatThrownBy(
            () -> {
              byte[] strict = JsonReader.document(sent.replace('\'', '"').getBytes(UTF_8), 1 << 10);
              assertThat(Documents.treeOf(strict)).isEqualTo(BsonDocument.parse(meant));
            })
        .as("a request stays strict")
        .isInstanceOfAny(Refusal.class, AssertionError.class);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[{'n': 1}, {'n': 2}]",
        "{'n': 1}\n{'n': 2}\n",
        "{'n': 1}{'n': 2}",
        "[{'n': 0, 'n': 1}]\r\n[{'n': 2}]"
      })
  void severalEventsAreSeveralDocuments(String sent) {
    assertThat(read(sent))
        .containsExactly(BsonDocument.parse("{n: 1}"), BsonDocument.parse("{n: 2}"));
  }

  @Test
  void whatIsNotPlainIsRefusedWithItsPlace() {
    assertThat(read("[]")).isEmpty();
    assertThatThrownBy(() -> read("{'a': 1}\n{'a': "))
        .hasMessageContaining("Line 2")
        .hasMessageContaining("cut off");
    assertThatThrownBy(() -> read("[{'a': 1}, 7]")).hasMessageContaining("Expected a JSON object");
    assertThatThrownBy(() -> read("{'a': 1}".repeat(100))).hasMessageContaining("together");
  }
}
