package dev.sheaf.topology.shard.ingest;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.scan.WriteTargets;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.SequencerCommand;
import dev.sheaf.topology.log.SequencerCommand.IdClaim;
import dev.sheaf.topology.log.SourceCommand;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Copy;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Place;
import dev.sheaf.topology.log.SourceCommand.Placed;
import dev.sheaf.topology.log.SourceCommand.Relay;
import dev.sheaf.topology.log.WriteCommand.WriteFailure;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.UnavailableValues;
import dev.sheaf.topology.shard.write.DocumentWriter;
import dev.sheaf.topology.shard.write.IdDirectoryUpdates;
import dev.sheaf.topology.shard.write.IndexConstraints;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Stores a source's records on the shard that owns their documents, or rejects them. */
final class SourceDocuments {
  private final int shard;
  private final MachineState state;
  private final Outbox outbox;
  private final Tombstones tombstones;
  private final ProvisionalRecords provisional;
  private final Turn turn;
  private final DocumentWriter documents;
  private final RejectedRecords rejections;

  SourceDocuments(
      int shard, MachineState state, Outbox outbox, DocumentWriter documents, Turn turn) {
    this.shard = shard;
    this.state = state;
    this.provisional = new ProvisionalRecords(state, outbox, documents, turn);
    this.outbox = outbox;
    this.tombstones = new Tombstones(state, documents.forwarder());
    this.turn = turn;
    this.documents = documents;
    this.rejections = new RejectedRecords(state, turn);
  }

  /** Applies a record that came straight from the source's reader. */
  void apply(CollectionMetadata metadata, Origin origin, Change change) {
    if (change.deletes()) {
      delete(metadata, IdRouter.claimOf(metadata, origin, change, false), change.carriedColumns());
      return;
    }
    byte[] document = change.document();
    byte[] storedKey = metadata.layout().place(document).storedKey();
    BsonValue version = metadata.versionOf(document);
    if (version != null
        && (Tombstones.isOlder(version, versionAt(metadata, storedKey))
            || tombstones.outdate(metadata, origin, IdentityFields.idOf(document), version))) {
      return;
    }
    store(metadata, origin, Placed.stored(change, storedKey, document, false));
  }

  private @Nullable BsonValue versionAt(CollectionMetadata metadata, byte[] storedKey) {
    byte[] stored = metadata.versionPath().isPresent() ? state.get(storedKey) : null;
    return stored == null ? null : metadata.storedVersionOf(stored);
  }

  /** Applies records that came through their ids' home shard. */
  void place(CollectionMetadata metadata, Place place) {
    List<WriteFailure> refused = new ArrayList<>(turn.resumed().failures());
    int first = turn.resumed().items();
    for (int index = first; index < place.changes().size(); index++) {
      if (index > first && turn.shouldPause()) {
        turn.pause(new CommandProgress(index, refused, null));
        return;
      }
      Placed change = place.changes().get(index);
      byte[] document = change.document();
      if (document == null) {
        CarriedColumns.leave(
            metadata,
            outbox,
            change.carriedColumns(),
            change.carriedColumns() == null ? null : state.get(change.storedKey()));
        noteRemoval(metadata, change.storedKey());
        put(metadata, change, null);
      } else {
        int at = index;
        store(metadata, place.origin(), change)
            .ifPresent(unfit -> refused.add(new WriteFailure(at, unfit.toBson())));
      }
    }
    noteSeen(metadata, List.of(new Relay(place.home(), place.sentAt())));
    noteSeen(metadata, requireNonNullElse(place.relays(), List.of()));
    for (Placed change : place.changes()) {
      if (change.deletedId() != null && state.get(change.storedKey()) == null) {
        documents
            .directoryUpdates()
            .add(
                metadata,
                new Copy(
                    change.storedKey(),
                    new BsonDocument("_id", change.deletedId()),
                    false,
                    place.origin().tokenOf(change.offset())));
      }
    }
    // Tell the home of rejected records, or it would skip later records for being older than one
    // that was never stored.
    for (WriteFailure each : refused) {
      documents
          .directoryUpdates()
          .add(metadata, inPlaceOf(metadata, place.origin(), place.changes().get(each.index())));
    }
  }

  /** Stores what the sequencer has decided. The sequencer has already sent the change events. */
  void write(CollectionMetadata metadata, SequencerCommand.Write write) {
    int first = turn.resumed().items();
    for (int index = first; index < write.changes().size(); index++) {
      if (index > first && turn.shouldPause()) {
        turn.pause(CommandProgress.after(index));
        return;
      }
      Placed change = write.changes().get(index);
      byte[] key = change.storedKey();
      byte[] document = metadata.entry().hasTruncated(change.stamp()) ? null : change.document();
      if (document == null) noteRemoval(metadata, key);
      outbox.willWrite(metadata.layout(), key, document);
      documents.putUnannounced(metadata, key, document);
      if (document == null) continue;
      documents.stamp(metadata, key, change.stamp());
      ProvisionalRecords.failAny(
          metadata,
          outbox,
          each -> {
            if (!write.checked().contains(each.id())) {
              IndexConstraints.check(metadata.layout(), each, state, key, document);
            }
          });
    }
  }

