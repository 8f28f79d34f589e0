package dev.sheaf.topology.streams;

import static java.util.Objects.requireNonNull;

import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.BatchingStateRestoreCallback;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.query.Position;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * A {@link LocalCopy} as a transactional state store of Kafka Streams, which writes its changelog,
 * restores it and tells it of each commit.
 *
 * <p>All shards of a stream thread share one Kafka transaction. A change goes through these states:
 *
 * <ol>
 *   <li><b>Pending.</b> In a turn that {@link TurnScheduler} grants, a command writes to the local
 *       copy's memory. Later commands see the change, but readers do not. If the command throws,
 *       {@link CommandEffects} undoes its turn on this shard alone.
 *   <li><b>Sent.</b> After the command's turn, its changes go to the changelog and its commands to
 *       other shards' logs, all in the open transaction.
 *   <li><b>Committed.</b> When the scheduler asks or the commit interval ends, {@link MainProducer}
 *       adds the offsets that the shards have reached, and Kafka commits the transaction.
 *   <li><b>Published.</b> Kafka Streams calls {@link #commit}. The changes reach RocksDB in one
 *       batch with their changelog offset, {@link Replica} publishes a snapshot, the {@link
 *       ReadLease} is renewed, and waiting writes can be acknowledged.
 * </ol>
 *
 * <p>Where {@link RunAhead} allows it, changes are published before they are committed. An abort is
 * a {@link #close} without a commit, which drops the changes in memory, and those are undone when
 * the copy is next opened. So a crash needs no wipe: the copy restores the changelog from its
 * stored offset. A standby gets all its changes in that way.
 *
 * <p>One thread writes at a time: the stream thread while the shard is active, and Kafka Streams'
 * restoring thread otherwise. Other threads read only snapshots, so they never see pending changes.
 */
final class ShardStore implements KeyValueStore<Bytes, byte[]> {
  private final StoreFactory stores;
  private final Position position = Position.emptyPosition();
  private int shard;
  private volatile @Nullable Replica replica;
  private volatile @Nullable ActiveShard active;

  ShardStore(StoreFactory stores) {
    this.stores = stores;
  }

  @Override
  public void init(StateStoreContext context, StateStore root) {
    shard = stores.shardOf(context.taskId());
    Path directory = context.stateDir().toPath().resolve(name());
    var copy =
        new LocalCopy(
            shard,
            directory,
            stores.shared().rocks(),
            stores.shared().blocks(),
            stores.shared().plan().get().purging(),
            System.currentTimeMillis());
    replica = stores.shared().replicas().add(shard, copy);
    stores.opened(shard, this);
    context.register(root, (BatchingStateRestoreCallback) this::restore);
  }

  private void restore(Collection<KeyValue<byte[], byte[]>> records) {
    // If the copy is outdated, the changelog may have dropped deletes that the copy never saw.
    checkCurrent();
    replica()
        .restore(
            records.stream()
                .map(each -> new WriteOverlay.PendingWrite(each.key, each.value))
                .toList());
    checkCurrent();
  }

  private void checkCurrent() {
    if (!copy().isOutdated(stores.shared().plan().get().purging(), System.currentTimeMillis())) {
      return;
    }
    throw new IllegalStateException(
        "The copy of shard %d is outdated, and is rebuilt".formatted(shard));
  }

  ActiveShard activate(ReadLease lease) {
    ActiveShard started = stores.shared().active().start(shard, replica(), lease);
    active = started;
    return started;
  }

  void deactivate() {
    ActiveShard ending = active;
    active = null;
    if (ending != null) stores.shared().active().end(shard, ending);
  }

  LocalCopy copy() {
    return replica().copy();
  }

  private Replica replica() {
    return requireNonNull(replica);
  }

  @Override
  public void commit(Map<TopicPartition, Long> changelogOffsets) {
    // While it closes, Kafka Streams calls this even if the transaction failed. Committed changes
    // that are ignored here come back from the changelog. With no offset, the store is about to be
    // wiped.
    if (stores.shared().closing().getAsBoolean() || changelogOffsets.isEmpty()) return;
    long offset = changelogOffsets.values().iterator().next();
    ActiveShard serving = active;
    if (serving == null) copy().commit(offset);
    else serving.commit(offset);
  }

  @Override
  public @Nullable Long committedOffset(TopicPartition changelog) {
    return copy().offset();
  }

  /**
   * Does nothing. A put only makes Kafka Streams write the changelog, since {@link CommandEffects}
   * has already changed the local copy.
   */
  @Override
  public void put(Bytes key, byte @Nullable [] value) {}

  @Override
  public void close() {
    deactivate();
    Replica closing = replica;
    replica = null;
    if (closing == null) return;
    stores.closed(shard, this);
    stores.shared().replicas().close(shard, closing);
  }

  @Override
  public String name() {
    return stores.name();
  }

  @Override
  public boolean persistent() {
    return true;
  }

  @Override
  @SuppressWarnings("deprecation") // The only way to keep offsets in the same write as the data.
  public boolean managesOffsets() {
    return true;
  }

  @Override
  public boolean isOpen() {
    return replica != null;
  }

  @Override
  public Position getPosition() {
    return position;
  }

  @Override
  public byte[] get(Bytes key) {
    throw onlyPuts();
  }

  @Override
  public byte[] putIfAbsent(Bytes key, byte[] value) {
    throw onlyPuts();
  }

  @Override
  public void putAll(List<KeyValue<Bytes, byte[]>> entries) {
    throw onlyPuts();
  }

  @Override
  public byte[] delete(Bytes key) {
    throw onlyPuts();
  }

  @Override
  public KeyValueIterator<Bytes, byte[]> range(Bytes from, Bytes to) {
    throw onlyPuts();
  }

  @Override
  public KeyValueIterator<Bytes, byte[]> all() {
    throw onlyPuts();
  }

  @Override
  public long approximateNumEntries() {
    throw onlyPuts();
  }

  private static UnsupportedOperationException onlyPuts() {
    return new UnsupportedOperationException("Only puts pass through Kafka Streams");
  }
}
