package dev.sheaf.topology.source.format;

import static dev.sheaf.topology.source.format.ConnectSchema.member;

import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.source.format.SourceFormat.SourceEvent;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Reads what Kafka Connect's {@code JsonConverter} writes, with its schema or without. A row may be
 * a Debezium event that {@code ExtractNewRecordState} flattened, recognized by the fields that it
 * adds.
 */
final class ConnectFormat implements ValueFormat {
  /** Starts the name of each field that flattening adds to a row. */
  static final String ADDED = "__";

  private static final String DELETED = ADDED + "deleted";
  static final String OP = ADDED + "op";
  private static final Set<BsonValue> TRUE = Set.of(new BsonString("true"), BsonBoolean.TRUE);

  private final SourceSpec source;
  private final Optional<FieldPath> idPath;
  private final ConnectReader rows;
  private final ConnectReader ids;

  ConnectFormat(SourceSpec source, int maxDocumentBytes) {
    this.source = source;
    this.idPath = source.idPath();
    this.rows = new ConnectReader(maxDocumentBytes, LogicalTypes.IN_ROWS);
    this.ids = new ConnectReader(maxDocumentBytes, LogicalTypes.IN_IDS);
  }

  static boolean isFlattened(BsonValue row) {
    return !member(row, DELETED).isNull() || !member(row, OP).isNull();
  }

  @Override
  public SourceEvent read(Payload value) {
    RowImage image = new RowImage(rows.read(value), null);
    BsonValue sent = image.sent();
    if (sent.isNull()) return new SourceEvent.KeyTombstone();
    if (!sent.isDocument()) {
      throw SourceFormat.unusable(
          "The payload is of type %s, and only a struct or a map can be a document."
              .formatted(Values.typeName(sent.getBsonType())));
    }
    if (source.mayMirrorTable() && source.hasRules() && isFlattened(sent)) return unflatten(image);
    BsonValue row =
        source.mayMirrorTable() ? image.typed(rows) : rows.typed(image.message(), whole -> whole);
    return new SourceEvent.Upsert(
        List.of(Documents.bytesOf(row.asDocument())), idColumn(image), null, false);
  }

  private SourceEvent unflatten(RowImage image) {
    BsonDocument sent = Documents.shallowCopy(image.sent().asDocument());
    BsonValue position = DatabasePosition.of(name -> sourceField(sent, name));
    BsonValue op = member(sent, OP);
    if (op.equals(new BsonString("t"))) return new SourceEvent.TableTruncated(position);
    if (op.equals(new BsonString("d")) || TRUE.contains(member(sent, DELETED))) {
      return new SourceEvent.Delete(
          new OldRow(image, sourceField(sent, "connector"), rows, ids), position);
    }
    BsonDocument row = image.typed(rows);
    row.remove(DELETED);
    row.remove(OP);
    return new SourceEvent.Upsert(List.of(Documents.bytesOf(row)), idColumn(image), position, true);
  }

  /**
   * A flattened {@code source} field. {@code add.fields} names {@code lsn} as {@code __lsn}, but
   * {@code source.lsn} as {@code __source_lsn}, so both are tried.
   */
  private static BsonValue sourceField(BsonDocument row, String name) {
    BsonValue qualified = member(row, ADDED + "source_" + name);
    return qualified.isNull() ? member(row, ADDED + name) : qualified;
  }

  private Optional<byte[]> idColumn(RowImage image) {
    return idPath.map(id -> image.typedColumn(ids, id.part(0)));
  }
}
