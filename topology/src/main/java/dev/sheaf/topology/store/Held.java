package dev.sheaf.topology.store;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.topology.definition.CollectionEntry;

/** A collection's entry, with what every request needs of it worked out once. */
public record Held(CollectionEntry entry, CollectionLayout queryable, boolean tracksIds) {
  public Held(CollectionEntry entry) {
    this(entry, entry.queryable(), entry.tracksIds());
  }

  public int id() {
    return entry.id();
  }

  /** With the indexes that are still being built. */
  public CollectionLayout layout() {
    return entry.layout();
  }
}
