package dev.sheaf.engine.view;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.layout.IndexEntries;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.KeyWriter;
import dev.sheaf.engine.value.KeyBuilder;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One view's rows on one shard, and its <i>notes</i>: the extra records needed to undo a change. A
 * note's key is its row's key with another first byte and a suffix, so a chunk's notes are one
 * range, as its rows are.
 *
 * <p>A row that an index cannot hold would be found by some queries and not by others. It is
 * <i>withheld</i>: kept in a third key space until {@link #readmit} finds that it fits.
 */
public final class RowStore {
  /** The first byte of a withheld row's key. */
  public static final char WITHHELD = '#';

  private final CollectionLayout layout;
  private final byte noteSpace;
  private final KeyValues values;
  private final KeyWriter writer;
  private long withheld;
  private boolean missed;
  private @Nullable Refusal reason;

  /** Changes made through {@code writer} must show in {@code values} at once. */
  public RowStore(CollectionLayout layout, byte noteSpace, KeyValues values, KeyWriter writer) {
    this.layout = layout;
    this.noteSpace = noteSpace;
    this.values = values;
    this.writer = writer;
  }

  /** The net change that this object made to the number of withheld rows. It may be negative. */
  public long withheld() {
    return withheld;
  }

  /** Why the last withheld row was withheld. */
  public Optional<Refusal> reason() {
    return Optional.ofNullable(reason);
  }

  /** Whether a removal found nothing to remove, so that the view differs from its base. */
  public boolean hasMissed() {
    return missed;
  }

  void noteMiss() {
    missed = true;
  }

  CollectionLayout layout() {
    return layout;
  }

  /**
   * Counts a group that gives no row because of a refusal, or with a null one, that it no longer
   * does.
   */
  void countSkipped(@Nullable Refusal why) {
    withheld += why == null ? -1 : 1;
    if (why != null) reason = why;
  }

  /** Stores a withheld row again, checking it against the current indexes. */
  public void readmit(byte[] withheldKey, byte[] row) {
    putRow(in(KeySpace.DOCUMENTS.start(layout.id())[0], withheldKey).build(), row);
  }

  public static KeyRanges withheldKeys(int view) {
    return KeyRanges.of(
        KeyRange.startingWith(in(WITHHELD, KeySpace.DOCUMENTS.start(view)).build()));
  }

  byte @Nullable [] row(byte[] key) {
    byte[] row = values.get(key);
    return row != null ? row : values.get(withheldKey(key));
  }

  void putRow(byte[] key, byte[] row) {
    release(key);
    try {
      layout.indexes().forEach(index -> IndexEntries.checkIndexable(layout, index, row));
    } catch (Refusal cannotIndex) {
      if (values.get(key) != null) writer.delete(key);
      writer.put(withheldKey(key), row);
      withheld++;
      reason = cannotIndex;
      return;
    }
    writer.put(key, row);
  }

  void deleteRow(byte[] key) {
    if (!release(key)) writer.delete(key);
  }

  private boolean release(byte[] key) {
    byte[] aside = withheldKey(key);
    if (values.get(aside) == null) return false;
    writer.delete(aside);
    withheld--;
    return true;
  }

  KeyBuilder noteKey(byte[] rowKey) {
    return in(noteSpace, rowKey);
  }

  private byte[] withheldKey(byte[] rowKey) {
    return in(WITHHELD, rowKey).build();
  }

  private static KeyBuilder in(int space, byte[] key) {
    return new KeyBuilder().put(space).bytes(key, 1, key.length);
  }

  KeyValues notes() {
    return values;
  }

  /** Writes a note, or deletes it if {@code note} is null. */
  void setNote(byte[] key, byte @Nullable [] note) {
    if (note == null) writer.delete(key);
    else writer.put(key, note);
  }

  /** Reads a note that holds a count. A missing note means zero. */
  long count(byte[] key) {
    byte[] note = values.get(key);
    return note == null ? 0 : ByteBuffer.wrap(note).getLong();
  }

  void setCount(byte[] key, long count) {
    setNote(key, count == 0 ? null : ByteBuffer.allocate(Long.BYTES).putLong(count).array());
  }
}
