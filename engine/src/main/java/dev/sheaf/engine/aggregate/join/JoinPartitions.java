package dev.sheaf.engine.aggregate.join;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.group.Partitions;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.kernel.BatchSplitter;
import dev.sheaf.engine.kernel.KernelCompiler;
import dev.sheaf.engine.kernel.RowShape;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.vector.Batch;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Files one side of a join by the hash of its keys, so that each partition can be joined alone, by
 * any instance.
 */
public final class JoinPartitions {
  /**
   * Rows are gathered up to this size first, so that each partition's chunk is worth its handling.
   */
  private static final long GATHERED_BYTES = 4 << 20;

  /**
   * Outer rows with several keys, or none, belong to no one partition. They go to the first in
   * chunks of their own, and look up by key.
   */
  private static final int SEVERAL_KEYS = Partitions.COUNT;

  private JoinPartitions() {}

  /** Empties {@code chunks} into {@code into}. */
  public static void split(
      PlannedJoin planned,
      boolean isForeign,
      RowStream<byte[]> chunks,
      Partitions into,
      QueryLimits limits) {
    PlannedJoin.RowLayout layout = isForeign ? planned.foreign() : planned.outer();
    long gathered = Math.min(GATHERED_BYTES, limits.memory().limitBytes() / 8);
    RowTable table = new RowTable(layout);
    for (byte[] chunk = chunks.next(); chunk != null; chunk = chunks.next()) {
      if (table.add(chunk).bytes() < gathered
          && table.size() < Partitions.COUNT * Batch.MAX_COUNT) {
        continue;
      }
      flush(planned.join(), isForeign, table, into, limits.deadline());
      table = new RowTable(layout);
    }
    flush(planned.join(), isForeign, table, into, limits.deadline());
  }

  private static void flush(
      JoinStage join, boolean isForeign, RowTable table, Partitions into, Deadline deadline) {
    deadline.check();
    KernelCompiler compiler = new KernelCompiler(deadline);
    KeyExtractor extractor = new KeyExtractor(join, isForeign, RowShape.ofMadeRows(), compiler);
    BatchSplitter splitter = new BatchSplitter(compiler);
    IntStream.Builder[] rows = new IntStream.Builder[Partitions.COUNT + 1];
    Arrays.setAll(rows, partition -> IntStream.builder());
    table.forEachBatch(
        whole ->
            splitter.run(
                whole,
                batch -> {
                  JoinKeys keys = extractor.keysOf(batch).collated(join.collation());
                  for (int i = 0; i < batch.count(); i++) {
                    if (!isForeign && !keys.hasOne(i)) {
                      rows[SEVERAL_KEYS].add(batch.rows()[i]);
                      continue;
                    }
                    long partitions = 0;
                    for (int key = keys.first(i); key < keys.first(i + 1); key++) {
                      partitions |= 1L << Partitions.of(keys.hashOf(key));
                    }
                    for (; partitions != 0; partitions &= partitions - 1) {
                      rows[Long.numberOfTrailingZeros(partitions)].add(batch.rows()[i]);
                    }
                  }
                }));
    for (int partition = 0; partition < rows.length; partition++) {
      int[] own = rows[partition].build().toArray();
      if (own.length > 0) into.add(table.chunkOf(own, own.length, partition % Partitions.COUNT));
    }
  }
}
