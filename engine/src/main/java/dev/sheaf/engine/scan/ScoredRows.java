package dev.sheaf.engine.scan;

import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.limit.Allowance;
import dev.sheaf.engine.route.KeyBounds;
import dev.sheaf.engine.text.TextSearch;
import dev.sheaf.engine.value.ByteKey;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The matches of a text search for several terms, in an order that goes by their score. A score is
 * the sum of one index entry for each term, so all the entries are read first. Only a row that is
 * given is tested or fetched.
 */
final class ScoredRows implements OrderedRows {
  /** Estimates a match's objects, and its places in a map and a queue. */
  private static final int MATCH_BYTES = 160;

  private static final class ScoredMatch {
    final byte[] storedKey;
    final byte[] position;
    double score;

    ScoredMatch(byte[] storedKey, byte[] position) {
      this.storedKey = storedKey;
      this.position = position;
    }
  }

  private final ShardRead read;
  private final AccessPath path;
  private final RowOrder positions;
  private final byte @Nullable [] after;
  private final Allowance held;
  private @Nullable Queue<ScoredMatch> matches;

  ScoredRows(ShardRead read, AccessPath path, RowOrder positions, byte @Nullable [] after) {
    this.read = read;
    this.path = path;
    this.positions = positions;
    this.after = after;
    this.held = new Allowance(read.limits().memory());
  }

  /**
   * Whether the plan's own positions would have the score of one term, where the sum of several is
   * needed.
   */
  static boolean areNeeded(ScanPlan plan, RowOrder positions) {
    return positions.sort().scoredBy() instanceof TextSearch search
        && search.indexTerms().size() > 1
        && plan.isWhole()
        && plan.paths().get(0).keys().holdsScores();
  }

  @Override
  public @Nullable ScanRow next(BooleanSupplier givesUp) {
    if (matches == null) matches = readAll();
    FilterMatcher matcher = path.bounds().exact() ? null : read.matcher();
    for (ScoredMatch match = matches.poll(); match != null; match = matches.poll()) {
      read.step();
      if (after != null && Arrays.compareUnsigned(match.position, after) <= 0) continue;
      byte[] document = matcher == null ? null : ScanRow.fetch(read.store(), match.storedKey);
      if (matcher == null || matcher.matches(Objects.requireNonNull(document))) {
        return new ScanRow(match.position, match.storedKey, read.store(), document);
      }
    }
    return null;
  }

  @Override
  public void close() {
    held.close();
  }

  private Queue<ScoredMatch> readAll() {
    Map<ByteKey, ScoredMatch> byKey = new HashMap<>();
    long bytes = 0;
    for (KeyBounds.BoundsBranch branch : path.branches()) {
      try (KeyWalk walk = new KeyWalk(read, path, true, branch, null)) {
        while (walk.next()) {
          if (!read.owned().contains(walk.storedKey())) continue;
          ScoredMatch match =
              byKey.computeIfAbsent(
                  new ByteKey(walk.storedKey()),
                  key -> new ScoredMatch(key.bytes(), walk.position(positions)));
          if (match.score == 0) {
            held.require(bytes += MATCH_BYTES + 2L * match.position.length, "$text");
          }
          match.score += walk.score();
        }
      }
    }
    Queue<ScoredMatch> inOrder =
        new PriorityQueue<>(
            Math.max(1, byKey.size()),
            (one, other) -> Arrays.compareUnsigned(one.position, other.position));
    for (ScoredMatch match : byKey.values()) {
      positions.setScore(match.position, match.score);
      inOrder.add(match);
    }
    return inOrder;
  }
}
