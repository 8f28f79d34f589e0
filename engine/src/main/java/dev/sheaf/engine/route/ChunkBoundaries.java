package dev.sheaf.engine.route;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.TypeRank;
import dev.sheaf.engine.value.Values;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * The boundaries between chunks: the edges of equal hash slots, except those merged away, and split
 * points. They name no field, so collections that are hashed alike can share them.
 */
final class ChunkBoundaries {
  static final byte[] BELOW_ALL = {};
  static final byte[] ABOVE_ALL = {(byte) 0xFF};

  /** These two limits keep a stored chunk map well inside one Kafka record. */
  private static final int MAX_CHUNKS = 2 * ChunkMap.MAX_CHUNKS;

  private static final int MAX_POINT_BYTES = 1 << 20;

  /** Most collections have these, and every copy of every shard holds every collection. */
  private static final ChunkBoundaries USUAL =
      cut(ShardKey.NONE, ChunkMap.DEFAULT_SLOTS, new BitSet(), List.of());

  /** One boundary. {@code values} holds a split point, or is null for the start of a hash slot. */
  private record Cut(int slot, @Nullable BsonArray values) {}

  private final int slots;
  private final NavigableMap<byte[], Cut> cuts;
  private final List<byte[]> edges = new ArrayList<>();

  private ChunkBoundaries(int slots, NavigableMap<byte[], Cut> cuts) {
    this.slots = slots;
    this.cuts = cuts;
    edges.add(BELOW_ALL);
    edges.addAll(cuts.keySet());
    edges.add(ABOVE_ALL);
  }

  /** Refuses a split point that does not fit the shard key, or is given twice. */
  static ChunkBoundaries of(ShardKey key, int slots, BitSet merged, List<BsonDocument> points) {
    boolean isUsual = slots == ChunkMap.DEFAULT_SLOTS && merged.isEmpty() && points.isEmpty();
    return isUsual ? USUAL : cut(key, slots, merged, points);
  }

  private static ChunkBoundaries cut(
      ShardKey key, int slots, BitSet merged, List<BsonDocument> points) {
    NavigableMap<byte[], Cut> cuts = new TreeMap<>(Arrays::compareUnsigned);
    for (int slot = 1; slot < slots; slot++) {
      if (merged.get(slot)) continue;
      byte[] edge = KeyField.writeHash(new KeyBuilder(), firstHash(slot, slots)).build();
      cuts.put(edge, new Cut(slot, null));
    }
    for (BsonDocument point : points) {
      byte[] edge = edgeOf(key, point);
      if (!isEnd(edge) && cuts.put(edge, cutAt(point)) != null) {
        throw ShardKey.invalidBound(point, "is given twice. List each one once");
      }
    }
    return new ChunkBoundaries(slots, cuts);
  }

  private static Cut cutAt(BsonDocument point) {
    return new Cut(0, new BsonArray(List.copyOf(point.values())));
  }

  private static long firstHash(int slot, int slots) {
    BigInteger offset = BigInteger.valueOf(slot).shiftLeft(64).divide(BigInteger.valueOf(slots));
    return Long.MIN_VALUE + offset.longValue();
  }

  static byte[] edgeOf(ShardKey key, BsonDocument bound) {
    byte[] edge = key.encodeBound(bound);
    if (isAll(bound, TypeRank.MIN_KEY)) return BELOW_ALL;
    return isAll(bound, TypeRank.MAX_KEY) ? ABOVE_ALL : edge;
  }

  private static boolean isAll(BsonDocument bound, TypeRank rank) {
    return bound.values().stream().allMatch(value -> Values.rankOf(value) == rank);
  }

  private static boolean isEnd(byte[] edge) {
    return Arrays.equals(edge, BELOW_ALL) || Arrays.equals(edge, ABOVE_ALL);
  }

  int slots() {
    return slots;
  }

  /** All boundaries in ascending order, including both ends of the key space. */
  List<byte[]> edges() {
    return edges;
  }

  boolean isEdge(byte[] key) {
    return isEnd(key) || cuts.containsKey(key);
  }

  BsonDocument boundAt(ShardKey key, byte[] edge) {
    if (isEnd(edge)) {
      return named(key, List.of(), edge.length == 0 ? new BsonMinKey() : new BsonMaxKey());
    }
    Cut cut = requireNonNull(cuts.get(edge));
    List<BsonValue> values =
        cut.values() != null ? cut.values() : List.of(new BsonInt64(firstHash(cut.slot(), slots)));
    return named(key, values, new BsonMinKey());
  }

  private static BsonDocument named(ShardKey key, List<BsonValue> values, BsonValue rest) {
    BsonDocument bound = new BsonDocument();
    for (FieldPath path : key.pattern().paths()) {
      bound.put(path.toString(), bound.size() < values.size() ? values.get(bound.size()) : rest);
    }
    return bound;
  }

  ChunkBoundaries with(ShardKey key, List<BsonDocument> bounds) {
    NavigableMap<byte[], Cut> more = new TreeMap<>(cuts);
    for (BsonDocument bound : bounds) {
      byte[] edge = edgeOf(key, bound);
      if (!isEnd(edge)) more.putIfAbsent(edge, cutAt(bound));
    }
    ChunkBoundaries split = new ChunkBoundaries(slots, more);
    if (more.size() < MAX_CHUNKS && Documents.bytesOf(split.toBson()).length <= MAX_POINT_BYTES) {
      return split;
    }
    throw new Refusal(
        ErrorCode.TOO_MANY_CHUNKS,
        ("A collection can have %d chunks, whose bounds take %d KiB together. Merge some, or raise"
                + " the balancer's chunkBytes.")
            .formatted(MAX_CHUNKS, MAX_POINT_BYTES >> 10));
  }

  /** A copy without the boundaries inside the range. */
  ChunkBoundaries without(KeyRange range) {
    NavigableMap<byte[], Cut> fewer = new TreeMap<>(cuts);
    fewer.subMap(range.from(), false, range.to(), false).clear();
    return new ChunkBoundaries(slots, fewer);
  }

  BsonDocument toBson() {
    BitSet merged = new BitSet();
    merged.set(1, slots);
    BsonArray points = new BsonArray();
    for (Cut cut : cuts.values()) {
      if (cut.values() == null) merged.clear(cut.slot());
      else points.add(cut.values());
    }
    return new BsonDocument("slots", new BsonInt32(slots))
        .append("merged", new BsonBinary(merged.toByteArray()))
        .append("points", points);
  }

  static ChunkBoundaries fromBson(ShardKey key, BsonDocument bson) {
    return of(
        key,
        bson.getInt32("slots").getValue(),
        BitSet.valueOf(bson.getBinary("merged").getData()),
        bson.getArray("points").stream()
            .map(values -> named(key, values.asArray(), new BsonMinKey()))
            .toList());
  }
}
