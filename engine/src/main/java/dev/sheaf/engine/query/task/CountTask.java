package dev.sheaf.engine.query.task;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.query.scatter.ReadTask;
import dev.sheaf.engine.query.scatter.ReadTask.InstanceWork;
import dev.sheaf.engine.query.scatter.ReadTask.ShardWork;
import dev.sheaf.engine.query.scatter.TaskAttempt;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.scan.ScanPlanner;
import dev.sheaf.engine.scan.UnorderedScan;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Collation;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.function.LongSupplier;
import org.bson.BsonDocument;
import org.bson.BsonInt64;

/** Counts the matches. Each shard, and then each instance, gives one number. */
public final class CountTask implements ReadTask<Long> {
  private final BsonDocument filterSpec;
  private final Filter filter;
  private final Collation collation;
  private final Hint hint;
  private final long enough;

  /** A shard stops counting at {@code enough}. */
  public CountTask(BsonDocument filter, Collation collation, Hint hint, long enough) {
    this.filterSpec = filter;
    this.filter = Filter.parse(filter, collation);
    this.collation = collation;
    this.hint = hint;
    this.enough = enough;
  }

  public static long total(RowStream<Long> counts) {
    long total = 0;
    for (Long count = counts.next(); count != null; count = counts.next()) total += count;
    return total;
  }

  static CountTask fromBson(BsonDocument bson) {
    return new CountTask(
        bson.getDocument("filter"),
        ReadTasks.collationOf(bson),
        Hint.of(bson.get("hint")),
        bson.getInt64("enough").getValue());
  }

  @Override
  public BsonDocument toBson() {
    return ReadTasks.TaskKind.COUNT
        .toBson(collation)
        .append("filter", filterSpec)
        .append("hint", hint.spec())
        .append("enough", new BsonInt64(enough));
  }

  @Override
  public Filter filter() {
    return filter;
  }

  @Override
  public InstanceWork<Long> start(TaskAttempt attempt) {
    ScanPlanner planner = new ScanPlanner(filter, SortOrder.NONE, attempt.limits(), hint);
    return (snapshot, layout) -> {
      UnorderedScan scan = planner.counting(snapshot, layout);
      return new ShardWork<>(once(() -> scan.count(enough)), scan);
    };
  }

  @Override
  public RowStream<Long> merge(List<RowStream<Long>> parts, TaskAttempt attempt) {
    return once(() -> parts.stream().mapToLong(CountTask::total).sum());
  }

  @Override
  public void write(Long count, DataOutputStream out) throws IOException {
    out.writeLong(count);
  }

  @Override
  public Long read(DataInputStream in) throws IOException {
    return in.readLong();
  }

  @Override
  public long heldBytes(Long count) {
    return Long.BYTES;
  }

  @Override
  public boolean isShort() {
    return true;
  }

  private static RowStream<Long> once(LongSupplier count) {
    return RowStream.lazy(() -> RowStream.of(List.of(count.getAsLong())));
  }
}
