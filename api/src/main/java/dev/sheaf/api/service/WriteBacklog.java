package dev.sheaf.api.service;

import com.sun.management.OperatingSystemMXBean;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Refuses new writes while the machine cannot keep up with those that it has, so that a client gets
 * a prompt answer and not a long wait. Writes that wait for a failover leave the processors free,
 * and so refuse nothing.
 */
final class WriteBacklog {
  static final int MOST_LATE = 16;
  static final long LATE_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final double BUSY = 0.9;
  private static final long SAMPLE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private final LongSupplier nanoClock;
  private final DoubleSupplier cpuLoad;

  /** When each write that is under way began. */
  private final Map<Object, Long> underWay = new ConcurrentHashMap<>();

  private long sampledAt;
  private boolean isBusy;

  WriteBacklog() {
    this(
        System::nanoTime,
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)::getCpuLoad);
  }

  WriteBacklog(LongSupplier nanoClock, DoubleSupplier cpuLoad) {
    this.nanoClock = nanoClock;
    this.cpuLoad = cpuLoad;
    this.sampledAt = nanoClock.getAsLong() - SAMPLE_NANOS;
  }

  <T> T admit(Supplier<T> write) {
    long now = nanoClock.getAsLong();
    if (underWay.size() >= MOST_LATE
        && underWay.values().stream().filter(began -> now - began >= LATE_NANOS).count()
            >= MOST_LATE
        && isBusy(now)) {
      throw new Refusal(
          ErrorCode.OVERLOADED,
          "This instance is overloaded, and nothing was written. Try again shortly, send fewer writes at once, or add instances.");
    }
    Object place = new Object();
    underWay.put(place, now);
    try {
      return write.get();
    } finally {
      underWay.remove(place);
    }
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
