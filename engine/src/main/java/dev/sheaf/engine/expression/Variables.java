package dev.sheaf.engine.expression;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.text.TextSearch;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.MemberFinder;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.bson.BsonArray;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Variables that have one value for a whole query: those of {@code let}, and {@code $$NOW}. Binding
 * writes their values into the query's text, so that all shards agree, and a filter can be targeted
 * by them.
 *
 * @param replacements the expression to write for a variable, given the path that follows its name
 */
public record Variables(Map<String, Function<Optional<FieldPath>, BsonValue>> replacements) {
  public static final Variables NONE = new Variables(Map.of());

  private static final BsonValue MISSING = new BsonString("$$REMOVE");

  /** {@code $$NOW} alone. */
  public static Variables at(long nowMillis) {
    return NONE.with("NOW", new BsonDateTime(nowMillis));
  }

  /** With a request's {@code let}, whose expressions may use the variables before them. */
  public Variables with(BsonDocument let, Collation collation, Deadline deadline) {
    Variables all = this;
    for (Map.Entry<String, BsonValue> variable : let.entrySet()) {
      Expression expression = Expression.parse(all.inExpression(variable.getValue()), collation);
      if (!expression.fieldsRead().equals(Optional.of(Set.of()))) {
        throw new Refusal(
                ErrorCode.INVALID_EXPRESSION,
                "'%s' in let reads a document, but there is none yet. For a string that starts with '$', use $literal."
                    .formatted(variable.getKey()))
            .because(Flaw.NOT_CONSTANT);
      }
      all =
          all.with(
              checkedName(variable.getKey()), expression.evaluate(new BsonDocument(), deadline));
    }
    return all;
  }

  /** Null is a missing value. */
  public Variables with(String name, @Nullable BsonValue value) {
    return with(
        name,
        path -> {
          BsonValue reached =
              value == null || path.isEmpty()
                  ? value
                  : PathReader.read(value, path.get(), MemberFinder.PLAIN);
          return reached == null ? MISSING : new BsonDocument("$literal", reached);
        });
  }

  /**
   * Variables that each stand for a field, so that a query can be parsed before their values are
   * known.
   */
  public static Variables asFields(Collection<String> names) {
    Variables all = NONE;
    for (String name : names) all = all.with(checkedName(name), path -> new BsonString("$" + name));
    return all;
  }

  private Variables with(String name, Function<Optional<FieldPath>, BsonValue> replacement) {
    Map<String, Function<Optional<FieldPath>, BsonValue>> more = new HashMap<>(replacements);
    more.put(name, replacement);
    return new Variables(more);
  }

  public static String checkedName(String name) {
    return ExpressionParser.checkedName(name);
  }

  /** In a filter, only {@code $expr} sees variables. Elsewhere {@code "$$a"} is a string. */
  public BsonDocument inFilter(BsonDocument filter) {
    return Documents.mapValues(
        filter,
        (name, argument) ->
            switch (name) {
              case "$expr" -> inExpression(argument);
              case "$and", "$or", "$nor" -> inObjects(argument, this::inFilter);
              default -> argument;
            });
  }

  /** A find's projection, whose {@code $elemMatch} takes a filter. */
  public BsonDocument inProjection(BsonDocument projection) {
    return Documents.mapValues(
        projection,
        (name, rule) ->
            rule instanceof BsonDocument object && object.containsKey("$elemMatch")
                ? rule
                : inExpression(rule));
  }

  public BsonArray inPipeline(BsonArray stages) {
    return inObjects(stages, stage -> Documents.mapValues(stage, this::inStage)).asArray();
  }

  public BsonValue inExpression(BsonValue spec) {
    if (spec instanceof BsonString text) {
      return text.getValue().startsWith("$$") ? replaced(text) : text;
    }
    if (spec instanceof BsonArray items) {
      return new BsonArray(items.stream().map(this::inExpression).toList());
    }
    return spec instanceof BsonDocument object ? Documents.mapValues(object, this::inMember) : spec;
  }

  private BsonValue replaced(BsonString reference) {
    String[] parts = reference.getValue().substring(2).split("\\.", 2);
    Function<Optional<FieldPath>, BsonValue> replacement = replacements.get(parts[0]);
    return replacement == null
        ? reference
        : replacement.apply(
            parts.length == 1 ? Optional.empty() : Optional.of(FieldPath.parse(parts[1])));
  }

  private BsonValue inMember(String name, BsonValue argument) {
    if (name.equals("$literal") || name.equals(TextSearch.SCORE)) return argument;
    if (!(argument instanceof BsonDocument parts)) return inExpression(argument);
    Collection<String> own =
        switch (name) {
          case "$let" -> namesIn(parts.get("vars"));
          case "$map", "$filter" ->
              List.of(parts.get("as") instanceof BsonString item ? item.getValue() : "this");
          case "$reduce" -> List.of("this", "value");
          default -> List.of();
        };
    if (own.isEmpty()) return inExpression(argument);
    return Documents.mapValues(
        parts,
        (part, value) ->
            (part.equals("in") || part.equals("cond") ? without(own) : this).inExpression(value));
  }

  private BsonValue inStage(String stage, BsonValue argument) {
    if (!(argument instanceof BsonDocument parts)) return inExpression(argument);
    return switch (stage) {
      case "$match" -> inFilter(parts);
      case "$geoNear" ->
          Documents.mapValues(
              parts,
              (name, value) ->
                  name.equals("query") && value instanceof BsonDocument filter
                      ? inFilter(filter)
                      : inExpression(value));
      case "$facet" ->
          Documents.mapValues(
              parts,
              (name, branch) -> branch instanceof BsonArray stages ? inPipeline(stages) : branch);
      case "$lookup", "$unionWith", "$graphLookup", "$merge" ->
          Documents.mapValues(parts, (name, value) -> inJoin(stage, parts, name, value));
      default -> inExpression(parts);
    };
  }

  private BsonValue inJoin(String stage, BsonDocument parts, String name, BsonValue value) {
    if (name.equals("restrictSearchWithMatch") && value instanceof BsonDocument filter) {
      return inFilter(filter);
    }
    if (!(name.equals("pipeline") || name.equals("whenMatched"))
        || !(value instanceof BsonArray stages)) {
      return inExpression(value);
    }
    Variables inner = without(namesIn(parts.get("let")));
    return (stage.equals("$merge") ? inner.without(List.of("new")) : inner).inPipeline(stages);
  }

  public Variables without(Collection<String> hidden) {
    Map<String, Function<Optional<FieldPath>, BsonValue>> rest = new HashMap<>(replacements);
    rest.keySet().removeAll(hidden);
    return new Variables(rest);
  }

  private static Collection<String> namesIn(@Nullable BsonValue definitions) {
    return definitions instanceof BsonDocument object ? object.keySet() : List.of();
  }

  /** Whatever is malformed stays as it is, for the parser to refuse. */
  private static BsonValue inObjects(BsonValue array, UnaryOperator<BsonDocument> bind) {
    if (!(array instanceof BsonArray items)) return array;
    return new BsonArray(
        items.stream()
            .map(item -> item instanceof BsonDocument object ? bind.apply(object) : item)
            .toList());
  }
}
