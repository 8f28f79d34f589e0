package dev.sheaf.topology.store.rocks;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.ShardLost;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.StampedLock;
import org.jspecify.annotations.Nullable;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.Snapshot;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/**
 * One shard's RocksDB. Using a native handle after the database has closed can crash the JVM, so
 * every native call holds a read lock, and {@link #close} frees what readers have left open. Those
 * readers get {@link ShardLost} at their next call.
 */
public final class RocksDatabase implements AutoCloseable {
  public static final KeyRange EVERYTHING = new KeyRange(new byte[] {0}, new byte[] {(byte) 0xFF});

  /** A snapshot of the database, and the action that releases it. */
  public record Frozen(KeyValues store, Runnable release) {}

  interface NativeCall<T extends @Nullable Object> {
    T on(RocksDB db) throws RocksDBException;
  }

  private interface Compaction {
    void run() throws RocksDBException;
  }

  private static final long RESTING_NANOS = SECONDS.toNanos(1);
  private static final long UNTIDY_BYTES = 8 << 20;

  private final int shard;
  private final RocksResources resources;
  private final RocksDB db;
  private final StampedLock lock = new StampedLock();
  private final Set<Runnable> unreleased = ConcurrentHashMap.newKeySet();
  private final WriteOptions writing = new WriteOptions();
  private final ReadOptions readingLatest = new ReadOptions();
  private final ValueCache values;
  private final IdleCursors idleCursors = new IdleCursors();
  private final CompactionTrigger compaction = new CompactionTrigger();
  private final Future<?> sweeping;

  /** Its time says when the files were last rewritten, even after a restart. */
  private final File purged;

  private final AtomicBoolean purging = new AtomicBoolean();
  private boolean closed;
  private long bytesSinceTidy;
  private long writtenAt;

  public RocksDatabase(int shard, Path directory, RocksResources resources) {
    this.shard = shard;
    this.resources = resources;
    try {
      db = RocksDB.open(resources.options(), Files.createDirectories(directory).toString());
      purged = directory.resolve("purged").toFile();
      purged.createNewFile();
    } catch (RocksDBException | IOException failure) {
      throw new StoreFailure(shard, failure);
    }
    values = new ValueCache(resources.recentValues());
    sweeping = resources.everySecond(this::sweep);
  }

  /** A live view, in which each read sees all that has been written by then. */
  public KeyValues latest() {
    return new RocksReader(this, readingLatest);
  }

  public Frozen freeze() {
    return call(
        db -> {
          long version = values.version();
          Snapshot snapshot = db.getSnapshot();
          ReadOptions reading = new ReadOptions().setSnapshot(snapshot);
          Runnable release =
              releasable(
                  () -> {
                    reading.close();
                    db.releaseSnapshot(snapshot);
                  });
          return new Frozen(new RocksReader(this, reading, version), release);
        });
  }

  /** Clears the ranges and then makes the changes, atomically. */
  public void write(List<KeyRange> cleared, WriteOverlay changes) {
    call(
        db -> {
          try (WriteBatch batch = new WriteBatch()) {
            fill(batch, cleared, changes);
            values.beforeWrite(cleared, changes);
            db.write(writing, batch);
            values.afterWrite();
            compaction.note(changes);
            bytesSinceTidy += batch.getDataSize();
            writtenAt = System.nanoTime();
          }
          return true;
        });
  }

  /** The same from any thread, for keys that are never read through the cache of values. */
  public void writeAside(List<KeyRange> cleared, WriteOverlay changes) {
    call(
        db -> {
          try (WriteBatch batch = new WriteBatch()) {
            fill(batch, cleared, changes);
            db.write(writing, batch);
          }
          return true;
        });
  }

  private static void fill(WriteBatch batch, List<KeyRange> cleared, WriteOverlay changes)
      throws RocksDBException {
    for (KeyRange range : cleared) batch.deleteRange(range.from(), range.to());
    for (WriteOverlay.PendingWrite change : changes.all()) {
      byte[] value = change.value();
      if (value == null) batch.delete(change.key());
      else batch.put(change.key(), value);
    }
  }

