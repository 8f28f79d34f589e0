package dev.sheaf.engine.aggregate.operator;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.join.JoinKeys;
import dev.sheaf.engine.aggregate.join.JoinTable;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.limit.Allowance;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.vector.BatchTooLarge;
import java.util.List;
import java.util.function.LongPredicate;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * A join's foreign rows, read as they are needed: by key for each batch, until reading all of them
 * at once is called for.
 */
public final class FetchedSide implements ForeignSide {
  /** Reads the chunks of the foreign rows that pass some filters. */
  @FunctionalInterface
  public interface ChunkSource {
    RowStream<byte[]> read(List<BsonDocument> filters);
  }

  private final PlannedJoin planned;
  private final ChunkSource source;
  private final QueryLimits limits;
  private final Allowance allowance;
  private final long leastKeys;
  private long keysLeft;
  private @Nullable JoinTable whole;

  /**
   * @param keysWorthFetching once it has fetched so many keys, it tries to read the whole side
   */
  public FetchedSide(
      PlannedJoin planned, ChunkSource source, long keysWorthFetching, QueryLimits limits) {
    this.planned = planned;
    this.source = source;
    this.limits = limits;
    this.allowance = new Allowance(limits.memory());
    this.keysLeft = keysWorthFetching;
    // Without an index a fetch scans a column, however few its keys are.
    this.leastKeys = keysWorthFetching == Long.MAX_VALUE ? 0 : keysWorthFetching / 16;
  }

  /**
   * Takes rows among which any single key has all its matches. False if they do not fit, and it
   * then fetches by key.
   */
  boolean load(RowStream<byte[]> chunks) {
    close();
    whole = JoinTable.of(planned, chunks, allowance::covers, limits.deadline());
    if (whole == null) allowance.close();
    return whole != null;
  }

  @Override
  public JoinTable tableFor(JoinKeys keys) {
    keysLeft -= Math.max(leastKeys, keys.count());
    if (whole == null && (keysLeft < 0 || planned.join().keys().isEmpty())) {
      keysLeft = Long.MAX_VALUE;
      load(source.read(List.of()));
    }
    return whole != null ? whole : fetch(keys);
  }

  JoinTable fetch(JoinKeys keys) {
    Allowance held = whole == null ? allowance : new Allowance(limits.memory());
    held.close();
    LongPredicate fits =
        keys.rows() > 1 && !planned.join().keys().isEmpty()
            ? held::covers
            : bytes -> {
              held.require(bytes, "$lookup");
              return true;
            };
    try {
      JoinTable table =
          JoinTable.of(
              planned, source.read(keys.asFilters(planned.join())), fits, limits.deadline());
      if (table == null) throw new BatchTooLarge();
      return table;
    } finally {
      if (whole != null) held.close();
    }
  }

  @Override
  public void close() {
    whole = null;
    allowance.close();
  }
}
