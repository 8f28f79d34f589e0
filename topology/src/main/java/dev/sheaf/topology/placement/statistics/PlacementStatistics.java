package dev.sheaf.topology.placement.statistics;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.peer.PeerHandler;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.cluster.ShardCall;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.store.ChunkSizes.SizedSnapshot;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.DataSize;
import dev.sheaf.topology.streams.ActiveShards;
import dev.sheaf.topology.traffic.RecentActivity;
import dev.sheaf.topology.traffic.TrafficMeter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.bson.BsonDocument;

/** Finds how large and how busy a collection's chunks and shards are. */
public final class PlacementStatistics {
  /** An owner answers after about this, so that a request's deadline is looked at in between. */
  private static final long SCAN_MILLIS = 1_000;

  private final CatalogFollower catalog;
  private final ActiveShards local;
  private final ShardCall<CollectionChunkSizes.SizesRequest, CollectionChunkSizes> chunkSizes;
  private final ShardCall<SplitPoints.SplitRequest, SplitPoints> splitPoints;
  private final ShardCall<CollectionRef, RecentActivity> activities;

  public PlacementStatistics(CatalogFollower catalog, ShardCall.Coverage coverage) {
    this.catalog = catalog;
    this.local = coverage.local();
    chunkSizes =
        new ShardCall<>(
            coverage,
            "census",
            CollectionChunkSizes.SizesRequest.class,
            CollectionChunkSizes.class,
            (shard, question, asker) -> CollectionChunkSizes.take(shard, question));
    splitPoints =
        new ShardCall<>(
            coverage,
            "split-points",
            SplitPoints.SplitRequest.class,
            SplitPoints.class,
            (shard, question, asker) -> SplitPoints.find(shard, question));
    activities =
        new ShardCall<>(
            coverage,
            "activity",
            CollectionRef.class,
            RecentActivity.class,
            (shard, about, asker) ->
                local.traffic().meter(shard.shard(), about.collection()).activity());
  }

  /** From now on, the traffic of a collection is forgotten when it goes. */
  public void start() {
    catalog.onChange(
        () ->
            local
                .traffic()
                .retain(
                    catalog.known().collections().values().stream()
                        .map(CollectionMetadata::id)
                        .collect(Collectors.toSet())));
  }

  public Map<String, PeerHandler> peerHandlers() {
    return ShardCall.handlers(chunkSizes, splitPoints, activities);
  }

  public List<ChunkDescription> chunks(String name) {
    Deadline deadline = Deadlines.standard();
    return CollectionRef.inquire(
        catalog,
        name,
        deadline,
        entry -> ChunkDescription.allOf(entry, measureAll(entry, deadline)));
  }

  public Distribution distribution(String name) {
    Deadline deadline = Deadlines.standard();
    return CollectionRef.inquire(
        catalog,
        name,
        deadline,
        entry -> {
          CollectionChunkSizes sizes = measureAll(entry, deadline);
          CollectionRef subject = CollectionRef.of(entry.layout());
          // All shards, since one that has lost its chunks still knows what was hot on it.
          List<RecentActivity> shards =
              catalog.plan().allShards().stream()
                  .map(shard -> activities.ask(shard, subject, deadline))
                  .toList();
          return Distribution.of(entry, catalog.plan().openShards().size(), sizes, shards);
        });
  }

  private CollectionChunkSizes measureAll(CollectionEntry entry, Deadline deadline) {
    long chunkBytes = catalog.plan(deadline).balancing().chunkBytes();
    do {
      CollectionChunkSizes sizes = measureChunks(entry.layout(), chunkBytes, SCAN_MILLIS, deadline);
      if (sizes.complete()) return sizes;
    } while (!deadline.passed());
    throw new Refusal(
        ErrorCode.CHUNKS_BEING_MEASURED,
        "The chunks are still being measured, which is done once after a restart. Ask again: the"
            + " work so far is kept.");
  }

  /** Each shard spends about {@code scanMillis} at most on chunks whose size it does not know. */
  public CollectionChunkSizes measureChunks(
      CollectionLayout layout, long chunkBytes, long scanMillis, Deadline deadline) {
    CollectionChunkSizes.SizesRequest question =
        new CollectionChunkSizes.SizesRequest(CollectionRef.of(layout), chunkBytes, scanMillis);
    List<CollectionChunkSizes> parts =
        layout.chunks().shards().stream()
            .map(shard -> chunkSizes.ask(shard, question, deadline))
            .toList();
    return CollectionChunkSizes.join(parts, layout.chunks().chunks().size());
  }

  /** For chunks that the shard owns, by their positions. */
  public List<BsonDocument> splitPoints(
      CollectionLayout layout,
      int shard,
      List<Integer> chunks,
      long chunkBytes,
      Deadline deadline) {
    var question = new SplitPoints.SplitRequest(CollectionRef.of(layout), chunks, chunkBytes);
    return splitPoints.ask(shard, question, deadline).bounds();
  }

  /** Of the shards that are served here. It asks nothing of peers or of Kafka. */
  public List<ShardUsage> local() {
    List<ShardUsage> usages = new ArrayList<>();
    for (int shard : local.served()) {
      if (shard != TopicNames.CATALOG) usages.addAll(usagesOf(shard));
    }
    return usages;
  }

  private List<ShardUsage> usagesOf(int shard) {
    List<ShardUsage> usages = new ArrayList<>();
    try (SizedSnapshot snapshot = local.peek(shard)) {
      for (CollectionMetadata metadata : catalog.known().collections().values()) {
        DataSize size = DataSize.held(snapshot.store(), metadata.id());
        TrafficMeter meter = local.traffic().meter(shard, metadata.id());
        String name = metadata.layout().name();
        usages.add(
            new ShardUsage(
                shard, name, meter.reads(), meter.writes(), size.documents(), size.bytes()));
      }
      return usages;
    } catch (ShardLost elsewhere) {
      return List.of();
    }
  }

  /**
   * The traffic and size of one collection on one of this instance's shards. Reads and written
   * documents are counted since this instance started. While a chunk moves, its documents count on
   * both shards.
   */
  public record ShardUsage(
      int shard, String collection, long reads, long writes, long documents, long bytes) {}
}
