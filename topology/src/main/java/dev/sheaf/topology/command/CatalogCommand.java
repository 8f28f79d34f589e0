package dev.sheaf.topology.command;

import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** A change for the catalog to decide. */
public sealed interface CatalogCommand extends Command {
  /** Answers {@link Created}. */
  record CreateCollection(String name, BsonDocument definition, int shards)
      implements CatalogCommand {}

  record DropCollection(String name) implements CatalogCommand {}

  /** Answers {@link Started}. */
  record BuildIndex(String collection, BsonDocument definition, String operation)
      implements CatalogCommand {}

  record HideIndex(String collection, String index, boolean hidden) implements CatalogCommand {}

  record DropIndex(String collection, String index) implements CatalogCommand {}

  record CancelOperation(String operation) implements CatalogCommand {}

  /** A shard's share of an operation: done at a progress of 1, unless it has a refusal. */
  record ReportProgress(
      String operation, int shard, double progress, @Nullable BsonDocument refusal)
      implements CatalogCommand {}

  /** Answers {@link IdLease}, which starts no earlier than asked. */
  record LeaseIds(long from, long millis) implements CatalogCommand {}

  record Created(boolean isNew) {}

  record Started(String operation) {}

  /** The sole right to make ids with this worker number and a time in {@code [from, until)}. */
  record IdLease(int worker, long from, long until) {}
}
