package dev.sheaf.topology.streams;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.catalog.CatalogRules;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandCodec;
import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.UnreadableFormat;
import dev.sheaf.topology.shard.ShardRules;
import dev.sheaf.topology.statemachine.StateMachine;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.MachineState;
import dev.sheaf.topology.store.rocks.StoreFailure;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies one shard's log, a turn at a time, for as long as this instance owns the shard. Only the
 * stream thread may use it.
 *
 * <p>The runner first waits for a {@link LogAudit} and then applies commands. It parks the shard
 * when a command throws or Kafka has lost data. Parking is not stored, because whoever runs the
 * shard next meets the same cause.
 */
final class ShardRunner {
  private static final Logger LOG = LoggerFactory.getLogger(ShardRunner.class);

  /** Quick commands share one turn for this long, which saves trips through Kafka Streams' loop. */
  private static final long SHARED_TURN_NANOS = MILLISECONDS.toNanos(10);

  /**
   * How often a failed command is retried. Running out of memory may pass, and meeting a bug again
   * costs little.
   */
  private static final long RETRY_NANOS = SECONDS.toNanos(30);

  /** A write that takes longer is bulk work, and no reason to make room. */
  private static final long SMALL_WRITE_NANOS = MILLISECONDS.toNanos(2);

  private static final long AUDIT_RETRY_NANOS = MILLISECONDS.toNanos(250);

  /** How soon what a turn did should be committed. */
  enum Haste {
    NONE,
    /** The turn wrote to other logs, whose readers are blocked while the transaction is open. */
    WHEN_IDLE,
    /** Someone, such as a client, waits for the result. */
    SOON,
    NOW
  }

  private final int shard;
  private final StoreFactory.StoreResources shared;
  private final LocalCopy copy;
  private final ActiveShard active;
  private final CommandEffects effects;
  private final CommandQueue queue = new CommandQueue();
  private final RunAhead ahead;
  private long lastTurnAt = System.nanoTime();
  private @Nullable StateMachine machine;

  /** The queue's head, kept so that it is decoded once for all its turns. */
  private StateMachine.@Nullable LogEntry entry;

  /**
   * The senders whose repeated commands an operator has allowed this shard to drop, each until its
   * next new command.
   */
  private final Set<Integer> repeating = new HashSet<>();

  private @Nullable CommandProgress loggedProgress;
  private boolean needsAudit = true;
  private @Nullable CompletableFuture<LogAudit.AuditResult> audit;
  private String auditFailure = "";
  private long auditAt = System.nanoTime();
  private long retryAt;
  private boolean awaitsCommit;
  private boolean givesUpCopy;
  private Haste haste = Haste.NONE;

  ShardRunner(
      int shard,
      StoreFactory.StoreResources shared,
      LocalCopy copy,
      ActiveShard active,
      CommandEffects.RecordSink sink) {
    this.shard = shard;
    this.shared = shared;
    this.copy = copy;
    this.active = active;
    this.effects = new CommandEffects(shard, copy, sink, shared);
    this.ahead =
        new RunAhead(
            effects,
            active.lease(),
            () ->
                CompletableFuture.supplyAsync(
                    () -> shared.barrier().applyAsLong(shard), shared.workers()));
    active.setBehind(ahead.isBehind());
  }

  int shard() {
    return shard;
  }

  CommandQueue queue() {
    return queue;
  }

  ActiveShard active() {
    return active;
  }

  /** The changelog's next record must lie past this offset, or the changelog has lost its end. */
  long changelogFloor() {
    Long offset = copy.offset();
    return offset == null || givesUpCopy ? -1 : offset;
  }

  /**
   * Called when the consumer's offset is no longer in the log. Asks for an audit, which a parked
   * shard gets once it is unparked.
   */
  void positionLost() {
    active.suspect();
    queue.stopFetching();
  }

  /** Starts or concludes an audit if one is due. Call it before {@link #hasWork}. */
  void prepare(long now) {
    if (ahead.isBehind() && !needsAudit && !active.hasUncommitted()) {
      active.setBehind(ahead.isBehindAt(queue.next().offset()));
    }
    if (active.parking() == null && !needsAudit && active.takeSuspicion()) {
      queue.close();
      needsAudit = true;
    }
    if (!needsAudit || active.hasUncommitted() || now - auditAt < 0) return;
    if (audit == null) {
      var memory =
          new LogAudit.Memory(
              shard,
              effects.get(MachineState.Applied.KEY),
              shared.replicas().reached(shard, copy),
              queue.isPositioned() ? queue.next() : null);
      audit = CompletableFuture.supplyAsync(() -> shared.audit().of(memory), shared.auditors());
    }
    if (audit.isDone()) conclude(audit, now);
  }

