package dev.sheaf.engine.sort;

import dev.sheaf.engine.Source;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Merges sources that are each in key order. Equal keys come in no particular order. */
public final class KeyMerge implements Source<Keyed> {
  private record Head(Keyed item, Source<Keyed> rest) {}

  private final PriorityQueue<Head> heads =
      new PriorityQueue<>(Comparator.comparing(Head::item, Keyed.BY_KEY));

  /** The sources that owe a head, which are pulled only once another item is wanted. */
  private List<Source<Keyed>> owing;

  public KeyMerge(List<Source<Keyed>> parts) {
    owing = parts;
  }

  @Override
  public @Nullable Keyed next() {
    for (Source<Keyed> part : owing) {
      Keyed item = part.next();
      if (item != null) heads.add(new Head(item, part));
    }
    Head least = heads.poll();
    if (least == null) return null;
    owing = List.of(least.rest());
    return least.item();
  }
}
