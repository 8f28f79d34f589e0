package dev.sheaf.topology.catalog;

import static java.util.Objects.requireNonNull;

import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.definition.Job;
import dev.sheaf.topology.definition.Operation;
import dev.sheaf.topology.definition.Phase;
import dev.sheaf.topology.definition.Records;
import dev.sheaf.topology.definition.Transfer;
import dev.sheaf.topology.store.Fault;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;

/** Copies a collection into a successor under the new key, which then takes its name. */
record ReshardWork(Registry registry, Job.Reshard job) implements Work {
  @Override
  public void check() {
    registry.checkRoom(Records.encode(successor()).length, registry.plan().shards());
  }

  private CollectionEntry successor() {
    CollectionEntry old = registry.named(job.collection());
    BsonDocument definition = Fault.contain(() -> Succession.definitionOf(old, job.request()));
    return registry.draft(old.name(), definition).succeeding(old);
  }

  @Override
  public Claims claims(Operation operation) {
    List<CollectionEntry> both =
        operation.phase() == Phase.WAITING
            ? List.of(registry.named(job.collection()), successor())
            : registry.transferredBy(operation.id());
    return both.stream().map(Claims::copying).reduce(Claims.NONE, Claims::and);
  }

  @Override
  public Operation start(Operation operation) {
    CollectionEntry successor =
        successor().withTransfer(Transfer.start(operation.id(), null, null, false));
    registry.add(successor);
    CollectionEntry old = registry.named(job.collection());
    return new Cutover(registry)
        .enter(
            operation,
            Phase.COPY,
            List.of(old.withTransfer(Transfer.start(operation.id(), successor.id(), null, false))));
  }

  @Override
  public Optional<Operation> advance(Operation operation, long time) {
    Optional<Operation> next = new Cutover(registry).advance(operation);
    if (next.isPresent()) return next;
    CollectionEntry old = registry.named(job.collection());
    registry.keepFormer(old, time);
    registry.publish(
        successorOf(old)
            .withFloorOf(old)
            .withViews(old.views())
            .withStage(CollectionEntry.Stage.OPEN)
            .withTransfer(null));
    registry.remove(old, true);
    return Optional.empty();
  }

  @Override
  public Operation undo(Operation operation) {
    CollectionEntry old = registry.named(job.collection());
    registry.publish(old.withTransfer(null));
    registry.remove(successorOf(old), true);
    return operation;
  }

  private CollectionEntry successorOf(CollectionEntry old) {
    return registry.entry(requireNonNull(requireNonNull(old.transfer()).into()));
  }
}
