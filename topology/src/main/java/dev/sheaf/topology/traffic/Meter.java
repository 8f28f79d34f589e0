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
 * One shard's traffic on one collection. Every event is counted, and only a sample is looked at, so
 * that the cost for each falls as the load rises.
 */
public final class Meter {
  /** What is hot is a matter of minutes; how a collection is used, of hours. */
  private static final long HEAT_NANOS = Duration.ofMinutes(5).toNanos();

  private static final long HABIT_NANOS = Duration.ofHours(1).toNanos();

  /** Longer keys and field names are left out of the sketches, which bounds their memory. */
  private static final int MAX_KEY_BYTES = 1 << 10;

  private static final int MAX_PATH_LENGTH = 128;

  private static final int REPORTED_KEYS = 32;

  private final int shard;
  private final LongSupplier clock;
  private final Pulse reads;
  private final Pulse writes;
  private final Frequent<Optional<RealKey>> keys;
  private final Frequent<ReadShape> readShapes;
  private final Frequent<ChangedFields> updates;
  private final Arrivals arrivals = new Arrivals();

  Meter(int shard, LongSupplier clock) {
    this.shard = shard;
    this.clock = clock;
    long now = clock.getAsLong();
    reads = new Pulse(now);
    writes = new Pulse(now);
    keys = new Frequent<>(HEAT_NANOS, now);
    readShapes = new Frequent<>(HABIT_NANOS, now);
    updates = new Frequent<>(HABIT_NANOS, now);
  }

  static boolean isShort(String path) {
    return path.length() <= MAX_PATH_LENGTH;
  }

  void read(CollectionLayout layout, Filter filter) {
    long weight = countRead();
    if (weight == 0) return;
    // Outside the lock, since a filter can be long.
    ReadShape shape = ReadShape.of(layout, filter);
    Optional<RealKey> key = RealKey.of(layout.key(), filter);
    synchronized (this) {
      long now = clock.getAsLong();
      readShapes.add(shape, weight, now);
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
      arrivals.add(new Arrivals.Arrival(storedKey, now, atEnd));
    }
    byte[] document = fresh != null ? fresh : old;
    if (weight == 0 || document == null) return;
    countKey(Optional.of(RealKey.of(layout.key(), document)), weight, now);
    if (old != null && fresh != null) updates.add(ChangedFields.between(old, fresh), weight, now);
  }

  private void countKey(Optional<RealKey> key, long weight, long now) {
    keys.add(key.filter(it -> it.bytes() <= MAX_KEY_BYTES), weight, now);
  }

  /** Since this instance started. */
  public synchronized long reads() {
    return reads.total();
  }

  /** Documents written since this instance started. */
  public synchronized long writes() {
    return writes.total();
  }

  public synchronized Activity activity() {
    long now = clock.getAsLong();
    List<KeyCount> counted = new ArrayList<>();
    keys.counts(now)
        .forEach(
            (key, count) -> key.ifPresent(it -> counted.add(new KeyCount(it.values(), count))));
    List<Arrivals.Arrival> lately =
        arrivals.samples().stream().filter(it -> now - it.nanos() < 2 * HEAT_NANOS).toList();
    List<byte[]> atEnd =
        lately.stream().filter(Arrivals.Arrival::atEnd).map(Arrivals.Arrival::storedKey).toList();
    double stride = arrivals.stride();
    return new Activity(
        reads.perSecond(now),
        writes.perSecond(now),
        keys.total(now),
        KeyCount.top(counted.stream(), REPORTED_KEYS),
        new Share(stride * atEnd.size(), stride * lately.size()),
        Trend.of(atEnd));
  }

  /** Of this shard's part in recent reads, those that the candidate would have targeted. */
  public synchronized Share targetedBy(ShardKey candidate) {
    Share targeted = Share.NONE;
    for (Map.Entry<ReadShape, Long> shape : readShapes.counts(clock.getAsLong()).entrySet()) {
      double part = (double) shape.getValue() / shape.getKey().shards();
      boolean narrows = shape.getKey().narrowed().contains(candidate.pattern().field(0));
      targeted = targeted.plus(new Share(narrows ? part : 0, part));
    }
    return targeted;
  }

  /** Of recent updates, those that changed the candidate's value. */
  public synchronized Share changesTo(ShardKey candidate) {
    Share changes = Share.NONE;
    for (Map.Entry<ChangedFields, Long> update : updates.counts(clock.getAsLong()).entrySet()) {
      double count = update.getValue();
      changes = changes.plus(new Share(update.getKey().touch(candidate) ? count : 0, count));
    }
    return changes;
  }

  /** The stored keys of a sample of inserts, the oldest first. */
  public synchronized List<byte[]> arrivals() {
    return arrivals.samples().stream().map(Arrivals.Arrival::storedKey).toList();
  }
}
