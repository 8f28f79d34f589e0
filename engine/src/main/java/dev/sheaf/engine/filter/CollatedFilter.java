package dev.sheaf.engine.filter;

import dev.sheaf.engine.value.Collation;
import java.util.List;

/**
 * Puts a filter's comparisons with strings under a collation. Patterns ignore it, as in MongoDB.
 */
final class CollatedFilter {
  private CollatedFilter() {}

  static Filter of(Filter filter, Collation collation) {
    if (collation.isSimple()) return filter;
    if (filter instanceof Filter.Field field) {
      return new Filter.Field(field.path(), of(field.condition(), collation));
    }
    if (filter instanceof Filter.Not not) return new Filter.Not(of(not.clause(), collation));
    if (filter instanceof Filter.Or or) return new Filter.Or(each(or.clauses(), collation));
    return filter instanceof Filter.And and
        ? new Filter.And(each(and.clauses(), collation))
        : filter;
  }

  private static List<Filter> each(List<Filter> clauses, Collation collation) {
    return clauses.stream().map(clause -> of(clause, collation)).toList();
  }

  private static Condition of(Condition condition, Collation collation) {
    if (condition instanceof Condition.ElemMatch match) {
      return new Condition.ElemMatch(of(match.filter(), collation));
    }
    if (condition instanceof Condition.ItemMatch match) {
      return new Condition.ItemMatch(of(match.filter(), collation));
    }
    if (!condition.comparesStrings()) return condition;
    if (condition instanceof Condition.Compare compare) {
      return new Condition.Collated(
          compare,
          new Condition.Compare(compare.op(), collation.keyOf(compare.operand())),
          collation);
    }
    if (!(condition instanceof Condition.In in)) return condition;
    return new Condition.Collated(
        in, ConditionParser.oneOf(in.values().stream().map(collation::keyOf).toList()), collation);
  }
}
