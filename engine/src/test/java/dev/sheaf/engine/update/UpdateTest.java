package dev.sheaf.engine.update;

import static dev.sheaf.engine.expression.Example.assertRefused;
import static dev.sheaf.engine.expression.Example.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Example;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class UpdateTest {
  private static final long NOW = 1_700_000_000_250L;
  private static final byte[] BARE = bson("{_id: 1}");

  static List<Example> updates() throws IOException {
    return Example.load(UpdateTest.class, "fields", "arrays");
  }

  static List<Example> upserts() throws IOException {
    return Example.load(UpdateTest.class, "upserts");
  }

  @ParameterizedTest
  @MethodSource("updates")
  void updatesAsMongoDbDoes(Example example) {
    example.check(
        document -> new RawBsonDocument(parse(example).apply(Documents.bytesOf(document), NOW)));
  }

  @ParameterizedTest
  @MethodSource("upserts")
  void upsertsAsMongoDbDoes(Example example) {
    example.check(unmatched -> new RawBsonDocument(parse(example).upsert(NOW)));
  }

  @Test
  void givesBackTheSameArrayWhenNothingChanges() {
    assertThat(parse("{update: {$max: {_id: 0}}}").apply(BARE, NOW)).isSameAs(BARE);
  }

  @Test
  void takesTheTimeFromItsCaller() {
    Update operators = parse("{update: {$currentDate: {a: true, b: {$type: 'timestamp'}}}}");
    Update stages = parse("{update: [{$set: {a: '$$NOW', b: {$literal: '$$NOW'}}}]}");
    assertThat(operators.apply(BARE, NOW))
        .isEqualTo(bson("{_id: 1, a: {$date: 1700000000250}, b: Timestamp(1700000000, 251)}"));
    assertThat(stages.apply(BARE, NOW))
        .isEqualTo(bson("{_id: 1, a: {$date: 1700000000250}, b: '$$NOW'}"));
  }

  @Test
  void keepsNothingOfOneDocumentForTheNext() {
    Update update =
        parse("{filter: {o: {p: 1}}, update: {$inc: {'o.p': 1}, $push: {xs: {$each: [1]}}}}");
    byte[] expected = bson("{o: {p: 2}, xs: [1]}");
    assertThat(List.of(update.upsert(NOW), update.upsert(NOW))).containsExactly(expected, expected);
  }

  @Test
  void tellsAReplacementFromTheOtherForms() {
    assertThat(parse("{update: {}}").isReplacement()).isTrue();
    assertThat(parse("{update: {$set: {a: 1}}}").isReplacement()).isFalse();
    assertThat(parse("{update: []}").isReplacement()).isFalse();
  }

  @Test
  void refusesToGrowADocumentPastTheLimit() {
    byte[] nulls =
        Documents.bytesOf(
            new BsonDocument("xs", new BsonArray(Collections.nCopies(100_000, BsonNull.VALUE))));
    String megabyte = "x".repeat(1 << 20);
    for (String fields :
        List.of("'xs.999999999': 1", "'xs.600000': 1", "'xs.$[]': '%s'".formatted(megabyte))) {
      Update update = parse("{update: {$set: {%s}}}".formatted(fields));
      assertRefused("document_too_large", () -> update.apply(nulls, NOW));
    }
  }

  @Test
  void refusesToNestADocumentPastTheLimit() {
    String deepest = "a" + ".a".repeat(Documents.MAX_DEPTH - 1);
    assertThat(parse("{update: {$set: {'%s': 1}}}".formatted(deepest)).apply(BARE, NOW))
        .isNotEqualTo(BARE);
    Update deeper = parse("{update: {$set: {'%s': []}}}".formatted(deepest));
    assertRefused("too_deep", () -> deeper.apply(BARE, NOW));
  }

  private static byte[] bson(String document) {
    return Documents.bytesOf(BsonDocument.parse(document));
  }

  private static Update parse(Example example) {
    return parse(json(example.request()).asDocument());
  }

  private static Update parse(String request) {
    return parse(BsonDocument.parse(request));
  }

  private static Update parse(BsonDocument request) {
    return Update.parse(
        request.get("update", BsonNull.VALUE),
        Filter.parse(request.getDocument("filter", new BsonDocument())),
        request.getArray("arrayFilters", new BsonArray()),
        Collation.SIMPLE,
        Deadline.never());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{$pull: {a: {$regex: '^(x+)+y'}}}",
        "[{$set: {b: {$map: {input: '$a', in: {$size: {$range: [0, 5000]}}}}}}]"
      })
  void stopsAtItsDeadline(String update) {
    Deadline deadline = Deadline.never();
    Update slow =
        Update.parse(
            BsonDocument.parse("{u: " + update + "}").get("u"),
            Filter.all(),
            List.of(),
            Collation.SIMPLE,
            deadline);
    BsonArray items = new BsonArray(Collections.nCopies(5000, new BsonString("x".repeat(12))));
    deadline.cancel();

    assertThatThrownBy(() -> slow.apply(Documents.bytesOf(new BsonDocument("a", items)), 0))
        .isInstanceOfSatisfying(
            Refusal.class, late -> assertThat(late.kind()).isEqualTo(Refusal.Kind.DEADLINE));
  }
}
