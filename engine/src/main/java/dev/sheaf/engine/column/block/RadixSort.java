package dev.sheaf.engine.column.block;

import dev.sheaf.engine.value.KeyBuilder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;

/**
 * Sorts keys that lie end to end, a few bytes at a time, as plain numbers. No key may begin
 * another.
 */
final class RadixSort {
  private RadixSort() {}

  /**
   * The keys' numbers in the order of their bytes. Key {@code n} is from {@code starts[n]} to the
   * next start.
   */
  static int[] orderOf(byte[] keys, int[] starts) {
    long[] items = new long[starts.length - 1];
    for (int id = 0; id < items.length; id++) items[id] = id;
    int idBytes = items.length <= 1 << Short.SIZE ? Short.BYTES : Integer.BYTES;
    long idMask = (1L << (Byte.SIZE * idBytes)) - 1;
    Deque<TiedRun> runs = new ArrayDeque<>(List.of(new TiedRun(0, items.length, 0)));
    for (TiedRun run = runs.poll(); run != null; run = runs.poll()) {
      boolean anyLeft = false;
      for (int i = run.from(); i < run.to(); i++) {
        int id = (int) (items[i] & idMask);
        anyLeft |= starts[id] + run.depth() < starts[id + 1];
        items[i] =
            ((KeyBuilder.wordAt(keys, starts[id] + run.depth(), starts[id + 1]) ^ Long.MIN_VALUE)
                    & ~idMask)
                | id;
      }
      Arrays.sort(items, run.from(), run.to());
      int from = run.from();
      while (anyLeft && from < run.to()) {
        int to = from + 1;
        while (to < run.to() && ((items[from] ^ items[to]) & ~idMask) == 0) to++;
        if (to - from > 1) runs.push(new TiedRun(from, to, run.depth() + Long.BYTES - idBytes));
        from = to;
      }
    }
    int[] order = new int[items.length];
    for (int i = 0; i < order.length; i++) order[i] = (int) (items[i] & idMask);
    return order;
  }

  /** Items whose keys agree in their first {@code depth} bytes. */
  private record TiedRun(int from, int to, int depth) {}
}
