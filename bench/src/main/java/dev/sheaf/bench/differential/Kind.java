package dev.sheaf.bench.differential;

import dev.sheaf.bench.client.Likeness;
import dev.sheaf.bench.client.Route;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/**
 * The kinds of request. Each has a rule of its name in the grammar, and its own test of an answer.
 */
enum Kind {
  FIND(20, Route.FIND, Likeness.STRICT),
  COUNT(8, Route.COUNT, Likeness.STRICT),
  DISTINCT(4, Route.DISTINCT, Likeness.GATHERED),
  EXPRESSION(25, Route.AGGREGATE, Likeness.STRICT),
  PIPELINE(6, Route.AGGREGATE, Likeness.STRICT),
  SORTED_PIPELINE(5, Route.AGGREGATE, Likeness.STRICT),
  GROUPING(10, Route.AGGREGATE, Likeness.GATHERED),
  SORTED_GROUPING(7, Route.AGGREGATE, Likeness.GATHERED),
  INSERT(1, Route.INSERT, Likeness.STRICT),
  UPDATE(13, Route.UPDATE, Likeness.STRICT),
  DELETE(1, Route.DELETE, Likeness.STRICT);

  final Route route;
  final Likeness likeness;
  private final int weight;

  Kind(int weight, Route route, Likeness likeness) {
    this.weight = weight;
    this.route = route;
    this.likeness = likeness;
  }

  static Kind draw(RandomGenerator random) {
    List<Kind> tickets =
        Stream.of(values())
            .flatMap(kind -> Collections.nCopies(kind.weight, kind).stream())
            .toList();
    return tickets.get(random.nextInt(tickets.size()));
  }

  String rule() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Whether the grammar promises that its result has only one right order. */
  boolean isSorted() {
    return this == SORTED_PIPELINE || this == SORTED_GROUPING;
  }
}
