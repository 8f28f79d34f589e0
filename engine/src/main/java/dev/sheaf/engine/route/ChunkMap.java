package dev.sheaf.engine.route;

import static java.util.stream.Collectors.groupingBy;

import dev.sheaf.engine.value.Documents;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonValue;

/**
 * Which shard owns each chunk key. Neighbouring chunks of one shard form a <i>run</i>, and both
 * routing and the stored form know owners only by run. Immutable.
 */
public final class ChunkMap {
  public static final int DEFAULT_SLOTS = 1024;

  /** The most chunks that a collection can start with. */
  public static final int MAX_CHUNKS = 8192;

  private static final long FIRST_EPOCH = 1;

  public record Chunk(KeyRange keys, int shard) {}

  private record ChunkRun(int firstChunk, KeyRange keys, int shard) {}

  private final ChunkBoundaries cuts;
  private final List<BsonDocument> splitPoints;
  private final List<Long> epochs;
  private final List<ChunkRun> runs = new ArrayList<>();
  private final Map<Integer, KeyRanges> owned = new TreeMap<>();

  private ChunkMap(
      ChunkBoundaries cuts,
      List<BsonDocument> splitPoints,
      IntUnaryOperator owner,
      List<Long> epochs) {
    this.cuts = cuts;
    this.splitPoints = splitPoints;
    this.epochs = epochs;
    List<byte[]> edges = cuts.edges();
    int first = 0;
    int shard = owner.applyAsInt(0);
    for (int next = 1; next < edges.size(); next++) {
      int nextShard = next < edges.size() - 1 ? owner.applyAsInt(next) : -1;
      if (nextShard == shard) continue;
      runs.add(new ChunkRun(first, new KeyRange(edges.get(first), edges.get(next)), shard));
      first = next;
      shard = nextShard;
    }
    runs.stream()
        .collect(groupingBy(ChunkRun::shard))
        .forEach(
            (each, its) ->
                owned.put(each, KeyRanges.union(its.stream().map(ChunkRun::keys).toList())));
  }

  /** A map of equal hash slots, with one run of neighbouring slots for each shard. */
  public static ChunkMap hashed(ShardKey key, int slots, int shards) {
    ChunkBoundaries cuts = ChunkBoundaries.of(key, slots, new BitSet(), List.of());
    return new ChunkMap(cuts, List.of(), slot -> slot * shards / slots, List.of());
  }

  /**
   * A map of the chunks between the split points, assigned round-robin. With no point, the first
   * shard has everything.
   */
  public static ChunkMap ranged(ShardKey key, List<BsonDocument> points, int shards, int first) {
    ChunkBoundaries cuts = ChunkBoundaries.of(key, 1, new BitSet(), points);
    List<BsonDocument> sorted =
        points.stream()
            .map(Documents::shallowCopy)
            .sorted(Comparator.comparing(key::encodeBound, Arrays::compareUnsigned))
            .toList();
    return new ChunkMap(cuts, sorted, chunk -> (first + chunk) % shards, List.of());
  }

  /** A copy in which the chunks of shard {@code i} belong to {@code shards.get(i)}. */
  public ChunkMap dealtOver(List<Integer> shards) {
    return new ChunkMap(cuts, splitPoints, chunk -> shards.get(ownerIn(cuts, chunk)), epochs);
  }

  /** The number of hash slots that the collection started with. */
  public int slots() {
    return cuts.slots();
  }

  /** The split points that the collection started with, in ascending order. */
  public List<BsonDocument> splitPoints() {
    return splitPoints;
  }

  /** All chunks, in key order. */
  public List<Chunk> chunks() {
    List<byte[]> edges = cuts.edges();
    return IntStream.range(0, edges.size() - 1)
        .mapToObj(
            at -> new Chunk(new KeyRange(edges.get(at), edges.get(at + 1)), ownerIn(cuts, at)))
        .toList();
  }

  /**
   * Encodes a bound as a chunk key, the reverse of {@link #boundAt}. Refuses a bound that does not
   * fit the shard key.
   */
  public static byte[] edgeOf(ShardKey key, BsonDocument bound) {
    return ChunkBoundaries.edgeOf(key, bound);
  }

  /** Whether a chunk starts or ends at this key. */
  public boolean isEdge(byte[] key) {
    return cuts.isEdge(key);
  }

  /** A chunk boundary as clients see it. A hashed field shows its hash. */
  public BsonDocument boundAt(ShardKey key, byte[] edge) {
    return cuts.boundAt(key, edge);
  }

  /** A copy that is also split at each of the bounds. Refuses too many chunks. */
  public ChunkMap split(ShardKey key, List<BsonDocument> bounds) {
    return recut(cuts.with(key, bounds));
  }

