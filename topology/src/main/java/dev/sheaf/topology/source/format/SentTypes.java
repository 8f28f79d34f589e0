package dev.sheaf.topology.source.format;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.metadata.SourceSpec;
import java.util.Optional;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** Whether a Debezium connector sends the schemas that give its values their types. */
public enum SentTypes {
  ENOUGH,
  NONE,
  NOT_IN_KEYS;

  /** Judges one record. Returns empty if the record is no evidence, as with a delete. */
  public static Optional<SentTypes> in(
      SourceSpec source, byte @Nullable [] key, byte @Nullable [] value, int maxDocumentBytes) {
    if (value == null) return Optional.empty();
    boolean namesItsSchema = value.length > 0 && value[0] == 0;
    if (namesItsSchema) return Optional.of(ENOUGH);
    ConnectReader ids = new ConnectReader(maxDocumentBytes, LogicalTypes.IN_IDS);
    try {
      RowImage row = new RowImage(ids.read(value), source.isDebezium() ? "after" : null);
      if (!row.sent().isDocument()) return Optional.empty();
      if (!source.isDebezium() && !ConnectFormat.isFlattened(row.sent())) {
        return Optional.of(ENOUGH);
      }
      if (!row.message().hasSchema()) return Optional.of(NONE);
      boolean differs =
          key != null
              && differs(
                  new KeyReader(source, SchemaRegistry.NONE, maxDocumentBytes)
                      .read(key, new RecordHeaders()),
                  row,
                  ids);
      return Optional.of(differs ? NOT_IN_KEYS : ENOUGH);
    } catch (Refusal unusable) {
      return Optional.empty();
    }
  }

  private static boolean differs(RecordKey key, RowImage row, ConnectReader ids) {
    if (!key.value().isDocument()) return false;
    return key.value().asDocument().entrySet().stream()
        .anyMatch(
            column -> {
              String name = column.getKey();
              BsonValue inRow =
                  ConnectSchema.member(new RawBsonDocument(row.typedColumn(ids, name)), name);
              return !inRow.isNull() && Values.rankOf(inRow) != Values.rankOf(column.getValue());
            });
  }

  public Optional<String> warning() {
    return switch (this) {
      case ENOUGH -> Optional.empty();
      case NONE ->
          Optional.of(
              "The events have no schemas, so their types are missing: a decimal is stored as base64"
                  + " text, and a date as a number. Set key.converter.schemas.enable=true and"
                  + " value.converter.schemas.enable=true on the connector, and take a new snapshot."
                  + " Or set decimal.handling.mode=double, and give the source's 'dates' their units.");
      case NOT_IN_KEYS ->
          Optional.of(
              "The keys have no schemas, so the type of a key's column is missing, and a key names"
                  + " another id than its row does. Set key.converter.schemas.enable=true on the"
                  + " connector, and take a new snapshot.");
    };
  }
}
