package dev.sheaf.engine.column.table;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A collection's documents on one shard, as of one sequence of its {@link Journal}. Each is live in
 * exactly one block.
 *
 * @param generation counts the changes to the table's manifest
 * @param validFrom the least head that a reader's journal may have. The segments may have been
 *     built from a snapshot that is later than the sequence, and are right only once its writes
 *     have been applied.
 * @param unbuiltFrom the documents from this key on are in no block yet. Null if all are in one.
 * @param segments by their rank
 * @param tails blocks of the documents that were written since the segments, oldest first
 */
record TableState(
    long generation,
    long sequence,
    long validFrom,
    byte @Nullable [] unbuiltFrom,
    List<LiveBlock> segments,
    List<LiveBlock> tails) {
  /** The oldest documents first. */
  List<LiveBlock> blocks() {
    return Stream.concat(segments.stream(), tails.stream()).toList();
  }

  long rows() {
    return blocks().stream().mapToLong(LiveBlock::liveRows).sum();
  }

  boolean serves(Journal journal) {
    return Math.max(sequence, validFrom) <= journal.head();
  }
}
