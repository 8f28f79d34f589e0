package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.aggregate.group.ReversibleSum;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.value.Collation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * The window functions that add up values or pick among them. Each takes a row's value by its
 * number.
 */
final class WindowStates {
  private WindowStates() {}

  static WindowFunction.WindowState total(IntFunction<BsonValue> values, boolean averages) {
    ReversibleSum sum = new ReversibleSum();
    return of(
        (row, sign) -> {
          if (Arithmetic.isNumber(values.apply(row))) sum.change(values.apply(row), sign);
        },
        (from, to) -> sum.result(averages));
  }

  /** The first values, or the last. */
  static WindowFunction.WindowState ends(IntFunction<BsonValue> values, boolean last, long count) {
    return (from, to) -> {
      int taken = (int) Math.min(count, to - (long) from);
      return new BsonArray(
          IntStream.range(last ? to - taken : from, last ? to : from + taken)
              .mapToObj(values)
              .toList());
    };
  }

  static WindowFunction.WindowState all(List<@Nullable BsonValue> values) {
    return (from, to) ->
        new BsonArray(values.subList(from, to).stream().filter(Objects::nonNull).toList());
  }

  static WindowFunction.WindowState distinct(
      List<@Nullable BsonValue> values, Collation collation) {
    SortedMap<BsonValue, Integer> counts = new TreeMap<>(collation::compare);
    return of(
        (row, sign) -> {
          BsonValue value = values.get(row);
          if (value != null) {
            counts.merge(value, sign, (had, more) -> had + more == 0 ? null : had + more);
          }
        },
        (from, to) -> new BsonArray(List.copyOf(counts.keySet())));
  }

  /** The least values, or the greatest, leaving out nulls. */
  static WindowFunction.WindowState extremes(
      IntFunction<BsonValue> values, Collation collation, boolean greatest, long count) {
    Comparator<Integer> ascending = Comparator.comparing(values::apply, collation::compare);
    SortedSet<Integer> rows =
        new TreeSet<>(
            (greatest ? ascending.reversed() : ascending).thenComparing(Comparator.naturalOrder()));
    return of(
        (row, sign) -> {
          if (!values.apply(row).isNull()) toggle(rows, row);
        },
        (from, to) -> new BsonArray(firstOf(rows, count, values)));
  }

  /** The values of the rows with the least keys, or with the greatest, in the order of the keys. */
  static WindowFunction.WindowState ranked(
      IntFunction<BsonValue> values, List<byte[]> keys, boolean bottom, long count) {
    NavigableSet<Integer> rows =
        new TreeSet<>(
            Comparator.<Integer, byte[]>comparing(keys::get, Arrays::compareUnsigned)
                .thenComparing(Comparator.naturalOrder()));
    return of(
        (row, sign) -> toggle(rows, row),
        (from, to) -> {
          List<BsonValue> picked = firstOf(bottom ? rows.descendingSet() : rows, count, values);
          if (bottom) Collections.reverse(picked);
          return new BsonArray(picked);
        });
  }

  /** The one item of another's array, or null. */
  static WindowFunction.WindowState single(WindowFunction.WindowState some) {
    return of(
        some::change,
        (from, to) -> some.result(from, to).asArray().stream().findFirst().orElse(BsonNull.VALUE));
  }

  private static WindowFunction.WindowState of(
      BiConsumer<Integer, Integer> change, WindowFunction.WindowState result) {
    return new WindowFunction.WindowState() {
      @Override
      public void change(int row, int sign) {
        change.accept(row, sign);
      }

      @Override
      public BsonValue result(int from, int to) {
        return result.result(from, to);
      }
    };
  }

  private static void toggle(Set<Integer> rows, int row) {
    if (!rows.add(row)) rows.remove(row);
  }

  private static List<BsonValue> firstOf(
      Set<Integer> rows, long count, IntFunction<BsonValue> values) {
    List<BsonValue> first = new ArrayList<>();
    for (Iterator<Integer> each = rows.iterator(); first.size() < count && each.hasNext(); ) {
      first.add(values.apply(each.next()));
    }
    return first;
  }
}