  /**
   * Compacts the whole database once a bulk load has ended, so that a seek looks in one file. It
   * waits until as much was written as the files hold, which keeps the cost for each write
   * constant. Only the writing thread may call it.
   */
  public void tidyIfResting() {
    if (bytesSinceTidy < UNTIDY_BYTES || System.nanoTime() - writtenAt < RESTING_NANOS) return;
    if (bytesSinceTidy < call(db -> db.getLongProperty("rocksdb.live-sst-files-size"))) return;
    bytesSinceTidy = 0;
    compact(EVERYTHING);
  }

  private void sweep() {
    idleCursors.closeAll();
    long keys = call(db -> db.getLongProperty("rocksdb.estimate-num-keys"));
    if (compaction.isDue(keys)) compact(EVERYTHING);
  }

  /** Compacts the range in the background, which also frees the disk space of deleted keys. */
  public void compact(KeyRange range) {
    inBackground(() -> db.compactRange(range.from(), range.to()), () -> {});
  }

  /**
   * Rewrites every file in the background, unless that was done within this time. Returns whether
   * it does.
   */
  public boolean purgeIfOlderThan(long millis) {
    long now = System.currentTimeMillis();
    if (Math.abs(now - purged.lastModified()) < millis || !purging.compareAndSet(false, true)) {
      return false;
    }
    inBackground(
        () -> {
          try (CompactRangeOptions all = new CompactRangeOptions();
              FlushOptions flush = new FlushOptions()) {
            db.compactRange(
                db.getDefaultColumnFamily(),
                null,
                null,
                all.setBottommostLevelCompaction(
                    CompactRangeOptions.BottommostLevelCompaction.kForceOptimized));
            // The manifest names each old file's first and last key, until a further change starts
            // a new one.
            db.delete(writing, EVERYTHING.from());
            db.flush(flush);
          }
          purged.setLastModified(now);
        },
        () -> purging.set(false));
    return true;
  }

  private void inBackground(Compaction work, Runnable afterwards) {
    resources
        .compactor()
        .execute(
            () -> {
              long stamp = lock.readLock();
              try {
                if (!closed) work.run();
              } catch (RocksDBException interrupted) {
                // Closing the database cancels the compaction. RocksDB finishes the job later.
              } finally {
                lock.unlockRead(stamp);
                afterwards.run();
              }
            });
  }

  /** The snapshots that are held, and the iterators that are in use. */
  public int openHandles() {
    return unreleased.size() - idleCursors.size();
  }

  ValueCache values() {
    return values;
  }

  IdleCursors idleCursors() {
    return idleCursors;
  }

  <T extends @Nullable Object> T call(NativeCall<T> call) {
    long stamp = lock.readLock();
    try {
      if (closed) throw new ShardLost(shard);
      return call.on(db);
    } catch (RocksDBException failure) {
      throw new StoreFailure(shard, failure);
    } finally {
      lock.unlockRead(stamp);
    }
  }

  /**
   * Returns an action that runs {@code free} at most once. Closing the database runs it otherwise.
   */
  Runnable releasable(Runnable free) {
    unreleased.add(free);
    return () -> {
      long stamp = lock.readLock();
      try {
        if (unreleased.remove(free)) free.run();
      } finally {
        lock.unlockRead(stamp);
      }
    };
  }

  @Override
  public synchronized void close() {
    if (closed) return;
    sweeping.cancel(false);
    db.cancelAllBackgroundWork(false);
    long stamp = lock.writeLock();
    try {
      closed = true;
      unreleased.forEach(Runnable::run);
      unreleased.clear();
      db.close();
      writing.close();
      readingLatest.close();
    } finally {
      lock.unlockWrite(stamp);
    }
  }
}
