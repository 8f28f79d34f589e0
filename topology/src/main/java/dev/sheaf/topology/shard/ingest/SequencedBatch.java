package dev.sheaf.topology.shard.ingest;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout.DocumentLocation;
import dev.sheaf.engine.layout.IndexEntries;
import dev.sheaf.engine.layout.UniqueConstraint;
import dev.sheaf.engine.store.EmptyKeyValues;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandBatches;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.SequencerCommand.Gathered;
import dev.sheaf.topology.log.SequencerCommand.Item;
import dev.sheaf.topology.log.SequencerCommand.Need;
import dev.sheaf.topology.log.SequencerCommand.Write;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Copy;
import dev.sheaf.topology.log.SourceCommand.Note;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Placed;
import dev.sheaf.topology.log.SourceCommand.Relay;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.UnavailableValues;
import dev.sheaf.topology.shard.ingest.Sequencer.WaitingEntry;
import dev.sheaf.topology.shard.write.DocumentWriter;
import dev.sheaf.topology.shard.write.IdDirectoryUpdates;
import dev.sheaf.topology.shard.write.IndexConstraints;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.MachineState;
import dev.sheaf.topology.store.StoredQueue;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Applies a batch of records on the sequencer, in order, to the documents and unique values that
 * were gathered from their shards. Only the final result goes back to the shards, so a document
 * whose shard key changes many times moves once.
 */
final class SequencedBatch {
  /** What the batch leaves at a key, and the record that did it. */
  private record BatchResult(Origin origin, Placed change) {}

  /** Stored keys for which an id's home shard may now have wrong directory entries. */
  private record Doubt(byte[] record, Set<ByteKey> keys) {}

  private final CollectionMetadata metadata;
  private final Outbox outbox;
  private final DocumentWriter documents;
  private final RejectedRecords rejections;
  private final List<IndexSpec> unique;
  private final WriteOverlay store = new WriteOverlay(new EmptyKeyValues());
  private final int covered;

  /** For each id, the stored keys of its documents after the records applied so far. */
  private final Map<ByteKey, Set<ByteKey>> places = new HashMap<>();

  private final Map<ByteKey, BatchResult> results = new TreeMap<>();
  private final Map<Integer, Relay> relays = new TreeMap<>();
  private final Set<Relay> unfinished = new HashSet<>();

  /** For each id, what its home shard must be told after the batch. */
  private final Map<ByteKey, Doubt> doubted = new TreeMap<>();

  SequencedBatch(
      CollectionMetadata metadata,
      MachineState state,
      Outbox outbox,
      DocumentWriter documents,
      List<Gathered> replies) {
    this.metadata = metadata;
    this.outbox = outbox;
    this.documents = documents;
    this.rejections = new RejectedRecords(state, documents.turn());
    this.unique = uniqueIndexesOf(metadata);
    replies.forEach(
        reply -> reply.entries().forEach(entry -> store.put(entry.key(), entry.value())));
    this.covered =
        replies.stream()
            .map(Gathered::unmet)
            .filter(Objects::nonNull)
            .min(Integer::compare)
            .orElse(Integer.MAX_VALUE);
  }

  /** For each shard, what the sequencer must gather from it to decide the batch. */
  static Map<Integer, List<Need>> needsOf(CollectionMetadata metadata, List<WaitingEntry> batch) {
    Map<Integer, List<Need>> needs = new TreeMap<>();
    int record = 0;
    for (WaitingEntry entry : batch) {
      for (Item item : entry.items()) {
        for (byte[] key : item.former()) {
          need(needs, metadata.layout().ownerOf(key), record).keys().add(key);
        }
        if (!item.change().deletes()) {
          byte[] document = item.change().document();
          DocumentLocation place = metadata.layout().place(document);
          Need need = need(needs, place.shard(), record);
          need.keys().add(place.storedKey());
          if (!uniqueIndexesOf(metadata).isEmpty()) need.documents().add(document);
        }
        record++;
      }
    }
    return needs;
  }

  private static Need need(Map<Integer, List<Need>> needs, int shard, int record) {
    List<Need> ofShard = needs.computeIfAbsent(shard, none -> new ArrayList<>());
    if (ofShard.isEmpty() || ofShard.get(ofShard.size() - 1).record() != record) {
      ofShard.add(new Need(record, new ArrayList<>(), new ArrayList<>()));
    }
    return ofShard.get(ofShard.size() - 1);
  }

  private static List<IndexSpec> uniqueIndexesOf(CollectionMetadata metadata) {
    return metadata.layout().indexes().stream().filter(IndexSpec::unique).toList();
  }

