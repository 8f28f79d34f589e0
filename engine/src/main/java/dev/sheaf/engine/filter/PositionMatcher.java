package dev.sheaf.engine.filter;

import dev.sheaf.engine.limit.Deadline;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.bson.BsonDocument;

/**
 * Finds the position of the array item that made a document match.
 *
 * <p>Different items of an array can meet a filter's conditions, and the operator {@code $} takes
 * the item that met the last one. MongoDB first sorts the conditions by kind, so that a range's
 * lower bound decides. Sheaf sorts only those on the same field, because a condition on another
 * array should not take over.
 */
public final class PositionMatcher {
  private static final List<Class<? extends Condition>> BEFORE_COMPARISONS =
      List.of(Condition.ElemMatch.class, Condition.ItemMatch.class, Condition.Size.class);
  private static final List<Comparison> COMPARISONS =
      List.of(Comparison.EQ, Comparison.LTE, Comparison.LT, Comparison.GT, Comparison.GTE);
  private static final List<Class<? extends Condition>> AFTER_COMPARISONS =
      List.of(
          Condition.Matches.class,
          Condition.Mod.class,
          Condition.Exists.class,
          Condition.In.class,
          Condition.Bits.class,
          Condition.Type.class,
          Condition.InArea.class);

  private final FilterMatcher matcher;

  public PositionMatcher(Filter filter, Deadline deadline) {
    this.matcher = inOrder(filter).matcher(deadline);
  }

  public OptionalInt position(BsonDocument document) {
    return matcher.position(document);
  }

  private static Filter inOrder(Filter filter) {
    List<Filter> ordered = new ArrayList<>();
    List<Filter.Field> fields = new ArrayList<>();
    Map<String, Integer> lastMention = new HashMap<>();
    for (Filter clause : filter.conjuncts()) {
      if (clause instanceof Filter.Field field) {
        lastMention.put(field.path().part(0), fields.size());
        fields.add(field);
      } else {
        ordered.add(clause);
      }
    }
    fields.sort(
        Comparator.<Filter.Field>comparingInt(
                field -> lastMention.getOrDefault(field.path().part(0), 0))
            .thenComparingInt(field -> rankOf(field.condition().uncollated()))
            .thenComparing(field -> field.path().toString()));
    ordered.addAll(fields);
    return Filter.allOf(ordered);
  }

  private static int rankOf(Condition condition) {
    if (condition instanceof Condition.Compare compare) return COMPARISONS.indexOf(compare.op());
    int before = BEFORE_COMPARISONS.indexOf(condition.getClass());
    return before >= 0
        ? before - BEFORE_COMPARISONS.size()
        : COMPARISONS.size() + AFTER_COMPARISONS.indexOf(condition.getClass());
  }
}
