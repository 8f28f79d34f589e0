package dev.sheaf.engine.column.select;

import dev.sheaf.engine.column.block.Bits;
import dev.sheaf.engine.column.block.Field;
import dev.sheaf.engine.column.table.BlockView;
import dev.sheaf.engine.column.vector.Batch;
import dev.sheaf.engine.column.vector.PartialDocuments;
import dev.sheaf.engine.column.vector.Shape;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The first rows in a sort order after a position, over the blocks that it is shown. Once it has
 * enough, the last of them bounds each further block, which then mostly yields nothing.
 */
public final class TopRows implements AutoCloseable {
  private static final int HIT_BYTES = 80;
  private static final Comparator<Hit> IN_ORDER =
      Comparator.comparing(Hit::position, Arrays::compareUnsigned);

  private final SortOrder sort;
  private final int limit;
  private final byte @Nullable [] after;
  private final MemoryBudget memory;
  private final List<Field> fields;
  private final PartialDocuments documents;
  private final PriorityQueue<Hit> lastFirst = new PriorityQueue<>(IN_ORDER.reversed());
  private long reservedBytes;

  /**
   * @param limit at least 1
   */
  public TopRows(SortOrder sort, int limit, byte @Nullable [] after, MemoryBudget memory) {
    this.sort = sort;
    this.limit = limit;
    this.after = after;
    this.memory = memory;
    List<FieldPath> sorted = sort.fields().stream().map(SortOrder.Field::path).toList();
    this.fields = sorted.stream().map(path -> new Field(null, path.parts())).toList();
    this.documents = new PartialDocuments(sorted, Shape.ROWS);
  }

  public List<Field> fields() {
    return fields;
  }

  public void add(BlockView block, long[] rows) {
    BlockOrder order = new BlockOrder(sort, fields, block);
    long[] irregular = order.withArrays(rows);
    long[] plain = Bits.minus(rows, irregular);
    if (lastFirst.size() == limit) {
      plain = order.beyond(lastFirst.element().position(), false, plain);
    }
    if (after != null) plain = order.beyond(after, true, plain);
    Batch.forEach(
        block,
        null,
        Bits.or(irregular, order.first(limit, plain)),
        batch -> {
          for (int i = 0; i < batch.count(); i++) {
            offer(documents.at(batch, i), block.keys().get(batch.position(i)));
          }
        });
  }

  public List<Hit> inOrder() {
    return lastFirst.stream().sorted(IN_ORDER).toList();
  }

  @Override
  public void close() {
    memory.release(reservedBytes);
    reservedBytes = 0;
  }

  private void offer(BsonDocument document, byte[] storedKey) {
    KeyBuilder key = sort.appendKey(new KeyBuilder(), document);
    int sortKeyLength = key.length();
    key.bytes(storedKey);
    if (sort.endsDescending()) key.invertFrom(sortKeyLength);
    Hit hit = new Hit(key.build(), storedKey);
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

  private static long bytesOf(Hit hit) {
    return (long) HIT_BYTES + hit.position().length + hit.storedKey().length;
  }
}
