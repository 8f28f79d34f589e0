package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.InternalOperators;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Writes a group under a collation as a plain group of collation keys, and a stage that gives the
 * values back.
 */
final class CollatedGroup {
  private static final String ID = HiddenFields.named("id");
  private static final BsonValue VALUE = new BsonString("$$value");

  private final BsonDocument outputs = new BsonDocument();
  private final BsonDocument shown = new BsonDocument("_id", new BsonString("$_id"));

  private CollatedGroup(BsonDocument given) {
    Documents.forEach(given, (name, call) -> add(name, call.asDocument()));
  }

  /**
   * Both take an argument that has been parsed once, and so is well-formed. A group's first row
   * spells its key.
   */
  static List<Stage> group(BsonDocument spec, Collation collation) {
    BsonDocument given = Documents.shallowCopy(spec);
    BsonValue key = Objects.requireNonNull(given.remove("_id"));
    CollatedGroup group = new CollatedGroup(given);
    if (!(Expression.parse(key) instanceof Expression.Literal)) {
      // As without a collation, a key object of one field has null for a missing value.
      key =
          key instanceof BsonDocument object
                  && object.size() == 1
                  && !object.getFirstKey().startsWith("$")
              ? Documents.mapValues(object, (name, value) -> orNull(value))
              : orNull(key);
      group.outputs.put(ID, new BsonDocument("$first", key));
      group.shown.put("_id", new BsonString("$" + ID));
      key = keyOf(key);
    }
    return List.of(
        GroupParser.parse("$group", group.outputs.append("_id", key), collation),
        Stage.Reshape.parse("$project", group.shown, collation));
  }

  static List<Stage> bucket(BsonDocument spec, Collation collation) {
    CollatedGroup group =
        new CollatedGroup(spec.getDocument("output", GroupParser.counter("count")));
    return List.of(
        GroupParser.parse(
            "$bucket", Documents.shallowCopy(spec).append("output", group.outputs), collation),
        Stage.Reshape.parse("$project", group.shown, collation),
        new Stage.Sort(
            SortOrder.parse(new BsonDocument("_id", new BsonInt32(1)), collation), false));
  }

  private void add(String name, BsonDocument call) {
    String operator = call.getFirstKey();
    BsonValue argument = Objects.requireNonNull(call.get(operator));
    BsonValue result = new BsonString("$" + name);
    if (argument instanceof BsonDocument parts
        && operator.endsWith("N")
        && !Expression.parse(parts.get("n", BsonNull.VALUE))
            .fieldsRead()
            .equals(Optional.of(Set.of()))) {
      throw new Refusal(
          ErrorCode.INVALID_ACCUMULATOR,
          "Under a collation, 'n' in %s must be a constant.".formatted(operator));
    }
    switch (operator) {
      case "$min", "$max" -> {
        argument = paired(argument);
        result = new BsonDocument("$last", result);
      }
      case "$minN", "$maxN" -> {
        argument =
            Documents.mapValues(
                argument.asDocument(),
                (part, value) -> part.equals("input") ? paired(value) : value);
        result =
            new BsonDocument(
                "$map",
                new BsonDocument("input", result)
                    .append("in", new BsonDocument("$last", new BsonString("$$this"))));
      }
      case "$addToSet" -> result = new BsonDocument("$setUnion", new BsonArray(List.of(result)));
      default -> {}
    }
    outputs.put(name, new BsonDocument(operator, argument));
    shown.put(name, result);
  }

  /**
   * A value after its key, so that pairs compare as the collation has it. Null and missing stay
   * null.
   */
  private static BsonValue paired(BsonValue value) {
    BsonValue isPresent =
        new BsonDocument("$ne", new BsonArray(List.of(orNull(VALUE), BsonNull.VALUE)));
    BsonValue pair =
        new BsonDocument(
            "$cond",
            new BsonArray(
                List.of(isPresent, new BsonArray(List.of(keyOf(VALUE), VALUE)), BsonNull.VALUE)));
    return new BsonDocument(
        "$let", new BsonDocument("vars", new BsonDocument("value", value)).append("in", pair));
  }

  private static BsonValue orNull(BsonValue value) {
    return new BsonDocument("$ifNull", new BsonArray(List.of(value, BsonNull.VALUE)));
  }

  private static BsonValue keyOf(BsonValue value) {
    return new BsonDocument(InternalOperators.COLLATION_KEY, new BsonArray(List.of(value)));
  }
}
