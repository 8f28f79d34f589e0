package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.Percentiles;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Reads one output of a group. Every accumulator is named here and nowhere else. */
final class GroupOutputParser {

  private static final Expression ALL = new Expression.Literal(new BsonInt64(Long.MAX_VALUE));

  private final String name;
  private final String operator;
  private final BsonValue argument;
  private final Collation collation;

  private GroupOutputParser(String name, String operator, BsonValue argument, Collation collation) {
    this.collation = collation;
    this.name = name;
    this.operator = operator;
    this.argument = argument;
  }

  static GroupOutput parse(String name, BsonValue spec, Collation collation) {
    if (name.contains(".") || name.startsWith("$")) {
      throw invalid(
          name.contains(".") ? Flaw.DOT_IN_NAME : Flaw.DOLLAR_IN_NAME,
          "'%s' cannot name a group's field. Use a name without '.' or a leading '$'."
              .formatted(name));
    }
    if (!spec.isDocument() || spec.asDocument().size() != 1) {
      throw invalid(
          spec.isDocument() && !spec.asDocument().isEmpty() ? Flaw.WRONG_COUNT : Flaw.NOT_OBJECT,
          "The group's field '%s' must be one accumulator, such as {\"$sum\": 1}, but it is %s."
              .formatted(name, Excerpt.of(spec)));
    }
    Map.Entry<String, BsonValue> call = spec.asDocument().entrySet().iterator().next();
    return new GroupOutputParser(name, call.getKey(), call.getValue(), collation).output();
  }

  private GroupOutput output() {
    return switch (operator) {
      case "$sum" -> orderFree(() -> new SumAccumulator(false));
      case "$avg" -> orderFree(() -> new SumAccumulator(true));
      case "$min" -> orderFree(() -> new MinMaxAccumulator(false));
      case "$max" -> orderFree(() -> new MinMaxAccumulator(true));
      case "$stdDevPop" -> orderFree(() -> new StdDevAccumulator(0));
      case "$stdDevSamp" -> orderFree(() -> new StdDevAccumulator(1));
      case "$count" -> count();
      case "$median", "$percentile" -> percentiles();
      case "$mergeObjects" ->
          new GroupOutput(
              name, operator, unary(), SortOrder.NONE, context -> new MergeObjectsAccumulator());
      case "$push" -> selecting(ValueSelection.PRESENT, unary(), SortOrder.NONE, ALL);
      case "$addToSet" ->
          new GroupOutput(
              name, operator, unary(), null, context -> new SetAccumulator(false, context));
      case "$first" -> selecting(ValueSelection.EARLIEST, unary(), SortOrder.NONE, null);
      case "$last" -> selecting(ValueSelection.LATEST, unary(), SortOrder.NONE, null);
      case "$firstN" -> counted(ValueSelection.EARLIEST);
      case "$lastN" -> counted(ValueSelection.LATEST);
      case "$minN" -> counted(ValueSelection.LEAST);
      case "$maxN" -> counted(ValueSelection.GREATEST);
      case "$top" -> sorted(ValueSelection.EARLIEST, false);
      case "$bottom" -> sorted(ValueSelection.LATEST, false);
      case "$topN" -> sorted(ValueSelection.EARLIEST, true);
      case "$bottomN" -> sorted(ValueSelection.LATEST, true);
      default ->
          throw new Refusal(
                  ErrorCode.UNKNOWN_OPERATOR,
                  "%s, in the group's field '%s', is not a supported accumulator. The query reference lists them."
                      .formatted(operator, name))
              .because(Flaw.UNKNOWN_ACCUMULATOR);
    };
  }

  private GroupOutput orderFree(Supplier<Accumulator> accumulator) {
    return new GroupOutput(name, operator, unary(), null, context -> accumulator.get());
  }

  private GroupOutput percentiles() {
    Percentiles wanted = Percentiles.parse(operator, argument);
    return new GroupOutput(
        name,
        operator,
        Expression.parse(wanted.input(), collation),
        null,
        context -> new PercentileAccumulator(wanted));
  }

  private GroupOutput count() {
    if (!argument.isDocument() || !argument.asDocument().isEmpty()) {
      throw invalid(
          argument.isArray() ? Flaw.WRONG_TYPE : Flaw.NOT_OBJECT,
          "The accumulator $count takes {}, but got %s.".formatted(Excerpt.of(argument)));
    }
    return new GroupOutputParser(name, "$sum", new BsonInt32(1), collation).output();
  }

  private GroupOutput counted(ValueSelection selection) {
    Members members = Members.of(operator, argument, "input", "n");
    return selecting(selection, required(members, "input"), SortOrder.NONE, required(members, "n"));
  }

  private GroupOutput sorted(ValueSelection selection, boolean counted) {
    Members members =
        counted
            ? Members.of(operator, argument, "output", "sortBy", "n")
            : Members.of(operator, argument, "output", "sortBy");
    SortOrder order =
        SortOrder.parse(
            members.document("sortBy").orElseThrow(() -> members.missing("sortBy")), collation);
    return selecting(
        selection, required(members, "output"), order, counted ? required(members, "n") : null);
  }

  /** Without a count, the result is one value and not an array. */
  private GroupOutput selecting(
      ValueSelection selection, Expression input, SortOrder order, @Nullable Expression count) {
    if (count != null) {
      return new GroupOutput(
          name, operator, input, selection.isPositional() ? order : null, lists(selection, count));
    }
    Leaders.Contest contest = new Leaders.Contest(order, selection.prefersGreaterKeys());
    return new GroupOutput(
        name, operator, input, order, context -> new LeaderAccumulator(contest, context.leaders()));
  }

  /** The count may be computed from the fields of the group's {@code _id}. */
  private Function<GroupOutput.TableContext, Accumulator> lists(
      ValueSelection selection, Expression count) {
    if (count instanceof Expression.Literal literal) {
      long fixed = positive(literal.value());
      return context -> new ListAccumulator(selection, group -> fixed, context.deadline());
    }
    return context ->
        new ListAccumulator(
            selection,
            group -> countFor(context.idOfGroup().apply(group), count, context.deadline()),
            context.deadline());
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
                    Flaw.NOT_NUMBER,
                    "'n' in %s is null. Give a constant, or compute it from the fields of the group's _id."
                        .formatted(operator)));
  }

  private Expression unary() {
    if (argument.isArray()) {
      throw invalid(
          Flaw.WRONG_TYPE,
          "The accumulator %s takes one expression, not an array of them.".formatted(operator));
    }
    return Expression.parse(argument, collation);
  }

  private Expression required(Members members, String field) {
    BsonValue spec = argument.asDocument().get(field);
    if (spec == null) throw members.missing(field);
    return Expression.parse(spec, collation);
  }

  private static Refusal invalid(Flaw flaw, String detail) {
    return new Refusal(ErrorCode.INVALID_ACCUMULATOR, detail).because(flaw).at("accumulator");
  }
}
