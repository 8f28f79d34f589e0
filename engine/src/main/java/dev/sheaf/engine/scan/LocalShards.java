package dev.sheaf.engine.scan;

import dev.sheaf.engine.store.ShardLost;

/** The shards that this instance serves. */
public interface LocalShards {
  /** The shard's latest snapshot. Throws {@link ShardLost} if it is not served here now. */
  ShardSnapshot open(int shard);
}
