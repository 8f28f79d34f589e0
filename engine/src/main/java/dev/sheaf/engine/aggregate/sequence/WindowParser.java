package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.DateUnit;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.Percentiles;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Reads one output of {@code $setWindowFields}. Every window function is named here and nowhere
 * else.
 */
final class WindowParser {
  private final SortOrder sortBy;
  private final Collation collation;
  private final String operator;
  private final BsonValue argument;
  private final @Nullable BsonDocument window;

  WindowParser(String name, BsonValue spec, SortOrder sortBy) {
    BsonDocument call =
        spec.isDocument() ? Documents.shallowCopy(spec.asDocument()) : new BsonDocument();
    BsonValue bounds = call.remove("window");
    if (call.size() != 1 || (bounds != null && !bounds.isDocument())) {
      throw WindowFunction.invalid(
          "'%s' must be one window function and an optional 'window', such as {\"$sum\": \"$n\"}, but it is %s."
              .formatted(name, Excerpt.of(spec)));
    }
    this.sortBy = sortBy;
    this.collation = sortBy.collation();
    this.operator = call.getFirstKey();
    this.argument = Objects.requireNonNull(call.get(operator));
    this.window = bounds == null ? null : bounds.asDocument();
  }

  static BsonValue constant(String what, BsonValue spec) {
    BsonValue value = Expression.parse(spec).constant();
    if (value == null) {
      throw WindowFunction.invalid(
          "%s must be a constant, but it is %s.".formatted(what, Excerpt.of(spec)));
    }
    return value;
  }

  WindowFunction parse() {
    return switch (operator) {
      case "$sum", "$avg" ->
          ofValues(
              expression(argument), values -> WindowStates.total(values, operator.equals("$avg")));
      case "$count" -> {
        Members.of(operator, argument);
        yield bounds().sliding(List.of(), partition -> (from, to) -> new BsonInt32(to - from));
      }
      case "$stdDevPop", "$stdDevSamp" ->
          ofValues(
              expression(argument),
              values -> new Comoments(values, values, operator.endsWith("Samp"), true));
      case "$covariancePop", "$covarianceSamp" -> covariance();
      case "$min", "$max" ->
          ofValues(
              expression(argument),
              values ->
                  WindowStates.single(
                      WindowStates.extremes(values, collation, operator.equals("$max"), 1)));
      case "$minN", "$maxN" ->
          ofValues(
              part("input", "input", "n"),
              count(),
              (values, count) ->
                  WindowStates.extremes(values, collation, operator.equals("$maxN"), count));
      case "$first", "$last" ->
          ofValues(
              expression(argument),
              values ->
                  WindowStates.single(WindowStates.ends(values, operator.equals("$last"), 1)));
      case "$firstN", "$lastN" ->
          ofValues(
              part("input", "input", "n"),
              count(),
              (values, count) -> WindowStates.ends(values, operator.equals("$lastN"), count));
      case "$top", "$bottom", "$topN", "$bottomN" -> ranked();
      case "$push", "$addToSet" -> {
        Expression input = expression(argument);
        yield bounds()
            .sliding(
                List.of(input),
                partition ->
                    operator.equals("$push")
                        ? WindowStates.all(partition.raw(input))
                        : WindowStates.distinct(partition.raw(input), collation));
      }
      case "$median", "$percentile" -> {
        Percentiles wanted = Percentiles.parse(operator, argument);
        Expression input = expression(wanted.input());
        yield bounds()
            .sliding(
                List.of(input),
                partition -> new SlidingPercentiles(partition.of(input), partition.size(), wanted));
      }
      case "$derivative", "$integral" -> calculus();
      default -> ofWholePartition();
    };
  }

  private WindowFunction ofWholePartition() {
    WindowFunction function =
        switch (operator) {
          case "$rank", "$denseRank", "$documentNumber" -> {
            Members.of(operator, argument);
            yield RowFunctions.rank(operator, sortField(), sortBy);
          }
          case "$shift" -> shift();
          case "$locf" -> RowFunctions.lastObserved(expression(argument));
          case "$linearFill" -> RowFunctions.interpolated(expression(argument), sortField());
          case "$expMovingAvg" -> movingAverage();
          default ->
              throw new Refusal(
                      ErrorCode.UNKNOWN_OPERATOR,
                      "%s is not a window function. docs/windows.md lists them."
                          .formatted(operator))
                  .because(Flaw.UNKNOWN_VALUE);
        };
    if (window != null) {
      throw WindowFunction.invalid("%s takes no 'window'. Leave it out.".formatted(operator));
    }
    if (sortBy.isEmpty() && !operator.equals("$locf")) {
      throw WindowFunction.invalid("%s needs a sortBy.".formatted(operator));
    }
    return function;
  }

