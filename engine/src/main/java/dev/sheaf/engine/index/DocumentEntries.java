package dev.sheaf.engine.index;

import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.store.KeyWriter;
import dev.sheaf.engine.value.KeyBuilder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;

/** What one document puts into one index: one entry, or one for each item of an array. */
public final class DocumentEntries {
  private static final byte[] EMPTY = {};

  private final IndexFormat format;
  private final List<byte[]> prefixes;
  private final BitSet multikey;

  private DocumentEntries(IndexFormat format, List<byte[]> prefixes, BitSet multikey) {
    this.format = format;
    this.prefixes = prefixes;
    this.multikey = multikey;
  }

  public static DocumentEntries none(IndexFormat format) {
    return new DocumentEntries(format, List.of(), new BitSet(0));
  }

  /** Refuses a document that the index cannot hold. */
  public static DocumentEntries of(IndexFormat format, byte[] document) {
    KeyBuilder key = format.key();
    for (KeyField field : format.spec().key().fields()) {
      int element = field.locate(document);
      if (element == KeyField.IN_ARRAY) return expanded(format, document);
      field.write(key, document, element);
    }
    return new DocumentEntries(format, List.of(key.build()), new BitSet(0));
  }

  /** Refuses what {@link #of} would, without encoding a document that has no array to index. */
  public static void check(IndexFormat format, byte[] document) {
    for (KeyField field : format.spec().key().fields()) {
      if (field.locate(document) == KeyField.IN_ARRAY) {
        expanded(format, document);
        return;
      }
    }
  }

  private static DocumentEntries expanded(IndexFormat format, byte[] document) {
    NavigableSet<byte[]> prefixes = new TreeSet<>(Arrays::compareUnsigned);
    BitSet multikey = new ArrayExpansion(format, document, prefixes::add).run();
    return new DocumentEntries(format, List.copyOf(prefixes), multikey);
  }

  /** Each entry up to the end of its fields, in ascending order. */
  public List<byte[]> prefixes() {
    return prefixes;
  }

  /** Writes only what differs from the entries that the same document had before. */
  public void replace(DocumentEntries old, byte[] storedKey, KeyWriter writer) {
    int gone = 0;
    for (byte[] prefix : prefixes) {
      while (old.compareAt(gone, prefix) < 0) {
        writer.delete(entry(old.prefixes.get(gone++), storedKey));
      }
      if (old.compareAt(gone, prefix) == 0) gone++;
      else writer.put(entry(prefix, storedKey), EMPTY);
    }
    while (gone < old.prefixes.size()) writer.delete(entry(old.prefixes.get(gone++), storedKey));
    for (int at = multikey.nextSetBit(0); at >= 0; at = multikey.nextSetBit(at + 1)) {
      if (!old.multikey.get(at)) writer.put(format.mark(at), EMPTY);
    }
  }

  /** The whole entry for one of {@link #prefixes}. */
  public byte[] entry(byte[] prefix, byte[] storedKey) {
    return format.writeStoredKey(new KeyBuilder().bytes(prefix), storedKey).build();
  }

  private int compareAt(int at, byte[] prefix) {
    return at == prefixes.size() ? 1 : Arrays.compareUnsigned(prefixes.get(at), prefix);
  }
}
