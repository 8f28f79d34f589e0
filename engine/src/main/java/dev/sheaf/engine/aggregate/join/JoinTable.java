package dev.sheaf.engine.aggregate.join;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.kernel.BatchSplitter;
import dev.sheaf.engine.kernel.KernelCompiler;
import dev.sheaf.engine.kernel.RowShape;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.DeadlineCheck;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import dev.sheaf.engine.vector.Items;
import dev.sheaf.engine.vector.ValueHashes;
import dev.sheaf.engine.vector.Vector;
import java.util.Arrays;
import java.util.LongSummaryStatistics;
import java.util.function.LongPredicate;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A join's foreign rows, indexed by their keys. Those that share a key are a <i>bucket</i>. Many
 * threads may probe it.
 */
public final class JoinTable {
  /**
   * Integer keys whose range is at most this many times their number are their own buckets, and
   * need no hashing.
   */
  private static final int DENSE_SPREAD = 8;

  private static final int ALWAYS_DENSE = 1 << 16;

  /** Estimates what the index takes for each row. */
  private static final int INDEX_ROW_BYTES = 40;

  private final RowTable table;
  private final Collation collation;
  private final JoinKeys keys;

  /** Open addressing: the first key of a bucket plus one, or zero. Null if the keys are dense. */
  private int @Nullable [] slots;

  /** Whether each key is one integer, which is hashed and compared without a look at its type. */
  private final boolean hasIntegerKeys;

  private long least;

  /** A bucket's rows are those from its start to the next bucket's, in their order. */
  private final int[] starts;

  private final int[] rows;

  private JoinTable(JoinStage join, RowTable table, Deadline deadline) {
    this.table = table;
    this.collation = join.collation();
    this.keys = keysOf(join, table, deadline).collated(collation);
    this.hasIntegerKeys =
        keys.parts().length == 1 && keys.count() > 0 && areIntegers(keys.parts()[0]);
    int[] bucketOf = new int[keys.count()];
    this.starts = new int[assignBuckets(bucketOf) + 2];
    for (int bucket : bucketOf) starts[bucket + 2]++;
    for (int bucket = 2; bucket < starts.length; bucket++) starts[bucket] += starts[bucket - 1];
    this.rows = new int[bucketOf.length];
    for (int row = 0; row < table.size(); row++) {
      for (int key = keys.first(row); key < keys.first(row + 1); key++) {
        rows[starts[bucketOf[key] + 1]++] = row;
      }
    }
    DeadlineCheck deadlineCheck = new DeadlineCheck(deadline);
    for (int bucket = 0; table.hasPositions() && bucket < starts.length - 1; bucket++) {
      deadlineCheck.step();
      sort(rows, starts[bucket], starts[bucket + 1]);
    }
  }

  /** Null if {@code fits}, which is told the bytes needed so far, says no. */
  public static @Nullable JoinTable of(
      PlannedJoin planned, RowStream<byte[]> chunks, LongPredicate fits, Deadline deadline) {
    RowTable table = new RowTable(planned.foreign());
    for (byte[] chunk = chunks.next(); chunk != null; chunk = chunks.next()) {
      deadline.check();
      if (!fits.test(table.add(chunk).bytes() + (long) INDEX_ROW_BYTES * table.size())) return null;
    }
    JoinTable indexed = new JoinTable(planned.join(), table, deadline);
    return fits.test(
            table.bytes() + (long) INDEX_ROW_BYTES * Math.max(table.size(), indexed.keys.count()))
        ? indexed
        : null;
  }

  /**
   * Each row's matches, in their order and each once. Throws {@link BatchTooLarge} only for several
   * rows.
   */
  public Items probe(JoinKeys given) {
    JoinKeys outer = given.collated(collation);
    int[] buckets = bucketsOf(outer);
    long total = 0;
    for (int bucket : buckets) total += starts[bucket + 1] - starts[bucket];
    Items.checkSize(total, outer.rows());
    if (total > Integer.MAX_VALUE / 2) {
      throw new Refusal(
          ErrorCode.MEMORY_EXCEEDED, "$lookup finds too many matches for one document. Narrow it.");
    }
    int[] found = new int[(int) total];
    int[] ends = new int[outer.rows() + 1];
    boolean mayRepeat = outer.starts() != null || keys.starts() != null;
    int count = 0;
    for (int row = 0; row < outer.rows(); row++) {
      for (int key = outer.first(row); key < outer.first(row + 1); key++) {
        for (int at = starts[buckets[key]], end = starts[buckets[key] + 1]; at < end; at++) {
          found[count++] = rows[at];
        }
      }
      if (mayRepeat) count = distinct(found, ends[row], count);
      ends[row + 1] = count;
    }
    return new Items(table, new byte[outer.rows()], ends, found);
  }

