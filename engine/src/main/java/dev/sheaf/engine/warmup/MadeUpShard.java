package dev.sheaf.engine.warmup;

import dev.sheaf.engine.column.segment.MemorySegmentFiles;
import dev.sheaf.engine.column.segment.SegmentFiles;
import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.column.table.BlockSize;
import dev.sheaf.engine.column.table.ColumnStorage;
import dev.sheaf.engine.column.table.KeyChange;
import dev.sheaf.engine.column.table.ShardColumns;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.KeyWriter;
import dev.sheaf.engine.value.Members;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** One collection of made-up documents with its segments, all in memory. For one thread. */
final class MadeUpShard
    implements KeyValues, KeyWriter, ColumnStorage, ColumnStorage.StoreSnapshot {
  static final CollectionLayout LAYOUT =
      CollectionLayout.define(
          1,
          "made-up",
          Members.of(
              "a collection",
              BsonDocument.parse("{shardKey: {_id: 'hashed'}, initialChunks: 4}"),
              CollectionLayout.DEFINITION_FIELDS.toArray(String[]::new)),
          1,
          0);

  private static final int DOCUMENTS = 4096;
  private static final BlockSize BLOCK_SIZE = new BlockSize(DOCUMENTS / 2, Long.MAX_VALUE);
  private static final long CACHE_BYTES = 16 << 20;
  private static final int MAX_BYTES = 1 << 20;
  private static final long HOUR_MILLIS = 3_600_000;

  private final NavigableMap<byte[], byte[]> entries = new TreeMap<>(Arrays::compareUnsigned);
  private final SegmentFiles files = new MemorySegmentFiles();

  MadeUpShard() {
    SplittableRandom random = new SplittableRandom(0);
    Map<byte[], byte[]> documents = new TreeMap<>(Arrays::compareUnsigned);
    List<KeyChange> changes = new ArrayList<>();
    for (int id = 0; id < DOCUMENTS; id++) {
      byte[] document =
          JsonReader.document(jsonOf(id, random).getBytes(StandardCharsets.UTF_8), MAX_BYTES);
      byte[] key = LAYOUT.place(document).storedKey();
      documents.put(key, document);
      changes.add(new KeyChange(key, false, document.length));
    }
    try (ShardColumns columns = open()) {
      columns.write(changes, Map.of(LAYOUT.id(), LAYOUT), this, () -> entries.putAll(documents));
      boolean worked = true;
      while (worked) worked = columns.keepUp(0);
    }
  }

  /** Its columns, with nothing in their cache. */
  ShardColumns open() {
    return new ShardColumns(0, this, new BlockCache(CACHE_BYTES, BLOCK_SIZE), Set.of(LAYOUT.id()));
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    return entries.get(key);
  }

  @Override
  public KeyValueIterator scan(byte[] from, byte[] to, boolean descending) {
    List<Map.Entry<byte[], byte[]>> range = List.copyOf(entries.subMap(from, to).entrySet());
    return new KeyValueIterator() {
      private int at = -1;

      @Override
      public boolean next() {
        return ++at < range.size();
      }

      @Override
      public byte[] key() {
        return range.get(at).getKey();
      }

      @Override
      public byte[] value() {
        return range.get(at).getValue();
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public void put(byte[] key, byte[] value) {
    entries.put(key, value);
  }

  @Override
  public void delete(byte[] key) {
    entries.remove(key);
  }

  @Override
  public void write(List<KeyRange> cleared, Consumer<KeyWriter> changes) {
    cleared.forEach(range -> entries.subMap(range.from(), range.to()).clear());
    changes.accept(this);
  }

  @Override
  public KeyValues latest() {
    return this;
  }

  @Override
  public StoreSnapshot freeze() {
    return this;
  }

  @Override
  public KeyValues store() {
    return this;
  }

  @Override
  public long documents(int collection) {
    return DOCUMENTS;
  }

  @Override
  public SegmentFiles files() {
    return files;
  }

  @Override
  public void close() {}

  private static String jsonOf(int id, SplittableRandom random) {
    return String.format(
        Locale.ROOT,
        """
        {"_id": %d, "user": %d, "code": {"$numberLong": "%d"}, "total": %d.25, "kind": "kind %d", \
        "name": "a name of some length, %d", "at": {"$date": {"$numberLong": "%d"}}, \
        "price": {"$numberDecimal": "%2$d.50"}, "items": [{"sku": "s%5$d", "qty": 1}, {"sku": "s", "qty": %2$d}]}""",
        id,
        random.nextInt(1000),
        random.nextLong(),
        random.nextInt(500),
        random.nextInt(7),
        random.nextInt(DOCUMENTS),
        random.nextLong(2000 * HOUR_MILLIS));
  }
}
