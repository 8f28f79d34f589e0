package dev.sheaf.bench.race;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.client.QueryRoute;
import dev.sheaf.bench.workload.Orders;
import dev.sheaf.bench.workload.Query;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** DuckDB in this process, with the orders in memory as one nested table. It runs only scans. */
final class DuckDb implements EngineTurn.TimedReader, AutoCloseable {
  private static final String LOAD =
      """
      CREATE TABLE orders AS
      SELECT * REPLACE (created_at."$date" AS created_at)
      FROM read_json(?, format = 'newline_delimited', columns = {
        _id: 'INTEGER', user_id: 'INTEGER', status: 'VARCHAR',
        created_at: 'STRUCT("$date" TIMESTAMP)', total: 'INTEGER', weight_kg: 'DOUBLE',
        ship_to: 'STRUCT(country VARCHAR, city VARCHAR)',
        items: 'STRUCT(sku VARCHAR, qty INTEGER, price INTEGER)[]', coupon: 'VARCHAR'})
      """;

  /** Columns are named as the fields of the other engines' answers. */
  private static final Map<Query, String> SQL =
      Map.of(
          Query.TOP_20,
          "FROM orders WHERE total < ? AND ship_to.country = 'KR' ORDER BY total DESC, _id LIMIT 20",
          Query.COUNT,
          "SELECT count(*) AS n FROM orders WHERE weight_kg < 2 AND total >= ?",
          Query.BY_COUNTRY,
          """
          SELECT {country: country, status: status} AS _id, orders, revenue, weight
          FROM (SELECT ship_to.country AS country, status, count(*) AS orders,
                       sum(total) AS revenue, avg(weight_kg) AS weight
                FROM orders WHERE total >= ? GROUP BY ALL)
          ORDER BY country, status
          """,
          Query.BY_DAY,
          """
          SELECT date_trunc('day', created_at) AS _id, sum(total) AS revenue
          FROM orders WHERE total >= ? GROUP BY ALL ORDER BY 1
          """,
          Query.BEST_CUSTOMERS,
          """
          SELECT user_id AS _id, sum(total) AS spent
          FROM orders WHERE total >= ? GROUP BY ALL ORDER BY spent DESC, user_id LIMIT 10
          """,
          Query.BEST_PRODUCTS,
          """
          WITH lines AS (SELECT unnest(items) AS item FROM orders WHERE total >= ?)
          SELECT item.sku AS _id, sum(item.qty * item.price) AS revenue
          FROM lines GROUP BY ALL ORDER BY revenue DESC, _id LIMIT 10
          """);

  private final DuckDbConnection connection;
  private final Map<Query, PreparedStatement> statements = new EnumMap<>(Query.class);

  /** Loads the orders by way of a file of JSON lines, which it writes at the given path. */
  DuckDb(Orders orders, Path file) throws IOException, SQLException {
    JsonLines.write(file, IntStream.range(0, orders.count()).mapToObj(orders::get));
    connection = DuckDbConnection.inMemory();
    connection.load(LOAD, file);
    Files.delete(file);
    for (Query scan : Query.scans()) {
      statements.put(scan, connection.prepare(Objects.requireNonNull(SQL.get(scan))));
    }
  }

  String version() throws SQLException {
    return connection.version();
  }

  @Override
  public EngineTurn.TimedRequest prepare(Query query, BsonDocument parameters) {
    PreparedStatement statement = Objects.requireNonNull(statements.get(query));
    int total = parameters.getInt32("total").getValue();
    return () -> {
      try {
        statement.setInt(1, total);
        List<BsonValue> values = new ArrayList<>();
        try (ResultSet rows = statement.executeQuery()) {
          while (rows.next()) {
            BsonDocument row = SqlValues.rowOf(rows);
            values.add(query.route() == QueryRoute.COUNT ? row.getNumber("n") : row);
          }
        }
        return () -> values;
      } catch (SQLException e) {
        throw new BenchFailure("DuckDB failed at " + query.title(), e);
      }
    };
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
