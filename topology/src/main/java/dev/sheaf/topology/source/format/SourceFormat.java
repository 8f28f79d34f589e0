package dev.sheaf.topology.source.format;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.LenientJson;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.SourceSpec;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.kafka.common.header.Headers;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Parses the values of a source's records. It is not thread-safe, and must be given a partition's
 * records in order.
 */
public final class SourceFormat {
  /** What a record's value says. A {@code position} is a {@link DatabasePosition}. */
  public sealed interface SourceEvent {
    /**
     * Rows to store. Only JSON can have more or fewer than one.
     *
     * @param idColumn a row with only the id's column, for formats that type an id differently from
     *     a row's field
     * @param isFlattened whether the row has the added fields of a flattened Debezium event
     */
    record Upsert(
        List<byte[]> rows,
        Optional<byte[]> idColumn,
        @Nullable BsonValue position,
        boolean isFlattened)
        implements SourceEvent {}

    record Delete(OldRow row, @Nullable BsonValue position) implements SourceEvent {}

    record TableTruncated(@Nullable BsonValue position) implements SourceEvent {}

    /** A null value, which deletes by key. */
    record KeyTombstone() implements SourceEvent {}
  }

  private final RegistryHeaders headers;
  private final ValueFormat format;

  public SourceFormat(SourceSpec source, SchemaRegistry registry, int maxDocumentBytes) {
    this.format =
        switch (source.format()) {
          case SourceSpec.CONNECT -> new ConnectFormat(source, maxDocumentBytes);
          case SourceSpec.DEBEZIUM -> new DebeziumFormat(source, maxDocumentBytes);
          default -> new PlainFormat(source.idPath(), maxDocumentBytes);
        };
    this.headers =
        new RegistryHeaders(
            source, registry, ConnectReader.DOCUMENTS_PER_MESSAGE * maxDocumentBytes);
  }

  /** Refuses a value that cannot be used. */
  public SourceEvent read(byte @Nullable [] value, Headers ofRecord) {
    return value == null
        ? new SourceEvent.KeyTombstone()
        : format.read(headers.value(value, ofRecord));
  }

  /** Whether the events are those of Debezium's connector for MongoDB. Empty until one has told. */
  public Optional<Boolean> isMongo() {
    return format.isMongo();
  }

  public static Refusal unusable(String reason) {
    return new Refusal(ErrorCode.UNUSABLE_RECORD, reason);
  }

  /** Takes each value as it is. No field has a special meaning. */
  private record PlainFormat(Optional<FieldPath> idPath, int maxDocumentBytes)
      implements ValueFormat {
    @Override
    public SourceEvent read(Payload value) {
      if (value instanceof Payload.TextPayload text) {
        return new SourceEvent.Upsert(
            LenientJson.documents(text.bytes(), maxDocumentBytes), Optional.empty(), null, false);
      }
      Function<LogicalTypes, BsonValue> decoder = ((Payload.BinaryPayload) value).decoder();
      BsonValue decoded = decoder.apply(LogicalTypes.IN_ROWS);
      if (decoded.isNull()) return new SourceEvent.KeyTombstone();
      if (!decoded.isDocument()) {
        throw unusable(
            "The value is of type %s, and only a record, a message or a map can be a document."
                .formatted(Values.typeName(decoded.getBsonType())));
      }
      byte[] row = Documents.bytesOf(decoded.asDocument());
      Optional<byte[]> idColumn =
          idPath
              .map(path -> IdentityFields.at(row, path))
              .filter(id -> id.isDateTime() || id.isDocument())
              .map(
                  mayBeFiner -> Documents.bytesOf(decoder.apply(LogicalTypes.IN_IDS).asDocument()));
      return new SourceEvent.Upsert(List.of(row), idColumn, null, false);
    }
  }
}
