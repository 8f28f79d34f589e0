package dev.sheaf.topology.admin;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.route.KeyPattern;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.view.ViewTargeting;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.ViewSpec;
import dev.sheaf.topology.store.CollectionMetadata;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.bson.BsonArray;
import org.bson.BsonDocument;

/**
 * How a view could spare a read its broadcast.
 *
 * @param views those that exist and would target the read
 * @param suggestedView the definition of one that would, if none exists
 */
public record ViewAdvice(List<TargetingView> views, Optional<BsonDocument> suggestedView) {
  /** With its pipeline, since only the client knows whether the view's rows will do. */
  public record TargetingView(String name, List<Integer> shards, BsonArray pipeline) {}

  static ViewAdvice of(
      Collection<CollectionMetadata> all,
      String base,
      Filter filter,
      Predicate<FieldPath> canBeKey) {
    List<TargetingView> views =
        all.stream().flatMap(each -> targeting(each.entry(), base, filter).stream()).toList();
    if (!views.isEmpty()) return new ViewAdvice(views, Optional.empty());
    Optional<BsonDocument> suggested =
        all.stream()
            .filter(each -> each.entry().name().equals(base) && each.entry().view() == null)
            .findAny()
            .flatMap(each -> ViewTargeting.keyFor(each.layout(), filter, canBeKey))
            .map(key -> definitionOf(base, key));
    return new ViewAdvice(views, suggested);
  }

  private static Optional<TargetingView> targeting(
      CollectionEntry entry, String base, Filter filter) {
    ViewSpec view = entry.view();
    if (view == null || !view.of().equals(base)) return Optional.empty();
    return ViewTargeting.through(view.compile(), entry.layout(), filter)
        .map(shards -> new TargetingView(entry.name(), shards, view.pipeline()));
  }

  private static BsonDocument definitionOf(String base, KeyPattern key) {
    return new BsonDocument("shardKey", key.toBson())
        .append("view", new ViewSpec(base, new BsonArray(), null).describe());
  }
}
