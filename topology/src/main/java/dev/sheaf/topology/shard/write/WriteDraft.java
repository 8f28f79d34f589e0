package dev.sheaf.topology.shard.write;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.IndexEntries;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The changes that a client's command has drafted in one turn. The shard applies all of them or
 * none.
 */
final class WriteDraft {
  private record Edit(
      CollectionMetadata collection, byte[] key, byte @Nullable [] now, boolean isWhole) {}

  private final WriteOverlay store;
  private final List<Edit> edits = new ArrayList<>();
  private long bytes;

  WriteDraft(KeyValues state) {
    this.store = new WriteOverlay(state);
  }

  void clear() {
    store.all().clear();
    edits.clear();
    bytes = 0;
  }

  /** The shard's store as it would be after the draft, including index entries. */
  KeyValues store() {
    return store;
  }

  int documents() {
    return edits.size();
  }

  /** About how many index entries the draft adds or removes. */
  int entries() {
    return store.all().size() - edits.size();
  }

  /** The total size of the changed documents, counting both their old and new versions. */
  long bytes() {
    return bytes;
  }

  /** Drafts a change from {@code old} to {@code now}, where null means no document. */
  void replace(
      CollectionMetadata collection, byte[] key, byte @Nullable [] old, byte @Nullable [] now) {
    if (now != null) {
      collection.versionOf(now); // Refuses a version too long for the home shard to keep.
      IndexConstraints.checkIncoming(collection.layout(), old, now);
    }
    edit(collection, key, old, now);
  }

  /**
   * Documents with one {@code _id} may have been on different shards of the cluster that was backed
   * up.
   */
  void restore(CollectionMetadata collection, byte[] document) {
    byte[] key = collection.layout().place(document).storedKey();
    IndexConstraints.check(collection.layout(), store, key, document);
    edit(collection, key, store.get(key), document);
  }

  /** Notes that the last change set some fields, and did not replace its document. */
  void markPartial() {
    Edit last = edits.remove(edits.size() - 1);
    edits.add(new Edit(last.collection(), last.key(), last.now(), false));
  }

  private void edit(
      CollectionMetadata collection, byte[] key, byte @Nullable [] old, byte @Nullable [] now) {
    for (IndexSpec index : collection.layout().indexes()) {
      IndexEntries.update(collection.layout(), index, key, old, now, store);
    }
    if (now == null) store.delete(key);
    else store.put(key, now);
    edits.add(new Edit(collection, key, now, true));
    bytes += (old == null ? 0L : old.length) + (now == null ? 0 : now.length);
  }

  /** A draft on top of this one, for work that may fail without spoiling it. */
  WriteDraft nested() {
    return new WriteDraft(store);
  }

  void addAll(WriteDraft nested) {
    nested
        .store
        .all()
        .forEach(
            write -> {
              if (write.value() == null) {
                store.delete(write.key());
              } else {
                store.put(write.key(), write.value());
              }
            });
    edits.addAll(nested.edits);
    bytes += nested.bytes;
  }

  void commit(DocumentWriter shard) {
    edits.forEach(
        edit ->
            shard.put(
                edit.collection(),
                edit.key(),
                edit.now(),
                event -> edit.isWhole() ? event : event.asEdit()));
  }
}
