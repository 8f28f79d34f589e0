package dev.sheaf.topology.store;

import dev.sheaf.engine.column.table.KeyChange;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.IndexEntries;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The changes since the last write to disk, with the index entries and counts derived from them.
 *
 * <p>A live shard and a copy that is being restored derive them in the same way, from what the
 * store holds and not from the order in which it came. That matters because a compacted changelog
 * may give an index's definition after its documents, and a restore may repeat records.
 */
public final class PendingState implements MachineState {
  /** How many documents are indexed between two chances to write, so that memory stays bounded. */
  private static final int CATCH_UP_DOCUMENTS = 10_000;

  private final WriteOverlay changes;
  private final Runnable whenLarge;
  private final List<KeyRange> cleared = new ArrayList<>();
  private final List<KeyChange> documentChanges = new ArrayList<>();
  private final Map<Integer, DataSize> countChanges = new HashMap<>();
  private final Map<Integer, ChunkLedger> ledgers = new HashMap<>();
  private Map<Integer, CollectionMetadata> collections;

  /** {@code whenLarge} may write the changes out, in the midst of indexing a whole collection. */
  public PendingState(KeyValues written, Runnable whenLarge) {
    this.changes = new WriteOverlay(written);
    this.whenLarge = whenLarge;
    Map<Integer, CollectionMetadata> stored = new HashMap<>();
    KeyRange all = KeyPrefix.COLLECTION.whole();
    try (KeyValueIterator entries = written.scan(all.from(), all.to(), false)) {
      while (entries.next()) {
        CollectionMetadata metadata =
            new CollectionMetadata(RecordCodec.decode(entries.value(), CollectionEntry.class));
        stored.put(metadata.id(), metadata);
      }
    }
    this.collections = Map.copyOf(stored);
    stored.values().forEach(this::trackChunks);
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    if (KeyPrefix.COUNT.holds(key)) settleCounts();
    return changes.get(key);
  }

  @Override
  public KeyValueIterator scan(byte[] from, byte[] to, boolean descending) {
    return changes.scan(from, to, descending);
  }

  @Override
  public Map<Integer, CollectionMetadata> collections() {
    return collections;
  }

  @Override
  public void put(byte[] key, byte[] value) {
    if (KeySpace.DOCUMENTS.holds(key)) deriveFromDocument(key, value);
    changes.put(key, value);
    if (KeyPrefix.COLLECTION.holds(key)) {
      define(new CollectionMetadata(RecordCodec.decode(value, CollectionEntry.class)));
    }
    if (KeyPrefix.COLLECTION.holds(key) || KeyPrefix.BUILD.holds(key)) {
      catchUp(KeySpace.collectionOf(key));
    }
  }

  @Override
  public void delete(byte[] key) {
    if (KeySpace.DOCUMENTS.holds(key)) deriveFromDocument(key, null);
    changes.delete(key);
    if (KeyPrefix.COLLECTION.holds(key)) undefine(KeySpace.collectionOf(key));
  }

  /**
   * The chunk sizes by collection id, but for empty collections. They never change, so a snapshot
   * can keep them.
   */
  Map<Integer, ChunkSizes> sizes() {
    Map<Integer, ChunkSizes> sizes = new HashMap<>();
    ledgers.forEach((id, ledger) -> sizes.put(id, ledger.sizes()));
    return sizes;
  }

  /** The changes to write to disk. The caller clears them once they are written. */
  WriteOverlay changes() {
    settleCounts();
    return changes;
  }

  /** The key ranges to delete before the changes are written. The caller then empties the list. */
  List<KeyRange> cleared() {
    return cleared;
  }

  /** Each change to a document, in order. The caller empties the list once they are written. */
  List<KeyChange> documentChanges() {
    return documentChanges;
  }

