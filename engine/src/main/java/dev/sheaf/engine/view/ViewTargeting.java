package dev.sheaf.engine.view;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.route.KeyPattern;
import dev.sheaf.engine.route.ShardKey;
import dev.sheaf.engine.route.ShardRoute;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Works out which view would turn a broadcast query on the base into a targeted one. */
public final class ViewTargeting {
  private ViewTargeting() {}

  /** The view's shards that the same filter would go to, if it narrows the view's shard key. */
  public static Optional<List<Integer>> through(
      ViewPipeline pipeline, CollectionLayout view, Filter filter) {
    List<KeyField> leading = new ArrayList<>();
    for (KeyField field : view.key().pattern().fields()) {
      Optional<FieldPath> origin = pipeline.originOf(field.path());
      if (origin.isEmpty()) break;
      leading.add(new KeyField(origin.get(), field.kind()));
    }
    if (leading.isEmpty()) return Optional.empty();
    ShardRoute route = ShardRoute.of(filter, new ShardKey(new KeyPattern(leading)), view.chunks());
    return route.targeted() ? Optional.of(route.shards()) : Optional.empty();
  }

  /**
   * Suggests a shard key that would target the filter: hashed if the filter gives single values,
   * and otherwise ranged. {@code canBeKey} may be costly, so it is asked at most once for a field.
   */
  public static Optional<KeyPattern> keyFor(
      CollectionLayout base, Filter filter, Predicate<FieldPath> canBeKey) {
    Set<FieldPath> asked = new HashSet<>();
    for (KeyField.Encoding kind : List.of(KeyField.Encoding.HASHED, KeyField.Encoding.ASCENDING)) {
      for (FieldPath path : candidates(filter)) {
        KeyPattern key = new KeyPattern(List.of(new KeyField(path, kind)));
        boolean targets = ShardRoute.of(filter, new ShardKey(key), base.chunks()).targeted();
        if (targets && asked.add(path) && canBeKey.test(path)) return Optional.of(key);
      }
    }
    return Optional.empty();
  }

  private static List<FieldPath> candidates(Filter filter) {
    return filter.conjuncts().stream()
        .flatMap(clause -> clause.fieldsRead().stream().flatMap(Set::stream))
        .filter(
            path -> path.parts().stream().noneMatch(part -> part.isEmpty() || part.startsWith("$")))
        .distinct()
        .limit(KeyPattern.MAX_FIELDS)
        .toList();
  }
}
