package dev.sheaf.engine.filter;

import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.TypeRank;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonDouble;
import org.bson.BsonNull;
import org.bson.BsonType;
import org.bson.BsonValue;

/**
 * Finds plain conditions that an {@code $expr} implies, where it compares a field with a constant.
 * Shard keys, indexes and segments' bounds know only those. The expression stays, and has the last
 * word.
 */
final class ExprBounds {
  private static final Map<String, Comparison> COMPARISONS =
      Map.of(
          "$eq",
          Comparison.EQ,
          "$lt",
          Comparison.LT,
          "$lte",
          Comparison.LTE,
          "$gt",
          Comparison.GT,
          "$gte",
          Comparison.GTE);
  private static final Map<String, String> MIRRORED =
      Map.of("$eq", "$eq", "$lt", "$gt", "$lte", "$gte", "$gt", "$lt", "$gte", "$lte");
  private static final Set<BsonType> BOUNDED_TYPES =
      EnumSet.of(
          BsonType.INT32,
          BsonType.INT64,
          BsonType.DOUBLE,
          BsonType.DECIMAL128,
          BsonType.STRING,
          BsonType.OBJECT_ID,
          BsonType.BOOLEAN,
          BsonType.DATE_TIME);
  private static final List<BsonType> STORED_TYPES =
      List.of(
          BsonType.MIN_KEY,
          BsonType.INT32,
          BsonType.INT64,
          BsonType.DOUBLE,
          BsonType.DECIMAL128,
          BsonType.STRING,
          BsonType.DOCUMENT,
          BsonType.ARRAY,
          BsonType.BINARY,
          BsonType.OBJECT_ID,
          BsonType.BOOLEAN,
          BsonType.DATE_TIME,
          BsonType.TIMESTAMP,
          BsonType.REGULAR_EXPRESSION,
          BsonType.JAVASCRIPT,
          BsonType.JAVASCRIPT_WITH_SCOPE,
          BsonType.MAX_KEY);

  private ExprBounds() {}

  static Filter added(Filter filter) {
    List<Filter> clauses = new ArrayList<>();
    for (Filter clause : filter.conjuncts()) {
      if (clause instanceof Filter.Expr expr) collect(expr.expression(), clauses);
      clauses.add(clause);
    }
    return Filter.allOf(clauses);
  }

  /** Whether it only compares fields and constants, and so gives a verdict on every document. */
  static boolean neverFails(Expression expression) {
    if (expression instanceof Expression.FieldReference) return true;
    boolean isLogic =
        expression instanceof Expression.OperatorCall call
            && (COMPARISONS.containsKey(call.operator())
                || Set.of("$ne", "$and", "$or").contains(call.operator()));
    return isLogic
        ? expression.arguments().stream().allMatch(ExprBounds::neverFails)
        : expression.constant() != null;
  }

  private static void collect(Expression expression, List<Filter> implied) {
    if (!(expression instanceof Expression.OperatorCall call)) return;
    if (call.operator().equals("$and")) call.arguments().forEach(each -> collect(each, implied));
    if (!COMPARISONS.containsKey(call.operator())) return;
    for (int side = 0; side < 2; side++) {
      if (!(call.arguments().get(side) instanceof Expression.FieldReference field)) continue;
      BsonValue bound = call.arguments().get(1 - side).constant();
      if (bound == null || !BOUNDED_TYPES.contains(bound.getBsonType()) || Values.isNaN(bound)) {
        continue;
      }
      Comparison op =
          Objects.requireNonNull(
              COMPARISONS.get(side == 0 ? call.operator() : MIRRORED.get(call.operator())));
      implied.add(CollatedFilter.of(comparing(field.path(), op, bound), call.collation()));
    }
  }

  /** An expression compares across types, so all values of the ranks on one side pass too. */
  private static Filter comparing(FieldPath path, Comparison op, BsonValue bound) {
    Filter inRank = new Filter.Field(path, new Condition.Compare(op, bound));
    if (op == Comparison.EQ) return inRank;
    TypeRank rank = Values.rankOf(bound);
    Set<BsonType> types =
        STORED_TYPES.stream()
            .filter(
                type -> TypeRank.of(type) != rank && op.holds(TypeRank.of(type).compareTo(rank)))
            .collect(Collectors.toSet());
    // Through an array, an expression's path gives an array where a filter's gives the items'
    // values.
    if (types.contains(BsonType.ARRAY) && path.length() > 1) return Filter.all();
    List<Filter> any =
        new ArrayList<>(List.of(inRank, new Filter.Field(path, new Condition.Type(types))));
    if (op.holds(-1)) {
      any.add(new Filter.Field(path, new Condition.Compare(Comparison.EQ, BsonNull.VALUE)));
      any.add(
          new Filter.Field(path, new Condition.Compare(Comparison.EQ, new BsonDouble(Double.NaN))));
    }
    return new Filter.Or(any);
  }
}
