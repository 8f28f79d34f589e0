package dev.sheaf.topology.store;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.IndexEntries;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.Entries;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.definition.Records;
import dev.sheaf.topology.rocks.Overlay;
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
public final class PendingState implements State {
  /** How many documents are indexed between two chances to write, so that memory stays bounded. */
  private static final int CATCH_UP_DOCUMENTS = 10_000;

  private final Overlay changes;
  private final Runnable whenLarge;
  private final List<KeyRange> cleared = new ArrayList<>();
  private final Map<Integer, Size> countChanges = new HashMap<>();
  private final Map<Integer, ChunkLedger> ledgers = new HashMap<>();
  private Map<Integer, Held> collections;

  /** {@code whenLarge} may write the changes out, in the midst of indexing a whole collection. */
  public PendingState(KeyValues written, Runnable whenLarge) {
    this.changes = new Overlay(written);
    this.whenLarge = whenLarge;
    Map<Integer, Held> stored = new HashMap<>();
    KeyRange all = Space.COLLECTION.whole();
    try (Entries entries = written.scan(all.from(), all.to(), false)) {
      while (entries.next()) {
        Held held = new Held(Records.decode(entries.value(), CollectionEntry.class));
        stored.put(held.id(), held);
      }
    }
    this.collections = Map.copyOf(stored);
    stored.values().forEach(this::trackChunks);
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    if (Space.COUNT.holds(key)) settleCounts();
    return changes.get(key);
  }

  @Override
  public Entries scan(byte[] from, byte[] to, boolean descending) {
    return changes.scan(from, to, descending);
  }

  @Override
  public Map<Integer, Held> collections() {
    return collections;
  }

  @Override
  public void put(byte[] key, byte[] value) {
    if (KeySpace.DOCUMENTS.holds(key)) deriveFromDocument(key, value);
    changes.put(key, value);
    if (Space.COLLECTION.holds(key)) define(new Held(Records.decode(value, CollectionEntry.class)));
    if (Space.COLLECTION.holds(key) || Space.BUILD.holds(key)) catchUp(KeySpace.collectionOf(key));
  }

  @Override
  public void delete(byte[] key) {
    if (KeySpace.DOCUMENTS.holds(key)) deriveFromDocument(key, null);
    changes.delete(key);
    if (Space.COLLECTION.holds(key)) undefine(KeySpace.collectionOf(key));
  }

  /** By collection. Immutable, so that a snapshot can keep it. */
  Map<Integer, ChunkSizes> sizes() {
    Map<Integer, ChunkSizes> sizes = new HashMap<>();
    ledgers.forEach((id, ledger) -> sizes.put(id, ledger.sizes()));
    return sizes;
  }

  /** What to write; whoever writes it clears it. */
  Overlay changes() {
    settleCounts();
    return changes;
  }

  /** The ranges to clear before the changes are written; whoever does so empties the list. */
  List<KeyRange> cleared() {
    return cleared;
  }

  private void deriveFromDocument(byte[] key, byte @Nullable [] document) {
    int id = KeySpace.collectionOf(key);
    byte[] old = changes.get(key);
    Size change = Size.of(document).minus(Size.of(old));
    countChanges.merge(id, change, Size::plus);
    Held held = collections.get(id);
    if (held == null) return;
    requireNonNull(ledgers.get(id)).add(key, change);
    for (IndexSpec index : held.layout().indexes()) {
      IndexEntries.update(held.layout(), index, key, old, document, changes);
    }
  }

  private void settleCounts() {
    countChanges.forEach(
        (id, change) -> {
          addTo(Size.documentsKey(id), change.documents());
          addTo(Size.bytesKey(id), change.bytes());
        });
    countChanges.clear();
  }

  private void addTo(byte[] key, long change) {
    if (change == 0) return;
    byte[] old = changes.get(key);
    long count = change + (old == null ? 0 : Records.decode(old, Count.class).value());
    if (count == 0) changes.delete(key);
    else changes.put(key, Records.encode(new Count(count)));
  }

  private void trackChunks(Held held) {
    byte[] prefix = KeySpace.DOCUMENTS.start(held.id());
    List<KeyRange> chunks =
        held.layout().chunks().chunks().stream().map(chunk -> chunk.keys().under(prefix)).toList();
    boolean isEmpty = Size.held(this, held.id()).documents() == 0;
    ledgers.computeIfAbsent(held.id(), none -> new ChunkLedger()).cutInto(chunks, isEmpty);
  }

  private void define(Held held) {
    forgetIndexes(held.id(), held.layout().indexes());
    trackChunks(held);
    Map<Integer, Held> changed = new HashMap<>(collections);
    changed.put(held.id(), held);
    collections = Map.copyOf(changed);
  }

  private void undefine(int id) {
    forgetIndexes(id, List.of());
    ledgers.remove(id);
    Map<Integer, Held> changed = new HashMap<>(collections);
    changed.remove(id);
    collections = Map.copyOf(changed);
  }

  private void forgetIndexes(int id, List<IndexSpec> kept) {
    Held held = collections.get(id);
    if (held == null) return;
    for (IndexSpec index : held.layout().indexes()) {
      if (kept.stream().anyMatch(each -> each.id() == index.id())) continue;
      KeyRange range = held.layout().formatOf(index).range();
      changes.within(range).clear();
      cleared.add(range);
      changes.delete(Space.INDEXED.key(id, index.id()));
    }
  }

  private void catchUp(int id) {
    Held held = collections.get(id);
    if (held == null) return;
    for (IndexSpec index : held.layout().indexes()) {
      if (!held.layout().holdsEntries(index)) continue;
      byte[] due =
          held.entry().buildOf(index.id()).isPresent()
              ? walkedTo(Space.BUILD.key(id, index.id()), id)
              : KeySpace.DOCUMENTS.end(id);
      while (indexSome(held, index, due)) whenLarge.run();
    }
  }

  /** Whether more remains below {@code due}. */
  private boolean indexSome(Held held, IndexSpec index, byte[] due) {
    byte[] progress = Space.INDEXED.key(held.id(), index.id());
    byte[] from = walkedTo(progress, held.id());
    if (Arrays.compareUnsigned(from, due) >= 0) return false;
    try (Entries documents = changes.scan(from, due, false)) {
      for (int count = 0; documents.next(); count++) {
        if (count == CATCH_UP_DOCUMENTS) {
          write(progress, new Walked(documents.key(), 0));
          return true;
        }
        IndexEntries.update(
            held.layout(), index, documents.key(), null, documents.value(), changes);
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
