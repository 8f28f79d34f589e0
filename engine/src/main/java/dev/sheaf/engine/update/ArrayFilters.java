package dev.sheaf.engine.update;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Excerpt;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** The conditions that choose the items for each {@code $[name]} in an update's paths. */
record ArrayFilters(Map<String, FilterMatcher> byName, Deadline deadline) {
  static final ArrayFilters NONE = new ArrayFilters(Map.of(), Deadline.never());

  private static final Pattern NAME = Pattern.compile("[a-z][a-zA-Z0-9]*");

  /** There must be exactly one filter for each of the names that the paths use. */
  static ArrayFilters parse(
      List<BsonValue> specs, Set<String> used, Collation collation, Deadline deadline) {
    Map<String, FilterMatcher> byName = new HashMap<>();
    for (BsonValue spec : specs) {
      BsonDocument filter = UpdateErrors.object("An array filter", spec);
      FilterMatcher matcher = Filter.parse(filter, collation).matcher(deadline);
      String name = nameOf(filter);
      if (!used.contains(name)) {
        throw UpdateErrors.invalid(
            "No path in the update has $[%s]. Use its array filter, or remove it.".formatted(name));
      }
      if (byName.put(name, matcher) != null) {
        throw UpdateErrors.invalid(
            "Two array filters are named '%s'. Join them with $and.".formatted(name));
      }
    }
    for (String name : used) {
      if (!byName.containsKey(name)) {
        throw UpdateErrors.invalid(
                "$[%s] has no array filter. Add a condition on '%s' to arrayFilters."
                    .formatted(name, name))
            .because(Flaw.NO_MATCH);
      }
    }
    return new ArrayFilters(byName, deadline);
  }

  boolean accepts(String wildcard, BsonValue item) {
    String name = PathPart.filterName(wildcard);
    FilterMatcher matcher = byName.get(name);
    if (matcher == null) return true;
    deadline.check();
    return matcher.matches(new BsonDocument(name, item));
  }

  private static String nameOf(BsonDocument filter) {
    Set<String> names = new TreeSet<>();
    collectNames(filter, names);
    if (names.size() != 1 || !NAME.matcher(names.iterator().next()).matches()) {
      throw UpdateErrors.invalid(
          ("The paths in the array filter %s must all start with one name, of a lower-case letter"
                  + " and then letters or digits.")
              .formatted(Excerpt.of(filter)));
    }
    return names.iterator().next();
  }

  private static void collectNames(BsonDocument filter, Set<String> names) {
    filter.forEach(
        (path, value) -> {
          if (Set.of("$and", "$or", "$nor").contains(path) && value instanceof BsonArray clauses) {
            clauses.forEach(clause -> collectNames(clause.asDocument(), names));
          } else if (!path.equals("$comment")) {
            names.add(path.split("\\.", 2)[0]);
          }
        });
  }
}
