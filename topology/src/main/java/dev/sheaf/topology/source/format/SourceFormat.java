package dev.sheaf.topology.source.format;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.definition.SourceSpec;
import java.util.Optional;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** How a topic spells rows and keys. An instance serves one thread. */
public interface SourceFormat {
  /** What a record says. */
  sealed interface Event {
    /** {@code idColumn} is a row of just that column, if an id is typed unlike a row. */
    record Upsert(byte[] row, Optional<byte[]> idColumn) implements Event {}

    /** {@code row} has at least the columns that told the row from others. */
    record Delete(byte[] row) implements Event {}

    /** A null value, which deletes by key. */
    record Tombstone() implements Event {}

    record Nothing() implements Event {}
  }

  static SourceFormat of(SourceSpec source, int maxDocumentBytes) {
    return switch (source.format()) {
      case SourceSpec.CONNECT -> new ConnectFormat(source.idPath(), maxDocumentBytes);
      case SourceSpec.DEBEZIUM -> new DebeziumFormat(source.idPath(), maxDocumentBytes);
      default -> new JsonFormat(maxDocumentBytes);
    };
  }

  /** Refuses a record that cannot be used. */
  Event read(byte @Nullable [] key, byte @Nullable [] value);

  /** The key as an {@code _id}. */
  BsonValue idIn(byte[] key);

  static Refusal unusable(String reason) {
    return Refusal.badRequest("unusable_record", reason);
  }
}
