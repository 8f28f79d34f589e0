package dev.sheaf.engine.warmup;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.aggregate.operator.Meters;
import dev.sheaf.engine.aggregate.operator.PlanRun;
import dev.sheaf.engine.aggregate.operator.Workers;
import dev.sheaf.engine.aggregate.plan.QueryPlan;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.column.ColumnScan;
import dev.sheaf.engine.column.table.ShardColumns;
import dev.sheaf.engine.column.table.TableScan;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.limit.Spill;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.FieldPath;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.RawBsonDocument;

/**
 * Runs common pipelines on made-up columns, from JSON to JSON. An instance does it while it waits
 * for Kafka, so that its first queries find their classes loaded and their loops compiled.
 */
public final class WarmUp {

  private static final int ROUNDS = 20;
  private static final int RUNS_BY_ROWS = 8;
  private static final int WIDE_FIELDS = 200;
  private static final int WIDE_DOCUMENTS = 5;
  private static final int MAX_BYTES = 1 << 20;

  private static final String PIPELINES =
      """
      {"$match": {"total": {"$gte": 3}}}, {"$group": {"_id": {"k": "$kind", "u": "$user"}, "n": {"$sum": 1}, "t": {"$avg": "$total"}}}, {"$sort": {"n": -1}}, {"$limit": 5}
      {"$match": {"user": {"$lt": 900}}}, {"$group": {"_id": {"$dateTrunc": {"date": "$at", "unit": "day"}}, "t": {"$sum": "$total"}}}, {"$sort": {"_id": 1}}
      {"$match": {"kind": {"$ne": "kind 1"}}}, {"$group": {"_id": "$name", "p": {"$sum": "$price"}, "m": {"$max": "$at"}}}, {"$sort": {"p": -1}}, {"$limit": 5}
      {"$sort": {"at": -1}}, {"$group": {"_id": "$code", "k": {"$first": "$kind"}}}, {"$group": {"_id": "$k", "u": {"$addToSet": "$_id"}}}, {"$project": {"u": {"$size": "$u"}}}
      {"$unwind": "$items"}, {"$group": {"_id": "$items.sku", "t": {"$sum": {"$multiply": ["$items.qty", "$total"]}}}}
      {"$match": {"name": {"$regex": "h, 1"}}}, {"$set": {"big": {"$cond": [{"$gt": ["$user", 9]}, 1, 0]}}}, {"$sort": {"big": 1, "total": -1}}, {"$limit": 5}""";

  private WarmUp() {}

  /** Runs the warm-up, and returns the total size of its answers in bytes. */
  public static long run() {
    MadeUpShard shard = new MadeUpShard();
    long bytes = 0;
    for (int round = 0; round < ROUNDS; round++) {
      bytes += byRows();
      // Each round reads the columns from their files again, as a first query does.
      try (ShardColumns columns = shard.open()) {
        TableScan table = columns.table(shard, MadeUpShard.LAYOUT.id());
        for (String stages : PIPELINES.lines().toList()) bytes += byColumns(stages, table);
      }
    }
    return bytes;
  }

  /** The parser and the row evaluator, which build every answer's documents. */
  private static long byRows() {
    byte[] document = objectOf("#").getBytes(StandardCharsets.UTF_8);
    long bytes = 0;
    for (int run = 0; run < RUNS_BY_ROWS; run++) {
      Stage.Transform set =
          (Stage.Transform)
              parse("{\"$set\": " + objectOf("{\"$add\": [\"$f#\", 1]}") + "}").rest().get(0);
      RowStream<PipelineRow> rows =
          RowStream.of(Collections.nCopies(WIDE_DOCUMENTS, document))
              .map(
                  json ->
                      PipelineRow.of(new Keyed(new byte[0], JsonReader.document(json, MAX_BYTES))));
      bytes += jsonBytes(set.apply(rows, Deadline.never()).map(row -> row.encoded().value()));
    }
    return bytes;
  }

  /** An object of many fields, each with this value. Any {@code #} becomes the field's number. */
  private static String objectOf(String value) {
    return IntStream.range(0, WIDE_FIELDS)
        .mapToObj(field -> ("\"f#\": " + value).replace("#", Integer.toString(field)))
        .collect(Collectors.joining(", ", "{", "}"));
  }

  private static Pipeline parse(String stages) {
    byte[] request = ("{\"pipeline\": [" + stages + "]}").getBytes(StandardCharsets.UTF_8);
    return Pipeline.parse(JsonReader.request(request, MAX_BYTES).getArray("pipeline"));
  }

  private static long jsonBytes(RowStream<byte[]> documents) {
    long bytes = 0;
    for (byte[] next = documents.next(); next != null; next = documents.next()) {
      bytes += JsonWriter.bytesOf(new RawBsonDocument(next)).length;
    }
    return bytes;
  }

  private static long byColumns(String stages, TableScan table) {
    QueryPlan plan = QueryPlan.of(parse(stages), List.of(FieldPath.ID));
    Spill none =
        () -> {
          throw new IllegalStateException("so few documents never spill");
        };
    QueryLimits limits =
        new QueryLimits(Deadline.never(), new MemoryBudget(MemoryBudget.DEFAULT_BYTES), none);

    ColumnScan scan =
        new ColumnScan(table, plan.match().filter(), MadeUpShard.LAYOUT.ownedKeys(0), limits);
    try (PlanRun run = new PlanRun(limits, new Meters(false), Workers.NONE)) {
      return jsonBytes(run.alone(plan, driver -> driver.addColumns(scan)).map(Keyed::value));
    }
  }
}
