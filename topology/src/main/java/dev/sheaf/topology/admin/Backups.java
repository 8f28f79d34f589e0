package dev.sheaf.topology.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.peer.PeerHandler;
import dev.sheaf.engine.value.DocumentValidator;
import dev.sheaf.topology.admin.BackupSnapshots.PageReply;
import dev.sheaf.topology.admin.BackupSnapshots.PageRequest;
import dev.sheaf.topology.admin.BackupSnapshots.PinReply;
import dev.sheaf.topology.admin.BackupSnapshots.PinRequest;
import dev.sheaf.topology.admin.BackupSnapshots.PinnedCollection;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.cluster.CommandClient;
import dev.sheaf.topology.cluster.PeerCall;
import dev.sheaf.topology.cluster.PeerCall.PeerCodec;
import dev.sheaf.topology.cluster.ShardCall;
import dev.sheaf.topology.cluster.ShardOwners;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.SourceCommand;
import dev.sheaf.topology.log.WalkCommand;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.SourceStart;
import dev.sheaf.topology.metadata.UnreadableFormat;
import dev.sheaf.topology.metadata.ZoneRange;
import dev.sheaf.topology.shard.ingest.CarriedColumns;
import dev.sheaf.topology.store.KeyPrefix;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Takes backups while writes go on, and helps to restore them. The sources are stopped for a moment
 * at offsets that all shards share, and each shard pins one snapshot. So a backup has just the
 * records below those offsets, and fits any number of shards.
 */
public final class Backups implements AutoCloseable {
  private static final long TOUCH_NANOS = TimeUnit.MINUTES.toNanos(1);

  public record StartedBackup(String backup, int shards, List<BackedUpCollection> collections) {}

  /**
   * {@code position} is an encoded {@link SourceStart}. A view has only its definition, and no
   * documents.
   */
  public record BackedUpCollection(
      String name,
      BsonDocument definition,
      List<ZoneRange> zones,
      long documents,
      Optional<byte[]> position) {}

  /**
   * {@code page} is an encoded {@link BackupPage}, and {@code next} is null after a shard's last.
   */
  public record BackupPart(byte[] page, int documents, byte @Nullable [] next) {}

  private final CatalogClient catalogClient;
  private final OperationAdmin operations;
  private final ShardOwners owners;
  private final BackupSnapshots snapshots;
  private final ShardCall<PinRequest, PinReply> pins;
  private final ShardCall<PageRequest, PageReply> pages;
  private final PeerCall<String, PeerCall.Nothing> touches;
  private final Cache<String, Boolean> touched =
      Caffeine.newBuilder()
          .expireAfterWrite(Duration.ofNanos(TOUCH_NANOS))
          .maximumSize(100)
          .build();

  public Backups(
      CatalogClient catalogClient, OperationAdmin operations, ShardCall.Coverage coverage) {
    this.catalogClient = catalogClient;
    this.operations = operations;
    this.owners = coverage.owners();
    this.snapshots =
        new BackupSnapshots(
            coverage.local(), () -> catalogClient.catalog().plan().purging().kept());
    this.pins =
        new ShardCall<>(
            coverage,
            "backup-pin",
            PinRequest.class,
            PinReply.class,
            (shard, request, asker) -> snapshots.pin(shard.shard(), request));
    this.pages =
        new ShardCall<>(
            coverage,
            "backup-page",
            PageRequest.class,
            PageReply.class,
            (shard, request, asker) -> snapshots.page(shard.shard(), request));
    this.touches =
        new PeerCall<>(
            coverage.network(),
            "backup-touch",
            PeerCodec.of(id -> id.getBytes(UTF_8), bytes -> new String(bytes, UTF_8)),
            PeerCodec.NOTHING,
            (backup, asker) -> {
              snapshots.touch(backup);
              return PeerCall.Nothing.NOTHING;
            });
  }

  public Map<String, PeerHandler> peerHandlers() {
    Map<String, PeerHandler> handlers = new HashMap<>(ShardCall.handlers(pins, pages));
    handlers.putAll(PeerCall.handlers(touches));
    return handlers;
  }

