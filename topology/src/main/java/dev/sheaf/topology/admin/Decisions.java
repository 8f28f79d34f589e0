package dev.sheaf.topology.admin;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.cluster.Catalog;
import dev.sheaf.topology.cluster.Commander;
import dev.sheaf.topology.command.CatalogCommand;
import dev.sheaf.topology.kafka.Deadlines;
import java.util.stream.IntStream;
import org.bson.BsonDocument;

/** Takes changes to the catalog, and waits for the shards to follow. */
record Decisions(Catalog catalog, Commander commander, int shards) {
  /** The catalog sends a whole entry in one command, so what goes into it has a bound. */
  static void checkSize(String what, BsonDocument definition, int maxBytes) {
    if (Documents.bytesOf(definition).length <= maxBytes) return;
    throw new Refusal(
        Refusal.Kind.TOO_LARGE,
        "definition_too_large",
        "The definition of %s may take %d KiB at most.".formatted(what, maxBytes >> 10));
  }

  void enact(CatalogCommand command) {
    Deadline deadline = Deadlines.standard();
    catalog.decide(command, deadline);
    awaitShards(deadline);
  }

  /** Returns once every shard has taken all that the catalog has decided. */
  void awaitShards(Deadline deadline) {
    commander.settle(IntStream.range(0, shards).boxed().toList(), deadline);
  }
}
