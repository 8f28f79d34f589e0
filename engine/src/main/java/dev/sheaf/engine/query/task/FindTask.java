package dev.sheaf.engine.query.task;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.InHand;
import dev.sheaf.engine.query.scatter.ReadTask;
import dev.sheaf.engine.query.scatter.ReadTask.InstanceWork;
import dev.sheaf.engine.query.scatter.ReadTask.ShardWork;
import dev.sheaf.engine.query.scatter.TaskAttempt;
import dev.sheaf.engine.scan.OrderedScan;
import dev.sheaf.engine.scan.ScanPlanner;
import dev.sheaf.engine.scan.ScanRow;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.sort.KeyMerge;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.jspecify.annotations.Nullable;

/**
 * Finds the first rows of a {@code find} after a position. Shards give only positions. An instance
 * merges them, and fetches documents only for the rows that it sends on.
 */
public record FindTask(FindQuery query, Window window) implements ReadTask<FindRow> {
  /** The largest page plus its skip. Reading a reply to its end keeps the connection for reuse. */
  private static final long MAX_SHORT_ROWS = 10_500;

  /**
   * The part of the result that is asked for.
   *
   * @param after a position, or null for the start
   * @param skip how many rows the router drops. Instances cannot drop them, since only the merge
   *     shows which they are.
   * @param rows how many rows the router may need, including the dropped ones
   * @param maxBytes the router stops at the document that passes this total, but always takes the
   *     first
   */
  public record Window(
      byte @Nullable [] after, long skip, long rows, long maxBytes, boolean hasDocuments) {
    public static Window ofDocuments(byte @Nullable [] after, long skip, long rows, long maxBytes) {
      return new Window(after, skip, rows, maxBytes, true);
    }

    public static Window ofPositions(byte @Nullable [] after, long rows) {
      return new Window(after, rows, rows, Long.MAX_VALUE, false);
    }
  }

  static FindTask fromBson(BsonDocument bson) {
    Window window =
        new Window(
            bson.containsKey("after") ? bson.getBinary("after").getData() : null,
            bson.getInt64("skip").getValue(),
            bson.getInt64("rows").getValue(),
            bson.getInt64("maxBytes").getValue(),
            bson.getBoolean("documents").getValue());
    return new FindTask(
        FindQuery.fromBson(bson.getDocument("query"), ReadTasks.collationOf(bson)), window);
  }

  @Override
  public BsonDocument toBson() {
    BsonDocument bson =
        ReadTasks.TaskKind.FIND
            .toBson(query.sort().collation())
            .append("query", query.toBson())
            .append("skip", new BsonInt64(window.skip))
            .append("rows", new BsonInt64(window.rows))
            .append("maxBytes", new BsonInt64(window.maxBytes))
            .append("documents", BsonBoolean.valueOf(window.hasDocuments));
    return window.after == null ? bson : bson.append("after", new BsonBinary(window.after));
  }

  @Override
  public Filter filter() {
    return query.filter();
  }

  @Override
  public InstanceWork<FindRow> start(TaskAttempt attempt) {
    ScanPlanner planner =
        new ScanPlanner(query.filter(), query.sort(), attempt.limits(), query.hint());
    Deadline deadline = attempt.limits().deadline();
    InHand fetched = new InHand(attempt.limits().memory(), 1);
    return new InstanceWork<>() {
      @Override
      public ShardWork<FindRow> plan(ShardSnapshot snapshot, CollectionLayout layout) {
        OrderedScan scan = planner.ordered(snapshot, layout, window.after, window.rows);
        return new ShardWork<>(() -> rowOf(scan.next(), deadline, fetched), scan);
      }

      @Override
      public RowStream<FindRow> finish(RowStream<FindRow> merged) {
        return new Winners(merged, window);
      }
    };
  }

  @Override
  public RowStream<FindRow> merge(List<RowStream<FindRow>> parts, TaskAttempt attempt) {
    return KeyMerge.of(parts, FindRow::position);
  }

  @Override
  public void write(FindRow row, DataOutputStream out) throws IOException {
    if (window.hasDocuments) row.write(out);
    else row.writePosition(out);
  }

  @Override
  public FindRow read(DataInputStream in) throws IOException {
    return FindRow.read(in);
  }

  @Override
  public long heldBytes(FindRow row) {
    return row.heldBytes();
  }

  @Override
  public boolean isShort() {
    return window.rows <= MAX_SHORT_ROWS;
  }

  private @Nullable FindRow rowOf(@Nullable ScanRow match, Deadline deadline, InHand fetched) {
    if (match == null) return null;
    return new FindRow(
        match.position(),
        match.heldBytes(),
        () -> {
          byte[] document = query.project(match.document(), deadline);
          fetched.note(document.length);
          return document;
        });
  }

  /** Ends an instance's rows where the router would stop even if all its rows came from here. */
  private static final class Winners implements RowStream<FindRow> {
    private final RowStream<FindRow> rows;
    private final Window window;
    private @Nullable FindRow last;
    private long count;
    private long bytes;

    Winners(RowStream<FindRow> rows, Window window) {
      this.rows = rows;
      this.window = window;
    }

    @Override
    public @Nullable FindRow next() {
      long unskipped = count - window.skip;
      if (last != null && unskipped > 0) bytes += last.fetchedBytes();
      if (count == window.rows || (bytes > window.maxBytes && unskipped > 1)) return null;
      count++;
      last = rows.next();
      return last;
    }
  }
}
