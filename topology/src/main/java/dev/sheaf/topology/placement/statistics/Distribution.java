package dev.sheaf.topology.placement.statistics;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.ChunkMap.Chunk;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.store.DataSize;
import dev.sheaf.topology.traffic.Fraction;
import dev.sheaf.topology.traffic.KeyCount;
import dev.sheaf.topology.traffic.KeyTrend;
import dev.sheaf.topology.traffic.RecentActivity;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How a collection's data and traffic lie over the shards, and what is wrong with that. */
public record Distribution(
    List<ShardLoad> shards, List<KeyCount.KeyShare> hotKeys, List<Warning> warnings) {
  public record ShardLoad(
      int id,
      long documents,
      long bytes,
      int chunks,
      double readsPerSecond,
      double writesPerSecond) {}

  public record Warning(String code, String detail) {}

  private static final int MAX_LISTED = 10;
  private static final double HOT_SHARE = 0.01;

  /** Below this, every key of a quiet collection would be hot. */
  private static final int HOT_REQUESTS = 10;

  private static final double NEARLY_ALL = 0.8;

  private static final double LOPSIDED_SHARE = 0.9;

  // A collection below both of these is no burden to one shard, and may be uneven by chance.
  private static final long LOPSIDED_DOCUMENTS = 5_000;
  private static final long LOPSIDED_BYTES = 64 << 20;

  /** {@code activities} has one for each shard of the cluster. */
  static Distribution of(
      CollectionEntry entry,
      int openShards,
      CollectionChunkSizes sizes,
      List<RecentActivity> activities) {
    CollectionLayout layout = entry.layout();
    List<Chunk> chunks = layout.chunks().chunks();
    Map<Integer, List<CollectionChunkSizes.Measure>> owned =
        sizes.chunks().stream()
            .collect(Collectors.groupingBy(it -> chunks.get(it.chunk()).shard()));
    List<ShardLoad> shards = new ArrayList<>();
    for (int shard = 0; shard < activities.size(); shard++) {
      shards.add(loadOf(shard, owned.getOrDefault(shard, List.of()), activities.get(shard)));
    }
    // Zones put documents on few shards on purpose.
    boolean couldSpread = layout.key().sharded() && openShards > 1 && entry.zones().isEmpty();
    return new Distribution(
        shards,
        hotKeys(layout, activities),
        Stream.of(
                rising(layout, activities),
                jumbos(sizes),
                couldSpread ? lopsided(layout, shards) : Stream.<Warning>empty())
            .flatMap(warnings -> warnings)
            .toList());
  }

  private static Stream<Warning> lopsided(CollectionLayout layout, List<ShardLoad> shards) {
    long bytes = shards.stream().mapToLong(ShardLoad::bytes).sum();
    long documents = shards.stream().mapToLong(ShardLoad::documents).sum();
    ShardLoad largest = Collections.max(shards, Comparator.comparingLong(ShardLoad::bytes));
    if ((documents < LOPSIDED_DOCUMENTS && bytes < LOPSIDED_BYTES)
        || largest.bytes() < LOPSIDED_SHARE * bytes) {
      return Stream.empty();
    }
    String cause =
        layout.key().leadsWithHash()
            ? "Most documents probably have the same '%s', or lack it. Analyze another key, and reshard."
            : "The balancer spreads ranges of '%s' only as their chunks fill. To spread them now, reshard, even to the same key.";
    return Stream.of(
        new Warning(
            "lopsided",
            "Shard %d holds %d%% of the collection, so the other shards hardly share its work. %s"
                .formatted(
                    largest.id(),
                    100 * largest.bytes() / bytes,
                    cause.formatted(layout.key().pattern().field(0).path()))));
  }

  private static ShardLoad loadOf(
      int shard, List<CollectionChunkSizes.Measure> chunks, RecentActivity activity) {
    DataSize size =
        chunks.stream()
            .map(CollectionChunkSizes.Measure::size)
            .reduce(DataSize.NONE, DataSize::plus);
    return new ShardLoad(
        shard,
        size.documents(),
        size.bytes(),
        chunks.size(),
        rounded(activity.readsPerSecond()),
        rounded(activity.writesPerSecond()));
  }

  private static double rounded(double rate) {
    return Math.round(rate * 100) / 100.0;
  }

  private static List<KeyCount.KeyShare> hotKeys(
      CollectionLayout layout, List<RecentActivity> activities) {
    if (!layout.key().sharded()) return List.of();
    long requests = activities.stream().mapToLong(RecentActivity::requests).sum();
    return KeyCount.top(activities.stream().flatMap(it -> it.keys().stream()), MAX_LISTED).stream()
        .filter(key -> key.count() >= Math.max(HOT_REQUESTS, HOT_SHARE * requests))
        .map(key -> key.shareOf(requests))
        .toList();
  }

  private static Stream<Warning> rising(CollectionLayout layout, List<RecentActivity> activities) {
    if (!layout.key().sharded() || layout.key().leadsWithHash()) return Stream.empty();
    Fraction atEnd =
        activities.stream().map(RecentActivity::insertsAtEnd).reduce(Fraction.NONE, Fraction::plus);
    KeyTrend trend =
        activities.stream().map(RecentActivity::trend).reduce(KeyTrend.NONE, KeyTrend::plus);
    if (atEnd.value() < NEARLY_ALL || trend.overall() <= 0) return Stream.empty();
    List<Chunk> chunks = layout.chunks().chunks();
    return Stream.of(
        new Warning(
            "rising_key",
            ("'%s' rises with time, so inserts all go to the last chunk, now on shard %d. More"
                    + " shards will not make them faster. Reshard with the field hashed, or behind"
                    + " one whose values are spread out.")
                .formatted(
                    layout.key().pattern().field(0).path(),
                    chunks.get(chunks.size() - 1).shard())));
  }

  private static Stream<Warning> jumbos(CollectionChunkSizes sizes) {
    return sizes.chunks().stream()
        .filter(chunk -> chunk.jumbo() != null)
        .sorted(Comparator.comparingLong(chunk -> -chunk.size().bytes()))
        .limit(MAX_LISTED)
        .map(
            chunk ->
                new Warning(
                    "jumbo_chunk",
                    ("The key %s alone holds %d bytes, and no split can part one key's documents."
                            + " Reshard with one more field in the key, such as _id.")
                        .formatted(
                            Excerpt.of(requireNonNull(chunk.jumbo())), chunk.size().bytes())));
  }
}
