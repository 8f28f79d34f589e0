package dev.sheaf.bench.race;

import dev.sheaf.bench.Pause;
import dev.sheaf.bench.workload.Orders;
import java.time.Duration;
import java.util.BitSet;
import java.util.SplittableRandom;

/** Revises orders drawn at random, through the topic, at a steady rate from its creation on. */
final class Updates {
  private static final int PER_SECOND = 2_000;
  private static final Duration STEP = Duration.ofMillis(10);

  private final Orders orders;
  private final OrderTopic topic;
  private final SplittableRandom random;
  private final BitSet revised = new BitSet();
  private final long start = System.nanoTime();
  private int sent;

  Updates(Orders orders, OrderTopic topic) {
    this.orders = orders;
    this.topic = topic;
    random = new SplittableRandom(orders.seed());
  }

  /** Waits a moment and sends all that are due, so that a late step does not lower the rate. */
  void step() {
    Pause.of(STEP);
    for (double due = elapsedSeconds() * PER_SECOND; sent < due; ) {
      int id = random.nextInt(orders.count());
      revised.set(id);
      topic.send(orders.revision(id, ++sent));
    }
  }

  double sentPerSecond() {
    return sent / elapsedSeconds();
  }

  /** Sends each revised order again as it was first loaded. */
  void undo() {
    revised.stream().mapToObj(orders::get).forEach(topic::send);
    topic.flush();
  }

  private double elapsedSeconds() {
    return (System.nanoTime() - start) / 1e9;
  }
}
