package dev.sheaf.topology.source.format;

import static dev.sheaf.topology.source.format.SourceFormat.unusable;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.json.LenientJson;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/**
 * A record's key, and the ids that it can stand for.
 *
 * @param value the {@code _id} if the source's id is {@code "$key"}
 * @param isBare whether the key is plain text without a type, so that {@code 7} could be a number
 *     or a string
 */
public record RecordKey(BsonValue value, boolean isBare) {
  private static final Pattern INTEGER = Pattern.compile("0|-?[1-9]\\d{0,18}");

  /**
   * Matches bare text that may be no string: a printed number, boolean, ObjectId or Connect struct.
   */
  private static final Pattern OTHER_TYPE =
      Pattern.compile(
          "-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?|true|false|[0-9a-f]{24}|Struct\\{.*");

  /**
   * The id for a table's primary key: the value of its only column, or an object of all its
   * columns.
   */
  public BsonValue asPrimaryKey() {
    if (isBare) return INTEGER.matcher(text()).matches() ? asJson(value) : value;
    if (!value.isDocument() || value.asDocument().size() != 1) return value;
    String column = value.asDocument().getFirstKey();
    BsonValue id = ConnectSchema.member(value, column);
    if (!id.isNull()) return id;
    throw unusable("The key's column '%s' is null, so it cannot be an _id.".formatted(column));
  }

  /**
   * The key as Debezium's connector for MongoDB means it, if it has that form: an {@code _id} as a
   * string of Extended JSON.
   */
  public Optional<RecordKey> asMongoKey() {
    if (!(value instanceof BsonDocument key)
        || key.size() != 1
        || !Set.of("id", "_id").contains(key.getFirstKey())
        || !(key.get(key.getFirstKey()) instanceof BsonString json)) {
      return Optional.empty();
    }
    try {
      byte[] row =
          LenientJson.document(
              ("{\"_id\":" + json.getValue() + "}").getBytes(UTF_8), Documents.MAX_BYTES);
      return Optional.of(new RecordKey(new RawBsonDocument(row), false));
    } catch (Refusal notJson) {
      return Optional.empty();
    }
  }

  /** A row of just the path's column, if the key is an object that has it. */
  public Optional<byte[]> column(FieldPath path) {
    BsonValue column = ConnectSchema.member(value, path.part(0));
    return column.isNull()
        ? Optional.empty()
        : Optional.of(Documents.bytesOf(new BsonDocument(path.part(0), column)));
  }

  /** A row that has the id at its path. A key that is not an object is taken as the id itself. */
  public byte[] asRowWith(FieldPath id) {
    if (value.isDocument()) {
      return column(id).orElseThrow(() -> namesNoDocument("has no '%s'".formatted(id)));
    }
    if (isAmbiguous()) {
      throw namesNoDocument("does not tell whether '%s' is a string".formatted(id));
    }
    BsonValue row = isBare && text().startsWith("\"") ? asJson(value) : value;
    for (int part = id.length() - 1; part >= 0; part--) row = new BsonDocument(id.part(part), row);
    return Documents.bytesOf(row.asDocument());
  }

  /** Whether it is text that may stand for a value of another type, as {@code 7} may. */
  public boolean isAmbiguous() {
    return isBare && OTHER_TYPE.matcher(text()).matches();
  }

  private Refusal namesNoDocument(String reason) {
    return unusable(
        ("The record deletes by its key, but the key %s %s. Make the source's id \"$key\", or write"
                + " keys as JSON objects that hold the id.")
            .formatted(Excerpt.of(value), reason));
  }

  private String text() {
    return value.asString().getValue();
  }

  /** Parses the text as a JSON string or integer, and returns it unchanged if it is neither. */
  static BsonValue asJson(BsonValue text) {
    try {
      BsonValue spelled = JsonReader.value(text.asString().getValue().getBytes(UTF_8));
      return spelled instanceof BsonString || Values.isIntegral(spelled) ? spelled : text;
    } catch (Refusal notJson) {
      return text;
    }
  }
}
