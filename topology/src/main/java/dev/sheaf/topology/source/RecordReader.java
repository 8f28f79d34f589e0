package dev.sheaf.topology.source;

import static dev.sheaf.topology.source.format.SourceFormat.unusable;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.source.format.KeyReader;
import dev.sheaf.topology.source.format.OldRow;
import dev.sheaf.topology.source.format.RecordKey;
import dev.sheaf.topology.source.format.SchemaRegistry;
import dev.sheaf.topology.source.format.SourceFormat;
import dev.sheaf.topology.source.format.SourceFormat.SourceEvent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a source's record into upserts or deletes of the documents with some {@code _id}, or into
 * a table truncation. It is not thread-safe, and must be given each partition's records in order.
 */
final class RecordReader {
  /** How much of the topic's id goes into an {@code _id}, to tell a recreated topic apart. */
  private static final int TOPIC_ID_CHARS = 8;

  private static final String OFFSET_PADDING = "000000000000000";

  // Debezium sends a change of primary key as a delete and a create, which name each other's key.
  private static final String OLD_KEY = "__debezium.oldkey";
  private static final String NEW_KEY = "__debezium.newkey";

  /** What a record does. */
  sealed interface ReadRecord {}

  /**
   * An upsert or a delete, with what routing needs to know about it.
   *
   * @param isAlwaysNew whether no other record can have the same id
   * @param version the version of the row that a delete removes, if the record tells it for sure
   * @param position a Debezium event's position in its database's log. {@code Values.compare}
   *     orders the positions of one connector, and several events may share a position.
   * @param formerId the old id, if this is the create half of a change of primary key
   * @param nextId the new id, if this is the delete half of a change of primary key
   */
  record DecodedRecord(
      Change change,
      boolean isAlwaysNew,
      @Nullable BsonValue version,
      @Nullable BsonValue position,
      @Nullable BsonValue formerId,
      @Nullable BsonValue nextId)
      implements ReadRecord {}

  /** The table lost all its rows at this position in its database's log. */
  record DecodedTruncation(long offset, @Nullable BsonValue position) implements ReadRecord {}

  private record DeleteEvent(long offset, byte @Nullable [] key) {}

  private final SourceSpec source;
  private final SourceFormat format;
  private final KeyReader keys;
  private final Optional<FieldPath> idPath;
  private final Optional<FieldPath> versionPath;
  private final RecordShaper shaper;
  private final DocumentLimit documentLimit;
  private final boolean mayMirrorTable;

  /**
   * The paths of the shard key, id and version, which are needed to find and compare the stored
   * copy.
   */
  private final List<FieldPath> identity;

  /** The last record of each partition, where that record was a delete event. */
  private final Map<Origin, DeleteEvent> lastDeletes = new HashMap<>();

  RecordReader(
      SourceSpec source,
      List<FieldPath> shardKey,
      DocumentLimit documentLimit,
      SchemaRegistry registry) {
    this.source = source;
    this.format = new SourceFormat(source, registry, documentLimit.bytes());
    this.keys = new KeyReader(source, registry, documentLimit.bytes());
    this.idPath = source.idPath();
    this.versionPath = source.versionPath();
    this.shaper = new RecordShaper(source, keys, documentLimit.bytes());
    this.documentLimit = documentLimit;
    this.mayMirrorTable = source.mayMirrorTable();
    this.identity = new ArrayList<>(shardKey);
    idPath.ifPresent(identity::add);
    versionPath.ifPresent(identity::add);
  }