  /** A copy with the range merged into one chunk. The range must be whole chunks of one shard. */
  public ChunkMap merge(KeyRange range) {
    return recut(cuts.without(range));
  }

  private ChunkMap recut(ChunkBoundaries changed) {
    return new ChunkMap(changed, splitPoints, chunk -> ownerIn(changed, chunk), epochs);
  }

  private int ownerIn(ChunkBoundaries some, int chunk) {
    return shardOf(some.edges().get(chunk), 0);
  }

  /** A copy that gives these whole chunks to the shard. The old and new owners get a new epoch. */
  public ChunkMap withOwner(KeyRanges keys, int shard) {
    Set<Integer> changed = new TreeSet<>(shardsOf(keys));
    changed.add(shard);
    int count = Math.max(epochs.size(), Collections.max(changed) + 1);
    List<Long> next =
        IntStream.range(0, count)
            .mapToObj(each -> epochOf(each) + (changed.contains(each) ? 1 : 0))
            .toList();
    IntUnaryOperator owner =
        chunk -> keys.contains(cuts.edges().get(chunk)) ? shard : ownerIn(cuts, chunk);
    return new ChunkMap(cuts, splitPoints, owner, next);
  }

  /** The owner of the chunk key that starts at {@code start}. What follows it does not matter. */
  public int shardOf(byte[] key, int start) {
    return runs.get(runAt(key, start)).shard();
  }

  /** The shards that own anything, in ascending order. */
  public List<Integer> shards() {
    return List.copyOf(owned.keySet());
  }

  /** The owners of these chunk keys, in ascending order. */
  public List<Integer> shardsOf(KeyRanges keys) {
    BitSet shards = new BitSet();
    for (KeyRange range : keys.list()) {
      for (int at = runAt(range.from(), 0); at < runs.size(); at++) {
        if (Arrays.compareUnsigned(runs.get(at).keys().from(), range.to()) >= 0) break;
        shards.set(runs.get(at).shard());
      }
    }
    return shards.stream().boxed().toList();
  }

  /** The chunk keys that a shard owns. */
  public KeyRanges ownedBy(int shard) {
    KeyRanges keys = owned.get(shard);
    return keys == null ? KeyRanges.union(List.of()) : keys;
  }

  /** The shard's ownership epoch, which changes whenever the shard gains or loses a range. */
  public long epochOf(int shard) {
    return shard < epochs.size() ? epochs.get(shard) : FIRST_EPOCH;
  }

  /** A number that rises whenever any range changes its owner. */
  public long version() {
    long version = 0;
    for (long epoch : epochs) version += epoch - FIRST_EPOCH;
    return version;
  }

  private int runAt(byte[] key, int start) {
    int low = 0;
    int high = runs.size() - 1;
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      byte[] from = runs.get(middle).keys().from();
      if (Arrays.compareUnsigned(from, 0, from.length, key, start, key.length) <= 0) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** The stored form, which is versioned as part of its collection's. */
  public BsonDocument toBson() {
    BsonArray owners = new BsonArray();
    for (ChunkRun run : runs) {
      owners.add(new BsonArray(List.of(new BsonInt32(run.firstChunk), new BsonInt32(run.shard))));
    }
    return cuts.toBson()
        .append("splitPoints", new BsonArray(splitPoints))
        .append("runs", owners)
        .append("epochs", new BsonArray(epochs.stream().map(BsonInt64::new).toList()));
  }

  public static ChunkMap fromBson(ShardKey key, BsonDocument bson) {
    NavigableMap<Integer, Integer> owners = new TreeMap<>();
    for (BsonValue run : bson.getArray("runs")) {
      BsonArray pair = run.asArray();
      owners.put(pair.get(0).asInt32().getValue(), pair.get(1).asInt32().getValue());
    }
    return new ChunkMap(
        ChunkBoundaries.fromBson(key, bson),
        bson.getArray("splitPoints").stream().map(BsonValue::asDocument).toList(),
        chunk -> owners.floorEntry(chunk).getValue(),
        bson.getArray("epochs").stream().map(epoch -> epoch.asInt64().getValue()).toList());
  }

  /** Whether the other map gives the shard the very same keys. */
  public boolean givesSame(int shard, ChunkMap other) {
    List<KeyRange> mine = ownedBy(shard).list();
    List<KeyRange> theirs = other.ownedBy(shard).list();
    return mine.size() == theirs.size()
        && IntStream.range(0, mine.size())
            .allMatch(
                at ->
                    Arrays.equals(mine.get(at).from(), theirs.get(at).from())
                        && Arrays.equals(mine.get(at).to(), theirs.get(at).to()));
  }
}
