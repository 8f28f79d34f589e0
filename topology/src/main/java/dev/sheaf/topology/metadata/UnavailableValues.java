package dev.sheaf.topology.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.RawBson;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Debezium leaves a large column out of an update that does not change it, and sends a placeholder.
 * The placeholder travels with the document to its shard, which fills in the stored value.
 */
public final class UnavailableValues {
  public static final BsonString PLACEHOLDER = new BsonString("__debezium_unavailable_value");

  private static final byte[] PLACEHOLDER_BYTES = PLACEHOLDER.getValue().getBytes(UTF_8);
  private static final Set<BsonValue> SPELLINGS = spellings();

  private UnavailableValues() {}

  /** The forms that the placeholder has, which depend on the column's type. */
  private static Set<BsonValue> spellings() {
    BsonString base64 = new BsonString(Base64.getEncoder().encodeToString(PLACEHOLDER_BYTES));
    BsonString uuid = new BsonString(UUID.nameUUIDFromBytes(PLACEHOLDER_BYTES).toString());
    BsonDocument map = new BsonDocument(PLACEHOLDER.getValue(), PLACEHOLDER);
    return Set.of(
        PLACEHOLDER,
        base64,
        map,
        new BsonBinary(PLACEHOLDER_BYTES),
        new BsonArray(List.of(new BsonBinary(PLACEHOLDER_BYTES))),
        new BsonString(new String(JsonWriter.bytesOf(map), UTF_8)),
        new BsonArray(List.of(PLACEHOLDER)),
        new BsonArray(List.of(base64)),
        new BsonArray(List.of(uuid)),
        new BsonArray(PLACEHOLDER.getValue().chars().mapToObj(BsonInt32::new).toList()));
  }

  /** Whether a column, as Debezium sent it, stands for a value that did not change. */
  public static boolean isSpelledBy(BsonValue column) {
    return (column.isString() || column.isBinary() || column.isArray() || column.isDocument())
        && SPELLINGS.contains(column);
  }

  static boolean areIn(byte[] document) {
    for (int at = RawBson.first(0); !RawBson.isEnd(document, at); at = RawBson.next(document, at)) {
      if (RawBson.typeOf(document, at) == BsonType.STRING
          && RawBson.stringLength(document, RawBson.valueOf(document, at))
              == PLACEHOLDER_BYTES.length
          && PLACEHOLDER.equals(RawBson.decode(document, at))) {
        return true;
      }
    }
    return false;
  }

  /**
   * Replaces each placeholder with the stored document's value, or drops the field if there is
   * none.
   */
  public static byte[] filled(byte[] document, byte @Nullable [] stored) {
    BsonDocument old =
        stored == null ? new BsonDocument() : Documents.shallowCopy(new RawBsonDocument(stored));
    BsonDocument filled = new BsonDocument();
    Documents.forEach(
        new RawBsonDocument(document),
        (name, sent) -> {
          BsonValue value = PLACEHOLDER.equals(sent) ? old.get(name) : sent;
          if (value != null) filled.put(name, value);
        });
    return Documents.bytesOf(filled);
  }
}