  private void deriveFromDocument(byte[] key, byte @Nullable [] document) {
    int id = KeySpace.collectionOf(key);
    byte[] old = changes.get(key);
    if (old != null || document != null) {
      documentChanges.add(new KeyChange(key, old != null, document == null ? 0 : document.length));
    }
    DataSize change = DataSize.of(document).minus(DataSize.of(old));
    countChanges.merge(id, change, DataSize::plus);
    CollectionMetadata metadata = collections.get(id);
    if (metadata == null) return;
    ledgers.computeIfAbsent(id, none -> ChunkLedger.ofEmpty(metadata)).add(key, change);
    for (IndexSpec index : metadata.layout().indexes()) {
      IndexEntries.update(metadata.layout(), index, key, old, document, changes);
    }
  }

  private void settleCounts() {
    countChanges.forEach(
        (id, change) -> {
          addTo(DataSize.documentsKey(id), change.documents());
          addTo(DataSize.bytesKey(id), change.bytes());
        });
    countChanges.clear();
  }

  private void addTo(byte[] key, long change) {
    if (change == 0) return;
    byte[] old = changes.get(key);
    long count = change + (old == null ? 0 : RecordCodec.decode(old, StoredCount.class).value());
    if (count == 0) changes.delete(key);
    else changes.put(key, RecordCodec.encode(new StoredCount(count)));
  }

  /** A collection gets its ledger with its first document, so that an empty one costs little. */
  private void trackChunks(CollectionMetadata metadata) {
    if (DataSize.held(this, metadata.id()).documents() == 0) ledgers.remove(metadata.id());
    else ledgers.computeIfAbsent(metadata.id(), none -> new ChunkLedger()).cutInto(metadata, false);
  }

  private void define(CollectionMetadata metadata) {
    forgetIndexes(metadata.id(), metadata.layout().indexes());
    trackChunks(metadata);
    Map<Integer, CollectionMetadata> changed = new HashMap<>(collections);
    changed.put(metadata.id(), metadata);
    collections = Map.copyOf(changed);
  }

  private void undefine(int id) {
    forgetIndexes(id, List.of());
    ledgers.remove(id);
    Map<Integer, CollectionMetadata> changed = new HashMap<>(collections);
    changed.remove(id);
    collections = Map.copyOf(changed);
  }

  private void forgetIndexes(int id, List<IndexSpec> kept) {
    CollectionMetadata metadata = collections.get(id);
    if (metadata == null) return;
    for (IndexSpec index : metadata.layout().indexes()) {
      if (kept.stream().anyMatch(each -> each.id() == index.id())) continue;
      KeyRange range = metadata.layout().formatOf(index).range();
      changes.within(range).clear();
      cleared.add(range);
      changes.delete(KeyPrefix.INDEXED.key(id, index.id()));
    }
  }

  private void catchUp(int id) {
    CollectionMetadata metadata = collections.get(id);
    if (metadata == null) return;
    for (IndexSpec index : metadata.layout().indexes()) {
      if (!metadata.layout().holdsEntries(index)) continue;
      byte[] due =
          metadata.entry().buildOf(index.id()).isPresent()
              ? walkedTo(KeyPrefix.BUILD.key(id, index.id()), id)
              : KeySpace.DOCUMENTS.end(id);
      while (indexSome(metadata, index, due)) whenLarge.run();
    }
  }

  /** Indexes one batch of documents. Returns whether more remain below the key {@code due}. */
  private boolean indexSome(CollectionMetadata metadata, IndexSpec index, byte[] due) {
    byte[] progress = KeyPrefix.INDEXED.key(metadata.id(), index.id());
    byte[] from = walkedTo(progress, metadata.id());
    if (Arrays.compareUnsigned(from, due) >= 0) return false;
    try (KeyValueIterator documents = changes.scan(from, due, false)) {
      for (int count = 0; documents.next(); count++) {
        if (count == CATCH_UP_DOCUMENTS) {
          write(progress, new Walked(documents.key(), 0));
          return true;
        }
        IndexEntries.update(
            metadata.layout(), index, documents.key(), null, documents.value(), changes);
      }
    }
    write(progress, new Walked(due, 0));
    return false;
  }

  private byte[] walkedTo(byte[] key, int collection) {
    return read(key, Walked.class)
        .map(Walked::upTo)
        .orElseGet(() -> KeySpace.DOCUMENTS.start(collection));
  }
}
