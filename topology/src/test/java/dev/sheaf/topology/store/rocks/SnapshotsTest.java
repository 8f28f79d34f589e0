package dev.sheaf.topology.store.rocks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.ShardLost;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

class SnapshotsTest {
  private static final int KEYS = 400;

  @AutoClose private final RocksResources rocks = new RocksResources(64 << 20);

  private record SnapshotContents(
      RocksDatabase.Frozen frozen, NavigableMap<Integer, Integer> content) {}

  @ParameterizedTest(name = "seed {0}")
  @ValueSource(ints = {1, 2})
  void eachReadsItsOwnStateThoughTheyShareValuesAndCursors(int seed, @TempDir Path directory) {
    Random random = new Random(seed);
    NavigableMap<Integer, Integer> content = new TreeMap<>();
    List<SnapshotContents> snapshots = new ArrayList<>();
    try (RocksDatabase database = new RocksDatabase(0, directory, rocks)) {
      for (int step = 0; step < 100; step++) {
        write(database, content, random);
        if (step % 30 == 5) database.call(SnapshotsTest::intoFiles);
        snapshots.add(new SnapshotContents(database.freeze(), new TreeMap<>(content)));
        if (snapshots.size() > 4) snapshots.remove(random.nextInt(4)).frozen().release().run();
        for (int turn = 0; turn < 4; turn++) {
          SnapshotContents seen = snapshots.get(random.nextInt(snapshots.size()));
          check(seen.frozen().store(), seen.content(), random);
        }
        check(database.latest(), content, random);
      }
    }
  }

  @Test
  void aValueThatWasReadServesNoOtherDatabaseAndNoClosedOne(@TempDir Path directory) {
    KeyValues closed;
    try (RocksDatabase one = new RocksDatabase(0, directory.resolve("one"), rocks);
        RocksDatabase other = new RocksDatabase(0, directory.resolve("other"), rocks)) {
      WriteOverlay changes = new WriteOverlay(one.latest());
      changes.put(key(1), value(1));
      one.write(List.of(), changes);
      closed = one.freeze().store();

      assertThat(closed.get(key(1))).isEqualTo(value(1));
      assertThat(other.freeze().store().get(key(1))).isNull();
    }
    assertThatThrownBy(() -> closed.get(key(1))).isInstanceOf(ShardLost.class);
  }

  @Test
  void aFullCacheForgetsSomeValuesAndGivesNoWrongOne() {
    RecentValues values = new RecentValues(1 << 20);
    int written = 20_000;
    for (int i = 0; i < written; i++) values.put(RecentValues.CacheKey.of(1, key(i)), 5, value(i));

    List<Integer> held = new ArrayList<>();
    for (int i = 0; i < written; i++) {
      byte[] value = values.get(RecentValues.CacheKey.of(1, key(i)), 5);
      if (value == null) continue;
      assertThat(value).isEqualTo(value(i));
      assertThat(values.get(RecentValues.CacheKey.of(1, key(i)), 6)).isNull();
      held.add(i);
    }
    assertThat(held).hasSizeBetween(2000, written / 2);
  }

  private static boolean intoFiles(RocksDB db) throws RocksDBException {
    db.compactRange();
    return true;
  }

  private static void write(
      RocksDatabase database, NavigableMap<Integer, Integer> content, Random random) {
    List<KeyRange> cleared = new ArrayList<>();
    if (random.nextInt(12) == 0) {
      int from = random.nextInt(KEYS);
      cleared.add(new KeyRange(key(from), key(from + 30)));
      content.subMap(from, from + 30).clear();
    }
    WriteOverlay changes = new WriteOverlay(database.latest());
    for (int change = 0; change < 40; change++) {
      int key = random.nextInt(KEYS);
      int number = random.nextInt(1000);
      if (number < 200) {
        changes.delete(key(key));
        content.remove(key);
      } else {
        changes.put(key(key), value(number));
        content.put(key, number);
      }
    }
    database.write(cleared, changes);
  }

  private static void check(
      KeyValues store, NavigableMap<Integer, Integer> content, Random random) {
    for (int read = 0; read < 4; read++) {
      int from = random.nextInt(KEYS);
      int to = from + random.nextInt(40);
      boolean descending = random.nextBoolean();
      NavigableMap<Integer, Integer> range = content.subMap(from, true, to, false);
      List<Integer> walked = new ArrayList<>();
      try (KeyValueIterator entries = store.scan(key(from), key(to), descending)) {
        while (entries.next()) walked.add(ByteBuffer.wrap(entries.value()).getInt());
      }
      assertThat(walked)
          .isEqualTo(List.copyOf((descending ? range.descendingMap() : range).values()));
      for (int key = from; key < to; key++) {
        Integer number = content.get(key);
        assertThat(store.get(key(key))).isEqualTo(number == null ? null : value(number));
      }
    }
  }

  /** Some are longer than a cursor's usual bounds. */
  private static byte[] key(int number) {
    return ByteBuffer.allocate(number % 50 == 0 ? 300 : 4 + number % 7).putInt(number).array();
  }

  private static byte[] value(int number) {
    return ByteBuffer.allocate(100 + number % 90).putInt(number).array();
  }
}
