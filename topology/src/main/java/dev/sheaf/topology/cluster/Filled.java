package dev.sheaf.topology.cluster;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.kafka.Pause;
import dev.sheaf.topology.store.Held;

/** Makes a request to a new view wait until the view has all its rows. */
public final class Filled {
  private Filled() {}

  /** The collection, at once unless it is filling. */
  public static Held await(Catalog catalog, Held collection, Deadline deadline) {
    Held latest = collection;
    Pause pause = new Pause();
    while (latest.entry().isFilling()) {
      if (!pause.within(deadline)) {
        throw new Refusal(
            Refusal.Kind.UNAVAILABLE,
            "view_filling",
            "The view '%s' is still being filled from its base. Raise timeoutMs or try again; GET /v1/operations shows the progress."
                .formatted(latest.entry().name()));
      }
      latest = catalog.cached(latest.entry().name(), deadline);
    }
    return latest;
  }
}
