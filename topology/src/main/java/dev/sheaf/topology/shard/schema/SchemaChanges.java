package dev.sheaf.topology.shard.schema;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.SchemaCommand;
import dev.sheaf.topology.log.SchemaCommand.BuildStep;
import dev.sheaf.topology.log.SchemaCommand.PurgeStep;
import dev.sheaf.topology.log.SchemaCommand.ReadmitStep;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.shard.copy.CopyProtocol;
import dev.sheaf.topology.shard.ingest.SourcePositions;
import dev.sheaf.topology.shard.view.ViewRows;
import dev.sheaf.topology.statemachine.ResumableWalk;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import dev.sheaf.topology.store.MachineState.Walked;
import java.util.List;
import java.util.stream.Stream;

/**
 * Carries out the catalog's decisions on one shard. Long work goes in steps, each of which sends
 * the next to the shard's own log, so that writes run in between and any new owner goes on with it.
 */
public final class SchemaChanges {

  private final int shard;
  private final MachineState state;
  private final Outbox outbox;

  private final CopyProtocol copies;
  private final IndexBuilds builds;
  private final ViewRows views;
  private final Turn turn;

  public SchemaChanges(
      int shard,
      MachineState state,
      Outbox outbox,
      CopyProtocol copies,
      IndexBuilds builds,
      ViewRows views,
      Turn turn) {
    this.views = views;
    this.builds = builds;
    this.turn = turn;
    this.copies = copies;
    this.shard = shard;
    this.state = state;
    this.outbox = outbox;
  }

  public void apply(SchemaCommand command) {
    if (command instanceof SchemaCommand.Define define) {
      define(define.collection());
    } else if (command instanceof SchemaCommand.Drop drop) {
      drop(drop);
    } else if (command instanceof SchemaCommand.Enlist enlist) {
      outbox.send(
          TopicNames.CATALOG,
          CatalogCommand.Report.of(
              enlist.operation(), OperationPhase.WORKING, Operation.Share.NO_COLLECTION, shard, 1));
    } else if (command instanceof ReadmitStep step) {
      readmit(step);
    } else if (command instanceof PurgeStep step) {
      purge(step.collection());
    } else {
      builds.step((BuildStep) command);
    }
  }

  private void define(CollectionEntry entry) {
    CollectionMetadata old = state.collection(entry.id());
    if (old != null && !builds.conclude(old, entry)) {
      turn.pause(CommandProgress.NONE);
      return;
    }
    state.write(KeyPrefix.COLLECTION.key(entry.id()).build(), entry);
    if (old != null && old.entry().transfer() != null && entry.transfer() == null) {
      SourcePositions.forgetOtherReadings(state, entry);
    }
    builds.follow(old == null ? List.of() : old.entry().builds(), entry);
    if (old != null && ViewRows.mayReadmit(old.entry(), entry)) {
      readmit(new ReadmitStep(entry.id(), new byte[0]));
    }
    copies.follow(
        old == null ? null : old.entry().transfer(), requireNonNull(state.collection(entry.id())));
  }

  private void readmit(ReadmitStep step) {
    CollectionMetadata view = state.collection(step.collection());
    byte[] next = view == null ? null : views.readmit(view, step.from());
    if (next != null) outbox.send(shard, new ReadmitStep(step.collection(), next));
  }

  private void drop(SchemaCommand.Drop drop) {
    int collection = drop.collection();
    int lineage = requireNonNull(state.collection(collection)).entry().lineage();
    if (!drop.succeeded()) {
      Stream.of(KeyPrefix.LEDGER, KeyPrefix.REJECTED_TALLY)
          .forEach(few -> ResumableWalk.deleteAll(state, few.of(lineage)));
      if (ResumableWalk.delete(
              state, KeyRanges.of(KeyPrefix.REJECTED.of(lineage)), new byte[0], turn)
          != null) {
        if (turn.mayPause()) {
          turn.pause(CommandProgress.NONE);
          return;
        }
        ResumableWalk.deleteAll(state, KeyPrefix.REJECTED.of(lineage));
      }
    }
    state.delete(KeyPrefix.COLLECTION.key(collection).build());
    state.write(KeyPrefix.PURGE.key(collection).build(), new Walked(new byte[0], 0));
    purge(collection);
  }

  private void purge(int collection) {
    byte[] marker = KeyPrefix.PURGE.key(collection).build();
    byte[] resume = state.read(marker, Walked.class).orElseThrow().upTo();
    byte[] next = ResumableWalk.delete(state, rangesOf(collection), resume, turn);
    if (next == null) {
      state.delete(marker);
    } else {
      state.write(marker, new Walked(next, 0));
      outbox.send(shard, new PurgeStep(collection));
    }
  }

  private static KeyRanges rangesOf(int collection) {
    Stream<KeyRange> own =
        Stream.of(
                KeyPrefix.BUILD,
                KeyPrefix.PROVISIONAL,
                KeyPrefix.TAKEN,
                KeyPrefix.FETCHED,
                KeyPrefix.ID_MEMORY,
                KeyPrefix.HOME_SEEN,
                KeyPrefix.SENDING,
                KeyPrefix.RECEIVING,
                KeyPrefix.GROUP,
                KeyPrefix.WITHHELD,
                KeyPrefix.VIEW_COUNTS,
                KeyPrefix.SKIPS_TOLD,
                KeyPrefix.STAMP,
                KeyPrefix.TOMBSTONE,
                KeyPrefix.LAST_STAGED,
                KeyPrefix.STAGED,
                KeyPrefix.ROUND,
                KeyPrefix.SEQUENCER,
                KeyPrefix.SEQUENCED,
                KeyPrefix.ENQUEUED,
                KeyPrefix.REPLY,
                KeyPrefix.LOCKED)
            .map(space -> space.of(collection));
    return KeyRanges.union(
        Stream.concat(own, Stream.of(KeyRange.startingWith(KeySpace.DOCUMENTS.start(collection))))
            .toList());
  }
}