  private WindowFunction shift() {
    Members members = Members.of(operator, argument, "output", "by", "default");
    long by =
        members
            .whole("by", Integer.MIN_VALUE, Integer.MAX_VALUE)
            .orElseThrow(() -> members.missing("by"));
    return RowFunctions.shifted(
        part("output", "output", "by", "default"),
        by,
        constant("The default of $shift", members.value("default").orElse(BsonNull.VALUE)));
  }

  private WindowFunction movingAverage() {
    Members members = Members.of(operator, argument, "input", "N", "alpha");
    Optional<BsonValue> alpha =
        members
            .whole("N", 1, Long.MAX_VALUE)
            .<BsonValue>map(count -> new BsonDouble(2 / (count + 1.0)))
            .or(
                () ->
                    members
                        .value("alpha")
                        .filter(
                            given ->
                                Arithmetic.isNumber(given)
                                    && Arithmetic.doubleOf(given) > 0
                                    && Arithmetic.doubleOf(given) < 1));
    if (alpha.isEmpty() || argument.asDocument().size() != 2) {
      throw WindowFunction.invalid(
          "$expMovingAvg takes 'input', and either 'N' or an 'alpha' between 0 and 1.");
    }
    return RowFunctions.smoothed(
        part("input", "input", "N", "alpha"), new BsonDouble(Arithmetic.doubleOf(alpha.get())));
  }

  private WindowFunction covariance() {
    Expression pair = expression(argument);
    return ofValues(
        pair,
        values ->
            new Comoments(
                row -> itemOf(values.apply(row), 0),
                row -> itemOf(values.apply(row), 1),
                operator.endsWith("Samp"),
                false));
  }

  private static BsonValue itemOf(BsonValue pair, int index) {
    return pair instanceof BsonArray items && items.size() == 2 ? items.get(index) : BsonNull.VALUE;
  }

  private WindowFunction ranked() {
    boolean isCounted = operator.endsWith("N");
    String[] fields =
        isCounted ? new String[] {"output", "sortBy", "n"} : new String[] {"output", "sortBy"};
    Members members = Members.of(operator, argument, fields);
    SortOrder order =
        SortOrder.parse(
            members.document("sortBy").orElseThrow(() -> members.missing("sortBy")), collation);
    Expression output = part("output", fields);
    Expression sorted = RowFunctions.fieldsOf(order);
    long count = isCounted ? count() : 1;
    return bounds()
        .sliding(
            List.of(output, sorted),
            partition -> {
              WindowFunction.WindowState some =
                  WindowStates.ranked(
                      partition.of(output),
                      RowFunctions.keysOf(partition, sorted, order),
                      operator.startsWith("$bottom"),
                      count);
              return isCounted ? some : WindowStates.single(some);
            });
  }

  private WindowFunction calculus() {
    Expression input = part("input", "input", "unit");
    DateUnit unit =
        Members.of(operator, argument, "input", "unit")
            .string("unit")
            .map(name -> DateUnit.named(operator, name))
            .orElse(null);
    if (unit != null && unit.millis() == 0) {
      throw WindowFunction.invalid(
          "The 'unit' of %s must be a week or shorter, since months vary in length."
              .formatted(operator));
    }
    if (window == null && operator.equals("$derivative")) {
      throw WindowFunction.invalid("$derivative needs a 'window'.");
    }
    Expression field = sortField();
    return bounds()
        .sliding(
            List.of(input, field),
            partition -> {
              Curve curve = new Curve(operator, partition.of(field), partition.of(input), unit);
              return operator.equals("$derivative") ? curve::slope : curve.area();
            });
  }

  private WindowFunction ofValues(
      Expression input, Function<IntFunction<BsonValue>, WindowFunction.WindowState> state) {
    return bounds().sliding(List.of(input), partition -> state.apply(partition.of(input)));
  }

  private WindowFunction ofValues(
      Expression input,
      long count,
      BiFunction<IntFunction<BsonValue>, Long, WindowFunction.WindowState> state) {
    return ofValues(input, values -> state.apply(values, count));
  }

  private WindowBounds bounds() {
    return WindowBounds.parse(window == null ? new BsonDocument() : window, sortBy);
  }

  private Expression sortField() {
    if (sortBy.fields().size() != 1) {
      throw WindowFunction.invalid("%s needs a sortBy of exactly one field.".formatted(operator));
    }
    return new Expression.FieldReference(sortBy.fields().get(0).path());
  }

  private long count() {
    BsonValue count =
        constant("'n' in " + operator, argument.asDocument().get("n", BsonNull.VALUE));
    Members members = Members.of(operator, new BsonDocument("n", count), "n");
    return members.whole("n", 1, Long.MAX_VALUE).orElseThrow(() -> members.missing("n"));
  }

  private Expression part(String name, String... known) {
    Members members = Members.of(operator, argument, known);
    BsonValue spec = argument.asDocument().get(name);
    if (spec == null) throw members.missing(name);
    return expression(spec);
  }

  private Expression expression(BsonValue spec) {
    return Expression.parse(spec, collation);
  }
}
