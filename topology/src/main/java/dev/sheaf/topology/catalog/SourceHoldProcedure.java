package dev.sheaf.topology.catalog;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.metadata.CollectionDefinitions;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.Flows;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.metadata.SourceStart;
import dev.sheaf.topology.metadata.Transfer;
import dev.sheaf.topology.store.CommandFault;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Brings the sources of some collections to a stop at offsets that all shards share, for a job that
 * needs one clean line between records: a change of settings, a retry of rejected records, or a
 * backup. If the job then has work for an instance, the sources wait until that reports.
 */
record SourceHoldProcedure(CatalogState catalogState, Job job, List<String> names)
    implements Procedure {
  @Override
  public void check() {
    if (catalogState.plan().level() < FormatLevel.SECOND) throw Refusal.needsUpgrade("This");
    for (String name : names) {
      CollectionEntry entry = catalogState.named(name);
      if (job instanceof Job.RetryRejected) entry.requireSource();
      if (job instanceof Job.Alter alter) {
        catalogState.checkRoom(
            RecordCodec.encode(altered(entry, alter, 0)).length, catalogState.plan().shards());
      }
    }
  }

  @Override
  public Locks locks(Operation operation) {
    List<CollectionEntry> entries =
        operation.phase() == OperationPhase.WAITING
            ? named()
            : catalogState.transferredBy(operation.id());
    return entries.stream().map(Locks::copying).reduce(Locks.NONE, Locks::and);
  }

  private List<CollectionEntry> named() {
    return names.stream().map(catalogState::named).toList();
  }

  @Override
  public Operation start(Operation operation) {
    Transfer hold = Transfer.start(operation.id(), null, null, false);
    return new Cutover(catalogState)
        .enter(
            operation,
            OperationPhase.STOP_SOURCE,
            named().stream().map(entry -> entry.withTransfer(hold)).toList());
  }

  @Override
  public Optional<Operation> advance(Operation operation, long time) {
    if (operation.phase() == OperationPhase.SOURCE_HELD) {
      undo(operation);
      return Optional.empty();
    }
    Optional<Operation> draining = new Cutover(catalogState).advance(operation);
    if (draining.isPresent()) return draining;
    List<CollectionEntry> drained =
        catalogState.transferredBy(operation.id()).stream()
            .map(entry -> entry.withFloorOf(entry))
            .toList();
    if (!(job instanceof Job.Alter alter)) return Optional.of(hold(operation, drained));
    CollectionEntry before = drained.get(0);
    CollectionEntry after = altered(before, alter, time);
    boolean hasOtherVersions = !versionOf(before).equals(versionOf(after));
    if (hasOtherVersions) {
      after = after.withTransfer(Objects.requireNonNull(after.transfer()).forgettingVersions());
    }
    // Homes are not told of documents whose ids were made from offsets, until those are read again.
    boolean beginsRereading =
        alter.start() != null && after.reading().rereads() && after.tracksIds();
    if (hasOtherVersions || beginsRereading || before.tracksIds() != after.tracksIds()) {
      return Optional.of(hold(operation, List.of(after)));
    }
    catalogState.publish(after.withTransfer(null));
    return Optional.empty();
  }

  private Operation hold(Operation operation, List<CollectionEntry> entries) {
    new Cutover(catalogState).enter(operation, OperationPhase.SOURCE_HELD, entries);
    int collection =
        job instanceof Job.Backup ? Operation.Share.NO_COLLECTION : entries.get(0).id();
    return operation.in(
        OperationPhase.SOURCE_HELD,
        List.of(new Operation.Share(collection, TopicNames.CATALOG, 0)));
  }

  private static Optional<String> versionOf(CollectionEntry entry) {
    return Optional.ofNullable(entry.source()).map(SourceSpec::version);
  }

  private CollectionEntry altered(CollectionEntry entry, Job.Alter alter, long time) {
    CollectionEntry patched =
        CommandFault.contain(
            () -> CollectionDefinitions.patched(entry, alter.changes(), catalogState.plan()));
    SourceStart start = alter.start();
    if (start != null && start.firstRules()) {
      patched = patched.withTraits(patched.requireSource().withFirstRules(), patched.changes());
    } else if (start != null) {
      patched.requireSource();
    } else if (!topicOf(patched).equals(topicOf(entry))) {
      start = SourceStart.BEGINNING;
    }
    Flows flows =
        patched.changes() && !entry.changes()
            ? entry.flows().withChangesSince(time)
            : entry.flows();
    Flows before = flows;
    flows = flows.withoutFinishedRereading();
    if (start != null
        || !flows.equals(before)
        || !Objects.equals(patched.source(), entry.source())) {
      flows = flows.revised();
    }
    return patched.with(start == null ? flows : flows.startedAt(start));
  }

  private static Optional<String> topicOf(CollectionEntry entry) {
    return Optional.ofNullable(entry.source()).map(SourceSpec::topic);
  }

  @Override
  public Operation undo(Operation operation) {
    catalogState
        .transferredBy(operation.id())
        .forEach(entry -> catalogState.publish(entry.withTransfer(null)));
    return operation;
  }
}
