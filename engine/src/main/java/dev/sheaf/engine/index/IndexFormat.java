package dev.sheaf.engine.index;

import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.KeyBuilder;
import java.util.BitSet;
import java.util.List;

/**
 * How one index lies in a shard's store. All its keys start with the collection's prefix in {@link
 * KeySpace#INDEXES} and the index's id in four bytes, and all values are empty.
 *
 * <ul>
 *   <li>An <i>entry</i> goes on with the indexed fields, then the stored key without its prefix.
 *       That is inverted if the last field descends, so that a walk in either direction breaks ties
 *       as a sort does.
 *   <li>A <i>multikey mark</i> goes on with 0, which starts no value, and a field's position. It
 *       says that some document has had an array there, and stays until the index is dropped.
 * </ul>
 */
public record IndexFormat(int collection, IndexSpec spec) {
  private static final int MARK = 0;

  /** A builder that holds the prefix of all the index's keys. */
  public KeyBuilder key() {
    return KeySpace.INDEXES.key(collection).unsigned(spec.id(), Integer.BYTES);
  }

  /** The key range of the index's entries and multikey marks. */
  public KeyRange range() {
    return KeyRange.startingWith(key().build());
  }

  /** Whether entries with equal fields lie in descending order of their stored keys. */
  public boolean tiesDescend() {
    return spec.entryKey().field(spec.entryKey().size() - 1).descending();
  }

  /** Appends the stored key to an entry whose fields are already written. */
  public KeyBuilder writeStoredKey(KeyBuilder entry, byte[] storedKey) {
    int start = entry.length();
    entry.bytes(storedKey, KeySpace.PREFIX_BYTES, storedKey.length);
    return tiesDescend() ? entry.invertFrom(start) : entry;
  }

  /** The stored key of an entry whose fields end at this offset. */
  public byte[] storedKeyOf(byte[] entry, int fieldsEnd) {
    KeyBuilder key = KeySpace.DOCUMENTS.key(collection).bytes(entry, fieldsEnd, entry.length);
    return (tiesDescend() ? key.invertFrom(KeySpace.PREFIX_BYTES) : key).build();
  }

  /** The positions of the fields where one document may have several values. */
  public BitSet multikeyFields(KeyValues store) {
    List<KeyField> fields = spec.entryKey().fields();
    BitSet multikey = new BitSet();
    if (spec.options().derivesEntries()) {
      multikey.set(0);
      return multikey;
    }
    for (int position = 0; position < fields.size(); position++) {
      multikey.set(position, store.get(mark(position)) != null);
    }
    return multikey;
  }

  byte[] mark(int position) {
    return key().put(MARK).put(position).build();
  }
}