  /**
   * Decodes the record into all that it does, which may be nothing. Refuses the whole record if any
   * part is unusable.
   */
  List<ReadRecord> read(Origin origin, ConsumerRecord<byte[], byte[]> record) {
    DeleteEvent previous = lastDeletes.isEmpty() ? null : lastDeletes.remove(origin);
    SourceEvent event = format.read(record.value(), record.headers());
    if (event instanceof SourceEvent.Upsert upsert) return upserts(origin, record, upsert);
    if (event instanceof SourceEvent.Delete delete) {
      lastDeletes.put(origin, new DeleteEvent(record.offset(), record.key()));
      return deletions(record, key -> deletion(record, key, delete));
    }
    if (event instanceof SourceEvent.TableTruncated truncation) {
      if (SourceSpec.OFFSET.equals(source.id()) || source.lacksRowIds()) {
        throw unusable(
            "The event is a truncation, but the source makes a new document of each event.");
      }
      return List.of(new DecodedTruncation(record.offset(), truncation.position()));
    }
    if (onlyRepeats(record, previous)) return List.of();
    return deletions(
        record,
        key -> {
          BsonValue id =
              computedId(record, key, new BsonDocument()).orElseGet(() -> idIn(key.get()));
          return new DecodedRecord(deleting(record, id), false, null, null, null, null);
        });
  }

  /**
   * Runs a delete with the record's key. Until an event has told whether the topic is MongoDB's, a
   * key such as {@code {"id": "7"}} may stand for a number or a string. A table has only one of the
   * two, so both are deleted.
   */
  private List<ReadRecord> deletions(
      ConsumerRecord<byte[], byte[]> record, Function<Supplier<RecordKey>, DecodedRecord> delete) {
    DecodedRecord known = delete.apply(() -> keyOf(record));
    if (format.isMongo().isPresent() || record.key() == null || !source.hasPrimaryKeyAsId()) {
      return List.of(known);
    }
    return keyOf(record)
        .asMongoKey()
        .map(key -> List.<ReadRecord>of(known, delete.apply(() -> key)))
        .orElse(List.of(known));
  }

  private List<ReadRecord> upserts(
      Origin origin, ConsumerRecord<byte[], byte[]> record, SourceEvent.Upsert event) {
    List<byte[]> rows = shaper.shape(event.rows(), record);
    boolean isTableRow =
        (source.isDebezium() || event.isFlattened())
            && !SourceSpec.OFFSET.equals(source.id())
            && !source.lacksRowIds();
    if (rows.isEmpty() && isTableRow) return List.of(filteredOut(record, event));
    if (rows.size() == 1) return List.of(upsert(origin, record, event, rows.get(0), 0));
    if (rows.size() > 1
        && (isTableRow
            || SourceSpec.KEY.equals(source.id())
            || rows.stream().anyMatch(source::awaitsStored))) {
      throw unusable(
          "The record gives %d documents, but its key or its table's row stands for just one. Give the source another 'id', or take $unwind out of its pipeline."
              .formatted(rows.size()));
    }
    return IntStream.range(0, rows.size())
        .<ReadRecord>mapToObj(index -> upsert(origin, record, event, rows.get(index), index))
        .toList();
  }

  /**
   * A table's row that the pipeline filters out may have passed it before, so its document goes.
   */
  private DecodedRecord filteredOut(
      ConsumerRecord<byte[], byte[]> record, SourceEvent.Upsert event) {
    byte[] row = event.rows().get(0);
    boolean isKeyed =
        source.id() == null
            && !(event.isFlattened()
                && (IdentityFields.hasId(row) || !shaper.preserves(FieldPath.ID)));
    BsonValue id =
        isKeyed || idPath.isEmpty()
            ? idIn(keyOf(record), isKeyed)
            : computedId(record, () -> keyOf(record), new RawBsonDocument(row))
                .orElseGet(() -> idAt(shaper.withDates(event.idColumn().orElse(row))));
    BsonValue version =
        versionPath
            .flatMap(path -> shaper.computed(path, new RawBsonDocument(row), record))
            .orElse(null);
    return new DecodedRecord(deleting(record, id), false, version, event.position(), null, null);
  }

