package dev.sheaf.topology.store;

import dev.sheaf.engine.scan.ShardSnapshot;

/** A snapshot that knows the sizes of its chunks. */
public interface SizedSnapshot extends ShardSnapshot {
  /** For a collection whose {@link #layout} it has. */
  ChunkSizes sizes(int collection);
}
