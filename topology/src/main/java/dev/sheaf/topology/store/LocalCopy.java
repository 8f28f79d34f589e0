package dev.sheaf.topology.store;

import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.column.table.ShardColumns;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.UnreadableFormat;
import dev.sheaf.topology.store.rocks.RocksDatabase;
import dev.sheaf.topology.store.rocks.RocksResources;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * This instance's copy of a shard or of the catalog. Changes reach the disk once Kafka has
 * committed them, in one batch with their changelog offset. Those that are written ahead of that
 * have their old values beside them, and are undone if the copy is opened before their commit. One
 * thread writes at a time. {@code ShardStore} explains the whole commit.
 */
public final class LocalCopy implements AutoCloseable {
  private static final byte[] STATUS = KeyPrefix.COPY.key().build();
  public static final byte[] RESET = KeyPrefix.RESET.key().build();

  /** When the copy was begun, and the last changelog offset that it is known to hold. */
  public record CopyStatus(
      @BsonProperty("createdAt") long createdAt, @BsonProperty("offset") @Nullable Long offset) {}

  private final RocksDatabase database;
  private final CopyColumns columns;
  private PendingState pending;
  private CopyStatus status;
  private boolean restoring;

  /** The keys that have an undo record. */
  private final Set<byte[]> undoable = new TreeSet<>(Arrays::compareUnsigned);

  /** The last applied command, as of the last write to disk. */
  private MachineState.Applied applied;

  private long resetAt;

  /** Each collection's rekey round, as of the last write to disk. */
  private Map<Integer, Long> rounds = Map.of();

  public LocalCopy(
      int shard,
      Path directory,
      RocksResources resources,
      BlockCache blocks,
      PurgePolicy purging,
      long now) {
    database = new RocksDatabase(shard, directory, resources);
    pending = new PendingState(database.latest(), this::writeIfRestoring);
    applied = pending.applied();
    resetAt = pending.number(RESET);
    Optional<CopyStatus> found = pending.read(STATUS, CopyStatus.class);
    if (found.isPresent() && !isOutdated(found.get(), purging, now)) {
      status = found.get();
      KeyRange all = KeyPrefix.ROUND.whole();
      try (KeyValueIterator entries = pending.scan(all.from(), all.to(), false)) {
        while (entries.next()) noteRound(entries.key(), entries.value());
      }
    } else {
      if (found.isPresent()) {
        database.write(List.of(RocksDatabase.EVERYTHING), new WriteOverlay(database.latest()));
      }
      pending = new PendingState(database.latest(), this::writeIfRestoring);
      status = new CopyStatus(now, null);
      pending.write(STATUS, status);
      applied = MachineState.Applied.NOTHING;
      resetAt = 0;
    }
    columns = new CopyColumns(shard, directory, database, blocks, pending.collections().keySet());
    undo();
    writeOut();
  }

  /** An undo record has a 0 for a key that had no value, and otherwise a 1 and the value. */
  private void undo() {
    KeyRange all = KeyPrefix.UNDO.whole();
    try (KeyValueIterator records = database.latest().scan(all.from(), all.to(), false)) {
      while (records.next()) {
        byte[] key = records.key();
        byte[] old = records.value();
        make(
            new WriteOverlay.PendingWrite(
                Arrays.copyOfRange(key, 1, key.length),
                old[0] == 0 ? null : Arrays.copyOfRange(old, 1, old.length)));
        pending.delete(key);
      }
    }
  }

  /**
   * Writes the pending changes before Kafka has committed them. {@code logged} are those that go to
   * the changelog.
   */
  public void writeAhead(List<WriteOverlay.PendingWrite> logged) {
    KeyValues written = database.latest();
    for (WriteOverlay.PendingWrite change : logged) {
      if (!undoable.add(change.key())) continue;
      byte[] old = written.get(change.key());
      pending.put(
          undoKeyOf(change.key()),
          old == null ? new byte[1] : new KeyBuilder().put(1).bytes(old).build());
    }
    writeOut();
  }

  private static byte[] undoKeyOf(byte[] key) {
    return KeyPrefix.UNDO.key().bytes(key).build();
  }

  public ShardColumns columns() {
    return columns.tables();
  }

  /** Whether the copy must be rebuilt from the changelog. Reopening an outdated copy wipes it. */
  public boolean isOutdated(PurgePolicy purging, long now) {
    return isOutdated(status, purging, now);
  }

  private boolean isOutdated(CopyStatus of, PurgePolicy purging, long now) {
    return purging.outdates(Math.max(of.createdAt(), applied.time()), now)
        || resetAt > of.createdAt();
  }