  /** Waits for the operations that are working on the collections. */
  public StartedBackup start(List<String> names, Deadline patience) {
    catalogClient.requireSecondLevel("A backup");
    CatalogFollower catalog = catalogClient.catalog();
    CatalogFollower.CatalogSnapshot before = catalog.latest(Deadlines.standard());
    List<String> stored =
        names.stream().filter(name -> before.named(name).entry().view() == null).toList();
    String id = catalogClient.submit(new Job.Backup(stored));
    try {
      operations.awaitPhase(id, OperationPhase.SOURCE_HELD, patience);
      catalogClient.awaitShards(Deadlines.standard());
      CatalogFollower.CatalogSnapshot held = catalog.latest(Deadlines.standard());
      List<PinnedCollection> pinned =
          stored.stream()
              .map(name -> held.named(name).entry())
              .map(entry -> new PinnedCollection(entry.name(), entry.id(), entry.lineage()))
              .toList();
      List<PinReply> counts =
          held.plan().allShards().stream()
              .map(shard -> pins.ask(shard, new PinRequest(id, pinned), Deadlines.standard()))
              .toList();
      catalog.decide(
          CatalogCommand.Report.of(
              id, OperationPhase.SOURCE_HELD, Operation.Share.NO_COLLECTION, TopicNames.CATALOG, 1),
          Deadlines.standard());
      // It fails if the hold ended before the last snapshot was taken.
      operations.await(id, patience);
      return new StartedBackup(
          id,
          counts.size(),
          names.stream()
              .map(
                  name -> {
                    CollectionEntry entry = held.named(name).entry();
                    long documents =
                        stored.contains(name)
                            ? counts.stream()
                                .mapToLong(each -> each.documents().get(stored.indexOf(name)))
                                .sum()
                            : 0;
                    return new BackedUpCollection(
                        name,
                        entry.definition(),
                        entry.zones(),
                        documents,
                        Optional.ofNullable(entry.source())
                            .map(source -> RecordCodec.encode(SourceStart.after(entry))));
                  })
              .toList());
    } catch (Refusal refusal) {
      catalog.decide(new CatalogCommand.Fail(id, refusal.toBson()), Deadlines.standard());
      end(id);
      throw refusal;
    }
  }

  public BackupPart page(String backup, String collection, int shard, byte[] from) {
    if (shard >= catalogClient.catalog().shards()) {
      throw new Refusal(ErrorCode.SHARD_NOT_FOUND, "There is no shard %d.".formatted(shard));
    }
    if (touched.asMap().putIfAbsent(backup, true) == null) {
      touches.askAll(owners.instances(), backup);
    }
    PageReply reply =
        pages.ask(shard, new PageRequest(backup, collection, from), Deadlines.standard());
    return new BackupPart(reply.page(), reply.documents(), reply.next());
  }

  public void end(String backup) {
    Deadline deadline = Deadlines.standard();
    catalogClient
        .catalog()
        .plan()
        .allShards()
        .forEach(shard -> pins.ask(shard, new PinRequest(backup, null), deadline));
  }

  /** Stores what a page holds besides its documents, which must be stored first. */
  public void remember(String name, BackupPage page) {
    CollectionEntry entry = catalogClient.catalog().current(name, Deadlines.standard()).entry();
    if (entry.source() == null) return;
    catalogClient.requireSecondLevel("A restore");
    Map<Integer, SourceCommand.Remember> byShard = new TreeMap<>();
    IntFunction<SourceCommand.Remember> to =
        shard ->
            byShard.computeIfAbsent(
                shard,
                none ->
                    new SourceCommand.Remember(entry.id(), new ArrayList<>(), new ArrayList<>()));
    for (BackupPage.StampedDocument each : page.documents()) {
      if (each.stamp() == null) continue;
      CollectionLayout.DocumentLocation place = entry.layout().place(each.document());
      to.apply(place.shard())
          .stamps()
          .add(new WalkCommand.Stamped(place.storedKey(), each.stamp()));
    }
    page.tombstones()
        .forEach(
            each ->
                entry.takersOf(each.id()).forEach(taker -> to.apply(taker).tombstones().add(each)));
    CommandClient commands = catalogClient.commandClient();
    List<CommandClient.Sent> sent = new ArrayList<>();
    byShard.forEach((shard, command) -> sent.add(commands.send(shard, command)));
    for (SourceCommand.Bequeath each : page.bequests()) {
      DocumentValidator.check(each.document());
      byte[] key = KeyPrefix.BEQUEST.key(entry.lineage()).bytes(each.key()).build();
      sent.add(
          commands.send(
              CarriedColumns.shardOf(entry, key),
              new SourceCommand.Bequeath(entry.id(), key, each.document())));
    }
    Deadline deadline = Deadlines.standard();
    sent.forEach(each -> each.mark(deadline));
  }

  /** Reads a part of a backup. The bytes come from a client, so they are checked first. */
  public static <T extends Record> T decode(byte[] bytes, Class<T> type) {
    try {
      DocumentValidator.check(Arrays.copyOfRange(bytes, Math.min(1, bytes.length), bytes.length));
      return RecordCodec.decode(bytes, type);
    } catch (Refusal | UnreadableFormat damaged) {
      throw new Refusal(
          ErrorCode.BAD_BACKUP, "This part of the backup is damaged, or a newer release wrote it.");
    }
  }

  @Override
  public void close() {
    snapshots.close();
  }
}
