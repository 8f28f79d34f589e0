package dev.sheaf.engine.filter;

import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.InternalOperators;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.text.TextSearch;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.MemberFinder;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A filter in normal form. No {@link And} holds an {@code And}, no {@link Or} an {@code Or}, and
 * neither has just one clause. Every negative operator ({@code $ne}, {@code $nin}, {@code $nor},
 * {@code $exists: false}) is a {@link Not}, and {@code $all} is an {@code And}.
 */
public sealed interface Filter {
  static Filter all() {
    return new And(List.of());
  }

  static Filter none() {
    return new Or(List.of());
  }

  record And(List<Filter> clauses) implements Filter {}

  record Or(List<Filter> clauses) implements Filter {}

  record Not(Filter clause) implements Filter {}

  /**
   * Holds if any value that the path reaches meets the condition. So where the path crosses an
   * array, two of these in an {@link And} may be met by different items.
   */
  record Field(FieldPath path, Condition condition) implements Filter {}

  /** {@code $expr}: holds if the expression is true of the whole document. */
  record Expr(Expression expression) implements Filter {}

  /** A field that must equal a value. */
  record Equality(FieldPath path, BsonValue value) {}

  static Filter parse(BsonDocument filter) {
    return parse(filter, Collation.SIMPLE);
  }

  static Filter parse(BsonDocument filter, Collation collation) {
    return CollatedFilter.of(FilterParser.parse(filter, collation), collation);
  }

  /**
   * The text of a filter for the documents that equal any of the values at a path. None is taken as
   * a pattern or an operator.
   */
  static BsonDocument specOfAny(FieldPath path, List<BsonValue> values) {
    Map<Boolean, List<BsonValue>> byNeed =
        values.stream()
            .collect(
                Collectors.partitioningBy(
                    value -> value.isRegularExpression() || value.isDocument()));
    BsonArray any =
        new BsonArray(
            List.of(
                new BsonDocument(
                    path.toString(),
                    new BsonDocument(
                        "$in", new BsonArray(Objects.requireNonNull(byNeed.get(false)))))));
    Objects.requireNonNull(byNeed.get(true))
        .forEach(
            value -> any.add(new BsonDocument(path.toString(), new BsonDocument("$eq", value))));
    return any.size() == 1 ? any.get(0).asDocument() : new BsonDocument("$or", any);
  }

  static Filter allOf(List<Filter> filters) {
    List<Filter> clauses = new ArrayList<>();
    filters.forEach(filter -> clauses.addAll(filter.conjuncts()));
    if (clauses.contains(none())) return none();
    return clauses.size() == 1 ? clauses.get(0) : new And(List.copyOf(clauses));
  }

  /** The clauses that must all hold. */
  default List<Filter> conjuncts() {
    return this instanceof And and ? and.clauses() : List.of(this);
  }

  /** The conjuncts that require exactly one value, in order. */
  default List<Equality> equalities() {
    return equalities(condition -> condition);
  }

  /** The same with those that a collation widens. An upsert makes its document from these. */
  default List<Equality> givenValues() {
    return equalities(Condition::uncollated);
  }

  private List<Equality> equalities(UnaryOperator<Condition> reading) {
    List<Equality> equalities = new ArrayList<>();
    for (Filter clause : conjuncts()) {
      if (clause instanceof Field field
          && reading.apply(field.condition()) instanceof Condition.Compare compare
          && compare.op() == Comparison.EQ) {
        equalities.add(new Equality(field.path(), compare.operand()));
      }
    }
    return equalities;
  }

  /** The same matches, with the plain conditions that its expressions imply beside them. */
  default Filter withBounds() {
    return hasExpr() ? ExprBounds.added(this) : this;
  }

  /** The text search in it, at any depth, or null. */
  default @Nullable TextSearch textSearch() {
    if (this instanceof Expr expr) {
      return expr.expression() instanceof Expression.OperatorCall call
              && call.evaluator() instanceof InternalOperators.TextMatch match
          ? match.search()
          : null;
    }
    if (!(this instanceof And || this instanceof Or)) return null;
    for (Filter clause : this instanceof Or or ? or.clauses() : conjuncts()) {
      TextSearch search = clause.textSearch();
      if (search != null) return search;
    }
    return null;
  }

