package dev.sheaf.topology.rocks;

import dev.sheaf.engine.store.Entries;
import dev.sheaf.engine.store.KeyValues;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;

/** Reads a database: at a snapshot if the options hold one, otherwise as it is now. */
record View(Database database, ReadOptions reading) implements KeyValues {
  @Override
  public byte @Nullable [] get(byte[] key) {
    return database.<byte @Nullable []>call(db -> db.get(reading, key));
  }

  @Override
  public Entries scan(byte[] from, byte[] to, boolean descending) {
    return database.call(db -> new Walk(db, from, to, descending));
  }

  private final class Walk implements Entries {
    private final RocksIterator iterator;
    private final boolean descending;
    private final Runnable release;
    private boolean started;
    private byte @Nullable [] key;
    private byte @Nullable [] value;

    Walk(RocksDB db, byte[] from, byte[] to, boolean descending) {
      // RocksDB's own bounds stop it from wading through deleted keys beyond the range.
      Slice lower = new Slice(from);
      Slice upper = new Slice(to);
      ReadOptions bounded =
          new ReadOptions(reading).setIterateLowerBound(lower).setIterateUpperBound(upper);
      RocksIterator opened = db.newIterator(bounded);
      this.iterator = opened;
      this.descending = descending;
      this.release =
          database.releasable(
              () -> {
                opened.close();
                bounded.close();
                lower.close();
                upper.close();
              });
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
      iterator.status(); // A failed read must not pass for the end.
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
      release.run();
    }
  }
}
