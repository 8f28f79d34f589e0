package dev.sheaf.topology.store;

import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.column.table.ShardColumns;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.topology.store.rocks.RocksDatabase;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Ties a copy's columns to its database. A release that keeps no columns may have written to the
 * database since they last followed it, so each write notes how far the copy has come, and columns
 * that were left behind are dropped.
 */
final class CopyColumns implements AutoCloseable {
  private static final String FOLDER = "segments";
  private static final byte[] FOLLOWED = KeyPrefix.COLUMNS_FOLLOWED.key().build();

  private final SegmentFolder files;
  private final ShardColumns tables;
  private Map<Integer, CollectionMetadata> collections = Map.of();
  private Map<Integer, CollectionLayout> layouts = Map.of();

  CopyColumns(
      int shard, Path directory, RocksDatabase database, BlockCache blocks, Set<Integer> defined) {
    boolean haveFollowed =
        Arrays.equals(database.latest().get(FOLLOWED), markOf(database.latest()));
    files = new SegmentFolder(directory.resolve(FOLDER));
    tables =
        new ShardColumns(
            shard,
            new CopyColumnStorage(database, files),
            blocks,
            haveFollowed ? defined : Set.of());
  }

  ShardColumns tables() {
    return tables;
  }

  /** Adds the columns' records to the pending changes, and then runs what writes those. */
  @SuppressWarnings("ReferenceEquality") // The map is replaced whenever a collection changes.
  void write(PendingState pending, Runnable write) {
    if (collections != pending.collections()) {
      collections = pending.collections();
      layouts =
          collections.values().stream()
              .collect(Collectors.toMap(CollectionMetadata::id, CollectionMetadata::layout));
    }
    WriteOverlay changes = pending.changes();
    changes.put(FOLLOWED, markOf(changes));
    tables.write(pending.documentChanges(), layouts, changes, write);
  }

  @Override
  public void close() {
    tables.close();
    files.close();
  }

  private static byte[] markOf(KeyValues store) {
    KeyBuilder mark = new KeyBuilder().put(ShardColumns.FORMAT);
    for (KeyPrefix kind : List.of(KeyPrefix.COPY, KeyPrefix.APPLIED)) {
      mark.bytes(Objects.requireNonNullElse(store.get(kind.key().build()), new byte[0]));
    }
    return mark.build();
  }
}
