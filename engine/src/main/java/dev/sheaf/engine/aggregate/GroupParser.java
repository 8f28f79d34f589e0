package dev.sheaf.engine.aggregate;

import static dev.sheaf.engine.aggregate.StageParser.invalid;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.aggregate.group.Aggregation;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.BucketBoundaries;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonValue;

/** Parses {@code $group}, {@code $bucket}, {@code $count} and {@code $sortByCount}. */
final class GroupParser {
  private GroupParser() {}

  static Stage.Group parse(String name, BsonValue spec, Collation collation) {
    Aggregation aggregation =
        switch (name) {
          case "$count" -> count(spec);
          case "$sortByCount" ->
              Aggregation.parse(name, computed(name, spec, collation), counter("count"), collation);
          case "$bucket" -> bucket(spec, collation);
          default -> group(spec.asDocument(), collation);
        };
    return new Stage.Group(spec, aggregation, List.of());
  }

  private static Aggregation group(BsonDocument spec, Collation collation) {
    BsonDocument outputs = Documents.shallowCopy(spec);
    BsonValue key = outputs.remove("_id");
    if (key == null) {
      throw invalid(
          Flaw.MISSING_FIELD, "$group needs an _id. Use \"_id\": null for a single group.");
    }
    if (key.isDocument()
        && !isOperator(key)
        && key.asDocument().values().stream()
            .anyMatch(part -> Arithmetic.isNumber(part) || part.isBoolean())) {
      throw invalid(
          Flaw.NOT_EXPRESSION,
          "The _id of $group is not a projection, but it is %s. Write {\"a\": \"$a\"} for a field, or use $literal."
              .formatted(Excerpt.of(key)));
    }
    return Aggregation.parse("$group", Expression.parse(key, collation), outputs, collation);
  }

  private static Aggregation count(BsonValue name) {
    if (!name.isString()) {
      throw invalid(
          Flaw.NOT_STRING,
          "$count takes the name of a field, but got %s.".formatted(Excerpt.of(name)));
    }
    return Aggregation.parse(
        "$count",
        new Expression.Literal(BsonNull.VALUE),
        counter(StageParser.fieldName("$count", name.asString().getValue())),
        Collation.SIMPLE);
  }

  private static Aggregation bucket(BsonValue spec, Collation collation) {
    Members members = Members.of("$bucket", spec, "groupBy", "boundaries", "default", "output");
    BsonValue groupBy = members.value("groupBy").orElseThrow(() -> members.missing("groupBy"));
    BsonArray bounds = members.array("boundaries").orElseThrow(() -> members.missing("boundaries"));
    BsonValue otherwise = spec.asDocument().get("default");
    List<BsonValue> boundaries = bounds.stream().map(GroupParser::constant).toList();
    BsonValue bucket = otherwise == null ? null : constant(otherwise);
    Expression key =
        new BucketBoundaries(
                computed("'groupBy' in $bucket", groupBy, collation), boundaries, bucket, collation)
            .asCall(spec);
    return Aggregation.parse(
        "$bucket", key, members.document("output").orElse(counter("count")), collation);
  }

  static BsonDocument counter(String name) {
    return new BsonDocument(name, new BsonDocument("$sum", new BsonInt32(1)));
  }

  static Expression computed(String owner, BsonValue spec, Collation collation) {
    if (isOperator(spec) || (spec.isString() && spec.asString().getValue().startsWith("$"))) {
      return Expression.parse(spec, collation);
    }
    throw invalid(
        Flaw.NOT_EXPRESSION,
        "%s takes a path such as \"$status\" or an operator, but got %s."
            .formatted(owner, Excerpt.of(spec)));
  }

  private static boolean isOperator(BsonValue spec) {
    return spec.isDocument()
        && !spec.asDocument().isEmpty()
        && spec.asDocument().getFirstKey().startsWith("$");
  }

  private static BsonValue constant(BsonValue spec) {
    BsonValue value = Expression.parse(spec).constant();
    if (value == null) {
      throw invalid(
          Flaw.NOT_CONSTANT,
          "The boundaries and the default of $bucket must be constants, but one is %s."
              .formatted(Excerpt.of(spec)));
    }
    return value;
  }
}
