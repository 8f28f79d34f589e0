package dev.sheaf.topology.streams;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gives the shards of one stream thread their turns, and decides when to commit. {@link ShardStore}
 * explains what a commit does.
 *
 * <p>Kafka Streams lets every task process all that was polled before it commits, so slow commands
 * would add up until the transaction timed out. Instead {@link MainConsumer} hands it one empty
 * record at a time. Each record stands for a turn, so a commit can follow any turn.
 */
final class TurnScheduler {
  private static final ThreadLocal<TurnScheduler> OF_THREAD =
      ThreadLocal.withInitial(TurnScheduler::new);

  /** A write waits this long at most for others to share its commit. */
  private static final long GATHER_NANOS = MILLISECONDS.toNanos(15);

  /**
   * Source records and other commands that nobody waits for are committed after this long, or at
   * the commit interval if more keep coming.
   */
  private static final long TRICKLE_NANOS = MILLISECONDS.toNanos(90);

  /**
   * No more turns are given once work has been uncommitted for this long. Nothing commits during a
   * rebalance, and the transaction must not keep growing meanwhile.
   */
  private static final long OVERDUE_NANOS = MILLISECONDS.toNanos(400);

  /**
   * How often an idle thread commits to renew its {@link ReadLease}. That is several times a term,
   * so that one slow commit does not interrupt reads.
   */
  private static final long PROOF_NANOS = MILLISECONDS.toNanos(300);

  /** Shards whose commands are awaited go first, but no other waits longer than this. */
  private static final long STARVED_NANOS = MILLISECONDS.toNanos(100);

  /** In the order of their next turns. */
  private final Map<Integer, ShardRunner> runners = new LinkedHashMap<>();

  private final ReadLease lease = new ReadLease(System::nanoTime);

  private @Nullable ShardRunner called;
  private long lastTurnAt = System.nanoTime();
  private long askedAt = lastTurnAt;
  private boolean isForCommit;
  private boolean holdsUpLogs;
  private boolean awaited;
  private long awaitedSince;

  /** Kafka Streams calls a thread's consumer, producer and processors from that thread alone. */
  static TurnScheduler current() {
    return OF_THREAD.get();
  }

  ReadLease lease() {
    return lease;
  }

  void add(ShardRunner runner) {
    runners.put(runner.shard(), runner);
  }

  void remove(ShardRunner runner) {
    runners.remove(runner.shard(), runner);
    if (runner.equals(called)) called = null;
  }

  Collection<ShardRunner> runners() {
    return runners.values();
  }

  @Nullable ShardRunner of(int shard) {
    return runners.get(shard);
  }

  void prepare() {
    long now = System.nanoTime();
    runners.values().forEach(runner -> runner.prepare(now));
  }

  boolean hasWork() {
    return due(System.nanoTime()) != null;
  }

  /**
   * Whether a shard waits for another thread. Polls must then be short, since that thread cannot
   * wake the consumer.
   */
  boolean isWaiting() {
    return runners.values().stream().anyMatch(ShardRunner::isWaiting);
  }

  /** Picks the shard whose turn is next, if any. It must take its turn before another is picked. */
  @Nullable ShardRunner call() {
    long now = System.nanoTime();
    ShardRunner next = due(now);
    if (next == null) return null;
    called = next;
    isForCommit = !next.hasWork(now);
    lastTurnAt = now;
    runners.remove(next.shard());
    runners.put(next.shard(), next);
    return next;
  }

  /** Runs the shard's turn. Returns whether to commit now, ahead of the commit interval. */
  boolean giveTurn(ShardRunner runner, boolean cautious) {
    called = null;
    boolean isFirst = runner.active().isNew();
    ShardRunner.Haste haste = runner.takeTurn(cautious);
    long now = System.nanoTime();
    holdsUpLogs |= haste == ShardRunner.Haste.WHEN_IDLE;
    // Clients' writes cannot be read past another shard's open transaction in their log.
    boolean holdsUpWriters = haste == ShardRunner.Haste.WHEN_IDLE && runner.hasWriters();
    if ((isFirst || holdsUpWriters || haste == ShardRunner.Haste.SOON) && !awaited) {
      awaited = true;
      awaitedSince = now;
    }
    // A lone write commits at once, and those that were fetched together share a commit.
    boolean commits =
        cautious
            || isForCommit
            || haste == ShardRunner.Haste.NOW
            || (awaited && now - awaitedSince >= GATHER_NANOS)
            || ((awaited || holdsUpLogs)
                && runners.values().stream().noneMatch(each -> each.hasWork(now)));
    if (commits) {
      askedAt = now;
      awaited = false;
      holdsUpLogs = false;
    }
    return commits;
  }

  private @Nullable ShardRunner due(long now) {
    if (called != null) return null;
    ShardRunner due = null;
    ShardRunner prover = null;
    long uncommitted = 0;
    long unpublished = 0;
    for (ShardRunner runner : runners.values()) {
      uncommitted = Math.max(uncommitted, runner.active().uncommittedNanos());
      unpublished = Math.max(unpublished, runner.active().unpublishedNanos());
      boolean goesFirst =
          due == null
              || (runner.queue().isAwaited()
                  && !due.queue().isAwaited()
                  && now - due.lastTurnAt() < STARVED_NANOS);
      if (goesFirst && (runner.hasWork(now) || (runner.active().isNew() && runner.canProve()))) {
        due = runner;
      }
      if (prover == null && runner.canProve()) prover = runner;
    }
    if (uncommitted > OVERDUE_NANOS) return null;
    // A turn with no work in it is the way to ask for a commit.
    boolean wantsCommit = unpublished >= TRICKLE_NANOS && now - askedAt >= TRICKLE_NANOS;
    return due == null
            && (wantsCommit
                || now - lastTurnAt >= (lease.isResting() ? ReadLease.REST_NANOS : PROOF_NANOS))
        ? prover
        : due;
  }
}
