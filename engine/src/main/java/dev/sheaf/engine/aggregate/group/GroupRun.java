package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.limit.Allowance;
import dev.sheaf.engine.limit.InHand;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.BatchTooLarge;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One run of an {@link Aggregation}. It takes rows or chunks of partial results, in any order, and
 * then gives either chunks or finished groups. For one thread at a time.
 *
 * <p>A table that grows large is <i>flushed</i>: its groups go to {@link Partitions}, and it starts
 * afresh. Each partition is then merged by a run of its own, which splits it by the next bits of
 * the hash if need be. So only one group has to fit in memory.
 */
public final class GroupRun implements AutoCloseable {
  /** A chunk with this in place of a partition may hold any groups. */
  private static final int UNSPLIT = -1;

  /** Up to this many groups are merged faster in one table than in partitions. */
  private static final int FEW_GROUPS = 16_384;

  /**
   * A table whose rows seldom share a group is flushed at this size, while it is still in cache.
   */
  private static final int CACHED_BYTES = 768 << 10;

  /** With fewer groups, a flush would make chunks too small to repay their handling. */
  private static final int MIN_FLUSHED_GROUPS = 6000;

  /** A run that finishes its own groups pays extra for a flush, so it waits for this many. */
  private static final int LOCAL_GROUPS = 1 << 18;

  /** A table may grow to this fraction of what has been flushed. */
  private static final int PATIENCE = 8;

  /** After a table that merged little, this many times its groups are passed on with no merging. */
  private static final int UNMERGED_TURNS = 6;

  private static final double SELDOM_SHARED = 0.7;

  /** Keeps a table's arrays within the length that Java allows, whatever the budget. */
  private static final long MAX_TABLE_BYTES = 1L << 30;

  /** So small a partition is never split, so that splitting ends whatever the budget. */
  private static final long FREE_BYTES = 32 << 10;

  private static final int MAX_LEVEL = Integer.SIZE / Partitions.BITS;
  private static final int CHUNK_BYTES = 256 << 10;

  /**
   * A large chunk is charged this many times: buffers keep its size, and a merge reads one ahead.
   */
  private static final int BUFFERED_COPIES = 5;

  /**
   * A table is sized like the last only if that took at most one part in this many of the budget.
   */
  private static final int PRESIZED_SHARE = 16;

  private final Aggregation aggregation;
  private final QueryLimits limits;

  /** How often its groups have been split by their hash already. */
  private final int level;

  private final Allowance allowance;
  private final InHand buffers;
  private GroupTable table;
  private @Nullable Partitions partitions;
  private int flushesAt = MIN_FLUSHED_GROUPS;

  /** Tables do not merge until so many groups have been flushed. */
  private long unmergedUntil;

  /** What a partition is likely to hold, going by the last that was finished. */
  private volatile TableSize partitionSize = TableSize.UNKNOWN;

  private long rowsInTable;
  private long flushedGroups;
  private int chunkGroups = Batch.MAX_COUNT;

  public GroupRun(Aggregation aggregation, QueryLimits limits) {
    this(aggregation, limits, 0, TableSize.UNKNOWN);
  }

  private GroupRun(Aggregation aggregation, QueryLimits limits, int level, TableSize expected) {
    this.aggregation = aggregation;
    this.limits = limits;
    this.level = level;
    this.allowance = new Allowance(limits.memory());
    this.buffers = new InHand(limits.memory(), BUFFERED_COPIES);
    this.table = tableFor(expected);
  }

  /** Says that no other run will merge its groups. */
  public void keepLocal() {
    flushesAt = LOCAL_GROUPS;
  }

  /** Adds a batch of rows. If it throws {@link BatchTooLarge}, it has added none. */
  public void add(Batch batch, GroupInputs inputs) {
    GroupIds groups = table.groupsOf(inputs.load(batch), batch.count());
    for (int output = 0; output < aggregation.outputs().size(); output++) {
      table.accumulator(output).add(groups, inputs.of(output));
    }
    rowsInTable += batch.count();
    boolean merges = table.keys().merges();
    // Waiting ever longer finds the repeats of keys that are many, but far fewer than the rows.
    boolean isLarge =
        table.entries()
                >= (merges ? Math.max(flushesAt, flushedGroups / PATIENCE) : MIN_FLUSHED_GROUPS)
            && table.bytes() >= CACHED_BYTES;
    if (isLarge && (!merges || table.entries() > SELDOM_SHARED * (double) rowsInTable)) {
      if (merges) unmergedUntil = flushedGroups + (1L + UNMERGED_TURNS) * table.entries();
      flush(merges ? TableSize.UNKNOWN : likeTable());
    } else {
      settle();
    }
  }

  /** Takes a chunk from another run's {@link #partials}. */
  public void merge(byte[] chunk) {
    if (chunk[0] == UNSPLIT) mergeIntoTable(chunk);
    else partitions().add(chunk);
  }

  /** Chunks in which a group may appear several times. Add nothing afterwards. */
  public RowStream<byte[]> partials() {
    if (isPartitioned()) return partitioned().take(0, 1).atEnd(this::close);
    return chunksOf(Batch.range(0, table.size()), 0, table.size(), UNSPLIT, new ByteSink())
        .atEnd(this::close);
  }

  /** Whether its groups are so many that they are best handled in partitions. */
  public boolean isPartitioned() {
    return partitions != null || table.entries() > FEW_GROUPS;
  }

