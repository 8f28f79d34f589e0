package dev.sheaf.engine.column.table;

import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.KeyWriter;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The keys of a collection's documents that were written since its segments were last sealed. It is
 * written in the same batch as the documents, so any snapshot says just how it differs from the
 * segments, after a crash too. A <i>sequence</i> is a count of changes.
 *
 * @param head the sequence that the journal has reached
 * @param startedEmpty whether the collection had no document when the journal began
 */
record Journal(TableKeys keys, long head, boolean startedEmpty) {
  /** Entries are small, so that whole ones can fill a segment. */
  private static final int MAX_ENTRY_CHANGES = 256;

  private static final int ENTRIES_PER_BLOCK = 8;

  /** Some entries in a row, which end at the sequence {@code reached}. */
  record JournalSlice(List<KeyChange> changes, List<byte[]> entryKeys, long reached) {}

  static Journal begin(KeyValues store, int collection) {
    return new Journal(
        new TableKeys(collection, ThreadLocalRandom.current().nextLong()),
        0,
        !hasDocuments(store, collection));
  }

  static boolean hasDocuments(KeyValues store, int collection) {
    try (KeyValueIterator documents =
        store.scan(
            KeySpace.DOCUMENTS.start(collection), KeySpace.DOCUMENTS.end(collection), false)) {
      return documents.next();
    }
  }

  static @Nullable Journal in(KeyValues store, int collection) {
    byte[] head = store.get(TableKeys.head(collection));
    if (head == null) return null;
    ByteReader in = new ByteReader(head);
    return new Journal(new TableKeys(collection, in.int64()), in.varying(), in.oneByte() != 0);
  }

  /** Puts the changes in a batch, and gives the journal as it is once that is written. */
  Journal append(List<KeyChange> changes, BlockSize size, KeyWriter batch) {
    ByteSink entry = new ByteSink();
    int first = 0;
    long bytes = 0;
    for (int next = 1; next <= changes.size(); next++) {
      KeyChange change = changes.get(next - 1);
      entry
          .varying((long) change.key().length - KeySpace.PREFIX_BYTES)
          .put(change.key(), KeySpace.PREFIX_BYTES, change.key().length);
      entry.varying(2L * change.documentBytes() + (change.replaces() ? 1 : 0));
      bytes += change.key().length + change.documentBytes();
      if (next == changes.size()
          || next - first == MAX_ENTRY_CHANGES
          || size.fill(next - first, bytes) * ENTRIES_PER_BLOCK >= 1) {
        batch.put(keys.journal(head + first), entry.toArray());
        entry.clear();
        first = next;
        bytes = 0;
      }
    }
    Journal after = new Journal(keys, head + changes.size(), startedEmpty);
    batch.put(
        TableKeys.head(keys.collection()),
        new ByteSink().int64(keys.epoch()).varying(after.head).put(startedEmpty ? 1 : 0).toArray());
    return after;
  }

  /** All changes after a sequence, or null if the snapshot no longer has them. */
  @Nullable JournalSlice after(long sequence, KeyValues store) {
    return after(sequence, store, new BlockSize(Integer.MAX_VALUE, Long.MAX_VALUE));
  }

  /** The same, but only as many entries as one block holds, and at least one if there is any. */
  @Nullable JournalSlice after(long sequence, KeyValues store, BlockSize most) {
    List<KeyChange> changes = new ArrayList<>();
    List<byte[]> entryKeys = new ArrayList<>();
    long bytes = 0;
    try (KeyValueIterator entries =
        store.scan(keys.journal(sequence), keys.journal(Long.MAX_VALUE), false)) {
      while (sequence + changes.size() < head) {
        if (!entries.next()
            || !Arrays.equals(entries.key(), keys.journal(sequence + changes.size()))) {
          return null;
        }
        List<KeyChange> more = decode(entries.value());
        for (KeyChange change : more) bytes += change.key().length + change.documentBytes();
        if (!changes.isEmpty() && most.fill(changes.size() + more.size(), bytes) > 1) break;
        changes.addAll(more);
        entryKeys.add(entries.key());
      }
    }
    return new JournalSlice(changes, entryKeys, sequence + changes.size());
  }

  private List<KeyChange> decode(byte[] entry) {
    byte[] prefix = KeySpace.DOCUMENTS.start(keys.collection());
    List<KeyChange> changes = new ArrayList<>();
    for (ByteReader in = new ByteReader(entry); in.hasMore(); ) {
      int length = (int) in.varying();
      byte[] key = Arrays.copyOf(prefix, prefix.length + length);
      System.arraycopy(entry, in.skip(length), key, prefix.length, length);
      long size = in.varying();
      changes.add(new KeyChange(key, size % 2 == 1, (int) (size / 2)));
    }
    return changes;
  }
}
