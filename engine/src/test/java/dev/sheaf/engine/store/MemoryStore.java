package dev.sheaf.engine.store;

import dev.sheaf.engine.route.KeyRange;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A shard's store in memory, which counts how it is used. */
public final class MemoryStore implements KeyValues, KeyWriter {
  private final NavigableMap<byte[], byte[]> entries;
  private final Usage usage;

  /** What a store and all its snapshots have been asked. */
  public static final class Usage {
    public final AtomicInteger gets = new AtomicInteger();
    public final AtomicInteger scans = new AtomicInteger();
    public final AtomicInteger openScans = new AtomicInteger();
    public final AtomicInteger steps = new AtomicInteger();
    public final AtomicInteger writes = new AtomicInteger();
  }

  public MemoryStore() {
    this(new ConcurrentSkipListMap<>(Arrays::compareUnsigned), new Usage());
  }

  private MemoryStore(NavigableMap<byte[], byte[]> entries, Usage usage) {
    this.entries = entries;
    this.usage = usage;
  }

  /** A copy that later writes do not change. */
  public MemoryStore snapshot() {
    return new MemoryStore(new ConcurrentSkipListMap<>(entries), usage);
  }

  public Usage usage() {
    return usage;
  }

  /** It does not count as use. */
  public int count(KeyRange keys) {
    return entries.subMap(keys.from(), keys.to()).size();
  }

  @Override
  public void put(byte[] key, byte[] value) {
    usage.writes.incrementAndGet();
    entries.put(key, value);
  }

  @Override
  public void delete(byte[] key) {
    usage.writes.incrementAndGet();
    entries.remove(key);
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    usage.gets.incrementAndGet();
    return entries.get(key);
  }

  @Override
  public KeyValueIterator scan(byte[] from, byte[] to, boolean descending) {
    NavigableMap<byte[], byte[]> range = entries.subMap(from, true, to, false);
    usage.scans.incrementAndGet();
    usage.openScans.incrementAndGet();
    return new MemoryIterator((descending ? range.descendingMap() : range).entrySet().iterator());
  }

  private final class MemoryIterator implements KeyValueIterator {
    private final Iterator<Map.Entry<byte[], byte[]>> rest;
    private Map.@Nullable Entry<byte[], byte[]> current;
    private boolean ended;
    private boolean closed;

    MemoryIterator(Iterator<Map.Entry<byte[], byte[]>> rest) {
      this.rest = rest;
    }

    @Override
    public boolean next() {
      if (ended || closed) throw new IllegalStateException("next() after the end or close()");
      ended = !rest.hasNext();
      current = ended ? null : rest.next();
      if (!ended) usage.steps.incrementAndGet();
      return !ended;
    }

    @Override
    public byte[] key() {
      return current().getKey();
    }

    @Override
    public byte[] value() {
      return current().getValue();
    }

    private Map.Entry<byte[], byte[]> current() {
      if (current == null || closed) throw new IllegalStateException("not at an entry");
      return current;
    }

    @Override
    public void close() {
      if (!closed) usage.openScans.decrementAndGet();
      closed = true;
    }
  }
}