  /**
   * The id of a deleted row, if the pipeline works ids out and can do so from the key and the known
   * columns.
   */
  private Optional<BsonValue> computedId(
      ConsumerRecord<byte[], byte[]> record, Supplier<RecordKey> key, BsonDocument columns) {
    if (idPath.isEmpty() || shaper.preserves(idPath.get())) return Optional.empty();
    BsonDocument known = Documents.shallowCopy(columns);
    if (record.key() != null && key.get().value() instanceof BsonDocument keyColumns) {
      Documents.forEach(keyColumns, known::putIfAbsent);
    }
    return shaper.computed(idPath.get(), known, record);
  }

  /**
   * Whether the tombstone can be ignored. Debezium follows each delete with a tombstone for
   * compaction, but the delete knows more: its version, and an id that the key may lack. So the
   * tombstone deletes only if it does not come right after its delete.
   */
  private boolean onlyRepeats(
      ConsumerRecord<byte[], byte[]> tombstone, @Nullable DeleteEvent previous) {
    if (source.isDebezium() && tombstone.key() == null) return true;
    return previous != null
        && previous.offset() < tombstone.offset()
        && Arrays.equals(previous.key(), tombstone.key());
  }

  private DecodedRecord upsert(
      Origin origin,
      ConsumerRecord<byte[], byte[]> record,
      SourceEvent.Upsert event,
      byte[] row,
      int index) {
    for (FieldPath path : identity) {
      if (shaper.isUnavailable(row, path)) {
        throw unusable(
            ("The event leaves out '%s', without which its document cannot be stored. Set the"
                    + " table's replica identity to FULL.")
                .formatted(path));
      }
    }
    Optional<byte[]> idColumn =
        event
            .idColumn()
            .filter(column -> shaper.preserves(idPath.orElseThrow()))
            .map(shaper::withDates);
    boolean lacksId = source.id() == null && idPath.isPresent() && !IdentityFields.hasId(row);
    boolean isKeyed = lacksId && event.isFlattened() && record.key() != null;
    boolean isAlwaysNew = SourceSpec.OFFSET.equals(source.id()) || (lacksId && !isKeyed);
    byte[] document;
    if (isAlwaysNew) {
      document = IdentityFields.withId(row, idOf(origin, record.offset(), index));
    } else if (isKeyed || idPath.isEmpty()) {
      document = IdentityFields.withId(row, idIn(keyOf(record), isKeyed));
    } else if (source.id() != null) {
      document = IdentityFields.withId(row, idAt(idColumn.orElse(row)));
    } else {
      document =
          idColumn.isEmpty()
              ? IdentityFields.withIdFirst(row)
              : IdentityFields.withId(row, IdentityFields.idOf(idColumn.get()));
    }
    documentLimit.check(document);
    return new DecodedRecord(
        new Change(record.offset(), document, false),
        isAlwaysNew,
        null,
        event.position(),
        isAlwaysNew ? null : idInHeader(record, OLD_KEY, isKeyed),
        null);
  }

  private DecodedRecord deletion(
      ConsumerRecord<byte[], byte[]> record, Supplier<RecordKey> key, SourceEvent.Delete event) {
    OldRow row = event.row();
    // As in an upsert, a flattened row without an _id takes its id from the record's key.
    boolean isKeyed = source.id() == null && source.hasRules() && !row.has(FieldPath.ID);
    Optional<BsonValue> computed =
        source.pipeline() == null ? Optional.empty() : computedId(record, key, row.loggedColumns());
    BsonValue id =
        computed.orElseGet(
            () ->
                isKeyed || idPath.isEmpty()
                    ? idIn(key.get(), isKeyed)
                    : idAt(shaper.withDates(idColumnOf(record, row, idPath.get()))));
    BsonValue version =
        versionPath
            .filter(shaper::preserves)
            .flatMap(
                path ->
                    row.versionColumn(path)
                        .map(each -> IdentityFields.at(shaper.withDates(each), path)))
            .filter(found -> !found.isNull())
            .orElse(null);
    return new DecodedRecord(
        deleting(record, id),
        false,
        version,
        event.position(),
        null,
        idInHeader(record, NEW_KEY, isKeyed));
  }

