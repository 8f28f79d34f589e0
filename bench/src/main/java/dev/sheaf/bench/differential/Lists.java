package dev.sheaf.bench.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Changed copies of a list, for shrinking. */
final class Lists {
  private Lists() {}

  static <T> List<T> without(List<T> list, int from, int to) {
    List<T> copy = new ArrayList<>(list);
    copy.subList(from, Math.min(to, list.size())).clear();
    return copy;
  }

  /** The list without all of it, without each half, each quarter, ... and each element. */
  static <T> Stream<List<T>> cuts(List<T> list) {
    return Stream.iterate(list.size(), length -> length > 0, length -> length / 2)
        .flatMap(
            length ->
                Stream.iterate(0, from -> from < list.size(), from -> from + length)
                    .map(from -> without(list, from, from + length)));
  }

  /** The list with one element replaced by one of its variants, in every such way. */
  static <T> Stream<List<T>> varyEach(List<T> list, Function<T, Stream<T>> variants) {
    return IntStream.range(0, list.size())
        .boxed()
        .flatMap(i -> variants.apply(list.get(i)).map(variant -> with(list, i, variant)));
  }

  private static <T> List<T> with(List<T> list, int index, T element) {
    List<T> copy = new ArrayList<>(list);
    copy.set(index, element);
    return copy;
  }
}