  private void conclude(CompletableFuture<LogAudit.AuditResult> done, long now) {
    audit = null;
    try {
      LogAudit.AuditResult verdict = done.join();
      needsAudit = false;
      entry = null;
      close();
      loggedProgress = verdict.progress();
      queue.holdAt(verdict.next());
      if (verdict.fault() == null) queue.open();
      else park(verdict.fault(), null);
    } catch (CompletionException failure) {
      String reason = KafkaClients.reasonOf(failure);
      if (!reason.equals(auditFailure)) {
        LOG.warn("{} waits until its logs can be checked: {}", TopicNames.nameOf(shard), reason);
      }
      auditFailure = reason;
      auditAt = now + AUDIT_RETRY_NANOS;
    }
  }

  boolean hasWork(long now) {
    if (awaitsCommit && active.hasUncommitted()) return false;
    if (givesUpCopy) return true;
    ParkingReason parking = active.parking();
    if (parking != null) {
      return active.isSkipping(parking)
          || (parking.kind() == ParkingReason.Cause.COMMAND_FAILED && now - retryAt >= 0);
    }
    return queue.head() != null && (machine == null || !machine.isWaiting());
  }

  /** Whether the shard is waiting for another thread: an audit or an offloaded write. */
  boolean isWaiting() {
    return audit != null || (machine != null && machine.isWaiting());
  }

  /** Whether the shard can take an empty turn, whose commit renews the {@link ReadLease}. */
  boolean canProve() {
    ParkingReason parking = active.parking();
    return queue.isPositioned() && !givesUpCopy && (parking == null || parking.kind().isReadable());
  }

  /** Applies commands for one turn, or only one command if {@code cautious} is set. */
  Haste takeTurn(boolean cautious) {
    if (!active.hasUncommitted()) {
      effects.takeChanges();
      ahead.committed();
      awaitsCommit = false;
      if (givesUpCopy) {
        throw new IllegalStateException(
            TopicNames.nameOf(shard) + " is rebuilt from its changelog");
      }
    }
    haste = Haste.NONE;
    long start = System.nanoTime();
    ParkingReason parking = active.parking();
    if (parking != null || cautious) ahead.forbidUntilCommit();
    if (parking != null && hasWork(start)) unpark(parking);
    while (!givesUpCopy && active.parking() == null && hasWork(start) && applyHead()) {
      if (cautious || System.nanoTime() - start >= SHARED_TURN_NANOS) break;
    }
    ahead.unmarkIfDue(active.parking() != null);
    effects.flush();
    active.applied(queue.next().offset() - 1);
    lastTurnAt = System.nanoTime();
    if (!ahead.mayPublish()) return haste;
    active.publishAhead(effects.takeChanges());
    return Haste.NONE;
  }

  long lastTurnAt() {
    return lastTurnAt;
  }

  boolean hasWriters() {
    return shared.active().pressure().hasWriters();
  }

  private void unpark(ParkingReason parking) {
    boolean skips = active.isSkipping(parking);
    if (skips) {
      LOG.warn(
          "{} goes on past offset {}, as an operator asked",
          TopicNames.nameOf(shard),
          parking.offset());
    }
    switch (parking.kind()) {
      case COMMAND_FAILED -> {
        // Whatever made the command fail may also break listing its records as rejected. If so,
        // skip it without that.
        if (!skips) {
          applyHead();
        } else if (!skipWith(StateMachine::skip)) {
          skipWith(StateMachine::passOver);
        }
      }
      case COMMANDS_OUT_OF_SEQUENCE -> {
        SequenceHeader came =
            SequenceHeader.in(requireNonNull(queue.head()).headers()).orElseThrow();
        if (came.isRepeatAt(effects)) repeating.add(came.sender());
        else new SequenceHeader(came.sender(), came.number() - 1).receiveAt(effects);
        machine().distrustCopies();
        effects.flush();
        active.park(null);
      }
      case LOG_TRUNCATED -> {
        resumeAt(parking.offset());
        active.park(null);
        needsAudit = true;
      }
      case CHANGELOG_DAMAGED -> {
        // Every copy that reads the reset key is rebuilt, including this one, so that all copies
        // hold what is left of the changelog.
        givesUpCopy = true;
        effects.write(LocalCopy.RESET, new MachineState.StoredCount(System.currentTimeMillis()));
        resumeAt(parking.offset());
      }
      default -> throw new IllegalStateException("A shard cannot pass " + parking.kind());
    }
  }

  private void resumeAt(long offset) {
    close();
    machine().resumeAt(offset, loggedProgress);

    effects.flush();
    queue.holdAt(new OffsetAndMetadata(offset));
    entry = null;
    awaitsCommit = true;
    haste = Haste.NOW;
  }

