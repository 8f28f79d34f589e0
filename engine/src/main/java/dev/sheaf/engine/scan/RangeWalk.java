package dev.sheaf.engine.scan;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.Entries;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The store's entries in a list of ranges, with one iterator open at a time. */
final class RangeWalk implements Entries {
  private final ShardRead read;
  private final List<KeyRange> ranges;
  private final boolean backward;
  private final boolean lookups;
  private int begun;
  private @Nullable Entries open;
  private byte @Nullable [] foundKey;
  private byte @Nullable [] foundValue;

  /** Stored keys are clipped to those that the shard owns. */
  RangeWalk(ShardRead read, KeyPath path, KeyRanges ranges) {
    this.read = read;
    this.ranges = (path.keys().index() == null ? ranges.intersect(read.owned()) : ranges).list();
    this.backward = path.ordering().backward();
    this.lookups = path.isLookup();
  }

  @Override
  public boolean next() {
    while (true) {
      read.step();
      if (open != null && open.next()) return true;
      close();
      if (begun == ranges.size()) return false;
      KeyRange range = ranges.get(backward ? ranges.size() - 1 - begun : begun);
      begun++;
      if (lookups) {
        foundKey = range.from();
        foundValue = read.store().get(foundKey);
        if (foundValue != null) return true;
      } else {
        open = read.store().scan(range.from(), range.to(), backward);
      }
    }
  }

  @Override
  public byte[] key() {
    return open != null ? open.key() : requireNonNull(foundKey);
  }

  @Override
  public byte[] value() {
    return open != null ? open.value() : requireNonNull(foundValue);
  }

  @Override
  public void close() {
    if (open != null) open.close();
    open = null;
  }
}
