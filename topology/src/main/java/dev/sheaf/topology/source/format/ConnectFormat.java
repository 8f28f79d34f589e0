package dev.sheaf.topology.source.format;

import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Values;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** What Kafka Connect's {@code JsonConverter} writes, with its schema or without. */
final class ConnectFormat implements SourceFormat {
  private final JsonFormat plain;
  private final ConnectReader keys;
  private final ConnectReader values;

  ConnectFormat(int maxDocumentBytes) {
    this.plain = new JsonFormat(maxDocumentBytes);
    this.keys = new ConnectReader(maxDocumentBytes);
    this.values = new ConnectReader(maxDocumentBytes);
  }

  @Override
  public Event read(byte @Nullable [] key, byte @Nullable [] value) {
    BsonValue row =
        value == null ? BsonNull.VALUE : values.typed(values.read(value), whole -> whole);
    if (row.isNull()) return new Event.Tombstone();
    if (row.isDocument()) return new Event.Upsert(Documents.bytesOf(row.asDocument()));
    throw SourceFormat.unusable(
        "The payload is of type %s, and only a struct or a map can be a document."
            .formatted(Values.typeName(row.getBsonType())));
  }

  @Override
  public BsonValue idIn(byte[] key) {
    BsonValue id = plain.idIn(key);
    if (!id.isDocument()) return id;
    id = keys.typed(new ConnectReader.Message(key, id.asDocument()), whole -> whole);
    if (id.isNull()) throw SourceFormat.unusable("The payload of the record's key is null.");
    return id;
  }
}
