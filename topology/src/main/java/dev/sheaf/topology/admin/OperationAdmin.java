package dev.sheaf.topology.admin;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.catalog.CatalogState;
import dev.sheaf.topology.catalog.OperationQueue;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.cluster.LogPosition;
import dev.sheaf.topology.kafka.Backoff;
import dev.sheaf.topology.kafka.ClusterTopics;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.store.KeyPrefix;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** Starts, follows and cancels long work. */
public final class OperationAdmin {
  private static final int LISTED = 100;

  private final CatalogClient catalogClient;
  private final CatalogFollower catalog;
  private final ClusterTopics topics;

  public OperationAdmin(CatalogClient catalogClient, ClusterTopics topics) {
    this.catalogClient = catalogClient;
    this.catalog = catalogClient.catalog();
    this.topics = topics;
  }

  /** Gives the id of the operation. */
  public String submit(Job job) {
    return catalogClient.submit(job);
  }

  /** Gives the id of the operation. */
  public String addShards(int count) {
    Deadline deadline = Deadlines.standard();
    // The catalog must have noted the first number of shards before there are more logs.
    catalog
        .read(catalog.end(deadline), CatalogState.PLAN, ClusterPlan.class, deadline)
        .orElseThrow()
        .checkGrowth(count);
    topics.grow(count, deadline);
    return submit(new Job.AddShards(count));
  }

  /** Gives the id of the operation. */
  public String reshard(String collection, BsonDocument request) {
    CatalogClient.checkSize("a shard key", request, CollectionAdmin.MAX_DEFINITION_BYTES);
    return submit(new Job.Reshard(collection, request));
  }

  /** All running and waiting operations, and the latest that have ended, newest first. */
  public List<OperationStatus> list() {
    Deadline deadline = Deadlines.standard();
    List<Operation> all =
        new ArrayList<>(
            catalogClient
                .commandClient()
                .committedReader()
                .read(
                    catalog.end(deadline), KeyPrefix.OPERATION.whole(), Operation.class, deadline));
    all.sort(Comparator.comparingLong(Operation::number).reversed());
    List<OperationStatus> listed = new ArrayList<>();
    for (Operation operation : all) {
      if (operation.isRunning() || listed.size() < LISTED) {
        listed.add(OperationStatus.of(operation));
      }
    }
    return listed;
  }

  public OperationStatus get(String id) {
    return OperationStatus.of(read(catalog.end(Deadlines.standard()), id));
  }

  public OperationStatus cancel(String id) {
    catalog.decide(new CatalogCommand.CancelOperation(id), Deadlines.standard());
    return get(id);
  }

  /**
   * Waits for the operation, and throws its error if it fails. It goes on if the wait ends first.
   */
  public OperationStatus await(String id, Deadline patience) {
    LogPosition start = catalog.end(Deadlines.standard());
    Backoff backoff = new Backoff();
    Operation operation = read(start, id);
    while (operation.isRunning() && backoff.within(patience)) operation = read(start, id);
    if (operation.state().equals(Operation.DONE)) return OperationStatus.of(operation);
    if (operation.isRunning() && patience.passed() && !patience.isCancelled()) {
      throw patience
          .refusal()
          .withDetail("The operation %s did not finish in time, and goes on.".formatted(id));
    }
    Refusal reason =
        operation.refusal() != null
            ? Refusal.fromBson(operation.refusal())
            : new Refusal(
                ErrorCode.INSTANCE_STOPPING,
                "This instance is stopping. The operation goes on; follow it at another.");
    throw reason.with("operation", new BsonString(id));
  }

  /** Waits until a running operation is in this phase, and throws its error if it ends first. */
  void awaitPhase(String id, OperationPhase phase, Deadline patience) {
    LogPosition start = catalog.end(Deadlines.standard());
    Backoff backoff = new Backoff();
    for (Operation now = read(start, id);
        now.phase() != phase || !now.isRunning();
        now = read(start, id)) {
      if (now.refusal() != null) throw Refusal.fromBson(now.refusal());
      if (!backoff.within(patience)) throw patience.refusal();
    }
  }

  private Operation read(LogPosition after, String id) {
    Deadline deadline = Deadlines.standard();
    Operation operation =
        catalog
            .read(after, OperationQueue.keyOf(id), Operation.class, deadline)
            .orElseThrow(Operation::notFound);
    // Whoever sees a build done may count on the next query using the index.
    if (operation.state().equals(Operation.DONE) && operation.job() instanceof Job.Index) {
      catalogClient.awaitShards(deadline);
    }
    return operation;
  }
}
