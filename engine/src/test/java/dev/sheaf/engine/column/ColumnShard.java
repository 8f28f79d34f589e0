package dev.sheaf.engine.column;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.aggregate.SplitDocuments;
import dev.sheaf.engine.aggregate.operator.Meters;
import dev.sheaf.engine.aggregate.operator.PlanRun;
import dev.sheaf.engine.aggregate.operator.Workers;
import dev.sheaf.engine.aggregate.plan.PlanNode;
import dev.sheaf.engine.aggregate.plan.QueryPlan;
import dev.sheaf.engine.column.segment.MemorySegmentFiles;
import dev.sheaf.engine.column.segment.SegmentFiles;
import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.column.table.ShardColumns;
import dev.sheaf.engine.column.table.TableScan;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.layout.Layouts;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.MemorySpill;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.MemoryStore;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;

/** One collection in a store in memory, with its columns. */
final class ColumnShard {
  static final int COLLECTION = 7;
  static final KeyRanges WHOLE =
      KeyRanges.of(KeyRange.startingWith(KeySpace.DOCUMENTS.start(COLLECTION)));

  private static final String BY_ID = "{shardKey: {_id: 1}}";

  /** The same keys as the shard names them, which spares a segment the reading of its own. */
  static final KeyRanges OWNED =
      Layouts.define(COLLECTION, "c", BsonDocument.parse(BY_ID), 1).ownedKeys(0);

  final MemoryColumns stored;
  final MemoryStore store;

  ColumnShard(BlockCache cache) {
    this(cache, new MemorySegmentFiles(), BY_ID);
  }

  ColumnShard(BlockCache cache, SegmentFiles files, String definition) {
    stored = new MemoryColumns(0, cache, files);
    stored.define(Layouts.define(COLLECTION, "c", BsonDocument.parse(definition), 1));
    store = stored.store();
  }

  static byte[] keyOf(int id) {
    return KeySpace.DOCUMENTS.key(COLLECTION).value(new BsonInt32(id)).build();
  }

  static QueryLimits limits(long memoryBytes) {
    return new QueryLimits(Deadline.never(), new MemoryBudget(memoryBytes), new MemorySpill());
  }

  void put(int id, BsonDocument document) {
    stored.write(keyOf(id), Documents.bytesOf(document.append("_id", new BsonInt32(id))));
  }

  void delete(int id) {
    stored.write(keyOf(id), null);
  }

  ColumnSnapshot commit() {
    return new ColumnSnapshot(stored.commit(), stored.columns());
  }

  /** Commits, and seals all into segments. */
  ColumnSnapshot settle() {
    commit();
    stored.settle();
    return commit();
  }

  /**
   * Changes some bytes of a file, cuts it short or deletes it, and returns false if there is none.
   */
  boolean damage(Random random) {
    SegmentFiles files = stored.files();
    List<Long> segments = List.copyOf(files.list());
    if (segments.isEmpty()) return false;
    long segment = segments.get(random.nextInt(segments.size()));
    byte[] file = contentOf(segment);
    switch (file.length == 0 ? 0 : random.nextInt(5)) {
      case 0 -> files.delete(segment);
      case 1 -> files.write(segment, random.nextInt(file.length), List.of());
      case 2 ->
          files.write(
              segment, 0, List.of(contentOf(segments.get(random.nextInt(segments.size())))));
      default -> {
        random
            .ints(8, 0, file.length)
            .forEach(at -> file[at] ^= (byte) (1 << random.nextInt(Byte.SIZE)));
        files.write(segment, 0, List.of(file));
      }
    }
    return true;
  }

  long fileBytes() {
    return stored.files().list().stream().mapToLong(segment -> contentOf(segment).length).sum();
  }

  private byte[] contentOf(long segment) {
    int length = 0;
    for (int step = 1 << 24; step > 0; step /= 2) {
      if (stored.files().read(segment, length + step - 1, new byte[1])) length += step;
    }
    byte[] file = new byte[length];
    stored.files().read(segment, 0, file);
    return file;
  }

  record Aggregated(List<BsonDocument> documents, List<PlanNode> tree) {}

  record ColumnSnapshot(KeyValues store, ShardColumns columns) {
    TableScan table() {
      return columns.table(store, COLLECTION);
    }

    ColumnScan scan(Filter filter, KeyRanges ranges) {
      return new ColumnScan(table(), filter, ranges, limits(MemoryBudget.DEFAULT_BYTES));
    }

    ColumnScan scan(String filter) {
      return scan(Filter.parse(BsonDocument.parse(filter)), WHOLE);
    }

    /** Runs a pipeline on the columns. */
    Aggregated aggregate(
        String pipeline, List<FieldPath> shardKey, KeyRanges ranges, long memoryBytes) {
      QueryPlan plan = QueryPlan.of(Pipeline.parse(BsonArray.parse(pipeline)), shardKey);
      Meters meters = new Meters(true);
      try (PlanRun run = new PlanRun(limits(memoryBytes), meters, Workers.NONE)) {
        RowStream<byte[]> rows =
            run.alone(plan, driver -> driver.addColumns(scan(plan.match().filter(), ranges)))
                .map(Keyed::value);
        return new Aggregated(
            SplitDocuments.all(rows.map(Documents::treeOf)), meters.explain(plan));
      }
    }

    /** The stored keys and documents that the row evaluator picks. */
    List<Keyed> rows(Filter filter, KeyRanges ranges) {
      FilterMatcher matcher = filter.matcher(Deadline.never());
      List<Keyed> rows = new ArrayList<>();
      for (KeyRange range : ranges.list()) {
        try (KeyValueIterator entries = store.scan(range.from(), range.to(), false)) {
          while (entries.next()) {
            if (matcher.matches(entries.value())) {
              rows.add(new Keyed(entries.key(), entries.value()));
            }
          }
        }
      }
      return rows;
    }
  }
}
