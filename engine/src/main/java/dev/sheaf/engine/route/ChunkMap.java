package dev.sheaf.engine.route;

import static java.util.stream.Collectors.groupingBy;

import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.KeyBuilder;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonValue;

/**
 * Which shard owns each chunk key. The keys are cut into chunks at the edges of equal hash slots
 * and at split points. Neighbouring chunks of one shard form a <i>run</i>, which is all that
 * routing looks at, and all that is stored of the owners.
 */
public final class ChunkMap {
  public static final int DEFAULT_SLOTS = 1024;

  /** Keeps a map's stored form well inside one Kafka record. */
  public static final int MAX_CHUNKS = 8192;

  private static final long FIRST_EPOCH = 1;
  private static final byte[] BELOW_ALL = {};
  private static final byte[] ABOVE_ALL = {(byte) 0xFF};

  private final int slots;
  private final List<BsonDocument> splitPoints;
  private final List<Long> epochs;
  private final List<Run> runs = new ArrayList<>();
  private final Map<Integer, KeyRanges> owned = new TreeMap<>();

  private record Run(int firstChunk, KeyRange keys, int shard) {}

  private ChunkMap(
      ShardKey key,
      int slots,
      List<BsonDocument> points,
      IntUnaryOperator owner,
      List<Long> epochs) {
    NavigableMap<byte[], BsonDocument> sorted = new TreeMap<>(Arrays::compareUnsigned);
    for (BsonDocument point : points) {
      if (sorted.put(key.encodeBound(point), Documents.shallowCopy(point)) != null) {
        throw ShardKey.invalidBound(point, "is given twice. List each one once");
      }
    }
    this.slots = slots;
    this.splitPoints = List.copyOf(sorted.values());
    this.epochs = epochs;
    List<byte[]> edges = new ArrayList<>(List.of(BELOW_ALL, ABOVE_ALL));
    edges.addAll(sorted.keySet());
    for (int slot = 1; slot < slots; slot++) edges.add(startOfSlot(slot));
    edges.sort(Arrays::compareUnsigned);
    int first = 0;
    for (int next = 1; next < edges.size(); next++) {
      int shard = owner.applyAsInt(first);
      if (next < edges.size() - 1 && owner.applyAsInt(next) == shard) continue;
      runs.add(new Run(first, new KeyRange(edges.get(first), edges.get(next)), shard));
      first = next;
    }
    runs.stream()
        .collect(groupingBy(Run::shard))
        .forEach(
            (shard, its) ->
                owned.put(shard, KeyRanges.union(its.stream().map(Run::keys).toList())));
  }

  /**
   * Equal slots of the hash, one run to a shard. The deal depends on nothing but the two counts, so
   * collections that are hashed alike keep equal values on one shard.
   */
  public static ChunkMap hashed(ShardKey key, int slots, int shards) {
    return new ChunkMap(key, slots, List.of(), slot -> slot * shards / slots, firstEpochs(shards));
  }

  /** Chunks between the points, dealt in turn. With no point, the first shard has everything. */
  public static ChunkMap ranged(ShardKey key, List<BsonDocument> points, int shards, int first) {
    return new ChunkMap(key, 1, points, chunk -> (first + chunk) % shards, firstEpochs(shards));
  }

  private static List<Long> firstEpochs(int shards) {
    return Collections.nCopies(shards, FIRST_EPOCH);
  }

  private byte[] startOfSlot(int slot) {
    BigInteger offset = BigInteger.valueOf(slot).shiftLeft(64).divide(BigInteger.valueOf(slots));
    return KeyField.writeHash(new KeyBuilder(), Long.MIN_VALUE + offset.longValue()).build();
  }

  public int slots() {
    return slots;
  }

  /** In ascending order. */
  public List<BsonDocument> splitPoints() {
    return splitPoints;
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
    IntStream.Builder shards = IntStream.builder();
    for (KeyRange range : keys.list()) {
      for (int at = runAt(range.from(), 0); at < runs.size(); at++) {
        if (runs.get(at).keys().intersect(range).isEmpty()) break;
        shards.add(runs.get(at).shard());
      }
    }
    return shards.build().distinct().sorted().boxed().toList();
  }

  /** The chunk keys that a shard owns. */
  public KeyRanges ownedBy(int shard) {
    KeyRanges keys = owned.get(shard);
    return keys == null ? KeyRanges.union(List.of()) : keys;
  }

  /** A number that changes whenever the shard gains or loses a range. */
  public long epochOf(int shard) {
    return shard < epochs.size() ? epochs.get(shard) : FIRST_EPOCH;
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
    for (Run run : runs) {
      owners.add(new BsonArray(List.of(new BsonInt32(run.firstChunk), new BsonInt32(run.shard))));
    }
    return new BsonDocument("slots", new BsonInt32(slots))
        .append("points", new BsonArray(splitPoints))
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
        key,
        bson.getInt32("slots").getValue(),
        bson.getArray("points").stream().map(BsonValue::asDocument).toList(),
        chunk -> owners.floorEntry(chunk).getValue(),
        bson.getArray("epochs").stream().map(epoch -> epoch.asInt64().getValue()).toList());
  }
}