  private static JoinKeys keysOf(JoinStage join, RowTable table, Deadline deadline) {
    KernelCompiler compiler = new KernelCompiler(deadline);
    KeyExtractor extractor = new KeyExtractor(join, true, RowShape.ofMadeRows(), compiler);
    BatchSplitter splitter = new BatchSplitter(compiler);
    ValueColumn[] parts = new ValueColumn[join.keys().size()];
    Arrays.setAll(parts, part -> new ValueColumn(false));
    int[] starts = new int[table.size() + 1];
    table.forEachBatch(
        whole ->
            splitter.run(
                whole,
                batch -> {
                  JoinKeys some = extractor.keysOf(batch);
                  int first = batch.rows()[0];
                  for (int i = 1; i <= batch.count(); i++) {
                    starts[first + i] = starts[first] + some.first(i);
                  }
                  for (int part = 0; part < parts.length; part++) {
                    parts[part].addAll(some.parts()[part]);
                  }
                }));
    JoinKeys all =
        new JoinKeys(
            Arrays.stream(parts).map(ValueColumn::all).toArray(Vector[]::new),
            starts,
            table.size());
    return all.areOneEach() ? new JoinKeys(all.parts(), null, table.size()) : all;
  }

  /** Gives the number of buckets. One more, which is empty, is that of any other key. */
  private int assignBuckets(int[] bucketOf) {
    if (hasIntegerKeys) {
      long[] numbers = keys.parts()[0].payloads();
      LongSummaryStatistics range = Arrays.stream(numbers, 0, bucketOf.length).summaryStatistics();
      long spread = range.getMax() - range.getMin();
      if (spread >= 0 && spread < Math.max(ALWAYS_DENSE, (long) DENSE_SPREAD * bucketOf.length)) {
        least = range.getMin();
        for (int key = 0; key < bucketOf.length; key++) {
          bucketOf[key] = (int) (numbers[key] - least);
        }
        return (int) spread + 1;
      }
    }
    int[] open = new int[4 * Integer.highestOneBit(bucketOf.length + 1)];
    for (int key = 0; key < bucketOf.length; key++) {
      int slot =
          hasIntegerKeys ? slotOf(open, keys.parts()[0].payloads()[key]) : slotOf(open, keys, key);
      if (open[slot] == 0) open[slot] = key + 1;
      bucketOf[key] = open[slot] - 1;
    }
    slots = open;
    return bucketOf.length;
  }

  private int[] bucketsOf(JoinKeys outer) {
    int[] buckets = new int[outer.count()];
    int none = starts.length - 2;
    int[] open = slots;
    if (open != null && !hasIntegerKeys) {
      for (int key = 0; key < buckets.length; key++) {
        int taken = open[slotOf(open, outer, key)];
        buckets[key] = taken == 0 ? none : taken - 1;
      }
      return buckets;
    }
    Vector values = outer.parts()[0];
    boolean arePlain = areIntegers(values);
    for (int key = 0; key < buckets.length; key++) {
      long number = values.payloads()[key];
      if (!arePlain && !Vector.isInteger(values.kindAt(key))) {
        BsonValue other = values.valueAt(key);
        if (other == null || !Members.isWhole(other, Long.MIN_VALUE, Long.MAX_VALUE)) {
          buckets[key] = none;
          continue;
        }
        number = Values.exact(other).longValue();
      }
      long bucket = open == null ? number - least : open[slotOf(open, number)] - 1;
      buckets[key] = bucket >= 0 && bucket < none ? (int) bucket : none;
    }
    return buckets;
  }

  private int slotOf(int[] open, long number) {
    long[] numbers = keys.parts()[0].payloads();
    int mask = open.length - 1;
    int slot = ValueHashes.ofLong(number) & mask;
    while (open[slot] != 0 && numbers[open[slot] - 1] != number) slot = (slot + 1) & mask;
    return slot;
  }

  /** The slot of the key's bucket, or the free one where that would go. */
  private int slotOf(int[] open, JoinKeys of, int key) {
    int mask = open.length - 1;
    int slot = of.hashOf(key) & mask;
    while (open[slot] != 0 && !of.isSame(key, keys, open[slot] - 1)) slot = (slot + 1) & mask;
    return slot;
  }

  private static boolean areIntegers(Vector values) {
    return values.kindsPresent() >>> (Vector.LONG + 1) == 0;
  }

  /** Puts some rows in order without repeats, and gives their new end. */
  private int distinct(int[] found, int from, int to) {
    sort(found, from, to);
    int end = from;
    for (int at = from; at < to; at++) {
      if (at == from || found[at] != found[end - 1]) found[end++] = found[at];
    }
    return end;
  }

  private void sort(int[] some, int from, int to) {
    int sorted = from + 1;
    while (sorted < to && table.compare(some[sorted - 1], some[sorted]) <= 0) sorted++;
    if (sorted >= to) return;
    Integer[] boxed = new Integer[to - from];
    Arrays.setAll(boxed, at -> some[from + at]);
    Arrays.sort(boxed, table::compare);
    for (int at = from; at < to; at++) some[at] = boxed[at - from];
  }
}
