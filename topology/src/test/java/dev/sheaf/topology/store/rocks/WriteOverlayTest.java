package dev.sheaf.topology.store.rocks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.store.KeyValueIterator;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WriteOverlayTest {
  @ParameterizedTest(name = "seed {0}")
  @ValueSource(ints = {1, 2, 3})
  void readsAsIfItsChangesWereWritten(int seed, @TempDir Path directory) {
    Random random = new Random(seed);
    NavigableMap<Integer, Integer> expected = new TreeMap<>();
    try (RocksResources rocks = new RocksResources(64 << 20);
        RocksDatabase database = new RocksDatabase(0, directory, rocks)) {
      WriteOverlay overlay = new WriteOverlay(database.latest());
      for (int step = 0; step < 500; step++) {
        int key = random.nextInt(120, 140);
        if (random.nextBoolean()) {
          overlay.put(bytes(key), bytes(step % 100));
          expected.put(key, step % 100);
        } else {
          overlay.delete(bytes(key));
          expected.remove(key);
        }
        if (random.nextInt(15) == 0) {
          database.write(List.of(), overlay);
          overlay.all().clear();
        }
        int from = random.nextInt(118, 142);
        int to = from + random.nextInt(15);
        NavigableMap<Integer, Integer> range = expected.subMap(from, true, to, false);
        assertThat(walk(overlay, from, to, false)).containsExactlyElementsOf(range.entrySet());
        assertThat(walk(overlay, from, to, true))
            .containsExactlyElementsOf(range.descendingMap().entrySet());
      }
    }
  }

  private static byte[] bytes(int value) {
    return new byte[] {(byte) value};
  }

  private static List<Map.Entry<Integer, Integer>> walk(
      WriteOverlay overlay, int from, int to, boolean descending) {
    List<Map.Entry<Integer, Integer>> seen = new ArrayList<>();
    try (KeyValueIterator entries = overlay.scan(bytes(from), bytes(to), descending)) {
      while (entries.next()) seen.add(Map.entry(entries.key()[0] & 0xFF, (int) entries.value()[0]));
    }
    return seen;
  }
}
