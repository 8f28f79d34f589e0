package dev.sheaf.topology.write;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.catalog.Registry;
import dev.sheaf.topology.cluster.Catalog;
import dev.sheaf.topology.definition.ViewSpec;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.store.Held;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The layouts by which one write is routed, all as of one moment. */
final class Layouts {
  private final Catalog catalog;
  private final Map<String, CollectionLayout> layouts = new TreeMap<>();
  private final Map<String, Routing> routings = new TreeMap<>();
  private Catalog.Snapshot snapshot;

  Layouts(Catalog catalog, Catalog.Snapshot snapshot) {
    this.catalog = catalog;
    this.snapshot = snapshot;
  }

  /** Refuses a collection that does not exist or takes no writes. */
  CollectionLayout of(String name) {
    CollectionLayout known = layouts.get(name);
    if (known != null) return known;
    Held cached = snapshot.collections().get(name);
    if (cached == null || cached.entry().view() != null) refresh();
    return take(name);
  }

  private CollectionLayout take(String name) {
    Held held = snapshot.named(name);
    ViewSpec view = held.entry().view();
    if (view != null) {
      throw Refusal.badRequest(
          "read_only_view",
          "'%s' is a view, and takes no writes. Write to '%s'.".formatted(name, view.of()));
    }
    routings.put(name, Routing.of(held));
    layouts.put(name, held.queryable());
    return held.queryable();
  }

  void refresh() {
    snapshot = catalog.latest(Deadlines.standard());
    List.copyOf(layouts.keySet()).forEach(this::take);
  }

  boolean areOutdated() {
    Catalog.Snapshot latest = catalog.latest(Deadlines.standard());
    return routings.values().stream()
        .anyMatch(used -> !used.equals(Routing.of(latest.named(used.name()))));
  }

  Routing.All routings() {
    return new Routing.All(List.copyOf(routings.values()));
  }

  /** Goes back to what an earlier try of the write used, whose outcomes lie where those led. */
  void adopt(Routing.All first) {
    for (Routing routing : first.routings()) {
      Routing own = requireNonNull(routings.get(routing.name()));
      if (own.lineage() != routing.lineage()) {
        throw Tickets.reused("on a collection that has been dropped since");
      }
      if (!own.equals(routing)) layouts.put(routing.name(), layoutOf(routing));
    }
  }

  private CollectionLayout layoutOf(Routing routing) {
    Deadline deadline = Deadlines.standard();
    Held latest = catalog.current(routing.name(), deadline);
    if (Routing.of(latest).equals(routing)) return latest.queryable();
    return catalog
        .read(
            catalog.end(deadline),
            Registry.formerKey(routing.collection(), routing.version()),
            Registry.Former.class,
            deadline)
        .orElseThrow(() -> Tickets.reused("on a collection that has been dropped since"))
        .layout();
  }
}
