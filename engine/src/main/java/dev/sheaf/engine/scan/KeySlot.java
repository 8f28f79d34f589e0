package dev.sheaf.engine.scan;

import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.route.KeyPattern;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.KeyScanner;
import java.util.ArrayList;
import java.util.List;

/** One field of an index entry, a stored key or a position, and how its value is encoded there. */
record KeySlot(FieldPath path, boolean hashed, boolean inverted, Collation collation) {
  static List<KeySlot> of(KeyPattern pattern, boolean inverted) {
    List<KeySlot> slots = new ArrayList<>();
    for (KeyField field : pattern.fields()) {
      slots.add(
          new KeySlot(
              field.path(), field.hashed(), field.descending() != inverted, field.collation()));
    }
    return slots;
  }

  boolean holdsSameAs(KeySlot other) {
    return hashed == other.hashed && path.equals(other.path) && collation.equals(other.collation);
  }

  /** Where the value that starts here ends, or {@link KeyScanner#NO_VALUE}. */
  int endOf(byte[] key, int start) {
    if (!hashed) return KeyScanner.endOf(key, start, inverted);
    int end = start + KeyField.HASH_BYTES;
    return end <= key.length ? end : KeyScanner.NO_VALUE;
  }

  /** Appends a value from a slot of another key, inverting it if the two directions differ. */
  void copy(KeyBuilder key, KeySlot source, byte[] sourceKey, int from, int to) {
    int start = key.length();
    key.bytes(sourceKey, from, to);
    if (inverted != source.inverted) key.invertFrom(start);
  }
}
