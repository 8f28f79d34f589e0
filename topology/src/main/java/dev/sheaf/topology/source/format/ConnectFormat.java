package dev.sheaf.topology.source.format;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** What Kafka Connect's {@code JsonConverter} writes, with its schema or without. */
final class ConnectFormat implements SourceFormat {
  private final Optional<FieldPath> idPath;
  private final JsonFormat plain;
  private final ConnectReader keys;
  private final ConnectReader values;
  private final ConnectReader ids;

  /** {@code idPath} is empty if the id is not in the row. */
  ConnectFormat(Optional<FieldPath> idPath, int maxDocumentBytes) {
    this.idPath = idPath;
    this.plain = new JsonFormat(maxDocumentBytes);
    this.keys = new ConnectReader(maxDocumentBytes, LogicalTypes.IN_IDS);
    this.values = new ConnectReader(maxDocumentBytes, LogicalTypes.IN_ROWS);
    this.ids = new ConnectReader(maxDocumentBytes, LogicalTypes.IN_IDS);
  }

  @Override
  public Event read(byte @Nullable [] key, byte @Nullable [] value) {
    if (value == null) return new Event.Tombstone();
    ConnectReader.Message message = values.read(value);
    BsonValue row = values.typed(message, whole -> whole);
    if (row.isNull()) return new Event.Tombstone();
    if (row.isDocument()) {
      return new Event.Upsert(
          Documents.bytesOf(row.asDocument()),
          idPath
              .map(id -> ids.typed(message, all -> columnOf(all, id)).asDocument())
              .map(Documents::bytesOf));
    }
    throw SourceFormat.unusable(
        "The payload is of type %s, and only a struct or a map can be a document."
            .formatted(Values.typeName(row.getBsonType())));
  }

  @Override
  public BsonValue idIn(byte[] key) {
    BsonValue id = plain.idIn(key);
    if (!id.isDocument()) return key.length > 0 && key[0] == '"' ? unquoted(key, id) : id;
    id = keys.typed(new ConnectReader.Message(key, id.asDocument()), whole -> whole);
    if (id.isNull()) throw SourceFormat.unusable("The payload of the record's key is null.");
    return id;
  }

  /** Without its wrapper, the converter writes a string as JSON. */
  private static BsonValue unquoted(byte[] key, BsonValue asText) {
    try {
      return JsonReader.value(key);
    } catch (Refusal notJson) {
      return asText;
    }
  }

  /** The row with only the column that the path starts in, which is null if it is missing. */
  static BsonDocument columnOf(BsonValue row, FieldPath path) {
    return new BsonDocument(path.part(0), ConnectSchema.member(row, path.part(0)));
  }
}
