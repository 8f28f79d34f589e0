package dev.sheaf.topology.source;

import static dev.sheaf.topology.source.format.SourceFormat.unusable;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.view.RecordStages;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.metadata.UnavailableValues;
import dev.sheaf.topology.shard.ingest.RejectedRecords;
import dev.sheaf.topology.source.format.KeyReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.bson.BsonBinary;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** Applies a source's {@code dates} and {@code pipeline} to the rows of its records. */
final class RecordShaper {
  private final List<DateRule> dates;
  private final @Nullable RecordStages stages;
  private final KeyReader keys;
  private final boolean mayMirrorTable;
  private final int maxBytes;
  private final boolean readsKey;

  RecordShaper(SourceSpec source, KeyReader keys, int maxBytes) {
    this.dates = DateRule.allOf(source);
    this.stages = source.pipeline() == null ? null : RecordStages.parse(source.pipeline());
    this.keys = keys;
    this.readsKey = String.valueOf(source.pipeline()).contains("$$RECORD.key");
    this.mayMirrorTable = source.mayMirrorTable();
    this.maxBytes = maxBytes;
  }

  /** Whether the value at this path is still the one that the record has. */
  boolean preserves(FieldPath path) {
    return stages == null || stages.preserves(path);
  }

  List<byte[]> shape(List<byte[]> rows, ConsumerRecord<byte[], byte[]> record) {
    if (stages == null && rows.size() == 1) return List.of(withDates(rows.get(0)));
    List<byte[]> shaped = new ArrayList<>();
    long bytes = 0;
    for (byte[] row : rows) {
      for (byte[] made : stages == null ? List.of(row) : through(stages, row, record)) {
        shaped.add(withDates(made));
        bytes += made.length;
        RecordStages.checkSize(shaped.size(), bytes, maxBytes);
      }
    }
    return shaped;
  }

  /**
   * What the pipeline puts at a path, given the little that is known of a deleted row. Empty if
   * that is nothing.
   */
  Optional<BsonValue> computed(
      FieldPath path, BsonDocument known, ConsumerRecord<byte[], byte[]> record) {
    List<byte[]> rows =
        through(Objects.requireNonNull(stages).withoutFilters(), Documents.bytesOf(known), record);
    return rows.size() == 1
        ? Optional.of(IdentityFields.keyAt(withDates(rows.get(0)), path))
            .filter(value -> !value.isNull())
        : Optional.empty();
  }

  byte[] withDates(byte[] row) {
    for (DateRule rule : dates) {
      if (!isUnavailable(row, rule.path())) row = DateFields.convert(row, rule);
    }
    return row;
  }

  boolean isUnavailable(byte[] row, FieldPath path) {
    return mayMirrorTable
        && UnavailableValues.PLACEHOLDER.equals(
            Documents.member(new RawBsonDocument(row), path, 0));
  }

  private List<byte[]> through(
      RecordStages pipeline, byte[] row, ConsumerRecord<byte[], byte[]> record) {
    if (mayMirrorTable) {
      Documents.forEach(
          new RawBsonDocument(row),
          (column, value) -> {
            if (UnavailableValues.PLACEHOLDER.equals(value) && pipeline.examines(column)) {
              throw unusable(
                  "The event leaves out '%s', which the source's pipeline needs. Set the table's replica identity to FULL."
                      .formatted(column));
            }
          });
    }
    return pipeline.apply(withEarlyDates(row), () -> describe(record), maxBytes);
  }

  /**
   * The stages see dates where there are any yet. A value that is none may be one that they mend or
   * filter out.
   */
  private byte[] withEarlyDates(byte[] row) {
    for (DateRule rule : dates) {
      try {
        row = DateFields.convert(row, rule);
      } catch (Refusal notYet) {
        // The conversion after the pipeline refuses it, if it is still there.
      }
    }
    return row;
  }

  /** The value of {@code $$RECORD}. */
  private BsonDocument describe(ConsumerRecord<byte[], byte[]> record) {
    BsonDocument headers = new BsonDocument();
    for (Header header : record.headers()) {
      if (header.key().indexOf(0) < 0) {
        headers.put(header.key(), RejectedRecords.textOrBytes(header.value()));
      }
    }
    return new BsonDocument("key", keyOf(record))
        .append("headers", headers)
        .append(
            "timestamp",
            record.timestamp() < 0 ? BsonNull.VALUE : new BsonDateTime(record.timestamp()))
        .append("topic", new BsonString(record.topic()))
        .append("partition", new BsonInt32(record.partition()))
        .append("offset", new BsonInt64(record.offset()));
  }

  private BsonValue keyOf(ConsumerRecord<byte[], byte[]> record) {
    if (record.key() == null) return BsonNull.VALUE;
    try {
      return keys.read(record.key(), record.headers()).value();
    } catch (Refusal binary) {
      if (readsKey) throw binary;
      return new BsonBinary(record.key());
    }
  }
}
