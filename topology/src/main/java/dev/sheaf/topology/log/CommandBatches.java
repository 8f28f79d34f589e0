package dev.sheaf.topology.log;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.ToLongFunction;

/** Splits a list into batches that each fit in a command and take only milliseconds to apply. */
public final class CommandBatches {
  /** A batch ends with the item that takes it past this size. */
  private static final int BYTES = 1 << 20;

  private static final int ITEMS = 2_000;

  private CommandBatches() {}

  public static <T> List<List<T>> of(List<T> items, ToLongFunction<T> bytesOf) {
    return of(items, bytesOf, (last, next) -> true);
  }

  /** The same, but a batch ends only between two items that {@code mayPart} accepts. */
  public static <T> List<List<T>> of(
      List<T> items, ToLongFunction<T> bytesOf, BiPredicate<T, T> mayPart) {
    List<List<T>> batches = new ArrayList<>();
    int start = 0;
    long bytes = 0;
    for (int end = 1; end <= items.size(); end++) {
      bytes += bytesOf.applyAsLong(items.get(end - 1));
      boolean isFull = bytes >= BYTES || end - start >= ITEMS;
      if (end < items.size() && !(isFull && mayPart.test(items.get(end - 1), items.get(end)))) {
        continue;
      }
      batches.add(items.subList(start, end));
      start = end;
      bytes = 0;
    }
    return batches;
  }
}
