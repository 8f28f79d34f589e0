package dev.sheaf.engine.layout;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.route.KeyPattern;
import dev.sheaf.engine.route.ShardKey;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.RawBson;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonType;

/**
 * Makes a collection's stored keys: its prefix in {@link KeySpace#DOCUMENTS}, the chunk key, and
 * {@code _id} unless the chunk key has it already. So a chunk is one range of the store, and a
 * lookup by the whole key is one get.
 */
final class StoredKeys {
  /**
   * Tells apart view rows that share a key: two fields of a fixed length, which no query can name.
   */
  private static final List<KeyField> ROW_SUFFIX =
      List.of(
          new KeyField(FieldPath.parseLenient("$row"), KeyField.Encoding.HASHED),
          new KeyField(FieldPath.parseLenient("$copy"), KeyField.Encoding.HASHED));

  private final int collection;
  private final boolean repeats;
  private final boolean addsId;
  private final ShardKey shardKey;
  private final KeyPattern pattern;

  StoredKeys(int collection, ShardKey shardKey, boolean repeats) {
    this.collection = collection;
    this.shardKey = shardKey;
    List<KeyField> fields = new ArrayList<>(shardKey.pattern().fields());
    this.repeats = repeats;
    this.addsId = !fields.contains(KeyField.ID);
    if (addsId) fields.add(KeyField.ID);
    if (repeats) fields.addAll(ROW_SUFFIX);
    this.pattern = new KeyPattern(fields);
  }

  int collection() {
    return collection;
  }

  ShardKey shardKey() {
    return shardKey;
  }

  KeyPattern pattern() {
    return pattern;
  }

  boolean repeats() {
    return repeats;
  }

  byte[] of(byte[] document) {
    int id = KeyField.ID.locate(document);
    if (id == RawBson.ABSENT && !repeats) {
      throw new Refusal(ErrorCode.INVALID_ID, "The document has no _id. Give it one.");
    }
    boolean isRegex = id >= 0 && RawBson.typeOf(document, id) == BsonType.REGULAR_EXPRESSION;
    if (id == KeyField.IN_ARRAY || isRegex) {
      throw new Refusal(
          ErrorCode.INVALID_ID,
          "An _id cannot be an array or a regular expression. Use a number, a string or an object.");
    }
    KeyBuilder key = KeySpace.DOCUMENTS.key(collection);
    shardKey.writeChunkKey(key, document);
    if (addsId) KeyField.ID.write(key, document, id);
    if (key.length() > KeySpace.MAX_STORED_KEY_BYTES) {
      throw new Refusal(
          ErrorCode.KEY_TOO_LONG,
          "The _id and the shard key take %d bytes together, and at most %d fit. Use shorter ones."
              .formatted(key.length(), KeySpace.MAX_STORED_KEY_BYTES));
    }
    return key.build();
  }
}
