package dev.sheaf.engine.filter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class FilterTest {
  @TestFactory
  List<DynamicTest> cases() throws IOException {
    return QueryCases.read(FilterTest.class, "filters.txt", FilterTest::matching);
  }

  @Test
  void equalitiesOnOneFieldBecomeOneSearch() {
    assertThat(parse("{$or: [{a: 2}, {a: {$in: [1, 2.0]}}]}"))
        .isEqualTo(parse("{a: {$in: [1, 2]}}"));
    assertThat(parse("{$and: [{$and: [{a: 1}]}, {}]}")).isEqualTo(parse("{a: 1}"));
    assertThat(parse("{a: 1, b: {$in: []}}")).isEqualTo(Filter.none());
  }

  @Test
  void tellsWhichItemMatched() {
    BsonDocument document = BsonDocument.parse("{a: [{b: 1}, {b: 2}], c: 3}");

    assertThat(parse("{'a.b': 2, c: 3}").matcher(Deadline.never()).position(document)).hasValue(1);
    assertThat(parse("{c: 3}").matcher(Deadline.never()).position(document)).isEmpty();
  }

  @Test
  void tellsWhichFieldsItReads() {
    assertThat(parse("{$nor: [{'a.b': 1}, {$expr: '$c'}]}").fieldsRead().orElseThrow())
        .map(FieldPath::toString)
        .containsExactlyInAnyOrder("a.b", "c");
    assertThat(parse("{a: 1, $expr: '$$ROOT'}").fieldsRead()).isEmpty();
  }

  /** The matcher for bytes and the one for trees must agree. */
  private static List<BsonInt32> matching(List<BsonDocument> documents, String filter) {
    FilterMatcher matcher = parse(filter).matcher(Deadline.never());
    List<BsonInt32> indexes = new ArrayList<>();
    for (int i = 0; i < documents.size(); i++) {
      boolean matches = matcher.matches(documents.get(i));
      assertThat(matcher.matches(Documents.bytesOf(documents.get(i)))).isEqualTo(matches);
      if (matches) indexes.add(new BsonInt32(i));
    }
    return indexes;
  }

  private static Filter parse(String filter) {
    return Filter.parse(BsonDocument.parse(filter));
  }
}
