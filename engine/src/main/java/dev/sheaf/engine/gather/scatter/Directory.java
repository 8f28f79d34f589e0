package dev.sheaf.engine.gather.scatter;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import java.util.Optional;

/** Where collections and shards are, as far as this instance knows. Safe for many threads. */
public interface Directory {
  /** This instance's URL. */
  String self();

  /**
   * The URL of the instance that is thought to serve the shard. It changes by itself during a
   * rebalance. It is called often, and neither blocks nor throws.
   */
  Optional<String> ownerOf(int shard);

  /** From a cache. Throws a 404 refusal only after reading the catalog to its end. */
  CollectionLayout collection(String name, Deadline deadline);

  /** As the catalog has it now, for when a shard disagrees. Throws a 404 refusal after a drop. */
  CollectionLayout refreshed(String name, Deadline deadline);
}