  /** Whether it uses {@code $rand}. */
  default boolean isRandom() {
    if (this instanceof Not not) return not.clause().isRandom();
    if (this instanceof Or or) return or.clauses().stream().anyMatch(Filter::isRandom);
    if (this instanceof And and) return and.clauses().stream().anyMatch(Filter::isRandom);
    return this instanceof Expr expr && expr.expression().isRandom();
  }

  /** Whether a document can make it an error. */
  default boolean mayFail() {
    if (this instanceof Expr expr) return !ExprBounds.neverFails(expr.expression());
    return this instanceof And and ? and.clauses().stream().anyMatch(Filter::mayFail) : hasExpr();
  }

  /** Visits the values that a condition on the path is tried on. Null stands for a missing one. */
  static void forEachValue(
      FieldPath path,
      BsonDocument document,
      Deadline deadline,
      Consumer<@Nullable BsonValue> visitor) {
    ValuePredicate noting =
        value -> {
          visitor.accept(value);
          return false;
        };
    new PathClause(path, noting, true, deadline).locate(document, MemberFinder.PLAIN);
  }

  /**
   * Whether the filter has an {@link Expr}, the only kind of clause that can fail on a document.
   */
  default boolean hasExpr() {
    if (this instanceof Not not) return not.clause().hasExpr();
    if (this instanceof Or or) return or.clauses().stream().anyMatch(Filter::hasExpr);
    if (this instanceof And and) return and.clauses().stream().anyMatch(Filter::hasExpr);
    return this instanceof Expr;
  }

  /**
   * The number of conditions. An {@code $in} counts as one, and an expression as one plus its
   * fields.
   */
  default int size() {
    if (this instanceof Not not) return not.clause().size();
    if (this instanceof Expr) return 1 + fieldsRead().map(Set::size).orElse(0);
    if (this instanceof Field field) {
      if (field.condition() instanceof Condition.ElemMatch match) return match.filter().size();
      return field.condition() instanceof Condition.ItemMatch match ? match.filter().size() : 1;
    }
    int size = 0;
    for (Filter clause : this instanceof Or or ? or.clauses() : conjuncts()) size += clause.size();
    return size;
  }

  /** The paths that the filter reads, or empty if it may read the whole document. */
  default Optional<Set<FieldPath>> fieldsRead() {
    if (this instanceof Field field) return Optional.of(Set.of(field.path()));
    if (this instanceof Expr expr) return expr.expression().fieldsRead();
    if (this instanceof Not not) return not.clause().fieldsRead();
    Set<FieldPath> paths = new LinkedHashSet<>();
    for (Filter clause : this instanceof Or or ? or.clauses() : conjuncts()) {
      Optional<Set<FieldPath>> read = clause.fieldsRead();
      if (read.isEmpty()) return read;
      paths.addAll(read.get());
    }
    return Optional.of(paths);
  }

  /**
   * A filter of the same form, with long lists cut to an even sample of about {@code most} values
   * or clauses. It matches different documents, so use it only for statistics.
   */
  default Filter abridged(int most) {
    if (this instanceof Not not) return new Not(not.clause().abridged(most));
    if (this instanceof Field field && field.condition() instanceof Condition.In in) {
      if (in.values().size() <= most) return this;
      return new Field(field.path(), new Condition.In(sample(in.values(), most)));
    }
    if (this instanceof Field || this instanceof Expr) return this;
    List<Filter> kept = sample(this instanceof Or or ? or.clauses() : conjuncts(), most);
    int each = Math.max(LongLists.MIN_CLAUSES, most / Math.max(1, kept.size()));
    List<Filter> clauses = kept.stream().map(clause -> clause.abridged(each)).toList();
    return this instanceof Or ? new Or(clauses) : new And(clauses);
  }

  private static <T> List<T> sample(List<T> all, int most) {
    if (all.size() <= most) return all;
    return LongStream.range(0, most).mapToObj(i -> all.get((int) (i * all.size() / most))).toList();
  }

  default FilterMatcher matcher(Deadline deadline) {
    return new FilterMatcher(this, deadline);
  }
}
