package dev.sheaf.engine.route;

import dev.sheaf.engine.filter.Condition;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Collation;

/** Proves that one filter's matches are all among another's. Where it cannot, it says no. */
public final class Implication {
  private Implication() {}

  public static boolean holds(Filter given, Filter wanted) {
    if (wanted instanceof Filter.And and) {
      return and.clauses().stream().allMatch(each -> holds(given, each));
    }
    if (given instanceof Filter.And and
        && and.clauses().stream().anyMatch(each -> holds(each, wanted))) {
      return true;
    }
    if (given instanceof Filter.Or or) {
      return or.clauses().stream().allMatch(each -> holds(each, wanted));
    }
    if (wanted instanceof Filter.Or or) {
      return or.clauses().stream().anyMatch(each -> holds(given, each));
    }
    return given instanceof Filter.Field have
        && wanted instanceof Filter.Field want
        && have.path().equals(want.path())
        && holds(have, want);
  }

  /**
   * Each asks that some value at the path passes, so it is enough that one test is the narrower.
   */
  private static boolean holds(Filter.Field given, Filter.Field wanted) {
    if (given.equals(wanted)) return true;
    if (wanted.condition() instanceof Condition.Exists) {
      return !given.condition().test(Deadline.never()).test(null);
    }
    if (!given.condition().triesItems()) return false;
    Collation collation =
        wanted.condition() instanceof Condition.Collated collated
            ? collated.collation()
            : Collation.SIMPLE;
    FieldBounds values =
        new FieldBounds(new KeyField(given.path(), KeyField.Encoding.ASCENDING, collation), false);
    FieldBounds.FieldBound wider = values.of(wanted);
    return wider.exact() && values.of(given).ranges().minus(wider.ranges()).list().isEmpty();
  }
}
