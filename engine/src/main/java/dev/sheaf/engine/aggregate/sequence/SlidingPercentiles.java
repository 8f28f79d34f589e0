package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.Percentiles;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.bson.BsonValue;

/**
 * Exact percentiles of a window. A Fenwick tree counts its rows by their rank in the partition, so
 * a step takes logarithmic time.
 */
final class SlidingPercentiles implements WindowFunction.WindowState {
  private final IntFunction<BsonValue> values;
  private final Percentiles wanted;
  private final double[] sorted;
  private final int[] tree;
  private int count;

  SlidingPercentiles(IntFunction<BsonValue> values, int rows, Percentiles wanted) {
    this.values = values;
    this.wanted = wanted;
    this.sorted =
        IntStream.range(0, rows)
            .mapToDouble(this::numberAt)
            .filter(number -> !Double.isNaN(number))
            .sorted()
            .toArray();
    this.tree = new int[sorted.length + 1];
  }

  @Override
  public void change(int row, int sign) {
    double number = numberAt(row);
    if (Double.isNaN(number)) return;
    count += sign;
    for (int node = Arrays.binarySearch(sorted, number) + 1;
        node < tree.length;
        node += Integer.lowestOneBit(node)) {
      tree[node] += sign;
    }
  }

  @Override
  public BsonValue result(int from, int to) {
    return wanted.of(count, this::withRank);
  }

  private double withRank(long rank) {
    int node = 0;
    long left = rank;
    for (int step = Integer.highestOneBit(tree.length); step > 0; step >>= 1) {
      if (node + step < tree.length && tree[node + step] <= left) {
        node += step;
        left -= tree[node];
      }
    }
    return sorted[node];
  }

  private double numberAt(int row) {
    BsonValue value = values.apply(row);
    return Arithmetic.isNumber(value) ? Arithmetic.doubleOf(value) : Double.NaN;
  }
}
