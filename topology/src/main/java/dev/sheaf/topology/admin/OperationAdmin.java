package dev.sheaf.topology.admin;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.cluster.Catalog;
import dev.sheaf.topology.cluster.Commander;
import dev.sheaf.topology.cluster.Mark;
import dev.sheaf.topology.command.CatalogCommand.CancelOperation;
import dev.sheaf.topology.definition.Operation;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.Pause;
import dev.sheaf.topology.kafka.Topics;
import dev.sheaf.topology.machine.CatalogRules;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** Follows and cancels long work. */
public final class OperationAdmin {
  private final Decisions decisions;

  public OperationAdmin(Catalog catalog, Commander commander, int shards) {
    this.decisions = new Decisions(catalog, commander, shards);
  }

  public BsonDocument get(String id) {
    return read(catalogEnd(), id).describe();
  }

  public BsonDocument cancel(String id) {
    decisions.catalog().decide(new CancelOperation(id), Deadlines.standard());
    return get(id);
  }

  /** Returns when it is done, however long that takes, or throws why it is not. */
  public BsonDocument await(String id) {
    Mark start = catalogEnd();
    Pause pause = new Pause();
    Operation operation = read(start, id);
    while (operation.isRunning() && pause.within(Deadline.never())) operation = read(start, id);
    if (operation.state().equals(Operation.DONE)) return operation.describe();
    Refusal reason =
        operation.refusal() != null
            ? Refusal.fromBson(operation.refusal())
            : new Refusal(
                Refusal.Kind.UNAVAILABLE,
                "instance_stopping",
                "This instance is stopping. The operation goes on; follow it at another.");
    throw reason.with("operation", new BsonString(id));
  }

  private Mark catalogEnd() {
    return decisions.commander().markEnds(List.of(Topics.CATALOG), Deadlines.standard()).get(0);
  }

  private Operation read(Mark after, String id) {
    Deadline deadline = Deadlines.standard();
    Operation operation =
        decisions
            .commander()
            .inquiries()
            .read(after, CatalogRules.operationKey(id), Operation.class, deadline)
            .orElseThrow(Operation::notFound);
    // Whoever sees it done may count on the next query using the index.
    if (operation.state().equals(Operation.DONE)) decisions.awaitShards(deadline);
    return operation;
  }
}
