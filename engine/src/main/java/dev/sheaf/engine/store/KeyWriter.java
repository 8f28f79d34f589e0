package dev.sheaf.engine.store;

/** Takes changes to a shard's store. */
public interface KeyWriter {
  void put(byte[] key, byte[] value);

  void delete(byte[] key);
}
