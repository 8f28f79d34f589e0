package dev.sheaf.engine.route;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.value.TypeRank;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * The shards that a filter must be sent to: at least one, in ascending order.
 *
 * @param targeted whether the filter narrowed the shard key, or there is none to narrow
 * @param reason why these shards, as a sentence for {@code explain} and refusals
 */
public record ShardRoute(boolean targeted, List<Integer> shards, String reason) {
  /** How many {@code $or}s are followed branch by branch. Each takes a pass over the ranges. */
  private static final int MAX_CHOICES = 16;

  private static final byte[] NO_PREFIX = {};
  private static final byte[] LOWEST = {TypeRank.MIN_KEY.tag()};
  private static final byte[] HIGHEST = {TypeRank.MAX_KEY.tag()};

  /** Every shard that can hold a match, and as few others as the filter's form allows. */
  public static ShardRoute of(Filter filter, ShardKey key, ChunkMap chunks) {
    if (!key.sharded()) {
      return new ShardRoute(
          true, chunks.shards(), "The collection is unsharded, so one shard has it.");
    }
    KeyRanges keys = chunkKeys(key.pattern(), filter.withBounds());
    KeyField leading = key.pattern().field(0);
    if (keys.list().isEmpty()) {
      String reason = "No shard key can match the filter, so one shard answers for all.";
      return new ShardRoute(true, chunks.shards().subList(0, 1), reason);
    }
    // A negation such as $ne leaves both ends open, and rules out next to nothing.
    if (keys.contains(LOWEST) && keys.contains(HIGHEST)) {
      String needed =
          leading.hashed() ? "single values, as a hashed one needs" : "values or ranges";
      String reason = "The filter does not narrow the shard key field '" + leading.path() + "' to ";
      return new ShardRoute(false, chunks.shards(), reason + needed + ".");
    }
    String reason = "The filter narrows the shard key field '" + leading.path() + "'";
    return new ShardRoute(
        true, chunks.shardsOf(keys), reason + " to chunks that these shards own.");
  }

  private static KeyRanges chunkKeys(KeyPattern pattern, Filter filter) {
    KeyRanges keys = new KeyBounds(pattern, new BitSet(), filter).ranges(NO_PREFIX);
    if (pattern.size() == 1) return keys;
    // Bounded field by field, an $or of (a, b) pairs would cover every a with every b. So bound
    // each clause separately.
    List<Filter> choices =
        filter.conjuncts().stream().filter(Filter.Or.class::isInstance).limit(MAX_CHOICES).toList();
    for (Filter choice : choices) {
      List<KeyRange> any = new ArrayList<>();
      ((Filter.Or) choice).clauses().forEach(each -> any.addAll(chunkKeys(pattern, each).list()));
      keys = keys.intersect(KeyRanges.union(any));
    }
    return keys;
  }
}