  /** Moves all its groups to their partitions. Add nothing afterwards. */
  public Partitions partitioned() {
    if (table.size() > 0) flush(TableSize.UNKNOWN);
    return partitions();
  }

  /** Visits the finished groups, in no order. Add nothing afterwards. */
  public void finish(Consumer<Batch> visitor) {
    if (partitions == null) {
      FinishedGroups groups = new FinishedGroups(aggregation, table);
      for (int from = 0; from < table.size(); from += Batch.MAX_COUNT) {
        limits.deadline().check();
        visitor.accept(Batch.of(groups, from, Math.min(table.size(), from + Batch.MAX_COUNT)));
      }
    } else {
      partitioned();
      for (int partition = 0; partition < Partitions.COUNT; partition++) finish(partition, visitor);
    }
    close();
  }

  /** The same for one partition, after {@link #partitioned}. Many threads may each do their own. */
  public void finish(int partition, Consumer<Batch> visitor) {
    if (partitions().isEmpty(partition)) return;
    try (GroupRun share = new GroupRun(aggregation, limits, level + 1, partitionSize)) {
      RowStream<byte[]> chunks = partitions().take(partition, Partitions.COUNT);
      for (byte[] chunk = chunks.next(); chunk != null; chunk = chunks.next()) {
        share.mergeIntoTable(chunk);
      }
      partitionSize = share.likeTable();
      share.finish(visitor);
    }
  }

  @Override
  public void close() {
    if (table.size() > 0) table = tableFor(TableSize.UNKNOWN);
    allowance.close();
    buffers.close();
    if (partitions != null) partitions.close();
  }

  private void mergeIntoTable(byte[] chunk) {
    buffers.note(chunk.length);
    ByteReader in = new ByteReader(chunk);
    in.skip(1);
    table.merge(in);
    settle();
  }

  /** Accounts for the table's memory, and flushes it if the query has too little. */
  private void settle() {
    long bytes = table.bytes();
    if (level > 0 && (bytes <= FREE_BYTES || table.size() == 1 || level == MAX_LEVEL)) {
      allowance.require(bytes - FREE_BYTES, aggregation.stage());
    } else if (bytes > MAX_TABLE_BYTES || !allowance.covers(bytes)) {
      flush(TableSize.UNKNOWN);
    }
  }

  private void flush(TableSize next) {
    ByteSink out = new ByteSink();
    // Writing a partition strides over all the groups, so a large table is done a cached part at a
    // time.
    long parts =
        1 + Math.min(table.size() / (2L * MIN_FLUSHED_GROUPS), table.bytes() / (2L * CACHED_BYTES));
    for (long part = 0; part < parts; part++) {
      flush((int) (table.size() * part / parts), (int) (table.size() * (part + 1) / parts), out);
    }
    flushedGroups += table.entries();
    rowsInTable = 0;
    table = tableFor(next);
    allowance.close();
  }

  private void flush(int from, int to, ByteSink out) {
    int shift = Integer.SIZE - Partitions.BITS * (level + 1);
    int[] starts = new int[Partitions.COUNT + 1];
    GroupKeys keys = table.keys();
    for (int group = from; group < to; group++) {
      starts[partitionOf(keys.hashOf(group), shift) + 1]++;
    }
    for (int partition = 0; partition < Partitions.COUNT; partition++) {
      starts[partition + 1] += starts[partition];
    }
    int[] ends = Arrays.copyOf(starts, Partitions.COUNT);
    int[] sorted = new int[to - from];
    for (int group = from; group < to; group++) {
      sorted[ends[partitionOf(keys.hashOf(group), shift)]++] = group;
    }
    for (int partition = 0; partition < Partitions.COUNT; partition++) {
      RowStream<byte[]> chunks =
          chunksOf(sorted, starts[partition], ends[partition], partition, out);
      for (byte[] chunk = chunks.next(); chunk != null; chunk = chunks.next()) {
        partitions().add(chunk);
      }
    }
  }

  private static int partitionOf(int hash, int shift) {
    return hash >>> shift & (Partitions.COUNT - 1);
  }

  private RowStream<byte[]> chunksOf(int[] groups, int from, int to, int partition, ByteSink out) {
    return new RowStream<>() {
      private int next = from;

      @Override
      public byte @Nullable [] next() {
        for (long maxBytes = CHUNK_BYTES; next < to; ) {
          limits.deadline().check();
          int count = Math.min(to - next, chunkGroups);
          try {
            out.clear().limit((int) Math.min(Integer.MAX_VALUE, maxBytes)).put(partition);
            table.write(GroupIds.of(Arrays.copyOfRange(groups, next, next + count), count), out);
            next += count;
            chunkGroups = Math.min(Batch.MAX_COUNT, chunkGroups + 1 + chunkGroups / 8);
            return out.toArray();
          } catch (BatchTooLarge large) {
            chunkGroups = Math.max(1, count / 2);
            if (count == 1) buffers.note(maxBytes *= 2);
          }
        }
        return null;
      }
    };
  }

  private Partitions partitions() {
    if (partitions == null) partitions = new Partitions(limits);
    return partitions;
  }

  private TableSize likeTable() {
    return table.bytes() > limits.memory().limitBytes() / PRESIZED_SHARE
        ? TableSize.UNKNOWN
        : table.keys().roomForMore();
  }

  private GroupTable tableFor(TableSize expected) {
    return new GroupTable(aggregation, flushedGroups >= unmergedUntil, expected, limits.deadline());
  }
}
