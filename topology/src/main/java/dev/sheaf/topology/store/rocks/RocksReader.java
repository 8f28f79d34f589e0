package dev.sheaf.topology.store.rocks;

import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;

/** Reads a database: at a snapshot, or as it is now. */
final class RocksReader implements KeyValues {
  private static final long LATEST = -1;

  private final RocksDatabase database;
  private final ReadOptions reading;
  private final long version;

  RocksReader(RocksDatabase database, ReadOptions readingLatest) {
    this(database, readingLatest, LATEST);
  }

  /** Reads at the snapshot in {@code reading}, which has this {@link ValueCache#version}. */
  RocksReader(RocksDatabase database, ReadOptions reading, long version) {
    this.database = database;
    this.reading = reading;
    this.version = version;
  }

  ReadOptions reading() {
    return reading;
  }

  boolean isFrozen() {
    return version != LATEST;
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    return database.call(db -> Optional.ofNullable(read(db, key))).orElse(null);
  }

  @Override
  public byte @Nullable [] getOnce(byte[] key) {
    return database.call(db -> Optional.ofNullable(db.get(reading, key))).orElse(null);
  }

  private byte @Nullable [] read(RocksDB db, byte[] key) throws RocksDBException {
    return isFrozen() ? database.values().get(db, reading, version, key) : db.get(reading, key);
  }

  @Override
  public KeyValueIterator scan(byte[] from, byte[] to, boolean descending) {
    return database.call(db -> new RocksWalk(db, from, to, descending));
  }

  private final class RocksWalk implements KeyValueIterator {
    private final RocksCursor cursor;
    private final RocksIterator iterator;
    private final boolean descending;
    private boolean started;
    private boolean closed;
    private byte @Nullable [] key;
    private byte @Nullable [] value;

    RocksWalk(RocksDB db, byte[] from, byte[] to, boolean descending) {
      int boundBytes = Math.max(from.length, to.length);
      RocksCursor idle = database.idleCursors().take(boundBytes);
      this.cursor = idle != null ? idle : new RocksCursor(database, boundBytes);
      this.iterator = cursor.over(db, RocksReader.this, from, to);
      this.descending = descending;
    }

    @Override
    public boolean next() {
      key = null;
      value = null;
      return database.call(db -> advance());
    }

    private boolean advance() throws RocksDBException {
      if (started && descending) {
        iterator.prev();
      } else if (started) {
        iterator.next();
      } else if (descending) {
        iterator.seekToLast();
      } else {
        iterator.seekToFirst();
      }
      started = true;
      if (iterator.isValid()) return true;
      iterator.status(); // Throws if the read failed, which must not look like the end.
      return false;
    }

    @Override
    public byte[] key() {
      if (key == null) key = database.call(db -> iterator.key());
      return key;
    }

    @Override
    public byte[] value() {
      if (value == null) value = database.call(db -> iterator.value());
      return value;
    }

    @Override
    public void close() {
      if (!closed) database.idleCursors().giveBack(cursor);
      closed = true;
    }
  }
}
