package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.SinkValues;
import dev.sheaf.engine.vector.Vector;
import dev.sheaf.engine.vector.VectorOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;

/**
 * The accumulators that keep some of their values in an array, such as {@code $push} and {@code
 * $topN}. Each value has a key that ranks it, so that the best of a whole group are among the best
 * of its parts.
 */
final class ListAccumulator implements Accumulator {
  private static final int GROUP_OVERHEAD_BYTES = 96;

  /**
   * How many copies of a kept value are charged, since it is decoded and written again at the end.
   */
  private static final int COPIES = 4;

  private static final int DECODED_OVERHEAD_BYTES = 64;

  /** A kept value, with its key and that key's prefix, of which the lesser is the better. */
  private record RankedValue(long prefix, byte[] key, byte[] value) {}

  private final ValueSelection selection;
  private final IntToLongFunction countOfGroup;
  private final Deadline deadline;
  private final KeyBuilder keys = new KeyBuilder();
  private final ByteSink encoded = new ByteSink();
  private @Nullable KeptValues[] groups = {};

  /** For each group, a prefix past which no value is wanted. Most rows are turned away by it. */
  private long[] cutoffs = {};

  private long[] valuePrefixes = {};
  private long keptBytes;

  ListAccumulator(ValueSelection selection, IntToLongFunction countOfGroup, Deadline deadline) {
    this.selection = selection;
    this.countOfGroup = countOfGroup;
    this.deadline = deadline;
  }

  @Override
  public void grow(int capacity) {
    int before = cutoffs.length;
    groups = Arrays.copyOf(groups, capacity);
    cutoffs = Arrays.copyOf(cutoffs, capacity);
    Arrays.fill(cutoffs, before, capacity, Long.MAX_VALUE);
  }

  @Override
  public void add(GroupIds ids, GroupInputs.OutputInput input) {
    Vector values = input.values();
    long[] prefixes = selection.isPositional() ? input.ranks().prefixes() : prefixesOf(values);
    long flip = selection.prefersGreaterKeys() ? Long.MAX_VALUE : Long.MIN_VALUE;
    for (int i = 0; i < ids.count(); i++) {
      int group = ids.ids()[i];
      long prefix = prefixes[i] ^ flip;
      if (prefix > cutoffs[group]) continue;
      KeptValues kept = keptBy(group);
      if (!selection.takes(values.kindAt(i))) continue;
      KeyBuilder key =
          selection.isPositional()
              ? input.ranks().positionAt(i)
              : VectorOrder.appendKey(values, i, keys.truncate(0));
      if (!kept.wants(key)) continue;
      boolean isKnown = values.kindAt(i) != Vector.UNKNOWN;
      Vector source = isKnown ? values : input.byRow(i);
      int index = isKnown ? i : 0;
      if (selection.takes(source.kindAt(index))) {
        kept.add(
            new RankedValue(prefix, key.build(), source.write(index, encoded.clear()).toArray()));
      }
    }
  }

  @Override
  public void write(GroupIds ids, ByteSink out) {
    for (int i = 0; i < ids.count(); i++) {
      List<RankedValue> best = keptBy(ids.ids()[i]).trim();
      out.varying(best.size());
      for (RankedValue item : best) out.int64(item.prefix()).sized(item.key()).sized(item.value());
    }
  }

  @Override
  public void merge(GroupIds ids, ByteReader in) {
    for (int i = 0; i < ids.count(); i++) {
      KeptValues kept = keptBy(ids.ids()[i]);
      for (long left = in.varying(); left > 0; left--) {
        kept.add(new RankedValue(in.int64(), in.sized(), in.sized()));
      }
    }
  }

  @Override
  public void finish(GroupIds ids, Vector out) {
    for (int i = 0; i < ids.count(); i++) {
      List<RankedValue> best = keptBy(ids.ids()[i]).trim();
      ByteSink array = out.open(BsonType.ARRAY);
      int start = array.startDocument();
      for (int item = 0; item < best.size(); item++) {
        byte[] value =
            best.get(selection == ValueSelection.LATEST ? best.size() - 1 - item : item).value();
        array.put(value[0]).digits(item).put(0).put(value, 1, value.length);
      }
      array.endDocument(start);
      out.close(i);
    }
    out.finish();
  }

  @Override
  public long bytes() {
    return (long) (Integer.BYTES + Long.BYTES) * groups.length + keptBytes;
  }

  private long[] prefixesOf(Vector values) {
    if (valuePrefixes.length < values.count()) valuePrefixes = new long[values.count()];
    VectorOrder.prefixes(values, valuePrefixes, keys);
    // Here an array is ranked as a whole.
    for (int i = 0; values.has(Vector.ENTRY) && i < values.count(); i++) {
      if (!VectorOrder.isPlain(values, i)) {
        valuePrefixes[i] = VectorOrder.appendKey(values, i, keys.truncate(0)).wordAt(0);
      }
    }
    return valuePrefixes;
  }

  private KeptValues keptBy(int group) {
    KeptValues kept = groups[group];
    if (kept == null) {
      kept = new KeptValues(group, countOfGroup.applyAsLong(group));
      groups[group] = kept;
      keptBytes += GROUP_OVERHEAD_BYTES;
    }
    return kept;
  }

  private int compare(RankedValue left, RankedValue right) {
    if (left.prefix() != right.prefix()) return Long.compare(left.prefix(), right.prefix());
    int order = Arrays.compareUnsigned(left.key(), right.key());
    if (order != 0) return selection.prefersGreaterKeys() ? -order : order;
    return SinkValues.compareSpellings(left.value(), 0, right.value(), 0);
  }

  private static long weightOf(RankedValue item) {
    return 2L * DECODED_OVERHEAD_BYTES + item.key().length + (long) COPIES * item.value().length;
  }

  /**
   * One group's values, which are sorted and cut back whenever they are twice as many as it wants.
   */
  private final class KeptValues {
    private final int group;
    private final long count;
    private final List<RankedValue> items = new ArrayList<>(2);
    private int trimmedSize;

    KeptValues(int group, long count) {
      this.group = group;
      this.count = count;
    }

    boolean wants(KeyBuilder key) {
      if (trimmedSize < count) return true;
      byte[] last = items.get(trimmedSize - 1).key();
      int order = Arrays.compareUnsigned(key.array(), 0, key.length(), last, 0, last.length);
      return selection.prefersGreaterKeys() ? order >= 0 : order <= 0;
    }

    void add(RankedValue item) {
      items.add(item);
      keptBytes += weightOf(item);
      if (items.size() == count || items.size() / 2 >= count) trim();
    }

    /** The best values, best first. */
    List<RankedValue> trim() {
      if (items.size() == trimmedSize) return items;
      if (items.size() >= Deadline.FREE_STEPS) deadline.spend(items.size());
      items.sort(ListAccumulator.this::compare);
      while (items.size() > count) keptBytes -= weightOf(items.remove(items.size() - 1));
      trimmedSize = items.size();
      if (trimmedSize == count) cutoffs[group] = items.get(trimmedSize - 1).prefix();
      return items;
    }
  }
}
