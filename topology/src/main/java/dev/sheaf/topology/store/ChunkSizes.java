package dev.sheaf.topology.store;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The exact size of each chunk of one collection, as of one commit on one shard.
 *
 * <p>A size is a <i>base</i> plus a <i>drift</i>, the net effect of all writes since the chunk was
 * first seen. The writer keeps the drift. The base is zero for a collection that starts empty, and
 * unknown after a restart, a split or a merge. One scan of any snapshot then gives it for all
 * snapshots, so no chunk is scanned twice and the writer never waits for a scan.
 */
public final class ChunkSizes {
  private final List<Gauge> gauges;
  private final DataSize[] drifts;

  /**
   * Holds a chunk's base size. All snapshots share it for as long as the chunk keeps its bounds.
   */
  static final class Gauge {
    final KeyRange storedKeys;
    private volatile @Nullable DataSize base;

    Gauge(KeyRange storedKeys, @Nullable DataSize base) {
      this.storedKeys = storedKeys;
      this.base = base;
    }
  }

  ChunkSizes(List<Gauge> gauges, DataSize[] drifts) {
    this.gauges = gauges;
    this.drifts = drifts;
  }

  public static ChunkSizes ofEmpty(CollectionMetadata collection) {
    return ChunkLedger.ofEmpty(collection).sizes();
  }

  public KeyRange storedKeys(int chunk) {
    return gauges.get(chunk).storedKeys;
  }

  /** Empty until the chunk has been measured. */
  public Optional<DataSize> known(int chunk) {
    return Optional.ofNullable(gauges.get(chunk).base).map(drifts[chunk]::plus);
  }

  /** Scans the chunk unless its size is known. The store must be a snapshot of the same commit. */
  public DataSize measure(int chunk, KeyValues store) {
    Gauge gauge = gauges.get(chunk);
    synchronized (gauge) {
      DataSize base = gauge.base;
      if (base == null) {
        base = scan(gauge.storedKeys, store).minus(drifts[chunk]);
        gauge.base = base;
      }
      return base.plus(drifts[chunk]);
    }
  }

  private static DataSize scan(KeyRange keys, KeyValues store) {
    DataSize size = DataSize.NONE;
    try (KeyValueIterator documents = store.scan(keys.from(), keys.to(), false)) {
      while (documents.next()) size = size.plus(DataSize.of(documents.value()));
    }
    return size;
  }

  /** A snapshot that knows the sizes of its chunks. */
  public interface SizedSnapshot extends ShardSnapshot {
    /** The chunk sizes of a collection for which {@link #layout} is not null. */
    ChunkSizes sizes(int collection);
  }
}