  private static Set<ByteKey> prefixesOf(CollectionMetadata metadata, byte[] document) {
    Set<ByteKey> prefixes = new TreeSet<>();
    for (IndexSpec index : uniqueIndexesOf(metadata)) {
      try {
        UniqueConstraint.prefixesOf(metadata.layout(), index, document)
            .forEach(each -> prefixes.add(new ByteKey(each)));
      } catch (Refusal unindexable) {
        // The record is rejected as unindexable before its unique values are checked.
      }
    }
    return prefixes;
  }

  /**
   * Applies at most {@code records} records from the head of the queue, and returns how many it
   * applied.
   */
  int apply(StoredQueue<WaitingEntry> queue, int records, Turn turn) {
    int done = 0;
    boolean goesOn = true;
    for (int index = 0; index < queue.size(); index++) {
      WaitingEntry stored = queue.get(index);
      if (!stored.isLocated() || (stored.forwarded() && !goesOn && doubted.isEmpty())) break;
      WaitingEntry entry = stored;
      for (int at = 0; at < entry.items().size(); at++) {
        Item item = entry.items().get(at);
        goesOn &= done < Math.min(records, covered) && (done == 0 || !turn.isOverdrawn());
        Item whole = goesOn ? filled(item) : item;
        goesOn = goesOn && wasGathered(whole, item) && apply(entry, whole);
        if (goesOn) {
          done++;
          relays.put(requireNonNull(item.relay()).home(), item.relay());
        } else {
          unfinished.add(requireNonNull(item.relay()));
          Item later = withDoubts(whole);
          if (!later.equals(item)) entry = entry.with(at, later);
        }
      }
      if (!entry.equals(stored)) queue.set(index, entry);
    }
    correctHomes();
    return done;
  }

  /**
   * Whether all unique values of the filled-in record were gathered. A value that the record left
   * out may be one that must be unique.
   */
  private boolean wasGathered(Item whole, Item sent) {
    return whole.equals(sent)
        || prefixesOf(metadata, sent.change().document())
            .containsAll(prefixesOf(metadata, whole.change().document()));
  }

  /**
   * Adds the id's doubtful keys to a record that stays for a later batch, since its home shard did
   * not know of them.
   */
  private Item withDoubts(Item item) {
    Doubt doubt = doubted.remove(idOf(item));
    if (doubt == null) return item;
    item.former().forEach(key -> doubt.keys().add(new ByteKey(key)));
    return new Item(
        item.change(),
        item.tracked(),
        item.relay(),
        doubt.keys().stream().map(ByteKey::bytes).toList());
  }

  private static ByteKey idOf(Item item) {
    return ByteKey.of(IdentityFields.idOf(item.change().document()));
  }

  private void doubt(Item item, Collection<ByteKey> keys) {
    if (!item.tracked()) return;
    doubted
        .computeIfAbsent(idOf(item), none -> new Doubt(item.change().document(), new TreeSet<>()))
        .keys()
        .addAll(keys);
  }

  /** Returns the record with the values that it leaves out filled in from the stored document. */
  private Item filled(Item item) {
    Change change = item.change();
    if (change.deletes()
        || !requireNonNull(metadata.entry().source()).awaitsStored(change.document())) {
      return item;
    }
    byte[] document = UnavailableValues.filled(change.document(), storedOf(placesOf(item)));
    return new Item(
        new Change(change.offset(), document, false, change.stamp(), null),
        item.tracked(),
        item.relay(),
        item.former());
  }

  private Set<ByteKey> placesOf(Item item) {
    byte[] document = item.change().document();
    Set<ByteKey> keys = places.computeIfAbsent(idOf(item), none -> new TreeSet<>());
    item.former().forEach(key -> keys.add(new ByteKey(key)));
    if (!item.change().deletes()) {
      keys.add(new ByteKey(metadata.layout().place(document).storedKey()));
    }
    keys.removeIf(key -> store.get(key.bytes()) == null);
    return keys;
  }

  private byte @Nullable [] storedOf(Set<ByteKey> keys) {
    return keys.isEmpty() ? null : store.get(keys.iterator().next().bytes());
  }

