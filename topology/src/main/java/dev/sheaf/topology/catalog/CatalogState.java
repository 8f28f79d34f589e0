package dev.sheaf.topology.catalog;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.ChunkMap;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.SchemaCommand;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.metadata.CollectionDefinitions;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.TableTruncation;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.CommandFault;
import dev.sheaf.topology.store.KeyExpiry;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.codecs.pojo.annotations.BsonProperty;

/**
 * The catalog's collections and cluster plan. A change is sent to the shards in the transaction
 * that records it. So a router that learns of the change can only write behind it in a shard's log.
 */
public final class CatalogState {
  public static final byte[] PLAN = KeyPrefix.PLAN.key().build();
  private static final byte[] COLLECTIONS_MADE = KeyPrefix.COUNTERS.key(0).build();

  /**
   * How long a replaced layout is kept. It outlives an idempotency key, because a retry is routed
   * by the layout of its first try.
   */
  private static final Duration FORMER_KEPT = Duration.ofHours(25);

  private static final long MAX_BYTES_ON_ALL_SHARDS = 128 << 20;

  /** The stored form of a layout that was replaced. */
  public record Former(@BsonProperty("layout") CollectionLayout layout) {}

  private final MachineState state;
  private final Outbox outbox;
  private final KeyExpiry expiry;

  CatalogState(MachineState state, Outbox outbox, KeyExpiry expiry) {
    this.state = state;
    this.outbox = outbox;
    this.expiry = expiry;
  }

  public static byte[] formerKey(int collection, long version) {
    return KeyPrefix.FORMER.key(collection).unsigned(version, Long.BYTES).build();
  }

  ClusterPlan plan() {
    return state.read(PLAN, ClusterPlan.class).orElseThrow();
  }

  void publish(ClusterPlan plan) {
    state.write(PLAN, plan);
  }

  /** All collections in the order of their ids, including the hidden successors of reshards. */
  List<CollectionEntry> entries() {
    return entriesThat(entry -> true);
  }

  private List<CollectionEntry> entriesThat(Predicate<CollectionEntry> fit) {
    return state.collections().values().stream()
        .map(CollectionMetadata::entry)
        .filter(fit)
        .sorted(Comparator.comparingInt(CollectionEntry::id))
        .toList();
  }

  List<CollectionEntry> membersOf(String group) {
    return entriesThat(entry -> entry.group().equals(group));
  }

  /** The collections that take part in the operation's copy. */
  List<CollectionEntry> transferredBy(String operation) {
    return entriesThat(entry -> entry.isTransferredBy(operation));
  }

  CollectionEntry entry(int id) {
    return requireNonNull(state.collection(id)).entry();
  }

  Optional<CollectionEntry> find(String name) {
    return entriesThat(entry -> entry.name().equals(name) && !entry.isSuccessor()).stream()
        .findAny();
  }

  Optional<CollectionEntry> findView(int id) {
    return Optional.ofNullable(state.collection(id))
        .map(CollectionMetadata::entry)
        .filter(entry -> entry.view() != null);
  }

  CollectionEntry named(String name) {
    return find(name).orElseThrow(() -> CollectionEntry.notFound(name));
  }

  /**
   * Builds, but does not store, the entry of a new collection, with its group's chunk map. Refuses
   * a bad definition.
   */
  CollectionEntry draft(String name, BsonDocument definition) {
    int id = Math.toIntExact(state.number(COLLECTIONS_MADE) + 1);
    ClusterPlan plan = plan();
    CollectionEntry entry =
        CommandFault.contain(() -> CollectionDefinitions.define(id, name, definition, plan));
    return membersOf(entry.group()).stream()
        .findAny()
        .map(member -> entry.withChunks(member.layout().chunks()))
        .orElse(entry);
  }

