package dev.sheaf.engine.gather.scatter;

import dev.sheaf.engine.Source;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.scan.ShardSnapshot;

/** One instance's part of a task. */
public interface InstanceWork<T> {
  /** Chooses how to read one shard. */
  ShardWork<T> plan(ShardSnapshot snapshot, CollectionLayout layout);

  /** What the instance gives the router, from its shards' merged items. */
  default Source<T> finish(Source<T> merged) {
    return merged;
  }
}
