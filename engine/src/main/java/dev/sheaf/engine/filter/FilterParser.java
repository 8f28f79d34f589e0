package dev.sheaf.engine.filter;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.InternalOperators;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Parses a filter's logical operators, and keeps the tree in normal form. */
final class FilterParser {
  private FilterParser() {}

  /** {@code collation} is for its expressions. */
  static Filter parse(BsonDocument filter, Collation collation) {
    List<Filter> clauses = new ArrayList<>();
    Documents.forEach(filter, (name, argument) -> clauses.add(clause(name, argument, collation)));
    return Filter.allOf(clauses);
  }

  static boolean isLogical(String operator) {
    return switch (operator) {
      case "$and",
          "$or",
          "$nor",
          "$expr",
          "$jsonSchema",
          "$comment",
          "$alwaysTrue",
          "$alwaysFalse" ->
          true;
      default -> false;
    };
  }

  private static Filter clause(String name, BsonValue argument, Collation collation) {
    if (!name.startsWith("$") || ConditionParser.isReferenceField(name)) {
      return ConditionParser.parse(FieldPath.parseLenient(name), argument);
    }
    return switch (name) {
      case "$and" -> allOf(clauses(name, argument, collation));
      case "$or" -> anyOf(clauses(name, argument, collation));
      case "$nor" -> not(anyOf(clauses(name, argument, collation)));
      case "$expr" -> new Filter.Expr(Expression.parse(argument, collation));
      case "$text" ->
          new Filter.Expr(
              Expression.parse(new BsonDocument(InternalOperators.TEXT_MATCH, argument)));
      case "$jsonSchema" -> new Filter.Expr(SchemaParser.asExpression(argument));
      case "$comment" -> Filter.all();
      case "$alwaysTrue", "$alwaysFalse" -> {
        if (WholeNumbers.exact(argument).orElse(0) != 1) throw invalid(name, "1", argument);
        yield name.equals("$alwaysTrue") ? Filter.all() : Filter.none();
      }
      default ->
          throw new Refusal(
              ErrorCode.UNKNOWN_OPERATOR,
              "%s is not supported at the top of a filter. Use a field's name, $and, $or, $nor, $expr, $jsonSchema or $text."
                  .formatted(name));
    };
  }

  private static List<Filter> clauses(String operator, BsonValue argument, Collation collation) {
    if (!argument.isArray()
        || argument.asArray().isEmpty()
        || !argument.asArray().stream().allMatch(BsonValue::isDocument)) {
      throw invalid(operator, "an array of one or more filters", argument);
    }
    return argument.asArray().stream()
        .map(clause -> parse(clause.asDocument(), collation))
        .toList();
  }

  /**
   * Merges a long run of negations, so that many {@code $ne} clauses cost what one {@code $nin}
   * does.
   */
  private static Filter allOf(List<Filter> filters) {
    List<Filter> clauses = new ArrayList<>();
    List<Filter> negated = new ArrayList<>();
    for (Filter clause : Filter.allOf(filters).conjuncts()) {
      if (clause instanceof Filter.Not not && !clause.hasExpr()) {
        negated.add(not.clause());
      } else {
        moveNegations(negated, clauses);
        clauses.add(clause);
      }
    }
    moveNegations(negated, clauses);
    return Filter.allOf(clauses);
  }

  private static void moveNegations(List<Filter> negated, List<Filter> clauses) {
    if (negated.size() >= LongLists.MIN_CLAUSES) clauses.add(not(anyOf(negated)));
    else negated.forEach(each -> clauses.add(new Filter.Not(each)));
    negated.clear();
  }

  /** Equalities on one field become one {@code $in}, which is searched instead of scanned. */
  static Filter anyOf(List<Filter> filters) {
    if (filters.size() == 1) return filters.get(0);
    List<Filter> clauses = new ArrayList<>();
    Map<FieldPath, List<BsonValue>> equalities = new LinkedHashMap<>();
    for (Filter filter : filters) {
      for (Filter clause : filter instanceof Filter.Or or ? or.clauses() : List.of(filter)) {
        if (clause instanceof Filter.Field field && !valuesOf(field.condition()).isEmpty()) {
          equalities
              .computeIfAbsent(field.path(), path -> new ArrayList<>())
              .addAll(valuesOf(field.condition()));
        } else {
          clauses.add(clause);
        }
      }
    }
    equalities.forEach((path, values) -> clauses.add(ConditionParser.oneOf(path, values)));
    if (clauses.contains(Filter.all())) return Filter.all();
    return clauses.size() == 1 ? clauses.get(0) : new Filter.Or(List.copyOf(clauses));
  }

  static Filter not(Filter filter) {
    if (filter.equals(Filter.all())) return Filter.none();
    return filter.equals(Filter.none()) ? Filter.all() : new Filter.Not(filter);
  }

  private static List<BsonValue> valuesOf(Condition condition) {
    if (condition instanceof Condition.In in) return in.values();
    return condition instanceof Condition.Compare compare && compare.op() == Comparison.EQ
        ? List.of(compare.operand())
        : List.of();
  }

  static Refusal invalid(String operator, String expected, BsonValue argument) {
    return new Refusal(
            ErrorCode.INVALID_FILTER,
            "%s takes %s, but got %s.".formatted(operator, expected, Excerpt.of(argument)))
        .within(operator);
  }
}