  void noteSeen(CollectionMetadata metadata, List<Relay> relays) {
    // Send the buffered directory updates first, or they would seem to come after these records.
    documents.directoryUpdates().flush();
    for (Relay relay : relays) {
      byte[] key = KeyPrefix.HOME_SEEN.key(metadata.id(), relay.home());
      if (relay.sentAt() > state.number(key)) {
        state.write(key, new MachineState.StoredCount(relay.sentAt()));
      }
    }
  }

  void remember(CollectionMetadata metadata, SourceCommand.Remember command) {
    command.stamps().stream()
        .filter(each -> state.get(each.storedKey()) != null)
        .forEach(each -> documents.stamp(metadata, each.storedKey(), each.stamp()));
    command.tombstones().forEach(each -> tombstones.keep(metadata, each));
  }

  /**
   * Tells the home shard of a removal. A client's earlier write may reach the home after it sent
   * the removal, and would bring the document's version back.
   */
  private void noteRemoval(CollectionMetadata metadata, byte[] storedKey) {
    if (metadata.versionPath().isPresent()) {
      documents.directoryUpdates().add(metadata, storedKey, state.get(storedKey), null);
    }
  }

  private Copy inPlaceOf(CollectionMetadata metadata, Origin origin, Placed refused) {
    byte[] stored = state.get(refused.storedKey());
    byte[] document = stored != null ? stored : requireNonNull(refused.document());
    return new Copy(
        refused.storedKey(),
        IdDirectoryUpdates.summaryOf(metadata, document),
        stored != null,
        turn.isSecondLevel() ? origin.tokenOf(refused.offset()) : null);
  }

  private void delete(
      CollectionMetadata metadata, IdClaim delete, byte @Nullable [] carriedColumns) {
    List<byte[]> keys = keysOf(metadata, delete.id());
    BsonValue stored =
        keys.stream()
            .map(key -> versionAt(metadata, key))
            .filter(Objects::nonNull)
            .max(Values::compare)
            .orElse(null);
    CarriedColumns.leave(
        metadata,
        outbox,
        carriedColumns,
        carriedColumns == null || keys.isEmpty() ? null : state.get(keys.get(0)));
    if (tombstones.admit(metadata, delete, stored)) {
      keys.forEach(key -> documents.putKnown(metadata, key, null));
    }
  }

  private List<byte[]> keysOf(CollectionMetadata metadata, BsonValue id) {
    Filter byId = Filter.parse(new BsonDocument("_id", new BsonDocument("$eq", id)));
    WriteTargets matches =
        new WriteTargets(
            metadata.queryable(),
            metadata.layout().ownedKeys(shard),
            byId,
            Hint.NONE,
            Deadline.never());
    List<byte[]> keys = new ArrayList<>();
    byte[] after = null;
    do {
      WriteTargets.TargetBatch found = matches.next(state, after, Integer.MAX_VALUE, () -> false);
      keys.addAll(found.storedKeys());
      after = found.resumeAfter();
    } while (after != null);
    return keys;
  }

  /** Stores the record's document, or returns the reason why it was not stored. */
  private Optional<Refusal> store(CollectionMetadata metadata, Origin origin, Placed change) {
    if (metadata.entry().hasTruncated(change.stamp())) {
      return Optional.of(new Refusal(ErrorCode.TRUNCATED, "Its table has been truncated since."));
    }
    byte[] storedKey = change.storedKey();
    byte[] sent = requireNonNull(change.document());
    boolean isPartial = requireNonNull(metadata.entry().source()).awaitsStored(sent);
    byte[] document = isPartial ? UnavailableValues.filled(sent, state.get(storedKey)) : sent;
    try {
      DocumentLimit.HIGHEST.check(document);
      IndexConstraints.checkIncoming(metadata.layout(), null, document);
      provisional.admit(metadata, origin, change.offset(), storedKey, document);
    } catch (Refusal unfit) {
      rejections.add(metadata, origin, change.offset(), sent, unfit);
      // Only at the first format level can a key change be rejected here. Its old document is gone,
      // so announce a delete.
      if (change.rekeys() && state.get(storedKey) == null) documents.announce(metadata, sent, null);
      return Optional.of(unfit);
    }
    put(metadata, change, document);
    documents.stamp(metadata, storedKey, change.stamp());
    return Optional.empty();
  }

  private void put(CollectionMetadata metadata, Placed change, byte @Nullable [] document) {
    if (change.rekeys()) documents.putRekeyed(metadata, change.storedKey(), document);
    else documents.putKnown(metadata, change.storedKey(), document);
  }
}
