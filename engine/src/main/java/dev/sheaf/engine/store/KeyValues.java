package dev.sheaf.engine.store;

import org.jspecify.annotations.Nullable;

/**
 * One state of a shard's store, in unsigned byte order of its keys. Any call, here or on its
 * iterators, throws {@link ShardLost} once the shard has left this instance.
 */
public interface KeyValues {
  /** A cache may keep both the key and the value, so change neither afterwards. */
  byte @Nullable [] get(byte[] key);

  /** The same for a value that is not worth a place in any cache. */
  default byte @Nullable [] getOnce(byte[] key) {
    return get(key);
  }

  /**
   * The entries in {@code [from, to)}. Many threads may scan at once, each with its own iterator.
   */
  KeyValueIterator scan(byte[] from, byte[] to, boolean descending);
}
