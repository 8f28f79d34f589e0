package dev.sheaf.engine.scan;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.text.TextIndex;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.KeyScanner;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The order of a query's rows. A <i>position</i> is a document's sort key and then its stored key,
 * inverted if the sort ends descending. It is the same on every shard and by every access path.
 */
final class RowOrder {
  private final SortOrder sort;
  private final byte[] storedPrefix;
  private final List<KeySlot> slots = new ArrayList<>();

  RowOrder(SortOrder sort, CollectionLayout layout) {
    this.sort = sort;
    KeyBuilder prefix = KeySpace.DOCUMENTS.key(layout.id());
    this.storedPrefix = (sort.endsDescending() ? prefix.invertFrom(0) : prefix).build();
    sort.fields()
        .forEach(
            field ->
                slots.add(
                    new KeySlot(
                        field.path(),
                        false,
                        field.descending(),
                        field.path().equals(TextIndex.SCORE)
                            ? Collation.SIMPLE
                            : sort.collation())));
    slots.addAll(KeySlot.of(layout.storedKeyPattern(), sort.endsDescending()));
  }

  SortOrder sort() {
    return sort;
  }

  List<KeySlot> slots() {
    return slots;
  }

  /** How many leading slots belong to the sort key. The rest belong to the stored key. */
  int sortSlots() {
    return sort.fields().size();
  }

  byte[] of(byte[] document, byte[] storedKey) {
    return end(sort.appendKey(new KeyBuilder(), document), storedKey);
  }

  /** Completes a position by appending the stored key to a sort key. */
  byte[] end(KeyBuilder sortKey, byte[] storedKey) {
    int start = sortKey.length();
    sortKey.bytes(storedKey);
    return (sort.endsDescending() ? sortKey.invertFrom(start) : sortKey).build();
  }

  /** Overwrites the text score in a position. Every score's key has the same length. */
  void setScore(byte[] position, double score) {
    int slot = 0;
    while (!slots.get(slot).path().equals(TextIndex.SCORE)) slot++;
    KeyBuilder key = new KeyBuilder().number(score).invertFrom(0);
    System.arraycopy(key.array(), 0, position, endOf(position, slot), key.length());
  }

  /** Where a slot starts, given where the one before it ends. */
  int startOf(int slot, int previousEnd) {
    return slot == sortSlots() ? previousEnd + storedPrefix.length : previousEnd;
  }

  /** Where the first {@code count} slots end, or {@link KeyScanner#NO_VALUE}. */
  int endOf(byte[] position, int count) {
    int end = 0;
    for (int slot = 0; slot < count && end != KeyScanner.NO_VALUE; slot++) {
      end = slots.get(slot).endOf(position, startOf(slot, end));
    }
    return end;
  }

  /** Refuses a cursor's position that no document of the collection could have. */
  void check(byte[] position) {
    if (endOf(position, slots.size()) == position.length) {
      int stored = endOf(position, sortSlots());
      int length = storedPrefix.length;
      if (Arrays.equals(position, stored, stored + length, storedPrefix, 0, length)) return;
    }
    throw new Refusal(
        ErrorCode.BAD_CURSOR,
        "The cursor is not one of this query's. Send it as it came, or start again without it.");
  }
}
