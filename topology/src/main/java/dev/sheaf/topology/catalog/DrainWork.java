package dev.sheaf.topology.catalog;

import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.definition.Operation;
import dev.sheaf.topology.definition.Phase;
import dev.sheaf.topology.definition.Transfer;
import java.util.List;
import java.util.Optional;

/** Closes a shard to new data, and ends when the balancer's moves have emptied it. */
record DrainWork(Registry registry, PlanRules rules, int shard) implements Work {
  @Override
  public void check() {
    rules.checkDrain(shard);
  }

  @Override
  public Claims claims(Operation operation) {
    return Claims.NONE;
  }

  @Override
  public Operation start(Operation operation) {

    registry.publish(registry.plan().withDrained(shard, true));
    return operation.in(Phase.WORKING, List.of());
  }

  @Override
  public boolean isWaiting() {
    return registry.plan().primary() == shard
        || registry.entries().stream().anyMatch(this::hasDocumentsOf);
  }

  private boolean hasDocumentsOf(CollectionEntry entry) {
    Transfer.Move move = entry.move();
    return entry.layout().chunks().shards().contains(shard)
        || (move != null && (move.from() == shard || move.to() == shard));
  }

  @Override
  public Optional<Operation> advance(Operation operation, long time) {
    return Optional.empty();
  }

  @Override
  public Operation undo(Operation operation) {
    registry.publish(registry.plan().withDrained(shard, false));
    return operation;
  }
}
