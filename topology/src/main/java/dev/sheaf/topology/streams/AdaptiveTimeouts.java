package dev.sheaf.topology.streams;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lengthens an instance's session timeout or transaction timeout when it keeps expiring. The usual
 * timeouts are short, so that a dead instance is replaced soon, but an overloaded machine would
 * never finish anything within them.
 */
final class AdaptiveTimeouts {
  private static final Logger LOG = LoggerFactory.getLogger(AdaptiveTimeouts.class);

  /** A single expiry is ignored. A second one within this time doubles the timeout. */
  static final long REPEAT_NANOS = MINUTES.toNanos(2);

  /** Every stream thread reports the same pause. */
  static final long SAME_PAUSE_NANOS = SECONDS.toNanos(2);

  static final long CALM_NANOS = MINUTES.toNanos(30);
  static final int MAX_FACTOR = 16;

  private final String what;
  private final LongSupplier nanoClock;
  private int factor = 1;
  private long expiredAt;

  AdaptiveTimeouts(String what, LongSupplier nanoClock) {
    this.what = what;
    this.nanoClock = nanoClock;
    this.expiredAt = nanoClock.getAsLong() - CALM_NANOS;
  }

  synchronized void expired() {
    if (sinceExpiry() < SAME_PAUSE_NANOS) return;
    boolean repeats = sinceExpiry() < REPEAT_NANOS * factor;
    factor = repeats ? Math.min(MAX_FACTOR, 2 * factor) : factor();
    expiredAt = nanoClock.getAsLong();
    if (repeats) {
      LOG.warn("This instance's {} keep expiring, so they get {} times as long", what, factor);
    }
  }

  synchronized boolean hasJustExpired() {
    return sinceExpiry() < SECONDS.toNanos(10);
  }

  synchronized int factor() {
    return sinceExpiry() < CALM_NANOS ? factor : 1;
  }

  /** Returns a Kafka client's settings with the named timeout multiplied by the current factor. */
  Map<String, Object> widen(Map<String, Object> settings, String timeout) {
    Map<String, Object> widened = new HashMap<>(settings);
    widened.put(timeout, factor() * Integer.parseInt(String.valueOf(settings.get(timeout))));
    return widened;
  }

  private long sinceExpiry() {
    return nanoClock.getAsLong() - expiredAt;
  }
}
