package dev.sheaf.bench.differential;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * What a round is about. A theme's grammar, in the file of its name, changes some of the common
 * rules, so that its cases meet the common filters, expressions and updates too.
 */
public enum Theme {
  /** The common rules as they are. */
  CORE(10),
  JOINS(5),
  WINDOWS(3),
  ANALYTICS(2),
  OUTPUTS(1),
  VARIABLES(1),
  COLLATION(3),
  TEXT(2),
  INDEXES(1),
  MODIFICATIONS(1),
  VIEWS(1);

  private final int weight;

  Theme(int weight) {
    this.weight = weight;
  }

  static Theme draw(List<Theme> themes, long seed) {
    List<Theme> tickets =
        themes.stream()
            .flatMap(theme -> Collections.nCopies(theme.weight, theme).stream())
            .toList();
    return tickets.get(new SplittableRandom(seed).split().nextInt(tickets.size()));
  }

  public static List<Theme> features() {
    return Stream.of(values()).filter(theme -> theme != CORE).toList();
  }

  Grammar grammar() {
    return this == CORE ? Grammar.load() : Grammar.load(toString());
  }

  /** Enough for each shard to hold hundreds, except where a join would square the number. */
  int mostDocuments() {
    return switch (this) {
      case CORE, INDEXES -> 3_000;
      case JOINS -> 150;
      default -> 400;
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
