package dev.sheaf.topology.write;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.QueryEngine;
import dev.sheaf.engine.query.task.FindQuery;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.vector.ValueHashes;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.WriteCommand;
import java.util.Objects;
import java.util.Optional;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * A write to one document that could be on several shards. It finds a match, and has that shard
 * modify it if it still matches.
 */
public record SingleUpdate(
    CollectionLayout layout, FindQuery query, QueryEngine queries, WriteExecution execution) {
  /**
   * The stored key of the match that was found, if any.
   *
   * @param digest of its document, if the query has a sort
   */
  public record Candidate(
      @BsonProperty("found") byte @Nullable [] found,
      @BsonProperty("digest") @Nullable Long digest) {
    byte[] storedKey() {
      return Objects.requireNonNull(found);
    }
  }

  /** Sends the write for a match to its shard. Empty if the match was gone by then. */
  @FunctionalInterface
  interface MatchWrite<T> {
    Optional<T> apply(WriteCommand.Target target, int shard, Candidate match);
  }

  /** The result of the first write that finds its match, or empty once nothing matches. */
  <T> Optional<T> until(MatchWrite<T> write) {
    Deadline deadline = Deadlines.standard();
    while (true) {
      deadline.check();
      Candidate seen =
          queries
              .candidate(layout.name(), query, deadline)
              .map(
                  match ->
                      new Candidate(
                          match.key(), query.isSorted() ? ValueHashes.ofKey(match.value()) : null))
              .orElse(new Candidate(null, null));
      Candidate match = execution.agreeOn(seen, Candidate.class);
      if (match.found() == null) return Optional.empty();
      if (KeySpace.collectionOf(match.storedKey()) != layout.id()) {
        throw WriteCommand.Target.outdated();
      }
      int shard = layout.ownerOf(match.storedKey());
      Optional<T> done = write.apply(WriteCommand.Target.of(layout, shard), shard, match);
      if (done.isPresent()) return done;
    }
  }
}
