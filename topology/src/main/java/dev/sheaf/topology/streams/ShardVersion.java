package dev.sheaf.topology.streams;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.column.table.ShardColumns;
import dev.sheaf.engine.index.IndexFormat;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.store.ChunkSizes;
import dev.sheaf.topology.store.ChunkSizes.SizedSnapshot;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.DataSize;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.MachineState;
import dev.sheaf.topology.store.rocks.RocksDatabase;
import java.util.BitSet;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A shard as of one commit. Its RocksDB snapshot is released when its last user lets go. */
final class ShardVersion implements SizedSnapshot {
  private final int shard;
  private final RocksDatabase.Frozen frozen;
  private final Map<Integer, CollectionMetadata> collections;
  private final Map<Integer, ChunkSizes> sizes;
  private final Map<Integer, Long> rounds;
  private final ShardColumns columns;

  private final Map<Long, BitSet> multikey = new ConcurrentHashMap<>();
  private final Map<Integer, Long> documents = new ConcurrentHashMap<>();

  /** The reference count. The shard holds one reference until it publishes the next version. */
  private final AtomicInteger users = new AtomicInteger(1);

  ShardVersion(int shard, LocalCopy copy) {
    this.shard = shard;
    this.frozen = copy.freeze();
    this.collections = copy.collections();
    this.sizes = copy.sizes();
    this.rounds = copy.rounds();
    this.columns = copy.columns();
  }

  /** Takes a reference. Returns false if the version has already been released. */
  boolean retain() {
    return users.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
  }

  /** Whether this version includes the effect of the command at this offset of the shard's log. */
  boolean includes(long logOffset) {
    byte[] applied = store().get(MachineState.Applied.KEY);
    return applied != null
        && RecordCodec.decode(applied, MachineState.Applied.class).offset() >= logOffset;
  }

  boolean hasRoundsOf(ShardVersion other) {
    return rounds.equals(other.rounds);
  }

  @Override
  public long round(int collection) {
    return rounds.getOrDefault(collection, 0L);
  }

  @Override
  public int shard() {
    return shard;
  }

  @Override
  public KeyValues store() {
    return frozen.store();
  }

  @Override
  public @Nullable CollectionLayout layout(int collection) {
    CollectionMetadata metadata = collections.get(collection);
    return metadata == null || !metadata.entry().isReadableOn(shard) ? null : metadata.queryable();
  }

  @Override
  public ChunkSizes sizes(int collection) {
    ChunkSizes known = sizes.get(collection);
    return known != null ? known : ChunkSizes.ofEmpty(requireNonNull(collections.get(collection)));
  }

  @Override
  public long documents(int collection) {
    return documents.computeIfAbsent(collection, id -> DataSize.held(store(), id).documents());
  }

  @Override
  public ShardColumns columns() {
    return columns;
  }

  @Override
  public BitSet multikeyFields(IndexFormat index) {
    long key = (long) index.collection() << Integer.SIZE | index.spec().id();
    return multikey.computeIfAbsent(key, first -> index.multikeyFields(store()));
  }

  @Override
  public void close() {
    if (users.decrementAndGet() == 0) frozen.release().run();
  }
}
