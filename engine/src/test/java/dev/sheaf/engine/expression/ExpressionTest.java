package dev.sheaf.engine.expression;

import static dev.sheaf.engine.expression.Example.assertRefused;
import static dev.sheaf.engine.expression.Example.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.FieldPath;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExpressionTest {
  static List<Example> examples() throws IOException {
    return Example.load(
        ExpressionTest.class, "numbers", "logic", "strings", "collections", "dates");
  }

  @ParameterizedTest
  @MethodSource("examples")
  void answersAsMongoDbDoes(Example example) {
    example.check(
        document -> Expression.parse(json(example.request())).evaluate(document, Deadline.never()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{$range: [0, 2000000000]}",
        "{$map: {input: {$range: [0, 9000]}, in: {$range: [0, 9000]}}}",
        "{$reduce: {input: {$range: [0, 99]}, initialValue: 'x',"
            + " in: {$concat: ['$$value', '$$value']}}}",
        "{$reduce: {input: {$range: [0, 99]}, initialValue: 1, in: ['$$value', '$$value']}}"
      })
  void refusesToOutgrowItsMemory(String spec) {
    assertRefused("value_too_large", () -> evaluate(spec, Deadline.never()));
  }

  @Test
  void refusesToBuildAValueTooDeepToWrite() {
    String spec = "{$reduce: {input: {$range: [0, 9000]}, initialValue: 1, in: ['$$value']}}";
    assertRefused("too_deep", () -> evaluate(spec, Deadline.never()));
  }

  @Test
  void stopsAtTheDeadline() {
    Deadline deadline = Deadline.never();
    deadline.cancel();
    assertRefused(
        "deadline_exceeded",
        () -> evaluate("{$filter: {input: {$range: [0, 9000]}, cond: true}}", deadline));
  }

  @Test
  void endsWithoutADeadline() {
    BsonDocument document = new BsonDocument("text", new BsonString("x".repeat(1 << 20)));
    Expression loop =
        parse("{$map: {input: {$range: [0, 100000]}, in: {$eq: ['$text', '$$this']}}}");
    assertRefused("too_costly", () -> loop.evaluate(document, Deadline.never()));
  }

  @Test
  void indexesALongArrayInALoop() {
    String spec =
        "{$let: {vars: {xs: {$range: [0, 50000]}}, in: {$sum: {$map: {input: '$$xs',"
            + " in: {$subtract: [{$size: '$$xs'}, {$arrayElemAt: ['$$xs', '$$this']}]}}}}}}";
    assertThat(evaluate(spec, Deadline.never())).isEqualTo(new BsonInt32(25_000 * 50_001));
  }

  @Test
  void knowsWhichFieldsItReads() {
    assertThat(parse("{$map: {input: '$a.b', in: ['$$this.x', '$$ROOT.c']}}").fieldsRead())
        .contains(Set.of(FieldPath.parse("a.b"), FieldPath.parse("c")));
    assertThat(parse("{$getField: 'a'}").fieldsRead()).isEmpty();
  }

  private static @Nullable BsonValue evaluate(String spec, Deadline deadline) {
    return parse(spec).evaluate(new BsonDocument(), deadline);
  }

  private static Expression parse(String spec) {
    return Expression.parse(BsonDocument.parse(spec));
  }
}