  /** Gives the first queued command a turn. Returns whether the command is finished. */
  private boolean applyHead() {
    ConsumerRecord<byte[], byte[]> record = requireNonNull(queue.head());
    Optional<SequenceHeader> sequenceHeader = SequenceHeader.in(record.headers());
    if (sequenceHeader.isPresent() && repeating.contains(sequenceHeader.get().sender())) {
      if (sequenceHeader.get().isRepeatAt(effects)) return skipWith(StateMachine::passOver);
      repeating.remove(sequenceHeader.get().sender());
    }
    Optional<String> fault = sequenceHeader.flatMap(each -> each.faultAt(effects));
    if (fault.isPresent()) {
      park(
          new ParkingReason(
              ParkingReason.Cause.COMMANDS_OUT_OF_SEQUENCE, record.offset(), fault.get()),
          null);
      return false;
    }
    return attempt(() -> machine().apply(entryOf(record)));
  }

  private boolean skipWith(BiConsumer<StateMachine, StateMachine.LogEntry> skip) {
    return attempt(
        () -> {
          skip.accept(machine(), entryOf(requireNonNull(queue.head())));
          return true;
        });
  }

  /**
   * Runs one turn of the first queued command, and returns whether the command is finished. If the
   * turn throws, it is rolled back and the shard is parked.
   */
  private boolean attempt(BooleanSupplier turn) {
    ConsumerRecord<byte[], byte[]> record = requireNonNull(queue.head());
    boolean finished;
    long start = System.nanoTime();
    try {
      finished = turn.getAsBoolean();
      if (finished) {
        SequenceHeader.in(record.headers())
            .filter(sequenceHeader -> !sequenceHeader.isRepeatAt(effects))
            .ifPresent(sequenceHeader -> sequenceHeader.receiveAt(effects));
      }
    } catch (StoreFailure | ShardLost notItsFault) {
      throw notItsFault;
    } catch (RuntimeException
        | StackOverflowError
        | OutOfMemoryError
        | AssertionError
        | LinkageError failure) {
      close();
      effects.rollBack();
      ahead.forbidUntilCommit();
      retryAt = System.nanoTime() + RETRY_NANOS;
      park(
          failure instanceof UnreadableFormat
              ? new ParkingReason(
                  ParkingReason.Cause.NEWER_FORMAT,
                  record.offset(),
                  String.valueOf(failure.getMessage()))
              : new ParkingReason(
                  ParkingReason.Cause.COMMAND_FAILED,
                  record.offset(),
                  Refusal.shortened(nameOfHead() + " failed: " + failure)),
          failure);
      return false;
    }
    active.park(null);
    note(
        requireNonNull(entry).command(),
        finished && machine().wasRepeatable(),
        finished && System.nanoTime() - start < SMALL_WRITE_NANOS);
    if (effects.flush() && haste == Haste.NONE) haste = Haste.WHEN_IDLE;
    if (finished && requireNonNull(entry).command().isAwaited()) haste = Haste.SOON;
    if (finished) {
      queue.removeHead();
      entry = null;
    } else if (machine().needsCommit()) {
      awaitsCommit = true;
      haste = Haste.NOW;
    }
    return finished;
  }

  private void note(Command command, boolean isRepeatable, boolean isSmall) {
    boolean isWrite = command instanceof WriteCommand || command instanceof Command.Claim;
    if (!(command instanceof Command.Tick)) active.lease().want(ReadLease.AWAKE_NANOS);
    if (isWrite && isSmall) shared.active().pressure().applied();
    if (!isRepeatable || effects.hasSends()) {
      ahead.forbidUntilCommit();
    } else if (isWrite && shared.plan().get().level() >= FormatLevel.SECOND) {
      ahead.wrote();
    }
  }

  private String nameOfHead() {
    return entry == null ? "The command" : RecordCodec.tagOf(entry.command().getClass()).value();
  }

  private StateMachine.LogEntry entryOf(ConsumerRecord<byte[], byte[]> record) {
    if (entry == null || entry.offset() != record.offset()) {
      // Take the earlier of the broker's time and ours, so that nothing expires unless both clocks
      // agree.
      long time = Math.min(record.timestamp(), shared.clock().millis());
      entry =
          new StateMachine.LogEntry(
              CommandCodec.decode(record.value()),
              record.key(),
              record.offset(),
              record.leaderEpoch().orElse(null),
              time,
              record.serializedValueSize());
    }
    return entry;
  }

  private StateMachine machine() {
    if (machine == null) {
      ShardHost host = new ShardHost(shared, copy, active, ahead);
      machine =
          shard == TopicNames.CATALOG
              ? CatalogRules.machine(effects, effects, host)
              : ShardRules.machine(shard, effects, effects, host);
    }
    return machine;
  }

  private void park(ParkingReason parking, @Nullable Throwable failure) {
    ahead.forbidUntilCommit();
    if (!parking.equals(active.parking())) {
      LOG.error(
          "{} is parked at offset {}. {}",
          TopicNames.nameOf(shard),
          parking.offset(),
          parking.cause(),
          failure);
    }
    active.park(parking);
  }

  void close() {
    if (machine != null) machine.close();
    machine = null;
  }
}
