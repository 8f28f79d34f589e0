package dev.sheaf.engine.query.task;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.column.ColumnScan;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.query.scatter.MergedStream;
import dev.sheaf.engine.query.scatter.ReadTask;
import dev.sheaf.engine.query.scatter.ReadTask.InstanceWork;
import dev.sheaf.engine.query.scatter.ReadTask.ShardWork;
import dev.sheaf.engine.query.scatter.TaskAttempt;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.scan.ScanPlanner;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.scan.UnorderedScan;
import dev.sheaf.engine.sort.KeyMerge;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.PathValues;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongConsumer;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/**
 * The distinct values of a field, in ascending order. An instance's shards fill one set, so a value
 * that all of them hold takes memory and travels once.
 */
public final class DistinctTask implements ReadTask<DistinctValue> {
  private static final String STAGE = "distinct";

  private final BsonDocument filterSpec;
  private final Filter filter;
  private final Collation collation;
  private final Hint hint;
  private final FieldPath path;

  public DistinctTask(BsonDocument filter, Collation collation, Hint hint, String field) {
    this.filterSpec = filter;
    this.filter = Filter.parse(filter, collation);
    this.collation = collation;
    this.hint = hint;
    this.path = FieldPath.parse(field);
  }

  /**
   * Collects each value once, though several instances may have sent it.
   *
   * @param makeRoom is told the values' size in bytes, since they outlive the query's memory budget
   */
  public BsonArray values(MergedStream<DistinctValue> merged, LongConsumer makeRoom) {
    long bytes = 0;
    BsonArray values = new BsonArray();
    DistinctValue next = merged.next();
    while (next != null) {
      DistinctValue shown = next;
      while ((next = merged.next()) != null && Arrays.equals(next.key(), shown.key())) {
        shown = shown.or(next);
      }
      merged.attempt().limits().memory().reserve(shown.heldBytes(), STAGE);
      bytes += shown.heldBytes();
      values.add(shown.value());
    }
    makeRoom.accept(bytes);
    if (collation.isSimple()) return values;
    SortedMap<ByteKey, BsonValue> byKey = new TreeMap<>();
    values.forEach(value -> byKey.putIfAbsent(ByteKey.of(collation.keyOf(value)), value));
    return new BsonArray(List.copyOf(byKey.values()));
  }

  static DistinctTask fromBson(BsonDocument bson) {
    return new DistinctTask(
        bson.getDocument("filter"),
        ReadTasks.collationOf(bson),
        Hint.of(bson.get("hint")),
        bson.getString("field").getValue());
  }

  @Override
  public BsonDocument toBson() {
    return ReadTasks.TaskKind.DISTINCT
        .toBson(collation)
        .append("filter", filterSpec)
        .append("hint", hint.spec())
        .append("field", new BsonString(path.toString()));
  }

  @Override
  public Filter filter() {
    return filter;
  }

  @Override
  public InstanceWork<DistinctValue> start(TaskAttempt attempt) {
    return new Collector(attempt.limits());
  }

  @Override
  public RowStream<DistinctValue> merge(List<RowStream<DistinctValue>> parts, TaskAttempt attempt) {
    return KeyMerge.of(parts, DistinctValue::key);
  }

  @Override
  public void write(DistinctValue value, DataOutputStream out) throws IOException {
    value.write(out);
  }

  @Override
  public DistinctValue read(DataInputStream in) throws IOException {
    return DistinctValue.read(in);
  }

  @Override
  public long heldBytes(DistinctValue value) {
    return value.heldBytes();
  }

  @Override
  public boolean isShort() {
    return false;
  }

  private final class Collector implements InstanceWork<DistinctValue> {
    private final ScanPlanner planner;
    private final MemoryBudget memory;
    private final Map<ByteKey, DistinctValue> seen = new ConcurrentHashMap<>();

    Collector(QueryLimits limits) {
      this.planner = new ScanPlanner(filter, SortOrder.NONE, limits, hint);
      this.memory = limits.memory();
    }

    @Override
    public ShardWork<DistinctValue> plan(ShardSnapshot snapshot, CollectionLayout layout) {
      UnorderedScan scan = planner.unordered(snapshot, layout);
      return ShardWork.withoutItems(() -> collect(scan), scan);
    }

    @Override
    public RowStream<DistinctValue> finish(RowStream<DistinctValue> shards) {
      return RowStream.lazy(
          () -> {
            ShardWork.awaitAll(shards);
            return inOrder();
          });
    }

    private void collect(UnorderedScan scan) {
      Optional<ColumnScan> columns = scan.columns();
      if (ColumnScan.canListDistinct(path) && columns.isPresent()) {
        columns.get().distinct(path, this::add);
        return;
      }

      for (Keyed match = scan.nextRow(); match != null; match = scan.nextRow()) {
        PathValues.forEach(new RawBsonDocument(match.value()), path, this::add);
      }
    }

    private void add(BsonValue value) {
      DistinctValue found = DistinctValue.of(value);
      ByteKey key = new ByteKey(found.key());
      DistinctValue known = seen.get(key);
      if (known != null && known.value().equals(value)) return;
      seen.compute(
          key,
          (same, earlier) -> {
            if (earlier != null) return earlier.or(found.detached());
            memory.reserve(found.heldBytes(), STAGE);
            return found.detached();
          });
    }

    private RowStream<DistinctValue> inOrder() {
      List<DistinctValue> sorted = new ArrayList<>(seen.values());
      seen.clear();
      sorted.sort(Comparator.comparing(DistinctValue::key, Arrays::compareUnsigned));
      Queue<DistinctValue> rest = new ArrayDeque<>(sorted);
      return () -> {
        DistinctValue next = rest.poll();
        if (next != null) memory.release(next.heldBytes());
        return next;
      };
    }
  }
}
