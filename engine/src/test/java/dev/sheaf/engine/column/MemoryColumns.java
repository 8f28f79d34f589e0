package dev.sheaf.engine.column;

import dev.sheaf.engine.column.segment.MemorySegmentFiles;
import dev.sheaf.engine.column.segment.SegmentFiles;
import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.column.table.ColumnStorage;
import dev.sheaf.engine.column.table.KeyChange;
import dev.sheaf.engine.column.table.ShardColumns;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.layout.Layouts;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.KeyWriter;
import dev.sheaf.engine.store.MemoryStore;
import dev.sheaf.engine.value.ByteKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A store in memory with its collections' columns, as a local copy has them. The test does their
 * upkeep.
 */
public final class MemoryColumns implements ColumnStorage {
  private static final long LONG_AFTER = TimeUnit.MINUTES.toNanos(1);

  private final MemoryStore store = new MemoryStore();
  private final SegmentFiles files;
  private final BlockCache cache;
  private final Map<ByteKey, Optional<byte[]>> documents = new LinkedHashMap<>();
  private final List<KeyChange> changes = new ArrayList<>();
  private Map<Integer, CollectionLayout> layouts = Map.of();
  private volatile ShardColumns columns;
  private final int shard;
  private final AtomicLong now = new AtomicLong();

  public MemoryColumns(int shard, BlockCache cache) {
    this(shard, cache, new MemorySegmentFiles());
  }

  public MemoryColumns(int shard, BlockCache cache, SegmentFiles files) {
    this.shard = shard;
    this.cache = cache;
    this.files = files;
    this.columns = new ShardColumns(shard, this, cache, Set.of());
  }

  public MemoryStore store() {
    return store;
  }

  public ShardColumns columns() {
    return columns;
  }

  /** Null drops every collection. */
  public synchronized void define(@Nullable CollectionLayout layout) {
    Map<Integer, CollectionLayout> all = new HashMap<>();
    if (layout != null) {
      all.putAll(layouts);
      all.values().removeIf(other -> other.name().equals(layout.name()));
      all.put(layout.id(), layout);
    }
    layouts = all;
  }

  /** A null document is a delete. It is stored at the next {@link #commit}. */
  public synchronized void write(byte[] key, byte @Nullable [] document) {
    Optional<byte[]> earlier = documents.put(new ByteKey(key), Optional.ofNullable(document));
    boolean replaces = earlier != null ? earlier.isPresent() : store.get(key) != null;
    if (replaces || document != null) {
      changes.add(new KeyChange(key, replaces, document == null ? 0 : document.length));
    }
  }

  @Override
  public synchronized void write(List<KeyRange> cleared, Consumer<KeyWriter> batch) {
    for (KeyRange range : cleared) {
      try (KeyValueIterator entries = store.scan(range.from(), range.to(), false)) {
        while (entries.next()) store.delete(entries.key());
      }
    }
    batch.accept(store);
  }

  /** Stores the writes, and gives a snapshot. */
  public synchronized MemoryStore commit() {
    columns.write(changes, layouts, store, this::storeDocuments);
    changes.clear();
    return store.snapshot();
  }

  /** Stores the writes as a release does that keeps no columns, and starts again. */
  public synchronized void commitWithoutColumns() {
    storeDocuments();
    changes.clear();
    columns.close();
    columns = new ShardColumns(shard, this, cache, Set.of());
  }

  /** Forgets all that is in memory, as a crash does. */
  public synchronized void restart() {
    columns.close();
    columns = new ShardColumns(shard, this, cache, layouts.keySet());
    commit();
  }

  /** One step of upkeep, long after the last. */
  public boolean step() {
    return columns.keepUp(now.addAndGet(LONG_AFTER));
  }

  /** Does all upkeep, and frees what that has replaced. */
  public void settle() {
    int idle = 0;
    while (idle < 3) idle = step() ? 0 : idle + 1;
  }

  @Override
  public KeyValues latest() {
    return store;
  }

  @Override
  public synchronized StoreSnapshot freeze() {
    return new CountedSnapshot(store.snapshot());
  }

  @Override
  public SegmentFiles files() {
    return files;
  }

  private void storeDocuments() {
    documents.forEach(
        (key, document) -> {
          CollectionLayout layout = layouts.get(KeySpace.collectionOf(key.bytes()));
          if (layout != null) {
            Layouts.write(layout, store, key.bytes(), document.orElse(null));
          } else {
            document.ifPresentOrElse(
                bytes -> store.put(key.bytes(), bytes), () -> store.delete(key.bytes()));
          }
        });
    documents.clear();
  }

  private record CountedSnapshot(MemoryStore store) implements StoreSnapshot {
    @Override
    public long documents(int collection) {
      return store.count(KeyRange.startingWith(KeySpace.DOCUMENTS.start(collection)));
    }

    @Override
    public void close() {}
  }
}
