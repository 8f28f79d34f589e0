package dev.sheaf.topology.admin;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.cluster.CommandClient;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.Job;
import java.util.List;
import java.util.UUID;
import org.bson.BsonDocument;

/** Takes changes to the catalog, and waits for the shards to follow. */
public record CatalogClient(CatalogFollower catalog, CommandClient commandClient) {
  /** The catalog sends a whole entry in one command, so what goes into it has a bound. */
  static void checkSize(String what, BsonDocument definition, int maxBytes) {
    if (Documents.bytesOf(definition).length <= maxBytes) return;
    throw new Refusal(
        ErrorCode.DEFINITION_TOO_LARGE,
        "The definition of %s may take %d KiB at most.".formatted(what, maxBytes >> 10));
  }

  /** Gives the id of the operation. */
  String submit(Job job) {
    CatalogCommand.Submit command = new CatalogCommand.Submit(UUID.randomUUID().toString(), job);
    return catalog
        .decide(command, Deadlines.standard())
        .answerAs(CatalogCommand.Started.class)
        .operation();
  }

  void enact(CatalogCommand command) {
    Deadline deadline = Deadlines.standard();
    catalog.decide(command, deadline);
    awaitShards(deadline);
  }

  /** Returns once every shard has taken all that the catalog has decided. */
  void awaitShards(Deadline deadline) {
    commandClient.settle(catalog.plan(deadline).allShards(), deadline);
  }

  /**
   * The plan, with a format level that is not out of date, as it is while a new cluster is being
   * founded.
   */
  ClusterPlan plan() {
    if (catalog.plan().level() >= FormatLevel.LATEST) return catalog.plan();
    Deadline deadline = Deadlines.standard();
    commandClient.settle(List.of(TopicNames.CATALOG), deadline);
    return catalog.plan(deadline);
  }

  void requireSecondLevel(String feature) {
    if (plan().level() < FormatLevel.SECOND) throw Refusal.needsUpgrade(feature);
  }
}
