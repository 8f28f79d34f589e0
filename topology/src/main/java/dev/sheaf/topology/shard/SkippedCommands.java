package dev.sheaf.topology.shard;

import static java.util.Objects.requireNonNull;

import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandCodec;
import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.log.CopyCommand;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.RoundCommand;
import dev.sheaf.topology.log.SchemaCommand;
import dev.sheaf.topology.log.SequencerCommand;
import dev.sheaf.topology.log.SourceCommand;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Place;
import dev.sheaf.topology.log.SourceCommand.Placed;
import dev.sheaf.topology.log.SourceCommand.Take;
import dev.sheaf.topology.log.SourceCommand.Unusable;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.metadata.Transfer;
import dev.sheaf.topology.shard.ingest.RejectedRecords;
import dev.sheaf.topology.shard.ingest.SourcePositions;
import dev.sheaf.topology.shard.write.DocumentWriter;
import dev.sheaf.topology.shard.write.StagedCommands;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a command that an operator skips from being lost silently. Its source records are listed as
 * rejected, its operation fails, and a view that misses its rows is filled again.
 */
record SkippedCommands(
    int shard, MachineState state, Outbox outbox, DocumentWriter edits, StagedCommands staging) {

  void makeUpFor(Command command, CommandProgress done) {
    if (command instanceof SourceCommand records) {
      CollectionMetadata metadata = state.collection(records.collection());
      if (metadata != null) rejectRest(metadata, records, done);
    } else if (command instanceof SequencerCommand step) {
      CollectionMetadata metadata = state.collection(step.collection());
      if (metadata != null) abandon(metadata, step, done);
    } else if (command instanceof RoundCommand.StageCommand stage) {
      makeUpFor(CommandCodec.decode(stage.command()), done);
    } else if (command instanceof RoundCommand.Release release) {
      staging.skipOne(release).ifPresent(skipped -> makeUpFor(skipped, done));
    } else if (command instanceof CopyCommand.RowBatch rows) {
      CollectionMetadata into = state.collection(rows.collection());
      if (into == null) return;
      if (rows.move() != null || into.entry().view() == null) {
        failTransferOf(into.entry());
      } else {
        refill(into.id());
        if (rows.receipt() != null) outbox.send(rows.receipt().donor(), rows.receipt());
      }
    } else if (command instanceof CopyCommand.BacklogStep) {
      edits.backlog().skipFirst().forEach(this::refill);
    } else if (command instanceof CopyCommand.Receipt receipt) {
      fail(receipt.operation());
    } else if (command instanceof CopyCommand.CleanStep step) {
      CollectionMetadata metadata = state.collection(step.collection());
      if (metadata != null) failTransferOf(metadata.entry());

    } else if (command instanceof SchemaCommand change) {
      makeUpFor(change);
    }
  }

  private void makeUpFor(SchemaCommand command) {
    if (command instanceof SchemaCommand.BuildStep step) {
      CollectionMetadata metadata = state.collection(step.collection());
      if (metadata != null) {
        metadata.entry().buildOf(step.index()).ifPresent(build -> fail(build.operation()));
      }
    } else if (command instanceof SchemaCommand.Define define) {
      define.collection().builds().forEach(build -> fail(build.operation()));
      failTransferOf(define.collection());
    } else if (command instanceof SchemaCommand.Enlist enlist) {
      reportDone(enlist.operation(), OperationPhase.WORKING, Operation.Share.NO_COLLECTION);
    }
  }

  private void reportDone(String operation, OperationPhase phase, int collection) {
    outbox.send(
        TopicNames.CATALOG, CatalogCommand.Report.of(operation, phase, collection, shard, 1));
  }

  private void rejectRest(
      CollectionMetadata metadata, SourceCommand command, CommandProgress done) {
    if (command instanceof Take take) {
      rejectRest(metadata, take, KeyPrefix.TAKEN, done);
    } else if (command instanceof Place place) {
      rejectRest(metadata, place.origin(), place.changes(), done);
    }
  }

  /**
   * Rejects the command's remaining records and marks them as taken, or the reader would send them
   * again.
   */
  private void rejectRest(
      CollectionMetadata metadata, Take take, KeyPrefix position, CommandProgress done) {
    long taken = SourcePositions.taken(state, metadata, position, take.origin());
    List<Change> left = new ArrayList<>(take.direct().subList(done.items(), take.direct().size()));
    if (done.items() == 0) left.removeIf(change -> change.offset() < taken);
    take.tracked().stream().filter(change -> change.offset() >= taken).forEach(left::add);
    left.forEach(change -> reject(metadata, take.origin(), change.offset(), change.document()));
    SourcePositions.note(state, metadata, position, take.origin(), Math.max(taken, take.through()));
  }

  private void rejectRest(
      CollectionMetadata metadata, Origin origin, List<Placed> changes, CommandProgress done) {
    changes
        .subList(done.items(), changes.size())
        .forEach(change -> reject(metadata, origin, change.offset(), change.document()));
  }

  private void abandon(
      CollectionMetadata metadata, SequencerCommand command, CommandProgress done) {
    if (command instanceof SequencerCommand.Enqueue enqueue) {
      rejectRest(metadata, enqueue.take(), KeyPrefix.ENQUEUED, done);
    } else if (command instanceof SequencerCommand.Forward forward) {
      for (SequencerCommand.Item item : forward.items()) {
        reject(metadata, forward.origin(), item.change().offset(), item.change().document());
        edits.directoryUpdates().giveBack(metadata, item);
        outbox.send(
            requireNonNull(item.relay()).home(),
            new SequencerCommand.Settle(
                metadata.id(), List.of(IdentityFields.idOf(item.change().document()))));
      }
    } else if (command instanceof SequencerCommand.Write write) {
      rejectRest(metadata, write.origin(), write.changes(), done);
    } else if (command instanceof SequencerCommand.Request request) {
      outbox.send(
          metadata.entry().sequencer(),
          new SequencerCommand.Unanswered(metadata.id(), request.step()));
    } else if (command instanceof SequencerCommand.Reply reply) {
      outbox.send(shard, new SequencerCommand.Unanswered(metadata.id(), reply.step()));
    }
  }

  private void reject(
      CollectionMetadata metadata, Origin origin, long offset, byte @Nullable [] document) {
    RejectedRecords rejections = new RejectedRecords(state, edits.turn());
    if (document != null) {
      rejections.add(metadata, origin, offset, document, Outcome.skipped());
    } else {
      rejections.add(metadata, origin, Unusable.of(offset, Outcome.skipped().detail(), null, null));
    }
  }

  /**
   * Fails the collection's copy. A copy that is only cleaning up cannot fail, so it is reported as
   * done. No read sees the keys that it leaves behind.
   */
  private void failTransferOf(CollectionEntry entry) {
    Transfer transfer = entry.transfer();
    if (transfer == null) return;
    if (transfer.phase() == OperationPhase.CLEAN) {
      reportDone(transfer.operation(), OperationPhase.CLEAN, entry.id());
    } else {
      fail(transfer.operation());
    }
  }

  private void fail(String operation) {
    outbox.send(TopicNames.CATALOG, CatalogCommand.Fail.afterSkip(operation));
  }

  private void refill(int view) {
    outbox.send(TopicNames.CATALOG, new CatalogCommand.DistrustView(view));
  }
}
