package dev.sheaf.engine.store;

import dev.sheaf.engine.value.KeyBuilder;
import java.nio.ByteBuffer;

/**
 * Where a collection lies in a shard's store. A key is the space's byte, the collection's id in
 * four bytes, and the rest. Other first bytes are free for the shard's own records.
 */
public enum KeySpace {
  /** The rest is the stored key (the chunk key, then {@code _id}), and the value is BSON. */
  DOCUMENTS('D'),
  /** Index entries and facts about indexes: derived from documents, and so never replicated. */
  INDEXES('i'),

  /** Which documents are in which column segment, and what has been written since. Derived too. */
  COLUMNS('s');

  public static final int PREFIX_BYTES = 1 + Integer.BYTES;

  /** Bounded because a stored key is repeated in every index entry and every cursor. */
  public static final int MAX_STORED_KEY_BYTES = 16 << 10;

  private final byte first;

  KeySpace(char first) {
    this.first = (byte) first;
  }

  public static int collectionOf(byte[] key) {
    return ByteBuffer.wrap(key).getInt(1);
  }

  public boolean holds(byte[] key) {
    return key[0] == first;
  }

  /** A builder that holds the collection's prefix. */
  public KeyBuilder key(int collection) {
    return new KeyBuilder().put(first).unsigned(collection, Integer.BYTES);
  }

  public byte[] start(int collection) {
    return key(collection).build();
  }

  public byte[] end(int collection) {
    return start(collection + 1);
  }
}
