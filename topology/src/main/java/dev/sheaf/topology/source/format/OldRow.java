package dev.sheaf.topology.source.format;

import static dev.sheaf.topology.source.format.ConnectSchema.member;

import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.metadata.UnavailableValues;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * The deleted row in a delete event. PostgreSQL logs only the columns of the table's replica
 * identity. Debezium sends the others as null or, where they are NOT NULL, with a filler: the
 * column's default, or else the zero of its type. Nothing in the event says which columns are
 * fillers.
 */
public final class OldRow {
  /** These connectors' databases must log whole rows, so their events never have fillers. */
  private static final Set<String> WHOLE_ROW_CONNECTORS =
      Set.of("mysql", "mariadb", "sqlserver", "db2", DebeziumFormat.MONGODB);

  /** The zeros of text, decimals, UUIDs, dates, times and JSON. */
  private static final Pattern ZERO =
      Pattern.compile(
          "|AA==|0(\\.0+)?|0{8}(-0{4}){3}-0{12}|1970-01-01Z|(1970-01-01T)?00:00:00(\\.0+)?Z|\\{}");

  private final RowImage image;
  private final String connector;
  private final ConnectReader rows;
  private final ConnectReader ids;

  OldRow(RowImage image, BsonValue connector, ConnectReader rows, ConnectReader ids) {
    this.image = image;
    this.connector = connector.isString() ? connector.asString().getValue() : "";
    this.rows = rows;
    this.ids = ids;
  }

  public boolean isAbsent() {
    return !image.sent().isDocument();
  }

  /** The columns whose values are known to be real. */
  public BsonDocument loggedColumns() {
    if (isAbsent()) return new BsonDocument();
    BsonDocument row = image.typed(rows);
    row.keySet().removeIf(column -> !isLogged(column));
    return row;
  }

  /** Whether the path's column was sent with a value, even if that value may be a filler. */
  public boolean has(FieldPath path) {
    return has(path.part(0));
  }

  private boolean has(String column) {
    BsonValue sent = member(image.sent(), column);
    return !sent.isNull() && !UnavailableValues.isSpelledBy(sent);
  }

  /** A row with only the id's column, or empty if its value may be a filler. */
  public Optional<byte[]> idColumn(FieldPath id) {
    return isLogged(id.part(0))
        ? Optional.of(image.typedColumn(ids, id.part(0)))
        : Optional.empty();
  }

  /** A row with only the version's column, or empty if its value may be a filler. */
  public Optional<byte[]> versionColumn(FieldPath version) {
    String column = version.part(0);
    boolean isAdded = image.field() == null && column.startsWith(ConnectFormat.ADDED);
    return isLogged(column) && (isAdded || !mayHideDefaults())
        ? Optional.of(image.typedColumn(rows, column))
        : Optional.empty();
  }

  private boolean isLogged(String column) {
    if (!has(column)) return false;
    if (WHOLE_ROW_CONNECTORS.contains(connector)) return true;
    BsonValue sent = member(image.sent(), column);
    return !isBlank(sent) && !Values.equal(sent, image.defaultOf(column));
  }

  /**
   * Whether a column's value may be its default without this being known. A version column often
   * has DEFAULT 1, which only a schema tells from a real 1. Trusting that value would make the
   * delete look older than its row.
   */
  private boolean mayHideDefaults() {
    if (image.message().hasSchema() || WHOLE_ROW_CONNECTORS.contains(connector)) return false;
    return connector.equals("postgresql")
        || image.sent().asDocument().values().stream().anyMatch(OldRow::isBlank);
  }

  private static boolean isBlank(BsonValue sent) {
    if (sent.isNumber()) return sent.asNumber().doubleValue() == 0;
    if (sent.isString()) return ZERO.matcher(sent.asString().getValue()).matches();
    if (sent.isDateTime()) return sent.asDateTime().getValue() == 0;
    if (sent.isBinary()) return sent.asBinary().getData().length == 0;
    if (sent.isBoolean()) return !sent.asBoolean().getValue();
    if (sent.isArray()) return sent.asArray().isEmpty();
    if (sent.isDocument()) return sent.asDocument().values().stream().allMatch(OldRow::isBlank);
    return sent.isNull();
  }
}
