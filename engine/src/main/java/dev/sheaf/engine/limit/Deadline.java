package dev.sheaf.engine.limit;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * When one request's work must stop: at its timeout, or sooner if it is cancelled. Every loop that
 * can run long calls {@link #check}, about once in a thousand rows. Work within one row, whose size
 * varies too much for that, calls {@link #spend}. Safe for many threads.
 */
public final class Deadline {
  /** What a request gets when it gives no {@code timeoutMs}. */
  public static final long DEFAULT_MILLIS = 30_000;

  /** The most that {@code timeoutMs} may be: a day. */
  public static final long MAX_MILLIS = 86_400_000;

  /** A step takes a few nanoseconds, so this many take far longer than reading the clock. */
  public static final int STEPS_PER_CHECK = 4096;

  /**
   * Less work than this need not be {@link #spend spent}, so that threads seldom write the shared
   * count.
   */
  public static final int FREE_STEPS = 64;

  private final LongSupplier nanoClock;
  private final long timeoutMillis;
  private final long endNanos;
  private final @Nullable Deadline trunk;
  private final @Nullable InHand values;
  private volatile boolean cancelled;

  /** Not synchronized: a count that racing threads lose only puts a check off a little. */
  private long steps;

  private Deadline(LongSupplier nanoClock, long timeoutMillis) {
    this.nanoClock = nanoClock;
    this.timeoutMillis = timeoutMillis;
    this.endNanos = nanoClock.getAsLong() + TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
    this.trunk = null;
    this.values = null;
  }

  private Deadline(Deadline trunk, @Nullable InHand values) {
    this.nanoClock = trunk.nanoClock;
    this.timeoutMillis = trunk.timeoutMillis;
    this.endNanos = trunk.endNanos;
    this.trunk = trunk;
    this.values = values;
  }

  /** Starts now, on a monotonic clock such as {@code System::nanoTime}. */
  public static Deadline after(long timeoutMillis, LongSupplier nanoClock) {
    return new Deadline(nanoClock, timeoutMillis);
  }

  /** A deadline that passes only if cancelled, for work that may not depend on the time. */
  public static Deadline never() {
    return new Deadline(() -> 0, MAX_MILLIS);
  }

  /** A deadline that passes after so many checks, and so at the same place in every run. */
  public static Deadline afterChecks(int most, BooleanSupplier abandoned) {
    AtomicLong checks = new AtomicLong();
    return new Deadline(
        () -> TimeUnit.MILLISECONDS.toNanos(checks.getAndAdd(abandoned.getAsBoolean() ? most : 1)),
        most);
  }

  /** A deadline that passes when this one does, and can also be cancelled on its own. */
  public Deadline branch() {
    return new Deadline(this, values);
  }

  /** A branch that also stops the work if its expressions build more than there is room for. */
  public Deadline branch(InHand values) {
    return new Deadline(this, values);
  }

  /** Throws a refusal if there is no room to work on values of this size. */
  public void checkRoom(long bytes) {
    if (values != null) values.note(bytes);
  }

  public void cancel() {
    cancelled = true;
  }

  /** The time left, rounded up, so that it is zero only once the deadline has passed. */
  public long remainingMillis() {
    long nanos = isCancelled() ? 0 : endNanos - nanoClock.getAsLong();
    return nanos <= 0 ? 0 : TimeUnit.NANOSECONDS.toMillis(nanos - 1) + 1;
  }

  public long elapsedNanos() {
    return nanoClock.getAsLong() - endNanos + TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
  }

  public boolean passed() {
    return remainingMillis() == 0;
  }

  /** Throws {@link #refusal} once it has passed. */
  public void check() {
    if (passed()) throw refusal();
  }

  /**
   * Counts work, and checks once for every {@link #STEPS_PER_CHECK} steps of it. A step is about as
   * much as comparing one character.
   */
  public void spend(long more) {
    long before = steps;
    long after = before + more;
    steps = after;
    for (long due = after / STEPS_PER_CHECK - before / STEPS_PER_CHECK; due > 0; due--) check();
  }

  /**
   * The work that filters, patterns and expressions have spent under this deadline, its branches
   * apart. On one thread it is the same on every run, so a write can end its step by it.
   */
  public long steps() {
    return steps;
  }

  public Refusal refusal() {
    return new Refusal(
        ErrorCode.DEADLINE_EXCEEDED,
        "The request did not finish within %d ms. Ask for less, or raise timeoutMs."
            .formatted(timeoutMillis));
  }

  public boolean isCancelled() {
    return cancelled || (trunk != null && trunk.isCancelled());
  }
}
