package dev.sheaf.topology.store;

import dev.sheaf.engine.column.table.ColumnStorage;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.KeyWriter;
import dev.sheaf.topology.store.rocks.RocksDatabase;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.util.List;
import java.util.function.Consumer;

/** Lets a copy's columns use its database and its folder of segments. */
record CopyColumnStorage(RocksDatabase database, SegmentFolder files) implements ColumnStorage {
  @Override
  public KeyValues latest() {
    return database.latest();
  }

  @Override
  public StoreSnapshot freeze() {
    RocksDatabase.Frozen frozen = database.freeze();
    return new StoreSnapshot() {
      @Override
      public KeyValues store() {
        return frozen.store();
      }

      @Override
      public long documents(int collection) {
        return DataSize.held(frozen.store(), collection).documents();
      }

      @Override
      public void close() {
        frozen.release().run();
      }
    };
  }

  @Override
  public void write(List<KeyRange> cleared, Consumer<KeyWriter> changes) {
    WriteOverlay batch = new WriteOverlay(database.latest());
    changes.accept(batch);
    database.writeAside(cleared, batch);
  }
}
