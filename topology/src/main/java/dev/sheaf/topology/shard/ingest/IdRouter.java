package dev.sheaf.topology.shard.ingest;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.IndexEntries;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.log.CommandBatches;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.SequencerCommand.Forward;
import dev.sheaf.topology.log.SequencerCommand.IdClaim;
import dev.sheaf.topology.log.SequencerCommand.Item;
import dev.sheaf.topology.log.SequencerCommand.Locate;
import dev.sheaf.topology.log.SequencerCommand.Located;
import dev.sheaf.topology.log.SequencerCommand.Verdict;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Fetch;
import dev.sheaf.topology.log.SourceCommand.Fetched;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Relay;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.UnavailableValues;
import dev.sheaf.topology.shard.ingest.IdDirectory.Remembered;
import dev.sheaf.topology.shard.ingest.IdDirectory.Whereabouts;
import dev.sheaf.topology.shard.outbox.RoundSender;
import dev.sheaf.topology.shard.write.DocumentWriter;
import dev.sheaf.topology.shard.write.IndexConstraints;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * The home shard's part in ingest. It sends each record to the shard that owns the document's shard
 * key, and removes the id's documents under other keys.
 *
 * <p>A record that changes a shard key is staged on both shards for a rekey round. If the
 * collection has change events, which listeners could then see out of order, the record goes to the
 * sequencer instead. So do the id's later records, until the sequencer has settled them.
 */
final class IdRouter {
  private final int shard;
  private final MachineState state;
  private final Outbox outbox;
  private final Turn turn;
  private final IdDirectory directory;
  private final Tombstones tombstones;
  private final RejectedRecords rejections;

  IdRouter(int shard, MachineState state, Outbox outbox, DocumentWriter documents, Turn turn) {
    this.turn = turn;
    this.shard = shard;
    this.state = state;
    this.outbox = outbox;
    this.directory = new IdDirectory(state);
    this.tombstones = new Tombstones(state, documents.forwarder());
    this.rejections = new RejectedRecords(state, turn);
  }

  static IdClaim claimOf(
      CollectionMetadata metadata, Origin origin, Change change, boolean tracked) {
    byte[] document = change.document();
    return change.deletes()
        ? new IdClaim(
            origin,
            change.offset(),
            IdentityFields.idOf(document),
            null,
            null,
            change.removal(),
            tracked)
        : new IdClaim(
            origin,
            change.offset(),
            IdentityFields.idOf(document),
            metadata.versionOf(document),
            metadata.layout().place(document).storedKey(),
            null,
            tracked);
  }

  /** Whether a record moves its id from a former stored key to a different one. */
  static boolean rekeys(List<byte[]> former, byte @Nullable [] storedKey) {
    return storedKey != null && former.stream().anyMatch(old -> !Arrays.equals(old, storedKey));
  }

  /**
   * Routes the records in order, and returns the offset of the first one that must wait, if any.
   * The reader sends that record again. If it lacks values that only its old document has, that
   * document is fetched meanwhile.
   *
   * <p>Routing also stops, between two records, if it takes far too long. It cannot pause instead,
   * because all records that one command sends on count as sent at the same offset.
   */
  OptionalLong route(
      CollectionMetadata metadata, Origin origin, List<Change> changes, long offset) {
    RoutedBatch batch = new RoutedBatch(metadata, origin, offset);
    int routed = 0;
    while (routed < changes.size()
        && (routed == 0
            || changes.get(routed).offset() == changes.get(routed - 1).offset()
            || !turn.isOverdrawn())
        && batch.route(changes.get(routed))) {
      routed++;
    }
    batch.send();
    if (routed == changes.size()) return OptionalLong.empty();
    Set<ByteKey> ids = new HashSet<>();
    for (Change change : changes.subList(routed, changes.size())) {
      if (ids.add(ByteKey.of(IdentityFields.idOf(change.document())))) batch.fetchFor(change);
    }
    return OptionalLong.of(changes.get(routed).offset());
  }

  /** Takes records that the sequencer holds, and tells it where their ids' documents were. */
  Located locate(CollectionMetadata metadata, Locate request, long offset) {
    Map<Origin, Long> before = new HashMap<>();
    Map<Origin, Long> taken = new HashMap<>();
    List<Verdict> verdicts = new ArrayList<>();
    for (IdClaim claim : request.claims()) {
      // Compare with where the request began, since one record may have several claims.
      long next =
          before.computeIfAbsent(
              claim.origin(),
              origin -> SourcePositions.taken(state, metadata, KeyPrefix.TAKEN, origin));
      taken.merge(claim.origin(), Math.max(next, claim.offset() + 1), Math::max);
      Remembered known = directory.recall(metadata.id(), claim.id());
      boolean applies =
          claim.offset() >= next && (!claim.tracked() || isCurrent(metadata, claim, known));
      if (applies && claim.tracked()) note(metadata, claim, known, offset, false);
      verdicts.add(new Verdict(applies ? known.keys() : null));
    }
    taken.forEach(
        (origin, through) ->
            SourcePositions.note(state, metadata, KeyPrefix.TAKEN, origin, through));
    return new Located(metadata.id(), request.step(), new Relay(shard, offset), verdicts);
  }

