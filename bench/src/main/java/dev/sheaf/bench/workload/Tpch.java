package dev.sheaf.bench.workload;

import static java.util.stream.Collectors.joining;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/**
 * TPC-H's eight tables from Trino's generator, and its 22 questions.
 *
 * <p>A document has its row's columns, except that a primary key of one column is named {@code
 * _id}. Where the key has two, {@code _id} numbers the rows, and DuckDB's table goes without it.
 */
public record Tpch(double scale) implements QuerySuite {
  /** It gives a hundred suppliers. With fewer, most answers are empty. */
  public static final double MIN_SCALE = 0.01;

  private static final int SUPPLIERS_AT_SCALE_ONE = 10_000;

  private static final Set<String> PRIMARY_KEYS =
      Set.of("o_orderkey", "p_partkey", "c_custkey", "s_suppkey", "n_nationkey", "r_regionkey");

  @Override
  public String describe() {
    return "TPC-H's data at scale " + scale;
  }

  @Override
  public List<Corpus> corpora() {
    return TpchTable.getTables().stream()
        .map(table -> new Corpus(table.getTableName(), definition(table), () -> documents(table)))
        .toList();
  }

  @Override
  public String createTable(Corpus corpus) {
    TpchTable<?> table = TpchTable.getTable(corpus.collection());
    return "CREATE TABLE %s AS SELECT %s FROM read_json(?, format = 'newline_delimited', columns = {%s})"
        .formatted(
            table.getTableName(),
            table.getColumns().stream().map(Tpch::selection).collect(joining(", ")),
            table.getColumns().stream()
                .map(column -> "%s: '%s'".formatted(fieldOf(column), jsonType(column)))
                .collect(joining(", ")));
  }

  @Override
  public List<BroadQuery> queries() {
    // A notable share of the stock, in question 11, is one in as many as there are suppliers.
    String share = "draw one_in: " + Math.round(SUPPLIERS_AT_SCALE_ONE * scale) + "\n";
    return BroadQuery.parse("tpch", share + BroadQuery.resource("tpch.queries"));
  }

  /** An order shares a shard with its lines, and a part with its offers. */
  private static BsonDocument definition(TpchTable<?> table) {
    return switch (table.getTableName()) {
      case "nation", "region" -> new BsonDocument();
      case "lineitem" -> Corpus.hashedOn("l_orderkey");
      case "partsupp" -> Corpus.hashedOn("ps_partkey");
      default -> Corpus.hashedOn("_id");
    };
  }

  private <E extends TpchEntity> Stream<BsonDocument> documents(TpchTable<E> table) {
    AtomicLong rows = new AtomicLong();
    return StreamSupport.stream(table.createGenerator(scale, 1, 1).spliterator(), false)
        .map(
            row -> {
              BsonDocument document =
                  new BsonDocument("_id", new BsonInt64(rows.incrementAndGet()));
              for (TpchColumn<E> column : table.getColumns()) {
                document.put(fieldOf(column), valueOf(column, row));
              }
              return document;
            });
  }

  private static String fieldOf(TpchColumn<?> column) {
    return PRIMARY_KEYS.contains(column.getColumnName()) ? "_id" : column.getColumnName();
  }

  /** The generator's doubles are all whole hundredths. */
  private static <E extends TpchEntity> BsonValue valueOf(TpchColumn<E> column, E row) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> new BsonInt64(column.getIdentifier(row));
      case INTEGER -> new BsonInt32(column.getInteger(row));
      case VARCHAR -> new BsonString(column.getString(row));
      case DATE -> new BsonDateTime(Duration.ofDays(column.getDate(row)).toMillis());
      case DOUBLE ->
          new BsonDecimal128(
              new Decimal128(BigDecimal.valueOf(Math.round(column.getDouble(row) * 100), 2)));
    };
  }

  private static String jsonType(TpchColumn<?> column) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> "BIGINT";
      case INTEGER -> "INTEGER";
      case VARCHAR -> "VARCHAR";
      case DATE -> "STRUCT(\"$date\" TIMESTAMP)";
      case DOUBLE -> "STRUCT(\"$numberDecimal\" DECIMAL(15, 2))";
    };
  }

  private static String selection(TpchColumn<?> column) {
    String unwrapped =
        switch (column.getType().getBase()) {
          case IDENTIFIER, INTEGER, VARCHAR -> "";
          case DATE -> ".\"$date\"::DATE";
          case DOUBLE -> ".\"$numberDecimal\"";
        };
    return fieldOf(column) + unwrapped + " AS " + column.getColumnName();
  }
}
