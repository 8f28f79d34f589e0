package dev.sheaf.topology.streams;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides when one shard may publish and acknowledge writes before Kafka has committed their
 * effects. Only the stream thread may use it.
 *
 * <p>A write is durable once it is in the shard's log. If every command since the last commit is
 * <i>repeatable</i>, whoever applies them again gets the same documents and outcomes, so the commit
 * can follow later. The shard's next owner must then serve no read until it has applied them again:
 *
 * <ol>
 *   <li>An owner runs ahead only while a committed <i>mark</i> says that it may, and only within
 *       {@link #TERM_NANOS} of its lease's last proof.
 *   <li>An owner that starts on a marked state waits for that long, and then appends a barrier to
 *       the log. All that the last owner published lies before it. The shard is <i>behind</i> until
 *       it has come that far.
 * </ol>
 */
final class RunAhead {
  /** Twice the commit interval, so that a busy shard always has a recent enough proof. */
  static final long TERM_NANOS = MILLISECONDS.toNanos(500);

  /**
   * The mark goes after this long without a write, so that a quiet shard is handed over without a
   * wait.
   */
  static final long QUIET_NANOS = SECONDS.toNanos(30);

  private static final long LOOK_AGAIN_NANOS = MILLISECONDS.toNanos(250);
  private static final byte[] MARK = KeyPrefix.AHEAD.key().build();

  private final MachineState state;
  private final ReadLease lease;
  private final Supplier<CompletableFuture<Long>> logEnd;

  private boolean isBehind;
  private long lookAt;
  private @Nullable CompletableFuture<Long> end;

  private boolean isMarked;

  /** Whether the mark and every command since the last commit allow publishing. */
  private boolean isAllowed;

  private long wroteAt;

  RunAhead(MachineState state, ReadLease lease, Supplier<CompletableFuture<Long>> logEnd) {
    this.state = state;
    this.lease = lease;
    this.logEnd = logEnd;
    this.isMarked = state.get(MARK) != null;
    this.isBehind = isMarked;
    this.wroteAt = lease.now();
    this.lookAt = wroteAt + TERM_NANOS;
  }

  boolean isBehind() {
    return isBehind;
  }

  /**
   * Notes that every command below this offset is committed, and returns whether the shard is still
   * behind.
   */
  boolean isBehindAt(long offset) {
    if (!isBehind || lease.now() - lookAt < 0) return isBehind;
    if (end == null) end = logEnd.get();
    if (end.isCompletedExceptionally()) {
      end = null;
      lookAt = lease.now() + LOOK_AGAIN_NANOS;
    } else if (end.isDone()) {
      isBehind = offset <= end.join();
    }
    return isBehind;
  }

  /** Call it before the first turn after each commit. */
  void committed() {
    isAllowed = isMarked && !isBehind;
  }

  void forbidUntilCommit() {
    isAllowed = false;
  }

  /** Notes a repeatable write, and so sets the mark. */
  void wrote() {
    wroteAt = lease.now();
    if (!isMarked) state.write(MARK, new MachineState.StoredCount(0));
    isMarked = true;
  }

  /** Takes the mark off a shard that is quiet or parked. */
  void unmarkIfDue(boolean isParked) {
    if (!isMarked || isBehind || !(isParked || lease.now() - wroteAt >= QUIET_NANOS)) return;
    state.delete(MARK);
    isMarked = false;
    isAllowed = false;
  }

  boolean mayPublish() {
    return isAllowed && lease.wasProvedWithin(TERM_NANOS);
  }
}
