package dev.sheaf.topology.admin;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Periodic;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.log.SourceCommand;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.SourceStamp;
import dev.sheaf.topology.metadata.Tombstone;
import dev.sheaf.topology.statemachine.ResumableWalk;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.streams.ActiveShards;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The snapshots of this instance's shards that backups are reading. One is released when its backup
 * ends, or has been idle or open too long.
 */
final class BackupSnapshots implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BackupSnapshots.class);
  private static final int PAGE_BYTES = 1 << 20;
  private static final int MAX_BACKUPS = 4;
  private static final long IDLE_NANOS = TimeUnit.MINUTES.toNanos(10);
  private static final long SWEEP_MILLIS = 1_000;

  /** Pins a snapshot if {@code collections} are given, and otherwise releases it. */
  public record PinRequest(
      @BsonProperty("backup") String backup,
      @BsonProperty("collections") @Nullable List<PinnedCollection> collections) {}

  public record PinnedCollection(
      @BsonProperty("name") String name,
      @BsonProperty("id") int id,
      @BsonProperty("lineage") int lineage) {}

  /** The number of documents of each collection. */
  public record PinReply(@BsonProperty("documents") List<Long> documents) {}

  public record PageRequest(
      @BsonProperty("backup") String backup,
      @BsonProperty("collection") String collection,
      @BsonProperty("from") byte[] from) {}

  /** {@code page} is an encoded {@link BackupPage}, and {@code next} is null after the last. */
  public record PageReply(
      @BsonProperty("page") byte[] page,
      @BsonProperty("documents") int documents,
      @BsonProperty("next") byte @Nullable [] next) {}

  private static final class PinnedBackup {
    final List<PinnedCollection> collections;
    final Map<Integer, ShardSnapshot> shards = new HashMap<>();
    final long pinnedAt = System.nanoTime();
    long usedAt = pinnedAt;

    PinnedBackup(List<PinnedCollection> collections) {
      this.collections = collections;
    }
  }

  private final ActiveShards local;
  private final Map<String, PinnedBackup> backups = new HashMap<>();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(work -> new Thread(work, "sheaf-backups"));

  @SuppressWarnings("FutureReturnValueIgnored") // The task runs until the timer is shut down.
  BackupSnapshots(ActiveShards local, Supplier<Duration> longestKept) {
    this.local = local;
    Periodic.repeat(
        timer,
        SWEEP_MILLIS,
        () -> sweep(longestKept.get()),
        failure -> LOG.warn("Cannot release a backup's snapshots", failure));
  }

  synchronized PinReply pin(int shard, PinRequest request) {
    List<PinnedCollection> collections = request.collections();
    if (collections == null) {
      release(request.backup());
      return new PinReply(List.of());
    }
    if (backups.size() >= MAX_BACKUPS && !backups.containsKey(request.backup())) {
      throw new Refusal(
          ErrorCode.TOO_MANY_BACKUPS,
          "%d backups are under way. One that was abandoned ends after 10 minutes."
              .formatted(MAX_BACKUPS));
    }
    ShardSnapshot snapshot =
        backups
            .computeIfAbsent(request.backup(), first -> new PinnedBackup(collections))
            .shards
            .computeIfAbsent(shard, local::open);
    return new PinReply(collections.stream().map(each -> snapshot.documents(each.id())).toList());
  }

  /** It holds the lock throughout, so that the snapshot is not released while it is read. */
  synchronized PageReply page(int shard, PageRequest request) {
    PinnedBackup pinned = backups.get(request.backup());
    ShardSnapshot snapshot = pinned == null ? null : pinned.shards.get(shard);
    if (pinned == null || snapshot == null) throw gone();
    pinned.usedAt = System.nanoTime();
    PinnedCollection collection =
        pinned.collections.stream()
            .filter(each -> each.name().equals(request.collection()))
            .findAny()
            .orElseThrow(() -> CollectionEntry.notFound(request.collection()));
    try {
      return read(snapshot, collection, request.from());
    } catch (ShardLost closed) {
      throw gone();
    }
  }

  private static PageReply read(ShardSnapshot snapshot, PinnedCollection collection, byte[] from) {
    CollectionLayout layout = snapshot.layout(collection.id());
    if (layout == null) throw gone();
    KeyValues store = snapshot.store();
    List<KeyRange> keys = new ArrayList<>(layout.ownedKeys(snapshot.shard()).list());
    keys.add(KeyPrefix.TOMBSTONE.of(collection.id()));
    keys.add(KeyPrefix.BEQUEST.of(collection.lineage()));
    BackupPage page = new BackupPage(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    AtomicLong bytes = new AtomicLong();
    byte[] next =
        ResumableWalk.over(
            store,
            KeyRanges.union(keys),
            from,
            () -> bytes.get() >= PAGE_BYTES,
            entry -> {
              bytes.addAndGet(entry.value().length);
              if (KeyPrefix.TOMBSTONE.holds(entry.key())) {
                page.tombstones().add(RecordCodec.decode(entry.value(), Tombstone.class));
              } else if (KeyPrefix.BEQUEST.holds(entry.key())) {
                byte[] document =
                    RecordCodec.decode(entry.value(), SourceCommand.Bequeath.class).document();
                page.bequests()
                    .add(
                        new SourceCommand.Bequeath(
                            0,
                            Arrays.copyOfRange(
                                entry.key(), KeySpace.PREFIX_BYTES, entry.key().length),
                            document));
              } else {
                byte[] stamp = store.getOnce(KeyPrefix.STAMP.beside(entry.key()));
                if (stamp != null) bytes.addAndGet(stamp.length);
                page.documents()
                    .add(
                        new BackupPage.StampedDocument(
                            entry.value(),
                            stamp == null ? null : RecordCodec.decode(stamp, SourceStamp.class)));
              }
            });
    return new PageReply(RecordCodec.encode(page), page.documents().size(), next);
  }

  private static Refusal gone() {
    return new Refusal(
        ErrorCode.BACKUP_GONE,
        "The backup's snapshot is gone: its shard has moved, it was idle for 10 minutes, or it took over half of --purge-within. Start the backup again.");
  }

  private synchronized void sweep(Duration longestKept) {
    long now = System.nanoTime();
    Map.copyOf(backups)
        .forEach(
            (id, pinned) -> {
              if (now - pinned.usedAt > IDLE_NANOS
                  || now - pinned.pinnedAt > longestKept.toNanos()) {
                release(id);
              }
            });
  }

  /**
   * Keeps the backup's snapshots here, since it may be reading another instance's shards for a long
   * time.
   */
  synchronized void touch(String backup) {
    Optional.ofNullable(backups.get(backup)).ifPresent(pinned -> pinned.usedAt = System.nanoTime());
  }

  private void release(String backup) {
    Optional.ofNullable(backups.remove(backup))
        .ifPresent(pinned -> pinned.shards.values().forEach(ShardSnapshot::close));
  }

  @Override
  public synchronized void close() {
    timer.shutdownNow();
    List.copyOf(backups.keySet()).forEach(this::release);
  }
}
