package dev.sheaf.topology.catalog;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.view.ViewPipeline;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.CollectionEntry.Build;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.store.CommandFault;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Builds an index on every shard. Queries use the index once all shards have finished. */
record IndexBuildProcedure(CatalogState catalogState, Job.Index job) implements Procedure {
  @Override
  public void check() {
    CollectionEntry entry = catalogState.named(job.collection());
    IndexSpec index = CommandFault.contain(() -> entry.layout().resolveIndex(job.definition()));
    FormatLevel.checkStorable(index, catalogState.plan().level());
    if (entry.view() != null) ViewPipeline.checkIndex(index);
  }

  @Override
  public Locks locks(Operation operation) {
    CollectionEntry entry = catalogState.named(job.collection());
    // Lock the name, to wait for a build of the same index whose definition is written differently.
    String index = "index " + entry.lineage() + " " + IndexSpec.parse(0, job.definition()).name();
    return Locks.sharing(entry).and(new Locks(Set.of(index), Set.of()));
  }

  @Override
  public Operation start(Operation operation) {
    CollectionEntry entry = catalogState.named(job.collection());
    IndexSpec index = entry.layout().resolveIndex(job.definition());
    if (entry.layout().indexes().contains(index)) {
      return operation.in(OperationPhase.WORKING, List.of());
    }
    catalogState.publish(
        entry
            .withLayout(entry.layout().withIndex(index))
            .withBuild(new Build(index.id(), operation.id())));
    return operation.in(
        OperationPhase.WORKING,
        catalogState.plan().allShards().stream()
            .map(shard -> new Operation.Share(entry.id(), shard, 0))
            .toList());
  }

  @Override
  public Optional<Operation> advance(Operation operation, long time) {
    CollectionEntry entry = catalogState.named(job.collection());
    buildOf(entry, operation).ifPresent(build -> catalogState.publish(entry.withoutBuild(build)));
    return Optional.empty();
  }

  @Override
  public Operation undo(Operation operation) {
    CollectionEntry entry = catalogState.named(job.collection());
    Build build = buildOf(entry, operation).orElseThrow();
    catalogState.publish(
        entry
            .withoutBuild(build)
            .withLayout(entry.layout().withoutIndex(entry.indexOf(build).name())));
    return operation;
  }

  private static Optional<Build> buildOf(CollectionEntry entry, Operation operation) {
    return entry.builds().stream()
        .filter(build -> build.operation().equals(operation.id()))
        .findAny();
  }
}
