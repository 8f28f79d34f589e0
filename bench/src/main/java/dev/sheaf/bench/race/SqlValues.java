package dev.sheaf.bench.race;

import java.sql.Array;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.ZoneOffset;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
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

  private static BsonValue valueOf(Object value) throws SQLException {
    if (value instanceof String text) return new BsonString(text);
    if (value instanceof Double number) return new BsonDouble(number);
    if (value instanceof Number integer) return new BsonInt64(integer.longValue());
    if (value instanceof Timestamp time) {
      return new BsonDateTime(time.toLocalDateTime().toInstant(ZoneOffset.UTC).toEpochMilli());
    }
    if (value instanceof Array array) {
      BsonArray elements = new BsonArray();
      for (Object element : (Object[]) array.getArray()) elements.add(valueOf(element));
      return elements;
    }
    BsonDocument document = new BsonDocument();
    for (Map.Entry<String, Object> member : ((DuckDBStruct) value).getMap().entrySet()) {
      document.put(member.getKey(), valueOf(member.getValue()));
    }
    return document;
  }
}
