package dev.sheaf.engine.query;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.query.scatter.MaxStaleness;
import dev.sheaf.engine.query.scatter.Scatter;
import dev.sheaf.engine.scan.Hint;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * What every kind of read may ask for.
 *
 * @param allowPartial whether to answer without the shards that are down, and say so
 * @param allowStale whether a standby may answer, if it is at most {@code maxLag} records behind
 * @param after the token of a write or a sync that a standby's answer must include
 * @param asSent the whole request in the client's own words, only for the slow-query log to quote
 */
public record ReadOptions(
    long timeoutMillis,
    boolean explain,
    boolean allowPartial,
    boolean allowBroadcast,
    boolean allowStale,
    long maxLag,
    @Nullable String after,
    Hint hint,
    QueryContext context,
    BsonDocument asSent) {
  public static final long DEFAULT_MAX_LAG = 10_000;

  /** The defaults, with this timeout. */
  public static ReadOptions within(long timeoutMillis) {
    return new ReadOptions(
        timeoutMillis,
        false,
        false,
        true,
        false,
        DEFAULT_MAX_LAG,
        null,
        Hint.NONE,
        QueryContext.NONE,
        new BsonDocument());
  }

  Scatter.Policy policy(ClusterDirectory cluster) {
    Map<Integer, Long> offsets = after == null ? Map.of() : cluster.offsetsOf(after);
    return new Scatter.Policy(
        allowPartial,
        allowBroadcast,
        explain,
        allowStale ? Optional.of(new MaxStaleness(maxLag, offsets)) : Optional.empty());
  }

  /** Refuses a hint that names none of the visible indexes of the scatter's collection. */
  void checkHint(Scatter scatter) {
    try {
      hint.check(scatter.layout());
    } catch (Refusal unknownHere) {
      // The index may be newer than what this instance knows of the collection.
      scatter.refreshLayout();
      hint.check(scatter.layout());
    }
  }

  /** A stream has nowhere to put a plan, or to say that shards are missing. */
  ReadOptions forStream() {
    if (explain) throw notInStream("explain");
    if (allowPartial) throw notInStream("allowPartial");
    return withoutStandbys();
  }

  /** For an answer without {@link ReadMeta}, which could not say that it is stale. */
  ReadOptions withoutStandbys() {
    return new ReadOptions(
        timeoutMillis,
        explain,
        allowPartial,
        allowBroadcast,
        false,
        maxLag,
        after,
        hint,
        context,
        asSent);
  }

  public static Refusal notInStream(String field) {
    return new Refusal(
        ErrorCode.NOT_STREAMABLE,
        "'%s' cannot be used with a stream of JSON lines. Leave it out, or ask for pages."
            .formatted(field));
  }
}
