package dev.sheaf.engine.column.group;

import dev.sheaf.engine.column.block.EncodedValues;
import dev.sheaf.engine.column.block.RawValues;
import dev.sheaf.engine.column.vector.Vector;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Remembers an id for each value of a vector. Values are told apart by their types and bytes, so
 * equal ones, such as 1 and 1.0, may each be asked about once.
 */
final class ValueIds {
  private final @Nullable LongIds[] byKind = new LongIds[Vector.ENTRY];
  private final RawValues seen = new RawValues();

  /** These two hold ids plus one, and 0 where none is known. */
  private int[] idOfSeen = new int[16];

  private int[] idOfEntry = {};
  private @Nullable EncodedValues entries;

  /**
   * @param newId gives the id for an index whose value has not been seen
   */
  void assign(Vector values, int count, int[] ids, IntUnaryOperator newId) {
    long[] payloads = values.payloads();
    if (values.has(Vector.ENTRY)) follow(values.entries());
    if (values.kind() == Vector.ENTRY) {
      EncodedValues source = values.entries();
      for (int i = 0; i < count; i++) ids[i] = ofEntry(source, (int) payloads[i], i, newId);
    } else if (values.kind() != Vector.MIXED) {
      LongIds table = tableOf(values.kind());
      for (int i = 0; i < count; i++) ids[i] = table.idOf(payloads[i], i, newId);
    } else {
      for (int i = 0; i < count; i++) {
        byte kind = values.kindAt(i);
        ids[i] =
            kind == Vector.ENTRY
                ? ofEntry(values.entries(), (int) payloads[i], i, newId)
                : tableOf(kind).idOf(payloads[i], i, newId);
      }
    }
  }

  long bytes() {
    long bytes = seen.bytes() + (long) Integer.BYTES * idOfSeen.length;
    for (LongIds table : byKind) bytes += table == null ? 0 : table.bytes();
    return bytes;
  }

  private LongIds tableOf(byte kind) {
    LongIds table = byKind[kind];
    if (table == null) {
      table = new LongIds();
      byKind[kind] = table;
    }
    return table;
  }

  private void follow(EncodedValues current) {
    if (current != entries) {
      entries = current;
      idOfEntry = new int[current.size()];
    } else if (current.size() > idOfEntry.length) {
      idOfEntry = Arrays.copyOf(idOfEntry, 2 * current.size());
    }
  }

  private int ofEntry(EncodedValues source, int entry, int index, IntUnaryOperator newId) {
    if (idOfEntry[entry] == 0) idOfEntry[entry] = lookUp(source, entry, index, newId) + 1;
    return idOfEntry[entry] - 1;
  }

  private int lookUp(EncodedValues source, int entry, int index, IntUnaryOperator newId) {
    int value = source.idIn(seen, entry);
    if (value == idOfSeen.length) idOfSeen = Arrays.copyOf(idOfSeen, 2 * value);
    if (idOfSeen[value] == 0) idOfSeen[value] = newId.applyAsInt(index) + 1;
    return idOfSeen[value] - 1;
  }
}