  /**
   * Applies or rejects one record. Returns false if it must wait until an index build has failed.
   */
  private boolean apply(WaitingEntry entry, Item item) {
    Change change = item.change();
    Set<ByteKey> keys = placesOf(item);
    byte[] old = storedOf(keys);
    if (change.deletes() || metadata.entry().hasTruncated(change.stamp())) {
      CarriedColumns.leave(metadata, outbox, change.carriedColumns(), old);
      leave(entry.origin(), change, keys);
      documents.announce(metadata, old, null);
      if (!entry.forwarded()) doubt(item, item.former().stream().map(ByteKey::new).toList());
      return true;
    }
    byte[] document = change.document();
    byte[] key = metadata.layout().place(document).storedKey();
    Map<ByteKey, byte[]> before = new TreeMap<>();
    keys.forEach(each -> before.put(each, requireNonNull(store.get(each.bytes()))));
    // Remove the old document first, so that the new one does not conflict with it in a unique
    // index.
    keys.forEach(each -> replace(each.bytes(), null));
    try {
      IndexConstraints.checkStorable(metadata, document);
      IndexConstraints.check(metadata.queryable(), store, key, document);
    } catch (Refusal unfit) {
      before.forEach((each, copy) -> replace(each.bytes(), copy));
      rejections.add(metadata, entry.origin(), change.offset(), document, unfit);
      doubt(item, keys);
      if (!entry.forwarded()) doubt(item, List.of(new ByteKey(key)));
      return true;
    }
    if (ProvisionalRecords.failAny(
        metadata,
        outbox,
        index -> IndexConstraints.check(metadata.layout(), index, store, key, document))) {
      before.forEach((each, copy) -> replace(each.bytes(), copy));
      return false;
    }
    leave(entry.origin(), change, keys);
    replace(key, document);
    keys.add(new ByteKey(key));
    results.put(
        new ByteKey(key),
        new BatchResult(entry.origin(), Placed.stored(change, key, document, true)));
    documents.announce(metadata, old, document);
    return true;
  }

  private void leave(Origin origin, Change change, Set<ByteKey> keys) {
    for (ByteKey key : keys) {
      replace(key.bytes(), null);
      results.put(key, new BatchResult(origin, Placed.left(change, key.bytes())));
    }
    keys.clear();
  }

  private void replace(byte[] key, byte @Nullable [] document) {
    byte[] old = store.get(key);
    unique.forEach(
        index -> IndexEntries.update(metadata.layout(), index, key, old, document, store));
    if (document == null) store.delete(key);
    else store.put(key, document);
  }

  /**
   * Tells the home shards what is really stored. A home assumes that each record is stored, and
   * expects each delete to be confirmed.
   */
  private void correctHomes() {
    Map<Integer, List<Copy>> byHome = new TreeMap<>();
    for (Doubt doubt : doubted.values()) {
      for (ByteKey key : doubt.keys()) {
        byte[] stored = store.get(key.bytes());
        Copy copy =
            new Copy(
                key.bytes(),
                IdDirectoryUpdates.summaryOf(metadata, stored == null ? doubt.record() : stored),
                stored != null,
                null);
        byHome
            .computeIfAbsent(metadata.entry().homeOf(copy.id()), none -> new ArrayList<>())
            .add(copy);
      }
    }
    byHome.forEach(
        (home, copies) -> {
          long seen = requireNonNull(relays.get(home)).sentAt();
          for (List<Copy> batch : CommandBatches.of(copies, Copy::bytes)) {
            outbox.send(
                home, new Note(metadata.id(), metadata.layout().chunks().version(), seen, batch));
          }
        });
  }

  /**
   * For each home shard, the offset up to which its records are applied once this batch takes
   * effect.
   */
  List<Relay> relays() {
    return relays.values().stream()
        .map(each -> unfinished.contains(each) ? new Relay(each.home(), each.sentAt() - 1) : each)
        .toList();
  }

  /**
   * The commands that store the batch's result, by shard. {@code checked} lists the ids of the
   * indexes that the batch was checked against.
   */
  SortedMap<Integer, List<Command>> writes(List<Integer> checked) {
    Map<Integer, Map<Origin, List<Placed>>> byShard = new TreeMap<>();
    results.forEach(
        (key, result) ->
            byShard
                .computeIfAbsent(
                    metadata.layout().ownerOf(key.bytes()), none -> new LinkedHashMap<>())
                .computeIfAbsent(result.origin(), none -> new ArrayList<>())
                .add(result.change()));
    SortedMap<Integer, List<Command>> writes = new TreeMap<>();
    byShard.forEach(
        (shard, byOrigin) -> {
          List<Command> commands = new ArrayList<>();
          byOrigin.forEach(
              (origin, changes) ->
                  CommandBatches.of(changes, Placed::bytes)
                      .forEach(part -> commands.add(new Write(origin, part, checked))));
          writes.put(shard, commands);
        });
    return writes;
  }
}
