package dev.sheaf.topology.machine;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.Entries;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.topology.store.State;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Cuts a walk over many keys into steps of some milliseconds, which is all that a write waits. */
final class Steps {
  /** A step ends with the entry that takes it to either. */
  record Size(int keys, int bytes) {}

  /** {@code next} is where the next step starts, or null after the last. */
  record Step(int keys, byte @Nullable [] next) {}

  static final Size LOCAL = new Size(2_000, 8 << 20);

  private Steps() {}

  /** Visits the entries from that key on. The visitor must not write. */
  static Step over(
      KeyValues store, KeyRanges keys, byte[] from, Size size, BiConsumer<byte[], byte[]> visitor) {

    int count = 0;
    long bytes = 0;
    for (KeyRange range : keys.minus(KeyRanges.of(new KeyRange(new byte[0], from))).list()) {
      try (Entries entries = store.scan(range.from(), range.to(), false)) {
        for (; entries.next(); count++) {
          if (count == size.keys() || bytes >= size.bytes()) return new Step(count, entries.key());
          byte[] value = entries.value();
          visitor.accept(entries.key(), value);
          bytes += value.length;
        }
      }
    }
    return new Step(count, null);
  }

  /**
   * Deletes key by key, since only a key's own tombstone removes it from the changelog. Gives where
   * the next step starts, or null after the last.
   */
  static byte @Nullable [] delete(State state, KeyRanges keys, byte[] from) {
    List<byte[]> found = new ArrayList<>();
    Step step = over(state, keys, from, LOCAL, (key, value) -> found.add(key));
    found.forEach(state::delete);
    return step.next();
  }

  /** For a range that is known to be small. */
  static void deleteAll(State state, KeyRange keys) {
    byte[] next = keys.from();
    while (next != null) next = delete(state, KeyRanges.of(keys), next);
  }
}
