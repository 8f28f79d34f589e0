package dev.sheaf.bench.workload;

import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/** Random numbers that depend only on what they are for, not on what was drawn before. */
final class Draws {
  private Draws() {}

  static RandomGenerator of(long seed, long purpose, long number) {
    return new SplittableRandom(mix(mix(mix(seed) + purpose) + number));
  }

  private static long mix(long value) {
    return new SplittableRandom(value).nextLong();
  }
}
