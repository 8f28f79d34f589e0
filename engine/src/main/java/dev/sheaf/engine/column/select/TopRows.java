package dev.sheaf.engine.column.select;

import dev.sheaf.engine.column.block.Bitmaps;
import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.column.table.BlockView;
import dev.sheaf.engine.kernel.BatchSplitter;
import dev.sheaf.engine.kernel.KernelCompiler;
import dev.sheaf.engine.kernel.Positions;
import dev.sheaf.engine.kernel.RowShape;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.Batch;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A top-k over blocks: the first rows in a sort order after a position. Once enough rows are held,
 * the last of them bounds each further block, which then usually yields nothing.
 */
public final class TopRows implements AutoCloseable {
  private static final int HIT_BYTES = 80;
  private static final Comparator<SortHit> IN_ORDER =
      Comparator.comparing(SortHit::position, Arrays::compareUnsigned);

  private final SortOrder sort;
  private final int limit;
  private final byte @Nullable [] after;
  private final MemoryBudget memory;
  private final List<ColumnPath> fields;
  private final Deadline deadline;
  private final Positions.PositionReader positions;
  private final BatchSplitter splitter;
  private final KeyBuilder position = new KeyBuilder();
  private final PriorityQueue<SortHit> lastFirst = new PriorityQueue<>(IN_ORDER.reversed());
  private long reservedBytes;

  /**
   * @param limit at least 1
   */
  public TopRows(SortOrder sort, int limit, byte @Nullable [] after, QueryLimits limits) {
    this.sort = sort;
    this.limit = limit;
    this.after = after;
    this.memory = limits.memory();
    this.deadline = limits.deadline();
    List<FieldPath> sorted = sort.fields().stream().map(SortOrder.SortField::path).toList();
    this.fields = sorted.stream().map(path -> new ColumnPath(null, path.parts())).toList();
    KernelCompiler compiler = new KernelCompiler(deadline);
    this.positions =
        RowShape.ofFrame().sorted(sort, sort.endsDescending()).positions().reader(compiler);
    this.splitter = new BatchSplitter(compiler);
  }

  public List<ColumnPath> fields() {
    return fields;
  }

  /** The rows that may yet be among the first, so that a slow filter need not test the rest. */
  public long[] contenders(BlockView block, long[] rows) {
    if (lastFirst.size() < limit) return rows;
    BlockOrder order = new BlockOrder(sort, fields, block);
    long[] irregular = order.irregular(rows);
    return Bitmaps.or(
        irregular,
        order.beyond(lastFirst.element().position(), false, Bitmaps.minus(rows, irregular)));
  }

  public void add(BlockView block, long[] rows) {
    BlockOrder order = new BlockOrder(sort, fields, block);
    long[] irregular = order.irregular(rows);
    long[] plain = Bitmaps.minus(rows, irregular);
    if (lastFirst.size() == limit) {
      plain = order.beyond(lastFirst.element().position(), false, plain);
    }
    if (after != null) plain = order.beyond(after, true, plain);
    Consumer<Batch> offerAll =
        batch -> {
          ObjIntConsumer<KeyBuilder> keys = positions.load(batch);
          for (int i = 0; i < batch.count(); i++) {
            keys.accept(position.truncate(0), i);
            offer(new SortHit(position.build(), block.keys().get(batch.rows()[i])));
          }
        };
    BlockFrame.forEachBatch(
        block,
        Bitmaps.or(irregular, order.first(limit, plain)),
        deadline,
        batch -> splitter.run(batch, offerAll));
  }

  public List<SortHit> inOrder() {
    return lastFirst.stream().sorted(IN_ORDER).toList();
  }

  @Override
  public void close() {
    memory.release(reservedBytes);
    reservedBytes = 0;
  }

  private void offer(SortHit hit) {
    if (after != null && Arrays.compareUnsigned(hit.position(), after) <= 0) return;
    long growth = bytesOf(hit);
    if (lastFirst.size() == limit) {
      if (IN_ORDER.compare(hit, lastFirst.element()) > 0) return;
      growth -= bytesOf(lastFirst.remove());
    }
    if (growth > 0) memory.reserve(growth, "The sort");
    else memory.release(-growth);
    reservedBytes += growth;
    lastFirst.add(hit);
  }

  private static long bytesOf(SortHit hit) {
    return (long) HIT_BYTES + hit.position().length + hit.storedKey().length;
  }

  /**
   * A document's place in a sort.
   *
   * @param position its sort key and then its stored key, inverted if the last field descends
   */
  public record SortHit(byte[] position, byte[] storedKey) {}
}
