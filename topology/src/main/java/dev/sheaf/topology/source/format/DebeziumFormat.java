package dev.sheaf.topology.source.format;

import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.definition.UnavailableValues;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Debezium's change events: a row {@code before} and {@code after} an {@code op}. */
final class DebeziumFormat implements SourceFormat {
  private final Optional<FieldPath> idPath;
  private final ConnectFormat keys;
  private final ConnectReader events;
  private final ConnectReader ids;

  /** {@code idPath} is empty if the id is not in the row. */
  DebeziumFormat(Optional<FieldPath> idPath, int maxDocumentBytes) {
    this.idPath = idPath;
    this.keys = new ConnectFormat(Optional.empty(), maxDocumentBytes);
    this.events = new ConnectReader(maxDocumentBytes, LogicalTypes.IN_ROWS);
    this.ids = new ConnectReader(maxDocumentBytes, LogicalTypes.IN_IDS);
  }

  @Override
  public Event read(byte @Nullable [] key, byte @Nullable [] value) {
    if (value == null) return new Event.Nothing();
    ConnectReader.Message event = events.read(value);
    if (event.payload().isNull()) return new Event.Nothing();
    BsonValue op = ConnectSchema.member(event.payload(), "op");
    return switch (op.isString() ? op.asString().getValue() : "") {
      case "c", "r", "u" -> upsert(event);
      case "d" -> idPath.isEmpty() ? new Event.Tombstone() : deletion(event, key, idPath.get());
      case "t" ->
          throw SourceFormat.unusable(
              "The table was truncated, and a truncation is not applied. To follow it, delete the"
                  + " collection's older documents.");
      case "" ->
          throw SourceFormat.unusable(
              "The record has no 'op', so it is no Debezium change event. For flattened rows, use"
                  + " the format 'connect'.");
      default ->
          throw SourceFormat.unusable(
              "The event's op is %s, which changes no row.".formatted(Excerpt.of(op)));
    };
  }

  @Override
  public BsonValue idIn(byte[] key) {
    return keys.idIn(key);
  }

  private Event upsert(ConnectReader.Message event) {
    if (!ConnectSchema.member(event.payload(), "after").isDocument()) {
      throw SourceFormat.unusable("The event has no row in 'after'.");
    }
    BsonValue row = typedRow(events, event, "after", DebeziumFormat::withOnePlaceholder);
    return new Event.Upsert(
        Documents.bytesOf(row.asDocument()),
        idPath.map(id -> Documents.bytesOf(idColumn(event, "after", id).asDocument())));
  }

  /** Where the database does not log old rows, only the key tells which one went. */
  private Event deletion(ConnectReader.Message event, byte @Nullable [] key, FieldPath id) {
    String column = id.part(0);
    BsonValue row = idColumn(event, "before", id);
    if (ConnectSchema.member(row, column).isNull() && key != null) row = keys.idIn(key);
    if (!ConnectSchema.member(row, column).isNull()) {
      return new Event.Delete(Documents.bytesOf(row.asDocument()));
    }
    throw SourceFormat.unusable(
        ("The delete names no row: neither 'before' nor the record's key has '%s'. Make the table's"
                + " primary key the source's id, or widen the table's replica identity.")
            .formatted(id));
  }

  private BsonValue idColumn(ConnectReader.Message event, String image, FieldPath id) {
    return typedRow(ids, event, image, all -> withOnePlaceholder(ConnectFormat.columnOf(all, id)));
  }

  private static BsonValue typedRow(
      ConnectReader reader,
      ConnectReader.Message event,
      String image,
      UnaryOperator<BsonValue> columns) {
    BsonValue typed =
        reader.typed(
            event,
            payload ->
                new BsonDocument(image, columns.apply(ConnectSchema.member(payload, image))));
    return ConnectSchema.member(typed, image);
  }

  private static BsonValue withOnePlaceholder(BsonValue row) {
    BsonDocument columns = Documents.shallowCopy(row.asDocument());
    columns.replaceAll(
        (name, sent) -> UnavailableValues.isSpelledBy(sent) ? UnavailableValues.PLACEHOLDER : sent);
    return columns;
  }
}
