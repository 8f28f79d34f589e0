package dev.sheaf.bench.workload;

import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** Choices that are drawn in proportion to their weights. */
final class Weighted<T> {
  private final List<T> choices;
  private final double[] runningTotals;

  Weighted(List<T> choices, double[] weights) {
    this.choices = choices;
    runningTotals = weights.clone();
    Arrays.parallelPrefix(runningTotals, Double::sum);
  }

  /** The first is drawn twice as often as the second, three times as often as the third, ... */
  static <T> Weighted<T> zipf(List<T> choices) {
    return new Weighted<>(
        choices, IntStream.rangeClosed(1, choices.size()).mapToDouble(n -> 1.0 / n).toArray());
  }

  T draw(RandomGenerator random) {
    double point = random.nextDouble(runningTotals[runningTotals.length - 1]);
    int found = Arrays.binarySearch(runningTotals, point);
    return choices.get(found >= 0 ? found + 1 : -found - 1);
  }
}
