package dev.sheaf.bench.race;

import java.math.BigDecimal;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.duckdb.DuckDBStruct;

/** DuckDB's rows as documents, in which a null is a missing field. */
final class SqlValues {
  private SqlValues() {}

  static BsonDocument rowOf(ResultSet rows) throws SQLException {
    ResultSetMetaData columns = rows.getMetaData();
    BsonDocument document = new BsonDocument();
    for (int column = 1; column <= columns.getColumnCount(); column++) {
      Object value = rows.getObject(column);
      if (value != null) document.put(columns.getColumnLabel(column), valueOf(value));
    }
    return document;
  }

  /**
   * A value of Sheaf's answer as SQL gives it. A compound {@code _id} is a column for each part, a
   * count or a distinct value is the column {@code value}, and nulls are left out.
   */
  static BsonDocument asRow(BsonValue answer) {
    BsonDocument document =
        answer.isDocument() ? answer.asDocument() : new BsonDocument("value", answer);
    BsonDocument row = new BsonDocument();
    document.forEach(
        (name, value) -> {
          if (name.equals("_id") && value.isDocument()) row.putAll(value.asDocument());
          else row.put(name, value);
        });
    return withoutNulls(row).asDocument();
  }

  private static BsonValue withoutNulls(BsonValue value) {
    if (value.isArray()) {
      return new BsonArray(value.asArray().stream().map(SqlValues::withoutNulls).toList());
    }
    if (!value.isDocument()) return value;
    BsonDocument present = new BsonDocument();
    value
        .asDocument()
        .forEach(
            (name, member) -> {
              if (!member.isNull()) present.put(name, withoutNulls(member));
            });
    return present;
  }

  private static BsonValue valueOf(Object value) throws SQLException {
    if (value instanceof Boolean flag) return BsonBoolean.valueOf(flag);
    if (value instanceof BigDecimal number) return new BsonDecimal128(new Decimal128(number));
    if (value instanceof String text) return new BsonString(text);
    if (value instanceof Double number) return new BsonDouble(number);
    if (value instanceof Number integer) return new BsonInt64(integer.longValue());
    if (value instanceof Timestamp time) {
      return new BsonDateTime(time.toLocalDateTime().toInstant(ZoneOffset.UTC).toEpochMilli());
    }
    if (value instanceof LocalDate day) {
      return new BsonDateTime(day.atStartOfDay(ZoneOffset.UTC).toInstant().toEpochMilli());
    }
    if (value instanceof Array array) {
      BsonArray elements = new BsonArray();
      for (Object element : (Object[]) array.getArray()) elements.add(valueOf(element));
      return elements;
    }
    BsonDocument document = new BsonDocument();
    for (Map.Entry<String, Object> member : ((DuckDBStruct) value).getMap().entrySet()) {
      if (member.getValue() != null) document.put(member.getKey(), valueOf(member.getValue()));
    }
    return document;
  }
}
