package dev.sheaf.topology.source;

import static dev.sheaf.topology.source.format.SourceFormat.unusable;

import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.command.SourceCommand.Change;
import dev.sheaf.topology.command.SourceCommand.Origin;
import dev.sheaf.topology.definition.Fields;
import dev.sheaf.topology.definition.SourceSpec;
import dev.sheaf.topology.definition.UnavailableValues;
import dev.sheaf.topology.source.format.SourceFormat;
import dev.sheaf.topology.source.format.SourceFormat.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** Makes a source's record into a change to the document with some {@code _id}. */
final class RecordReader {
  /** Enough to tell a topic from an earlier one of the same name. */
  private static final int TOPIC_ID_CHARS = 8;

  private static final String OFFSET_PADDING = "000000000000000";

  private final SourceSpec source;
  private final SourceFormat format;
  private final Optional<FieldPath> idPath;
  private final List<FieldPath> dates;
  private final DocumentLimit documentLimit;

  /** What must be known of a document before its stored copy can be found and compared. */
  private final List<FieldPath> identity;

  RecordReader(SourceSpec source, List<FieldPath> shardKey, DocumentLimit documentLimit) {
    this.source = source;
    this.format = SourceFormat.of(source, documentLimit.bytes());
    this.idPath = source.idPath();
    this.dates = source.dates().stream().map(FieldPath::parse).toList();
    this.documentLimit = documentLimit;
    this.identity = new ArrayList<>(shardKey);
    idPath.ifPresent(identity::add);
    source.versionPath().ifPresent(identity::add);
  }

  /** {@code isAlwaysNew} if no other record can have its id. */
  record Read(Change change, boolean isAlwaysNew) {}

  /** Empty if the record changes nothing. Refuses one that cannot be used. */
  Optional<Read> read(Origin origin, long offset, byte @Nullable [] key, byte @Nullable [] value) {
    Event event = format.read(key, value);
    if (event instanceof Event.Nothing) return Optional.empty();
    if (event instanceof Event.Upsert upsert) {
      return Optional.of(upsert(origin, offset, key, upsert));
    }
    BsonValue id;
    if (event instanceof Event.Delete delete) {
      id = idIn(withDates(delete.row()));
    } else if (SourceSpec.KEY.equals(source.id())) {
      id = idOf(key);
    } else {
      throw unusable(
          source.isDebezium()
              ? "The event is a delete, which cannot name a document whose id is \"$offset\"."
              : "The record has no value. That deletes only where the source's id is \"$key\".");
    }
    byte[] idAlone = Documents.bytesOf(new BsonDocument("_id", id));
    return Optional.of(new Read(new Change(offset, idAlone, true), false));
  }

  private Read upsert(Origin origin, long offset, byte @Nullable [] key, Event.Upsert event) {
    byte[] row = withDates(event.row());
    for (FieldPath path : identity) {
      if (isUnavailable(row, path)) {
        throw unusable(
            ("The event leaves out '%s', without which its document cannot be stored. Set the"
                    + " table's replica identity to FULL.")
                .formatted(path));
      }
    }
    boolean isAlwaysNew =
        SourceSpec.OFFSET.equals(source.id()) || (source.id() == null && !Fields.hasId(row));
    Optional<byte[]> idColumn = event.idColumn().map(this::withDates);
    byte[] document;
    if (isAlwaysNew) {
      document = Fields.withId(row, idOf(origin, offset));
    } else if (source.id() == null) {
      document =
          idColumn.isEmpty()
              ? Fields.withIdFirst(row)
              : Fields.withId(row, Fields.idOf(idColumn.get()));
    } else {
      document = Fields.withId(row, idPath.isPresent() ? idIn(idColumn.orElse(row)) : idOf(key));
    }
    documentLimit.check(document);
    return new Read(new Change(offset, document, false), isAlwaysNew);
  }

  private byte[] withDates(byte[] row) {
    for (FieldPath path : dates) {
      if (!isUnavailable(row, path)) row = DateFields.convert(row, path);
    }
    return row;
  }

  private boolean isUnavailable(byte[] row, FieldPath path) {
    return source.isDebezium()
        && UnavailableValues.PLACEHOLDER.equals(
            Documents.member(new RawBsonDocument(row), path, 0));
  }

  private BsonValue idIn(byte[] row) {
    BsonValue id = Fields.keyAt(row, idPath.orElseThrow());
    if (!id.isNull()) return id;
    throw unusable("The record has no '%s', which is the source's id.".formatted(idPath.get()));
  }

  /** Within a partition, these sort as the offsets do. */
  private static BsonValue idOf(Origin origin, long offset) {
    String digits = Long.toString(offset);
    String padding = OFFSET_PADDING.substring(Math.min(digits.length(), OFFSET_PADDING.length()));
    String topic = origin.topicId().substring(0, TOPIC_ID_CHARS);
    return new BsonString(topic + "-" + origin.partition() + "-" + padding + digits);
  }

  private BsonValue idOf(byte @Nullable [] key) {
    if (key == null) throw unusable("The record has no key, and the source's id is \"$key\".");
    return format.idIn(key);
  }
}