  private boolean isCurrent(CollectionMetadata metadata, IdClaim claim, Remembered known) {
    if (claim.storedKey() == null) {
      BsonValue stored =
          known.documents().stream()
              .map(Whereabouts::version)
              .filter(Objects::nonNull)
              .max(Values::compare)
              .orElse(null);
      return tombstones.admit(metadata, claim, stored);
    }
    return known.documents().stream().noneMatch(old -> old.isNewerThan(claim.version()))
        && !tombstones.outdate(metadata, claim.origin(), claim.id(), claim.version());
  }

  /**
   * Updates the directory for a record. A deleted document's key is remembered until its shard
   * confirms the delete. If the id comes back under another key before that, the two records count
   * as one change of shard key.
   */
  private void note(
      CollectionMetadata metadata, IdClaim claim, Remembered known, long offset, boolean forwards) {
    List<byte[]> keys;
    if (claim.storedKey() != null) keys = List.of(claim.storedKey());
    else keys = forwards || !turn.isSecondLevel() ? List.of() : known.keys();
    if (keys.isEmpty() && known.documents().isEmpty() && !forwards) return;
    long version = metadata.layout().chunks().version();
    Long record = turn.isSecondLevel() ? claim.origin().tokenOf(claim.offset()) : null;
    directory.remember(
        metadata.id(),
        claim.id(),
        keys.stream()
            .map(key -> new Whereabouts(key, claim.version(), version, offset, record))
            .toList(),
        known.unsettled() + (forwards ? 1 : 0));
  }

  void keep(CollectionMetadata metadata, Fetched fetched) {
    if (fetched.offset()
        < SourcePositions.taken(state, metadata, KeyPrefix.TAKEN, fetched.origin())) {
      return;
    }
    state.write(fetchedKey(metadata, fetched.origin(), fetched.offset()), fetched);
  }

  private static byte[] fetchedKey(CollectionMetadata metadata, Origin origin, long offset) {
    return SourcePositions.keyOf(KeyPrefix.FETCHED, metadata.id(), origin)
        .unsigned(offset, Long.BYTES)
        .build();
  }

  /** Routes the records of one command, and buffers what they send. */
  private final class RoutedBatch {
    private final CollectionMetadata metadata;
    private final Origin origin;
    private final long offset;
    private final boolean keepsEventsInOrder;
    private final RoutedRecords onward;
    private final List<Item> forwarded = new ArrayList<>();

    RoutedBatch(CollectionMetadata metadata, Origin origin, long offset) {
      this.metadata = metadata;
      this.origin = origin;
      this.offset = offset;
      this.keepsEventsInOrder = metadata.entry().changes() && turn.isSecondLevel();
      this.onward = new RoutedRecords(metadata, outbox, turn);
    }

    /**
     * Returns false if the record must wait for its old document, or for an index build to fail.
     */
    boolean route(Change change) {
      IdClaim claim = claimOf(metadata, origin, change, true);
      Remembered known = directory.recall(metadata.id(), claim.id());
      byte[] document = change.document();
      if (leftBehind(change, known).isPresent()) {
        byte[] key = fetchedKey(metadata, origin, change.offset());
        Optional<Fetched> fetched = state.read(key, Fetched.class);
        if (fetched.isEmpty()) return false;
        state.delete(key);
        document = UnavailableValues.filled(document, fetched.get().document());
      }
      if (!isCurrent(metadata, claim, known)) return true;
      boolean rekeys = rekeys(known.keys(), claim.storedKey());
      if (!change.deletes()) {
        try {
          // Check first, so that a rejected record does not remove the old document.
          IndexConstraints.checkStorable(metadata, document);
        } catch (Refusal unfit) {
          rejections.add(metadata, origin, change.offset(), document, unfit);
          return true;
        }
        if (rekeys && failsABuild(document)) return false;
      }
      boolean forwards = keepsEventsInOrder && (rekeys || known.unsettled() > 0);
      note(metadata, claim, known, offset, forwards);
      if (forwards) forwarded.add(new Item(change, true, new Relay(shard, offset), known.keys()));
      else onward.add(origin, change, document, claim.storedKey(), known.keys());
      return true;
    }

    private boolean failsABuild(byte[] document) {
      return ProvisionalRecords.failAny(
          metadata,
          outbox,
          index -> IndexEntries.checkIndexable(metadata.layout(), index, document));
    }

    /**
     * The old document that must be fetched for the record's missing values. Empty if the record
     * lands on that document anyway, or if the sequencer fetches it.
     */
    private Optional<Whereabouts> leftBehind(Change change, Remembered known) {
      if (keepsEventsInOrder
          || change.deletes()
          || !requireNonNull(metadata.entry().source()).awaitsStored(change.document())) {
        return Optional.empty();
      }
      byte[] key = metadata.layout().place(change.document()).storedKey();
      return known.documents().stream().anyMatch(old -> old.isAt(key))
          ? Optional.empty()
          : known.documents().stream().findFirst();
    }

    void fetchFor(Change change) {
      leftBehind(change, directory.recall(metadata.id(), IdentityFields.idOf(change.document())))
          .ifPresent(
              old ->
                  outbox.send(
                      metadata.layout().ownerOf(old.storedKey()),
                      new Fetch(origin, change.offset(), shard, old.storedKey())));
    }

    void send() {
      onward.send(new RoundSender(shard, state, outbox), offset, null);
      for (List<Item> items : CommandBatches.of(forwarded, Item::bytes)) {
        outbox.send(metadata.entry().sequencer(), new Forward(origin, items));
      }
    }
  }
}
