package dev.sheaf.topology.write;

import dev.sheaf.topology.store.Held;
import java.util.List;

/**
 * Names one layout of a collection, which the catalog can give back for as long as a ticket lasts.
 */
public record Routing(String name, int lineage, int collection, long version) {
  /** The stored form of all that a write uses. */
  public record All(List<Routing> routings) {}

  static Routing of(Held held) {
    return new Routing(
        held.entry().name(), held.entry().lineage(), held.id(), held.layout().chunks().version());
  }
}
