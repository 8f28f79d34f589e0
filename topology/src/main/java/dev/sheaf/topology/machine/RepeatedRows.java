package dev.sheaf.topology.machine;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.Entries;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.Key;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.topology.definition.Tally;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Finds the places of rows that share a stored key. One has the key itself, and each other has it
 * with its checksum and a serial number, so finding one costs the same however many there are.
 */
record RepeatedRows(KeyValues store) {
  /** Null if no such row is stored. */
  byte @Nullable [] keyHolding(byte[] key, byte[] row) {
    if (Arrays.equals(store.get(key), row)) return key;
    try (Entries alike = lastAlike(key, row)) {
      while (alike.next()) {
        if (Arrays.equals(alike.value(), row)) return alike.key();
      }
    }
    return null;
  }

  byte[] freeKeyFor(byte[] key, byte[] row) {
    if (store.get(key) == null) return key;
    try (Entries alike = lastAlike(key, row)) {
      long serial =
          alike.next()
              ? ByteBuffer.wrap(alike.key()).getInt(alike.key().length - Integer.BYTES) + 1L
              : 0;
      return prefixOf(key, row).unsigned(serial, Integer.BYTES).build();
    }
  }

  byte @Nullable [] firstRepeatOf(byte[] key) {
    try (Entries repeats = store.scan(Key.after(key), Key.pastPrefix(key), false)) {
      return repeats.next() ? repeats.key() : null;
    }
  }

  private Entries lastAlike(byte[] key, byte[] row) {
    KeyRange alike = KeyRange.startingWith(prefixOf(key, row).build());
    return store.scan(alike.from(), alike.to(), true);
  }

  private static KeyBuilder prefixOf(byte[] key, byte[] row) {
    return new KeyBuilder()
        .bytes(key)
        .put(0)
        .unsigned(Integer.toUnsignedLong(Tally.checksumOf(key, row)), Integer.BYTES);
  }
}
