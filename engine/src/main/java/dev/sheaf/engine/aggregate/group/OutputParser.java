package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import java.util.Map;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Reads one output of a group. Every accumulator is named here and nowhere else. */
final class OutputParser {
  private static final Expression ONE = new Expression.Literal(new BsonInt32(1));
  private static final Expression ALL = new Expression.Literal(new BsonInt64(Long.MAX_VALUE));

  private final String name;
  private final String operator;
  private final BsonValue argument;

  private OutputParser(String name, String operator, BsonValue argument) {
    this.name = name;
    this.operator = operator;
    this.argument = argument;
  }

  static Output parse(String name, BsonValue spec) {
    if (name.contains(".") || name.startsWith("$")) {
      throw invalid(
          "'%s' cannot name a group's field. Use a name without '.' or a leading '$'."
              .formatted(name));
    }
    if (!spec.isDocument() || spec.asDocument().size() != 1) {
      throw invalid(
          "The group's field '%s' must be one accumulator, such as {\"$sum\": 1}, but it is %s."
              .formatted(name, Excerpt.of(spec)));
    }
    Map.Entry<String, BsonValue> call = spec.asDocument().entrySet().iterator().next();
    return new OutputParser(name, call.getKey(), call.getValue()).output();
  }

  private Output output() {
    return switch (operator) {
      case "$sum" -> orderFree(() -> new Totals(false));
      case "$avg" -> orderFree(() -> new Totals(true));
      case "$min" -> orderFree(() -> new Extremes(false));
      case "$max" -> orderFree(() -> new Extremes(true));
      case "$stdDevPop" -> orderFree(() -> new Deviations(0));
      case "$stdDevSamp" -> orderFree(() -> new Deviations(1));
      case "$count" -> count();
      case "$mergeObjects" ->
          new Output(
              name, operator, unary(), SortOrder.NONE, (ids, deadline) -> new MergedObjects());
      case "$push" -> selecting(Selection.PRESENT, unary(), SortOrder.NONE, ALL);
      case "$addToSet" -> selecting(Selection.DISTINCT, unary(), SortOrder.NONE, ALL);
      case "$first" -> selecting(Selection.EARLIEST, unary(), SortOrder.NONE, null);
      case "$last" -> selecting(Selection.LATEST, unary(), SortOrder.NONE, null);
      case "$firstN" -> counted(Selection.EARLIEST);
      case "$lastN" -> counted(Selection.LATEST);
      case "$minN" -> counted(Selection.LEAST);
      case "$maxN" -> counted(Selection.GREATEST);
      case "$top" -> sorted(Selection.EARLIEST, false);
      case "$bottom" -> sorted(Selection.LATEST, false);
      case "$topN" -> sorted(Selection.EARLIEST, true);
      case "$bottomN" -> sorted(Selection.LATEST, true);
      default ->
          throw Refusal.badRequest(
              "unknown_operator",
              "%s, in the group's field '%s', is not a supported accumulator. The query reference lists them."
                  .formatted(operator, name));
    };
  }

  private Output orderFree(Supplier<Accumulator> accumulator) {
    return new Output(name, operator, unary(), null, (ids, deadline) -> accumulator.get());
  }

  private Output count() {
    if (!argument.isDocument() || !argument.asDocument().isEmpty()) {
      throw invalid("The accumulator $count takes {}, but got %s.".formatted(Excerpt.of(argument)));
    }
    return new OutputParser(name, "$sum", new BsonInt32(1)).output();
  }

  private Output counted(Selection selection) {
    Members members = Members.of(operator, argument, "input", "n");
    return selecting(selection, required(members, "input"), SortOrder.NONE, required(members, "n"));
  }

  private Output sorted(Selection selection, boolean counted) {
    Members members =
        counted
            ? Members.of(operator, argument, "output", "sortBy", "n")
            : Members.of(operator, argument, "output", "sortBy");
    SortOrder order =
        SortOrder.parse(members.document("sortBy").orElseThrow(() -> members.missing("sortBy")));
    return selecting(
        selection, required(members, "output"), order, counted ? required(members, "n") : null);
  }

  /** Without a count, the result is one value and not an array. */
  private Output selecting(
      Selection selection, Expression input, SortOrder order, @Nullable Expression count) {
    Expression n = count == null ? ONE : count;
    return new Output(
        name,
        operator,
        input,
        selection.isPositional() ? order : null,
        selections(selection, n, count != null));
  }

  /** The count may be computed from the fields of the group's {@code _id}. */
  private Output.Factory selections(Selection selection, Expression count, boolean givesArray) {
    if (count instanceof Expression.Literal literal) {
      long fixed = positive(literal.value());
      return (ids, deadline) -> new Selections(selection, group -> fixed, givesArray);
    }
    return (ids, deadline) ->
        new Selections(selection, group -> countFor(ids.apply(group), count, deadline), givesArray);
  }

  private long countFor(BsonValue id, Expression count, Deadline deadline) {
    BsonValue given =
        count.evaluate(id.isDocument() ? id.asDocument() : new BsonDocument(), deadline);
    return positive(given == null ? BsonNull.VALUE : given);
  }

  private long positive(BsonValue count) {
    return Members.of(operator, new BsonDocument("n", count), "n")
        .whole("n", 1, Long.MAX_VALUE)
        .orElseThrow(
            () ->
                invalid(
                    "'n' in %s is null. Give a constant, or compute it from the fields of the group's _id."
                        .formatted(operator)));
  }

  private Expression unary() {
    if (argument.isArray()) {
      throw invalid(
          "The accumulator %s takes one expression, not an array of them.".formatted(operator));
    }
    return Expression.parse(argument);
  }

  private Expression required(Members members, String field) {
    BsonValue spec = argument.asDocument().get(field);
    if (spec == null) throw members.missing(field);
    return Expression.parse(spec);
  }

  private static Refusal invalid(String detail) {
    return Refusal.badRequest("invalid_accumulator", detail);
  }
}
