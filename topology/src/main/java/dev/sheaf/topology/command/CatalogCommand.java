package dev.sheaf.topology.command;

import dev.sheaf.topology.definition.Job;
import dev.sheaf.topology.definition.Operation;
import dev.sheaf.topology.definition.Phase;
import dev.sheaf.topology.definition.SourcePosition;
import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** A change for the catalog to decide. */
public sealed interface CatalogCommand extends Command {
  /** Every instance sends it before any other, and the first one counts. */
  record Found(int shards) implements CatalogCommand {}

  /** Answers {@link Created}. {@code fill} names the operation that fills a view. */
  record CreateCollection(String name, BsonDocument definition, String fill)
      implements CatalogCommand {}

  record DropCollection(String name) implements CatalogCommand {}

  record HideIndex(String collection, String index, boolean hidden) implements CatalogCommand {}

  record DropIndex(String collection, String index) implements CatalogCommand {}

  /** Answers {@link Started}, which names another operation if that is doing the job already. */
  record Submit(String operation, Job job) implements CatalogCommand {}

  record CancelOperation(String operation) implements CatalogCommand {}

  /**
   * A share of an operation's phase.
   *
   * @param balance what the shard has sent or received, once that is final
   * @param positions how far it has taken the source, once it has stopped
   */
  record Report(
      String operation,
      Phase phase,
      Operation.Share share,
      Operation.@Nullable Balance balance,
      List<SourcePosition> positions)
      implements CatalogCommand {
    public static Report of(
        String operation, Phase phase, int collection, int shard, double progress) {
      return new Report(
          operation, phase, new Operation.Share(collection, shard, progress), null, List.of());
    }

    public Report with(Operation.Balance counted) {
      return new Report(operation, phase, share, counted, positions);
    }

    public Report with(List<SourcePosition> reached) {
      return new Report(operation, phase, share, balance, reached);
    }
  }

  /** A shard has met something that the operation cannot do. */
  record Fail(String operation, BsonDocument refusal) implements CatalogCommand {}

  /** Answers {@link IdLease}, which starts no earlier than asked. */
  record LeaseIds(long from, long millis) implements CatalogCommand {}

  record Created(boolean isNew) {}

  record Started(String operation) {}

  /** The sole right to make ids with this worker number and a time in {@code [from, until)}. */
  record IdLease(int worker, long from, long until) {}
}
