package dev.sheaf.topology.traffic;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.ShardKey;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.KeyBuilder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.bson.BsonMaxKey;
import org.jspecify.annotations.Nullable;

/**
 * One shard's traffic on one collection. Every read and write is counted, but only a sample is
 * analyzed, so that the cost of each falls as the load rises.
 */
public final class TrafficMeter {
  /** Hot keys are tracked over minutes, and the shapes of reads and updates over hours. */
  private static final long HEAT_NANOS = Duration.ofMinutes(5).toNanos();

  private static final long HABIT_NANOS = Duration.ofHours(1).toNanos();

  /** Longer keys and field names are left out of the sketches, which bounds their memory. */
  private static final int MAX_KEY_BYTES = 1 << 10;

  private static final int MAX_PATH_LENGTH = 128;

  private static final int REPORTED_KEYS = 32;

  private final int shard;
  private final LongSupplier clock;
  private final SampledCounter reads;
  private final SampledCounter writes;
  private final FrequentItems<Optional<UnhashedKey>> keys;
  private final FrequentItems<ReadShape> readShapes;
  private final FrequentItems<ChangedFields> updates;
  private final InsertSample arrivals = new InsertSample();

  TrafficMeter(int shard, LongSupplier clock) {
    this.shard = shard;
    this.clock = clock;
    long now = clock.getAsLong();
    reads = new SampledCounter(now);
    writes = new SampledCounter(now);
    keys = new FrequentItems<>(HEAT_NANOS, now);
    readShapes = new FrequentItems<>(HABIT_NANOS, now);
    updates = new FrequentItems<>(HABIT_NANOS, now);
  }

  static boolean isShort(String path) {
    return path.length() <= MAX_PATH_LENGTH;
  }

  void read(CollectionLayout layout, Filter filter) {
    long weight = countRead();
    if (weight == 0) return;
    // Analyze the filter outside the lock, since a filter can be long.
    ReadShape shape = ReadShape.of(layout, filter);
    Optional<UnhashedKey> key = UnhashedKey.of(layout.key(), filter);
    synchronized (this) {
      long now = clock.getAsLong();
      // No key could target a read without a filter, such as a field survey, so it speaks for none.
      if (!filter.equals(Filter.all())) readShapes.add(shape, weight, now);
      countKey(key, weight, now);
    }
  }

  private synchronized long countRead() {
    return reads.count(clock.getAsLong());
  }

  synchronized void write(
      CollectionLayout layout, KeyValues store, byte[] storedKey, byte @Nullable [] fresh) {
    long now = clock.getAsLong();
    long weight = writes.count(now);
    boolean isPicked = arrivals.picksNext();
    if (weight == 0 && !isPicked) return;
    byte[] old = store.get(storedKey);
    if (isPicked && old == null && fresh != null) {
      boolean atEnd = layout.chunks().shardOf(KeyBuilder.encode(new BsonMaxKey()), 0) == shard;
      arrivals.add(new InsertSample.Arrival(storedKey, now, atEnd));
    }
    byte[] document = fresh != null ? fresh : old;
    if (weight == 0 || document == null) return;
    countKey(Optional.of(UnhashedKey.of(layout.key(), document)), weight, now);
    if (old != null && fresh != null) updates.add(ChangedFields.between(old, fresh), weight, now);
  }

  private void countKey(Optional<UnhashedKey> key, long weight, long now) {
    keys.add(key.filter(it -> it.bytes() <= MAX_KEY_BYTES), weight, now);
  }

  /** Reads since this instance started. */
  public synchronized long reads() {
    return reads.total();
  }

  /** Documents written since this instance started. */
  public synchronized long writes() {
    return writes.total();
  }

  public synchronized RecentActivity activity() {
    long now = clock.getAsLong();
    List<KeyCount> counted = new ArrayList<>();
    keys.counts(now)
        .forEach(
            (key, count) -> key.ifPresent(it -> counted.add(new KeyCount(it.values(), count))));
    List<InsertSample.Arrival> lately =
        arrivals.samples().stream().filter(it -> now - it.nanos() < 2 * HEAT_NANOS).toList();
    List<byte[]> atEnd =
        lately.stream()
            .filter(InsertSample.Arrival::atEnd)
            .map(InsertSample.Arrival::storedKey)
            .toList();
    double stride = arrivals.stride();
    return new RecentActivity(
        reads.perSecond(now),
        writes.perSecond(now),
        keys.total(now),
        KeyCount.top(counted.stream(), REPORTED_KEYS),
        new Fraction(stride * atEnd.size(), stride * lately.size()),
        KeyTrend.of(atEnd));
  }

  /**
   * The share of recent reads that the candidate key would have targeted. A read of several shards
   * counts here only in part, so that the shards' figures add up.
   */
  public synchronized Fraction targetedBy(ShardKey candidate) {
    Fraction targeted = Fraction.NONE;
    for (Map.Entry<ReadShape, Long> shape : readShapes.counts(clock.getAsLong()).entrySet()) {
      double part = (double) shape.getValue() / shape.getKey().shards();
      boolean narrows = shape.getKey().narrowed().contains(candidate.pattern().field(0));
      targeted = targeted.plus(new Fraction(narrows ? part : 0, part));
    }
    return targeted;
  }

  /** The share of recent updates that changed the candidate key's value. */
  public synchronized Fraction changesTo(ShardKey candidate) {
    Fraction changes = Fraction.NONE;
    for (Map.Entry<ChangedFields, Long> update : updates.counts(clock.getAsLong()).entrySet()) {
      double count = update.getValue();
      changes = changes.plus(new Fraction(update.getKey().touch(candidate) ? count : 0, count));
    }
    return changes;
  }

  /** The stored keys of a sample of inserts, the oldest first. */
  public synchronized List<byte[]> arrivals() {
    return arrivals.samples().stream().map(InsertSample.Arrival::storedKey).toList();
  }
}
