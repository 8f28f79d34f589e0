package dev.sheaf.bench.differential;

import dev.sheaf.bench.client.Likeness;
import java.util.Locale;
import java.util.random.RandomGenerator;

/**
 * The kinds of request. Each has a rule of its name in the grammar, and its own test of an answer.
 */
enum CaseKind {
  FIND(CaseRoute.FIND, Likeness.STRICT),
  /** A find that sorts by the text score, and projects it as {@code score}. */
  RANKING(CaseRoute.FIND, Likeness.STRICT),
  COUNT(CaseRoute.COUNT, Likeness.STRICT),
  DISTINCT(CaseRoute.DISTINCT, Likeness.GATHERED),
  EXPRESSION(CaseRoute.AGGREGATE, Likeness.STRICT),
  PIPELINE(CaseRoute.AGGREGATE, Likeness.STRICT),
  SORTED_PIPELINE(CaseRoute.AGGREGATE, Likeness.STRICT),
  GROUPING(CaseRoute.AGGREGATE, Likeness.GATHERED),
  SORTED_GROUPING(CaseRoute.AGGREGATE, Likeness.GATHERED),
  /** A pipeline that ends in {@code $merge} or {@code $out}. */
  OUTPUT(CaseRoute.AGGREGATE, Likeness.STRICT),
  INSERT(CaseRoute.INSERT, Likeness.STRICT),
  UPDATE(CaseRoute.UPDATE, Likeness.STRICT),
  DELETE(CaseRoute.DELETE, Likeness.STRICT),
  FIND_AND_MODIFY(CaseRoute.FIND_AND_MODIFY, Likeness.STRICT),
  BULK(CaseRoute.BULK, Likeness.STRICT);

  final CaseRoute route;
  final Likeness likeness;

  CaseKind(CaseRoute route, Likeness likeness) {
    this.route = route;
    this.likeness = likeness;
  }

  /** The grammar's rule {@code kind} has the weights. */
  static CaseKind draw(Grammar grammar, RandomGenerator random) {
    return valueOf(grammar.expand("kind", random).text().toUpperCase(Locale.ROOT));
  }

  String rule() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Whether the grammar promises that its result has only one right order. */
  boolean isSorted() {
    return this == SORTED_PIPELINE || this == SORTED_GROUPING;
  }

  boolean writes() {
    return switch (this) {
      case OUTPUT, INSERT, UPDATE, DELETE, FIND_AND_MODIFY, BULK -> true;
      default -> false;
    };
  }

  /** Whether the request takes a {@code collation} and a {@code let}. */
  boolean takesOptions() {
    return this != INSERT && this != BULK;
  }
}
