package dev.sheaf.engine.scan;

import dev.sheaf.engine.index.IndexFormat;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.KeyPattern;
import dev.sheaf.engine.store.KeySpace;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keys that lead to documents: the stored keys themselves, or an index's entries.
 *
 * @param index null for the stored keys
 * @param multikey the positions of the fields where a document may have several values
 */
record KeyOrder(
    @Nullable IndexFormat index,
    KeyPattern pattern,
    BitSet multikey,
    byte[] prefix,
    List<KeySlot> slots) {

  static KeyOrder storedKeys(CollectionLayout layout) {
    KeyPattern pattern = layout.storedKeyPattern();
    byte[] prefix = KeySpace.DOCUMENTS.start(layout.id());
    return new KeyOrder(null, pattern, new BitSet(), prefix, KeySlot.of(pattern, false));
  }

  static KeyOrder of(CollectionLayout layout, IndexSpec spec, BitSet multikey) {
    IndexFormat index = layout.formatOf(spec);
    List<KeySlot> slots = KeySlot.of(spec.entryKey(), false);
    slots.addAll(KeySlot.of(layout.storedKeyPattern(), index.tiesDescend()));
    return new KeyOrder(index, spec.entryKey(), multikey, index.key().build(), slots);
  }

  /** The first slot that holds the same field as {@code other} and is not multikey, or -1. */
  int sourceOf(KeySlot other) {
    for (int slot = 0; slot < slots.size(); slot++) {
      if (!multikey.get(slot) && slots.get(slot).holdsSameAs(other)) return slot;
    }
    return -1;
  }

  /** Fills {@code offsets} with where each of the key's leading slots starts. */
  void split(byte[] key, int[] offsets) {
    offsets[0] = prefix.length;
    for (int slot = 1; slot < offsets.length; slot++) {
      offsets[slot] = slots.get(slot - 1).endOf(key, offsets[slot - 1]);
    }
  }

  /**
   * Whether these are a text index's entries, whose scores may stand for those of the documents.
   */
  boolean holdsScores() {
    return index != null && index.spec().options().text() != null && !multikey.get(1);
  }

  String describe() {
    if (index == null) return "stored key";
    return (index.spec().listed() ? "index " : "") + index.spec().name();
  }
}
