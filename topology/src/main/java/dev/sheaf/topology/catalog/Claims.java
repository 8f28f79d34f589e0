package dev.sheaf.topology.catalog;

import dev.sheaf.topology.definition.CollectionEntry;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;

/** Names of groups and collections that a job needs for itself, or needs to stay as they are. */
record Claims(Set<String> exclusive, Set<String> shared) {
  static final Claims NONE = new Claims(Set.of(), Set.of());

  /** Keeps chunks from moving in the collection's group, and the collection from being copied. */
  static Claims sharing(CollectionEntry entry) {
    return new Claims(Set.of(), Set.of(entry.group(), nameOf(entry)));
  }

  static Claims copying(CollectionEntry entry) {
    return new Claims(Set.of(nameOf(entry)), Set.of(entry.group()));
  }

  static Claims moving(String group) {
    return new Claims(Set.of(group), Set.of());
  }

  private static String nameOf(CollectionEntry entry) {
    return "lineage " + entry.lineage();
  }

  Claims and(Claims other) {
    return new Claims(union(exclusive, other.exclusive), union(shared, other.shared));
  }

  boolean conflictsWith(Claims other) {
    return !Collections.disjoint(exclusive, union(other.exclusive, other.shared))
        || !Collections.disjoint(shared, other.exclusive);
  }

  private static Set<String> union(Set<String> some, Set<String> others) {
    Set<String> all = new HashSet<>(some);
    all.addAll(others);
    return all;
  }
}
