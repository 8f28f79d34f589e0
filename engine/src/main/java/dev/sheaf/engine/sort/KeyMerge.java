package dev.sheaf.engine.sort;

import dev.sheaf.engine.Source;
import java.util.Arrays;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Merges sources that are each in key order. Equal keys come in no particular order. */
public final class KeyMerge<T> implements Source<T> {
  private record Head<T>(byte[] key, T item, Source<T> rest) {}

  private final Function<T, byte[]> keyOf;
  private final PriorityQueue<Head<T>> heads =
      new PriorityQueue<>((left, right) -> Arrays.compareUnsigned(left.key(), right.key()));

  /** The sources that owe a head, which are pulled only once another item is wanted. */
  private List<Source<T>> owing;

  private KeyMerge(List<Source<T>> parts, Function<T, byte[]> keyOf) {
    this.owing = parts;
    this.keyOf = keyOf;
  }

  public static <T> Source<T> of(List<Source<T>> parts, Function<T, byte[]> keyOf) {
    return parts.size() == 1 ? parts.get(0) : new KeyMerge<>(parts, keyOf);
  }

  @Override
  public @Nullable T next() {
    for (Source<T> part : owing) {
      T item = part.next();
      if (item != null) heads.add(new Head<>(keyOf.apply(item), item, part));
    }
    Head<T> least = heads.poll();
    if (least == null) return null;
    owing = List.of(least.rest());
    return least.item();
  }
}
