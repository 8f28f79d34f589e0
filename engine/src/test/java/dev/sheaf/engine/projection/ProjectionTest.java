package dev.sheaf.engine.projection;

import static dev.sheaf.engine.expression.Example.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.expression.Example;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.FieldPath;
import java.io.IOException;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ProjectionTest {
  static List<Example> examples() throws IOException {
    return Example.load(ProjectionTest.class, "find", "stages");
  }

  @ParameterizedTest
  @MethodSource("examples")
  void answersAsMongoDbDoes(Example example) {
    example.check(
        document -> parse(json(example.request()).asDocument()).apply(document, Deadline.never()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {$project: {a: 1}}             | a.b | true
          {$project: {a: 1}}             | _id | true
          {$project: {a: 1}}             | b   | false
          {$project: {a: '$b'}}          | a   | false
          {$addFields: {a: 1}}           | b   | true
          {$addFields: {'a.b': 1}}       | a.c | false
          {$unset: 'a'}                  | a   | false
          {projection: {a: {$slice: 1}}} | a   | false
          """)
  void vouchesOnlyForFieldsThatItLeavesAlone(String spec, String path, boolean preserved) {
    assertThat(parse(BsonDocument.parse(spec)).preserves(FieldPath.parse(path)))
        .isEqualTo(preserved);
  }

  @Test
  void givesTheExpressionOnlyOfAWholeField() {
    Projection stage = parse(BsonDocument.parse("{$addFields: {a: '$x', 'b.c': '$x'}}"));
    assertThat(stage.fateOf("a"))
        .isEqualTo(
            new Projection.FieldFate.ComputedField(
                new Expression.FieldReference(FieldPath.parse("x"))));
    assertThat(stage.fateOf("b")).isNotInstanceOf(Projection.FieldFate.ComputedField.class);
  }

  private static Projection parse(BsonDocument request) {
    BsonValue spec = request.values().iterator().next();
    return switch (request.getFirstKey()) {
      case "$project" -> Projection.forProjectStage(spec.asDocument(), Collation.SIMPLE);
      case "$addFields" -> Projection.forAddFields(spec.asDocument(), Collation.SIMPLE);
      case "$unset" -> Projection.forUnset(spec);
      default ->
          Projection.forFind(
              spec.asDocument(),
              Filter.parse(request.getDocument("filter", new BsonDocument())),
              Collation.SIMPLE);
    };
  }
}
