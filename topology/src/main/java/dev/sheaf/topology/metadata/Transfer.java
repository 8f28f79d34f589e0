package dev.sheaf.topology.metadata;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import java.util.List;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * A collection's part in an operation that copies documents, or holds its source. Shards act only
 * when this record changes.
 *
 * @param into the collection that the documents are copied into: this one in a move, else its
 *     successor or a new view. Null if this collection is only a successor, or the base of a moving
 *     view.
 * @param feeds whether one of the collection's views is being moved
 * @param cut the offsets up to which the source is drained before the cutover
 * @param otherVersions set if the source's {@code version} has just become another field
 */
public record Transfer(
    @BsonProperty("operation") String operation,
    @BsonProperty("phase") OperationPhase phase,
    @BsonProperty("into") @Nullable Integer into,
    @BsonProperty("move") @Nullable MovedRanges move,
    @BsonProperty("feeds") boolean feeds,
    @BsonProperty("cut") List<SourcePosition> cut,
    @BsonProperty("otherVersions") @Nullable Boolean otherVersions) {

  /** The ranges of chunk keys that move from one shard to another. */
  public record MovedRanges(
      @BsonProperty("chunks") List<KeyRange> chunks,
      @BsonProperty("from") int from,
      @BsonProperty("to") int to) {
    public KeyRanges keys() {
      return KeyRanges.union(chunks);
    }
  }

  public static Transfer start(
      String operation, @Nullable Integer into, @Nullable MovedRanges move, boolean feeds) {
    return new Transfer(operation, OperationPhase.COPY, into, move, feeds, List.of(), null);
  }

  public Transfer in(OperationPhase next) {
    return new Transfer(operation, next, into, move, feeds, cut, otherVersions);
  }

  public Transfer forgettingVersions() {
    return new Transfer(operation, phase, into, move, feeds, cut, true);
  }

  public boolean forgetsVersions() {
    return otherVersions != null;
  }

  public Transfer cutAtLeast(List<SourcePosition> positions) {
    return new Transfer(
        operation,
        phase,
        into,
        move,
        feeds,
        SourcePosition.furthest(cut, positions),
        otherVersions);
  }

  public boolean isDonor(int shard) {
    return into != null && phase != OperationPhase.CLEAN && (move == null || move.from() == shard);
  }

  public boolean holdsWrites(int shard) {
    return (feeds && phase.isHeldSince(OperationPhase.HOLD_BASES))
        || (isDonor(shard) && phase.isHeldSince(OperationPhase.HOLD));
  }

  /**
   * A donor stops answering reads before any recipient takes a write, so no read can miss that
   * write.
   */
  public boolean refusesReads(int shard) {
    return isDonor(shard) && phase == OperationPhase.VERIFY;
  }

  /** The offset below which the partition's records may be taken. */
  public long sourceLimit(String topicId, int partition) {
    if (!phase.isHeldSince(OperationPhase.STOP_SOURCE)
        || (phase == OperationPhase.SOURCE_HELD && Flows.Reading.isRetry(topicId))) {
      return Long.MAX_VALUE;
    }
    return phase == OperationPhase.DRAIN_SOURCE
        ? SourcePosition.offsetIn(cut, topicId, partition)
        : 0;
  }

  /** Whether the shard has work in the present phase, and so must report to the catalog. */
  public boolean involves(int shard, CollectionEntry entry) {
    boolean moves = move != null && (shard == move.from() || shard == move.to());
    return switch (phase) {
      case WAITING, WORKING, DRAIN_SOURCE, SOURCE_HELD -> false;
      case COPY, HOLD -> isDonor(shard);
      case STOP_SOURCE -> entry.source() != null && !entry.isSuccessor();
      case HOLD_BASES -> feeds;
      case VERIFY -> moves || isDonor(shard) || entry.isSuccessor();
      case CLEAN -> moves;
    };
  }
}
