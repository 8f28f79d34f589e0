package dev.sheaf.engine.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.column.MemoryColumns;
import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.column.table.ShardColumns;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.MemoryStore;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** One shard in memory, with real indexes and columns, whose reads a test can watch and disturb. */
final class FakeShard {
  private final int number;
  private final MemoryColumns stored;
  private final MemoryStore store;
  private final AtomicInteger taken = new AtomicInteger();
  private final AtomicInteger open = new AtomicInteger();
  private final AtomicInteger tenure = new AtomicInteger();
  private @Nullable MemoryStore committed;
  private final Map<String, CollectionLayout> layouts = new ConcurrentHashMap<>();
  private volatile long round;
  private volatile Runnable onRead = () -> {};

  FakeShard(int number) {
    this.number = number;
    stored = new MemoryColumns(number, new BlockCache(16 << 20));
    store = stored.store();
  }

  synchronized void define(CollectionLayout defined) {
    layouts.put(defined.name(), defined);
    stored.define(defined);
    committed = null;
  }

  synchronized void drop() {
    stored.define(null);
    committed = null;
    layouts.clear();
  }

  synchronized void put(byte[] storedKey, byte[] document) {
    stored.write(storedKey, document);
    committed = null;
  }

  /** Those that it holds, whether or not it still owns them. */
  synchronized List<BsonDocument> documents(CollectionLayout layout) {
    byte[] start = KeySpace.DOCUMENTS.start(layout.id());
    List<BsonDocument> documents = new ArrayList<>();
    try (KeyValueIterator entries = stored.commit().scan(start, ByteKey.pastPrefix(start), false)) {
      while (entries.next()) documents.add(Documents.treeOf(entries.value()));
    }
    return documents;
  }

  void reach(long next) {
    round = next;
  }

  long epoch() {
    return layouts.get(FakeCluster.NAME).chunks().epochOf(number);
  }

  synchronized ShardSnapshot open() {
    if (committed == null) committed = stored.commit();
    taken.incrementAndGet();
    open.incrementAndGet();
    return new FakeSnapshot(committed, List.copyOf(layouts.values()));
  }

  /** Runs on the reading thread before each get, and each step of a scan. */
  void onRead(Runnable action) {
    onRead = action;
  }

  /** Runs once, at that read from now. */
  void afterReads(int reads, Runnable action) {
    AtomicInteger left = new AtomicInteger(reads);
    onRead(
        () -> {
          if (left.decrementAndGet() == 0) action.run();
        });
  }

  void loseSnapshots() {
    tenure.incrementAndGet();
  }

  int snapshotsTaken() {
    return taken.get();
  }

  boolean isIdle() {
    return open.get() == 0 && store.usage().openScans.get() == 0;
  }

  void assertIdle() {
    assertThat(open).as("open snapshots").hasValue(0);
    assertThat(store.usage().openScans).as("open scans").hasValue(0);
  }

  private final class FakeSnapshot implements ShardSnapshot, KeyValues {
    private final MemoryStore entries;

    private final List<CollectionLayout> known;
    private final int since = tenure.get();
    private final long atRound = round;
    private volatile boolean closed;

    FakeSnapshot(MemoryStore entries, List<CollectionLayout> known) {
      this.entries = entries;

      this.known = known;
    }

    @Override
    public int shard() {
      return number;
    }

    @Override
    public KeyValues store() {
      return this;
    }

    @Override
    public @Nullable CollectionLayout layout(int collection) {
      return known.stream().filter(each -> each.id() == collection).findAny().orElse(null);
    }

    @Override
    public long round(int collection) {
      return atRound;
    }

    @Override
    public long documents(int collection) {
      byte[] start = KeySpace.DOCUMENTS.start(collection);
      long count = 0;
      try (KeyValueIterator all = entries.scan(start, ByteKey.pastPrefix(start), false)) {
        while (all.next()) count++;
      }
      return count;
    }

    @Override
    public ShardColumns columns() {
      return stored.columns();
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
      read();
      return entries.get(key);
    }

    @Override
    public KeyValueIterator scan(byte[] from, byte[] to, boolean descending) {
      return new Watched(entries.scan(from, to, descending), this::read);
    }

    @Override
    public void close() {
      assertThat(closed).as("closed twice").isFalse();
      closed = true;
      open.decrementAndGet();
    }

    private void read() {
      assertThat(closed).as("read after its close").isFalse();
      onRead.run();
      if (tenure.get() != since) throw new ShardLost(number);
    }
  }

  private record Watched(KeyValueIterator entries, Runnable beforeStep)
      implements KeyValueIterator {
    @Override
    public boolean next() {
      beforeStep.run();
      return entries.next();
    }

    @Override
    public byte[] key() {
      return entries.key();
    }

    @Override
    public byte[] value() {
      return entries.value();
    }

    @Override
    public void close() {
      entries.close();
    }
  }
}