  /**
   * A row that holds only the deleted row's id column. It comes from the old row or, where the
   * database does not log that, from the record's key.
   */
  private byte[] idColumnOf(ConsumerRecord<byte[], byte[]> record, OldRow row, FieldPath id) {
    Optional<byte[]> column = row.idColumn(id);
    if (column.isEmpty() && record.key() != null) {
      RecordKey key = keyOf(record);
      // If there is an old row and it lacks the id, the key must be some other column.
      boolean isIdItself = row.isAbsent() && !key.value().isDocument();
      column = isIdItself ? Optional.of(key.asRowWith(id)) : key.column(id);
    }
    if (column.isPresent()) return column.get();
    String found =
        row.has(id)
            ? "the old row has only a zero or a default for '%s', as Debezium sends for a column"
                + " outside the replica identity, and the record's key lacks it"
            : "neither the old row nor the record's key has '%s'";
    throw unusable(
        ("The delete names no row: %s. Make the table's primary key the source's id, or widen the"
                + " table's replica identity.")
            .formatted(found.formatted(id)));
  }

  private static Change deleting(ConsumerRecord<byte[], byte[]> record, BsonValue id) {
    return new Change(record.offset(), Documents.bytesOf(new BsonDocument("_id", id)), true);
  }

  private RecordKey keyOf(ConsumerRecord<byte[], byte[]> record) {
    if (SourceSpec.OFFSET.equals(source.id())) {
      throw unusable(
          "The record is a delete, which cannot name a document whose id is \"$offset\".");
    }
    if (record.key() != null) {
      RecordKey key = keys.read(record.key(), record.headers());
      return format.isMongo().orElse(false) ? key.asMongoKey().orElse(key) : key;
    }
    if (SourceSpec.KEY.equals(source.id())) {
      throw unusable("The record has no key, and the source's id is \"$key\".");
    }
    throw unusable(
        record.value() == null || source.id() != null
            ? "The record has no value, so it deletes by its key, but it has no key either."
            : "The record has no key to take its id from. Give the table a primary key, or the"
                + " source an 'id': a unique column, or \"$offset\" to keep every event.");
  }

  private BsonValue idIn(RecordKey key, boolean isPrimaryKey) {
    return isPrimaryKey ? key.asPrimaryKey() : idIn(key);
  }

  private BsonValue idIn(RecordKey key) {
    if (idPath.isPresent()) return idAt(shaper.withDates(key.asRowWith(idPath.get())));
    return source.hasPrimaryKeyAsId() ? key.asPrimaryKey() : key.value();
  }

  /**
   * The id in the key that the header holds. Null if there is no such header, or its key lacks the
   * id.
   */
  private @Nullable BsonValue idInHeader(
      ConsumerRecord<byte[], byte[]> record, String name, boolean isPrimaryKey) {
    Header header = mayMirrorTable ? record.headers().lastHeader(name) : null;
    if (header == null || header.value() == null || record.key() == null) return null;
    try {
      return idIn(keys.readLike(header.value(), record.key()), isPrimaryKey);
    } catch (Refusal namesNoId) {
      return null;
    }
  }

  private BsonValue idAt(byte[] row) {
    BsonValue id = IdentityFields.keyAt(row, idPath.orElseThrow());
    if (!id.isNull()) return id;
    throw unusable("The record has no '%s', which is the source's id.".formatted(idPath.get()));
  }

  /**
   * The id for {@code "$offset"}. It is padded so that a partition's ids sort as their offsets do.
   * A record's further documents add their number.
   */
  private static BsonValue idOf(Origin origin, long offset, int index) {
    String digits = Long.toString(offset);
    String padding = OFFSET_PADDING.substring(Math.min(digits.length(), OFFSET_PADDING.length()));
    String topic = origin.topicId().substring(0, TOPIC_ID_CHARS);
    return new BsonString(
        topic
            + "-"
            + origin.partition()
            + "-"
            + padding
            + digits
            + (index == 0 ? "" : String.format(Locale.ROOT, "-%04d", index)));
  }
}