  /**
   * Drops all pending changes and then redoes {@code kept}. Afterwards {@link #state} returns a new
   * object.
   */
  public void rollBackTo(List<WriteOverlay.PendingWrite> kept) {
    pending = new PendingState(database.latest(), this::writeIfRestoring);
    kept.forEach(this::make);
  }

  private void make(WriteOverlay.PendingWrite change) {
    byte[] value = change.value();
    if (value == null) pending.delete(change.key());
    else pending.put(change.key(), value);
  }

  /** The last command whose changes are on the disk. */
  public MachineState.Applied applied() {
    return applied;
  }

  /** When an operator last accepted a damaged changelog, or 0. */
  public long resetAt() {
    return resetAt;
  }

  public MachineState state() {
    return pending;
  }

  public @Nullable Long offset() {
    return status.offset();
  }

  /** Takes committed records from the changelog. */
  public void restore(Iterable<WriteOverlay.PendingWrite> records) {
    restoring = true;
    for (WriteOverlay.PendingWrite record : records) {
      if (!KeyPrefix.isKnown(record.key())) {
        throw new UnreadableFormat("A key of the kind " + record.key()[0]);
      }
      make(record);
      // Write at once, because reads see a cleared range's old keys until it is written.
      if (!pending.cleared().isEmpty()) writeOut();
    }
    writeOut();
    restoring = false;
  }

  /** Writes the pending changes with their changelog offset. */
  public void commit(long offset) {
    undoable.forEach(key -> pending.delete(undoKeyOf(key)));
    undoable.clear();
    if (!Long.valueOf(offset).equals(status.offset())) {
      status = new CopyStatus(status.createdAt(), offset);
      pending.write(STATUS, status);
    }
    if (hasPending()) writeOut();
    else database.tidyIfResting();
  }

  public boolean hasPending() {
    return !pending.changes().all().isEmpty();
  }

  /** A snapshot of what is on the disk. Call it while nothing is pending. */
  public RocksDatabase.Frozen freeze() {
    return database.freeze();
  }

  public int openHandles() {
    return database.openHandles();
  }

  /**
   * Starts to rewrite the copy's files without their dead data, if it is time for that. Any thread
   * may call it.
   */
  public void purgeIfDue(PurgePolicy purging) {
    if (database.purgeIfOlderThan(purging.sweepMillis())) columns.tables().eraseDeadRows();
  }

  public Map<Integer, CollectionMetadata> collections() {
    return pending.collections();
  }

  /** The chunk sizes by collection id. Call it between a commit and the next write. */
  public Map<Integer, ChunkSizes> sizes() {
    return pending.sizes();
  }

  /** The rekey round that this copy has reached, by collection id. The map is immutable. */
  public Map<Integer, Long> rounds() {
    return rounds;
  }

  private void noteRound(byte[] key, byte @Nullable [] value) {
    Map<Integer, Long> changed = new HashMap<>(rounds);
    if (value == null) {
      changed.remove(KeySpace.collectionOf(key));
    } else {
      changed.put(
          KeySpace.collectionOf(key),
          RecordCodec.decode(value, MachineState.StoredCount.class).value());
    }
    rounds = Map.copyOf(changed);
  }

  private void writeIfRestoring() {
    if (restoring) writeOut();
  }

  private void writeOut() {
    WriteOverlay changes = pending.changes();
    List<KeyRange> emptied = new ArrayList<>(pending.cleared());
    for (WriteOverlay.PendingWrite purge : changes.within(KeyPrefix.PURGE.whole())) {
      int id = KeySpace.collectionOf(purge.key());
      if (purge.value() != null) continue;
      emptied.add(KeyRange.startingWith(KeySpace.DOCUMENTS.start(id)));
      emptied.add(KeyPrefix.ID_MEMORY.of(id));
    }
    if (!changes.within(KeyPrefix.APPLIED.whole()).isEmpty()) applied = pending.applied();
    if (!changes.within(KeyPrefix.RESET.whole()).isEmpty()) resetAt = pending.number(RESET);
    changes.within(KeyPrefix.ROUND.whole()).forEach(round -> noteRound(round.key(), round.value()));
    columns.write(pending, () -> database.write(pending.cleared(), changes));
    pending.documentChanges().clear();
    pending.cleared().clear();
    changes.all().clear();
    emptied.forEach(database::compact);
  }

  @Override
  public void close() {
    columns.close();
    database.close();
  }
}