  /**
   * Refuses to let the catalog grow too large. One command may send every entry to every shard, and
   * that must fit in one transaction.
   */
  void checkRoom(long moreBytes, int shards) {
    long bytes = moreBytes;
    KeyRange all = KeyPrefix.COLLECTION.whole();
    try (KeyValueIterator entries = state.scan(all.from(), all.to(), false)) {
      while (entries.next()) bytes += entries.value().length;
    }
    if (bytes * shards <= MAX_BYTES_ON_ALL_SHARDS) return;
    throw new Refusal(
        ErrorCode.CATALOG_FULL,
        "With %d shards, all collections' definitions and chunk maps may take %d KiB together. Drop collections, or merge chunks."
            .formatted(shards, (MAX_BYTES_ON_ALL_SHARDS / shards) >> 10));
  }

  void add(CollectionEntry drafted) {
    state.write(COLLECTIONS_MADE, new MachineState.StoredCount(drafted.id()));
    publish(drafted);
  }

  void publish(CollectionEntry entry) {
    note(entry);
    tellShards(new SchemaCommand.Define(entry));
  }

  /** Stores the entry without telling the shards, which get the change with the next publish. */
  void note(CollectionEntry entry) {
    state.write(KeyPrefix.COLLECTION.key(entry.id()).build(), entry);
  }

  /** Publishes a new chunk map for the collection's whole group. No key may change its shard. */
  void publishChunks(CollectionEntry entry, ChunkMap chunks) {
    List<CollectionEntry> members = membersOf(entry.group());
    long growth =
        (long) RecordCodec.encode(entry.withChunks(chunks)).length
            - RecordCodec.encode(entry).length;
    if (growth > 0) checkRoom(growth * members.size(), plan().shards());
    members.forEach(member -> publish(member.withChunks(chunks)));
  }

  /**
   * Keeps the current layout for retries. Call it before the collection's documents change shards.
   */
  void keepFormer(CollectionEntry entry, long time) {
    byte[] key = formerKey(entry.id(), entry.layout().chunks().version());
    state.write(key, new Former(entry.queryable()));
    expiry.schedule(key, time + FORMER_KEPT.toMillis());
  }

  void countSkipped(int view, long more) {
    if (state.collection(view) == null) return;
    byte[] key = KeyPrefix.SKIPPED.key(view).build();
    state.write(key, new MachineState.StoredCount(state.number(key) + more));
  }

  void noteTruncation(int collection, TableTruncation truncation) {
    CollectionMetadata metadata = state.collection(collection);
    if (metadata == null) throw WriteCommand.Target.outdated();
    TableTruncation last = metadata.entry().flows().truncation();
    if (last == null || !last.outdates(truncation)) {
      publish(metadata.entry().withTruncation(truncation));
    }
  }

  /** Gives the collection, unless the report is of an earlier pass or a repeat. */
  Optional<CollectionEntry> noteCaughtUp(CatalogCommand.CaughtUp report) {
    CollectionMetadata metadata = state.collection(report.collection());
    if (metadata == null
        || metadata.entry().reading().startedAt() != report.startedAt()
        || metadata.entry().reading().backlog().isEmpty()) {
      return Optional.empty();
    }
    note(metadata.entry().with(metadata.entry().flows().withoutBacklog()));
    return Optional.of(metadata.entry());
  }

  void remove(CollectionEntry entry, boolean succeeded) {
    Stream.of(KeyPrefix.ROUNDS, KeyPrefix.SKIPPED)
        .forEach(space -> forget(space.key(entry.id()).build()));
    if (!succeeded) forget(RekeyRoundRules.keyOf(entry.lineage()));
    state.delete(KeyPrefix.COLLECTION.key(entry.id()).build());
    tellShards(new SchemaCommand.Drop(entry.id(), succeeded));
  }

  private void forget(byte[] key) {
    if (state.get(key) != null) state.delete(key);
  }

  /** Tells a new shard of every collection. */
  void enlist(int shard, String operation) {
    entries().forEach(entry -> outbox.send(shard, new SchemaCommand.Define(entry)));
    outbox.send(shard, new SchemaCommand.Enlist(operation));
  }

  private void tellShards(Command command) {
    plan().allShards().forEach(shard -> outbox.send(shard, command));
  }
}
