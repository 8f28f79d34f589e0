package dev.sheaf.topology.source.format;

import static dev.sheaf.topology.source.format.ConnectSchema.member;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.json.LenientJson;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.source.format.SourceFormat.SourceEvent;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Reads Debezium's change events, which have an {@code op} and the row {@code before} and {@code
 * after} it.
 */
final class DebeziumFormat implements ValueFormat {
  static final String MONGODB = "mongodb";

  private final int maxDocumentBytes;

  /**
   * Whether the last event was of MongoDB's connector. A delete may not tell, and a tombstone never
   * does.
   */
  private Optional<Boolean> isMongo = Optional.empty();

  private final Optional<FieldPath> idPath;
  private final ConnectReader rows;
  private final ConnectReader ids;

  DebeziumFormat(SourceSpec source, int maxDocumentBytes) {
    this.idPath = source.idPath();
    this.maxDocumentBytes = maxDocumentBytes;
    this.rows = new ConnectReader(maxDocumentBytes, LogicalTypes.IN_ROWS);
    this.ids = new ConnectReader(maxDocumentBytes, LogicalTypes.IN_IDS);
  }

  @Override
  public Optional<Boolean> isMongo() {
    return isMongo;
  }

  @Override
  public SourceEvent read(Payload value) {
    ConnectReader.Message event = rows.read(value);
    BsonValue payload = event.payload();
    if (payload.isNull()) return new SourceEvent.KeyTombstone();
    BsonValue sent = member(payload, "source");
    BsonDocument source =
        sent.isDocument() ? Documents.shallowCopy(sent.asDocument()) : new BsonDocument();
    BsonValue position = DatabasePosition.of(name -> member(source, name));
    BsonValue op = member(payload, "op");
    String connector = ConnectSchema.text(source, "connector");
    BsonValue row = member(payload, member(payload, "after").isNull() ? "before" : "after");
    if (!connector.isEmpty() || !row.isNull()) {
      isMongo = Optional.of(connector.equals(MONGODB) || row.isString());
    }
    if (isMongo.orElse(false)) return ofMongo(op, payload);
    return switch (op.isString() ? op.asString().getValue() : "") {
      case "c", "r", "u" -> upsert(new RowImage(event, "after"), position);
      case "d" ->
          new SourceEvent.Delete(
              new OldRow(new RowImage(event, "before"), member(source, "connector"), rows, ids),
              position);
      case "t" -> new SourceEvent.TableTruncated(position);
      case "" ->
          throw SourceFormat.unusable(
              "The record has no 'op', so it is no Debezium change event. For flattened rows, use"
                  + " the format 'connect'.");
      default ->
          throw SourceFormat.unusable(
              "The event's op is %s, which changes no row.".formatted(Excerpt.of(op)));
    };
  }

  private SourceEvent upsert(RowImage after, @Nullable BsonValue position) {
    if (!after.sent().isDocument()) throw SourceFormat.unusable("The event has no row in 'after'.");
    return new SourceEvent.Upsert(
        List.of(Documents.bytesOf(after.typed(rows))),
        idPath.map(id -> after.typedColumn(ids, id.part(0))),
        position,
        false);
  }

  /** MongoDB's connector sends each document as a string of Extended JSON. */
  private SourceEvent ofMongo(BsonValue op, BsonValue payload) {
    if (op.equals(new BsonString("d"))) {
      BsonDocument before = new BsonDocument();
      if (member(payload, "before") instanceof BsonString old) {
        before.put("before", new RawBsonDocument(parse(old)));
      }
      return new SourceEvent.Delete(
          new OldRow(
              new RowImage(new ConnectReader.Message(new byte[0], before), "before"),
              new BsonString(MONGODB),
              rows,
              ids),
          null);
    }
    if (member(payload, "after") instanceof BsonString after) {
      return new SourceEvent.Upsert(List.of(parse(after)), Optional.empty(), null, false);
    }
    throw SourceFormat.unusable(
        "The event has no document in 'after'. Set capture.mode=change_streams_update_full on the connector. With that, the document was deleted before the connector could read it.");
  }

  private byte[] parse(BsonString document) {
    return LenientJson.document(document.getValue().getBytes(UTF_8), maxDocumentBytes);
  }
}
