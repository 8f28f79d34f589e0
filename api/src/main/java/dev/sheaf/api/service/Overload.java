package dev.sheaf.api.service;

import com.sun.management.OperatingSystemMXBean;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Refuses new requests while the machine cannot keep up with its writes, so that a client gets a
 * prompt answer and not a long wait. Writes that wait for a failover leave the processors free, and
 * so refuse nothing.
 */
final class Overload {
  static final int MOST_LATE = 16;

  /** So many late writes refuse reads. One alone may just be long. */
  static final int FEW_LATE = 4;

  /**
   * A write needs several threads in turn, so it loses to reads when each thread gets an equal
   * share.
   */
  static final int MOST_READS_BESIDE_LATE = 4;

  static final long LATE_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final double BUSY = 0.9;
  private static final long SAMPLE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private final LongSupplier nanoClock;
  private final DoubleSupplier cpuLoad;

  /** When each write that is under way began. */
  private final Map<Object, Long> underWay = new ConcurrentHashMap<>();

  private final AtomicInteger reads = new AtomicInteger();
  private long sampledAt;
  private boolean isBusy;

  Overload() {
    this(
        System::nanoTime,
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)::getCpuLoad);
  }

  Overload(LongSupplier nanoClock, DoubleSupplier cpuLoad) {
    this.nanoClock = nanoClock;
    this.cpuLoad = cpuLoad;
    this.sampledAt = nanoClock.getAsLong() - SAMPLE_NANOS;
  }

  <T> T write(Supplier<T> write) {
    long now = nanoClock.getAsLong();
    if (hasLate(MOST_LATE, now) && isBusy(now)) throw refusal("nothing was written");
    Object place = new Object();
    underWay.put(place, now);
    try {
      return write.get();
    } finally {
      underWay.remove(place);
    }
  }

  <T> T read(Supplier<T> read) {
    try {
      long now = nanoClock.getAsLong();
      if (reads.incrementAndGet() > MOST_READS_BESIDE_LATE
          && hasLate(FEW_LATE, now)
          && isBusy(now)) {
        throw refusal("its writes come first");
      }
      return read.get();
    } finally {
      reads.decrementAndGet();
    }
  }

  private boolean hasLate(int writes, long now) {
    return underWay.size() >= writes
        && underWay.values().stream().filter(began -> now - began >= LATE_NANOS).count() >= writes;
  }

  private static Refusal refusal(String consequence) {
    return new Refusal(
        ErrorCode.OVERLOADED,
        "This instance is overloaded, and %s. Try again shortly, send fewer requests at once, or add instances."
            .formatted(consequence));
  }

  /** The load is an average since it was last asked for, so it is not asked for often. */
  private synchronized boolean isBusy(long now) {
    if (now - sampledAt >= SAMPLE_NANOS) {
      sampledAt = now;
      isBusy = cpuLoad.getAsDouble() >= BUSY;
    }
    return isBusy;
  }
}
