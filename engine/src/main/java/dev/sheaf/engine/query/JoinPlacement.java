package dev.sheaf.engine.query;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.aggregate.join.RowTable;
import dev.sheaf.engine.aggregate.operator.ExchangedJoin;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.plan.JoinPlanner;
import dev.sheaf.engine.aggregate.stage.ForeignRows;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.query.scatter.Scatter;
import dev.sheaf.engine.route.ChunkMap;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Chooses where the joins of one plan run, and reads the sides that are broadcast. For one thread.
 */
final class JoinPlacement implements JoinPlanner {
  /**
   * A plan's broadcast sides go to each instance in one request, and are held there several times
   * over.
   */
  private static final long MAX_BROADCAST_BYTES = 12 << 20;

  /** Sending this much to every instance takes less than counting the outer rows would. */
  private static final long CHEAP_BYTES = 512 << 10;

  /** Guesses at what a row takes in a chunk. */
  private static final int DOCUMENT_BYTES = 200;

  private static final int FIELD_BYTES = 5;
  private static final int POSITION_BYTES = 30;

  private final NestedReads reads;
  private final Scatter scatter;
  private final Pipeline pipeline;
  private final boolean mayCoLocate;
  private long bytesLeft;
  private long outerRows = -1;

  JoinPlacement(
      NestedReads reads, Scatter scatter, Pipeline pipeline, boolean mayCoLocate, long queryBytes) {
    this.reads = reads;
    this.scatter = scatter;
    this.pipeline = pipeline;
    this.mayCoLocate = mayCoLocate;
    this.bytesLeft = Math.min(MAX_BROADCAST_BYTES, queryBytes / 16);
  }

  @Override
  public PlannedJoin place(PlannedJoin planned, @Nullable List<FieldPath> shardKey) {
    JoinStage join = planned.join();
    if (join.hasOwnDocuments() || readsOthers(join.rest())) return planned;
    PlannedJoin.JoinSite local =
        mayCoLocate && shardKey != null ? coLocation(join, shardKey) : null;
    if (local != null) {
      return planned.at(
          local,
          "Each shard holds the documents of %s that its own can match."
              .formatted(join.foreign().describe()));
    }
    if (pipeline.filter().equalities().stream()
        .anyMatch(equality -> equality.path().equals(FieldPath.ID))) {
      return planned;
    }
    ForeignRows foreign = join.foreign();
    List<String> fields = planned.foreign().fields();
    long rowBytes =
        (fields == null ? DOCUMENT_BYTES : 1L + (long) FIELD_BYTES * fields.size())
            + (planned.foreign().positions() ? POSITION_BYTES : 0);
    long rows = reads.estimate(foreign.with(List.of()));
    if (rows * rowBytes > CHEAP_BYTES && (!join.keys().isEmpty() || join.isCorrelated())) {
      if (outerRows < 0) outerRows = reads.count(scatter.layout().name(), pipeline.match());
      if (outerRows <= ExchangedJoin.MAX_LOOKUP_ROWS
          && outerRows * ExchangedJoin.ROWS_PER_LOOKUP < rows) {
        return planned;
      }
    }
    boolean mayShrink =
        foreign.stages().stream()
            .anyMatch(
                stage ->
                    stage instanceof Stage.Group
                        || stage instanceof Stage.Limit
                        || stage instanceof Stage.Facet);
    if (rows * rowBytes > bytesLeft
        && !mayShrink
        && reads.estimate(foreign) * rowBytes > bytesLeft) {
      return planned;
    }
    return broadcast(planned);
  }

  private PlannedJoin broadcast(PlannedJoin planned) {
    List<byte[]> chunks = new ArrayList<>();
    long bytes = 0;
    long rows = 0;
    try (NestedReads own = reads.branch()) {
      RowStream<Keyed> items =
          own.open(planned.join().foreign(), new Exchange.JoinInput(planned, true), false);
      for (Keyed chunk = items.next(); chunk != null; chunk = items.next()) {
        rows += RowTable.rowsIn(chunk.value());
        // The rows count too, since a table takes more for each than a chunk may.
        bytes += Math.max(chunk.heldBytes(), (long) Long.BYTES * RowTable.rowsIn(chunk.value()));
        if (bytes > bytesLeft) return planned;
        chunks.add(chunk.value());
      }
    }
    bytesLeft -= bytes;
    return planned.at(
        new PlannedJoin.Broadcast(chunks),
        "The %d rows of %s are few enough to send to every shard."
            .formatted(rows, planned.join().foreign().describe()));
  }

  private PlannedJoin.@Nullable JoinSite coLocation(JoinStage join, List<FieldPath> shardKey) {
    Scatter other = join.foreign().onlyFilters() ? reads.scatterOf(join.foreign()) : null;
    if (other == null || (!shardKey.isEmpty() && !join.collation().isSimple())) return null;
    List<KeyField> own = scatter.layout().key().pattern().fields();
    List<KeyField> theirs = other.layout().key().pattern().fields();
    if (own.size() != theirs.size()) return null;
    for (int field = 0; field < own.size(); field++) {
      Expression outer = new Expression.FieldReference(shardKey.get(field));
      FieldPath foreign = theirs.get(field).path();
      boolean isJoined =
          join.keys().stream()
              .anyMatch(
                  key ->
                      key.match() != JoinStage.KeyMatch.ITEM
                          && key.outer().equals(outer)
                          && key.foreign().equals(foreign));
      if (!isJoined || own.get(field).kind() != theirs.get(field).kind()) return null;
    }
    ChunkMap chunks = scatter.layout().chunks();
    if (!chunks.shards().stream()
        .allMatch(shard -> chunks.givesSame(shard, other.layout().chunks()))) {
      return null;
    }
    return new PlannedJoin.CoLocated(other.layout().id(), other.rounds().byShard());
  }

  /**
   * Whether the stages have a join or a union of their own, which only a thread that may wait for
   * the network can run.
   */
  private static boolean readsOthers(BsonValue spec) {
    if (spec instanceof BsonArray items) return items.stream().anyMatch(JoinPlacement::readsOthers);
    return spec instanceof BsonDocument object
        && object.entrySet().stream()
            .anyMatch(
                field ->
                    Set.of("$lookup", "$unionWith", "$graphLookup").contains(field.getKey())
                        || readsOthers(field.getValue()));
  }
}
