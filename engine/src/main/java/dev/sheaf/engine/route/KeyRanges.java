package dev.sheaf.engine.route;

import dev.sheaf.engine.value.KeyBuilder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;

/**
 * A set of keys, as ranges in ascending order that do not overlap. Ranges that only touch stay
 * apart, so that single values can still be told from spans.
 */
public final class KeyRanges {
  private static final Comparator<KeyRange> BY_START =
      Comparator.comparing(KeyRange::from, Arrays::compareUnsigned);

  private final List<KeyRange> ranges;

  private volatile long fingerprint;

  private KeyRanges(List<KeyRange> ranges) {
    this.ranges = ranges;
  }

  public static KeyRanges of(KeyRange range) {
    return new KeyRanges(range.isEmpty() ? List.of() : List.of(range));
  }

  /** The keys in any of these ranges, which may overlap and come in any order. */
  public static KeyRanges union(Collection<KeyRange> any) {
    List<KeyRange> sorted = new ArrayList<>(any);
    sorted.sort(BY_START);
    List<KeyRange> merged = new ArrayList<>(sorted.size());
    for (KeyRange next : sorted) {
      if (next.isEmpty()) continue;
      int last = merged.size() - 1;
      if (last < 0 || Arrays.compareUnsigned(merged.get(last).to(), next.from()) <= 0) {
        merged.add(next);
      } else if (Arrays.compareUnsigned(merged.get(last).to(), next.to()) < 0) {
        merged.set(last, new KeyRange(merged.get(last).from(), next.to()));
      }
    }
    return new KeyRanges(merged);
  }

  /** The ranges in ascending order. The list must not be changed. */
  public List<KeyRange> list() {
    return ranges;
  }

  public KeyRanges intersect(KeyRanges other) {
    if (ranges.size() > other.ranges.size()) return other.intersect(this);
    List<KeyRange> common = new ArrayList<>();
    for (KeyRange range : ranges) {
      for (int i = other.firstEndingAfter(range.from()); i < other.ranges.size(); i++) {
        KeyRange overlap = range.intersect(other.ranges.get(i));
        if (overlap.isEmpty()) break;
        common.add(overlap);
      }
    }
    return new KeyRanges(common);
  }

  /** The keys that are not in the other set. */
  public KeyRanges minus(KeyRanges other) {
    List<KeyRange> rest = new ArrayList<>();
    for (KeyRange range : ranges) {
      byte[] from = range.from();
      for (KeyRange hole : of(range).intersect(other).ranges) {
        rest.add(new KeyRange(from, hole.from()));
        from = hole.to();
      }
      rest.add(new KeyRange(from, range.to()));
    }
    return union(rest);
  }

  public boolean contains(byte[] key) {
    int at = firstEndingAfter(key);
    return at < ranges.size() && Arrays.compareUnsigned(ranges.get(at).from(), key) <= 0;
  }

  /** A hash of the ranges, which is never zero. Column segments store it. */
  public long fingerprint() {
    if (fingerprint == 0) {
      KeyBuilder all = new KeyBuilder();
      for (KeyRange range : ranges) {
        all.unsigned(range.from().length, Integer.BYTES).bytes(range.from());
        all.unsigned(range.to().length, Integer.BYTES).bytes(range.to());
      }
      fingerprint = UUID.nameUUIDFromBytes(all.build()).getLeastSignificantBits();
    }
    return fingerprint;
  }

  /** The same ranges among the keys that start with the prefix. */
  public KeyRanges under(byte[] prefix) {
    return new KeyRanges(ranges.stream().map(range -> range.under(prefix)).toList());
  }

  private int firstEndingAfter(byte[] key) {
    int low = 0;
    int high = ranges.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (Arrays.compareUnsigned(ranges.get(middle).to(), key) <= 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
