package dev.sheaf.topology.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.log.CatalogCommand.Report;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.store.KeyExpiry;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * The catalog's queue of operations. An operation starts when its {@link Locks} conflict with no
 * operation that is running or was queued earlier.
 */
public final class OperationQueue {
  private static final Duration KEPT = Duration.ofDays(7);
  private static final int MAX_QUEUED = 256;
  private static final byte[] SUBMITTED = KeyPrefix.COUNTERS.key(2).build();

  /** The stored form of a place in the queue. */
  public record Queued(@BsonProperty("operation") String operation) {}

  private final MachineState state;
  private final KeyExpiry expiry;
  private final CatalogState catalog;
  private final PlacementRules rules;

  OperationQueue(MachineState state, KeyExpiry expiry, CatalogState catalog, PlacementRules rules) {
    this.state = state;
    this.expiry = expiry;
    this.catalog = catalog;
    this.rules = rules;
  }

  public static byte[] keyOf(String id) {
    return KeyPrefix.OPERATION.key().bytes(id.getBytes(UTF_8)).build();
  }

  private Procedure procedureOf(Job job) {
    if (job instanceof Job.Index index) return new IndexBuildProcedure(catalog, index);
    if (job instanceof Job.Move move) return ChunkMoveProcedure.ofChunks(catalog, rules, move);
    if (job instanceof Job.MovePrimary move) {
      return ChunkMoveProcedure.ofPrimary(catalog, rules, move);
    }
    if (job instanceof Job.Drain drain) return new DrainProcedure(catalog, rules, drain.shard());
    if (job instanceof Job.AddShards add) return new AddShardsProcedure(catalog, add.count());
    if (job instanceof Job.Reshard reshard) return new ReshardProcedure(catalog, reshard);
    if (job instanceof Job.Alter alter) {
      return new SourceHoldProcedure(catalog, job, List.of(alter.collection()));
    }
    if (job instanceof Job.RetryRejected retry) {
      return new SourceHoldProcedure(catalog, job, List.of(retry.collection()));
    }
    if (job instanceof Job.Backup backup) {
      return new SourceHoldProcedure(catalog, job, backup.collections());
    }
    return new ViewFillProcedure(catalog, ((Job.Fill) job).view());
  }

  /**
   * Queues the job and returns its operation's id, or the id of a running operation with the same
   * job.
   */
  String submit(String id, Job job) {
    Optional<Operation> same = running().stream().filter(each -> isSame(each.job(), job)).findAny();
    if (same.isPresent()) return same.get().id();
    checkRoom();
    String drain = drainOf(job);
    if (drain != null && !get(drain).isRunning()) {
      throw Operation.cancellation("its drain has ended");
    }
    procedureOf(job).check();
    long number = state.number(SUBMITTED) + 1;
    state.write(SUBMITTED, new MachineState.StoredCount(number));
    state.write(placeOf(number), new Queued(id));
    save(Operation.queued(id, number, job));
    return id;
  }

  /**
   * Only index builds and drains count as duplicates, since no job in between could undo them. They
   * are compared as bytes, because the order of fields matters.
   */
  private static boolean isSame(Job one, Job other) {
    return (one instanceof Job.Index || one instanceof Job.Drain)
        && one.getClass() == other.getClass()
        && Arrays.equals(RecordCodec.encode((Record) one), RecordCodec.encode((Record) other));
  }

  void checkRoom() {
    if (queue().size() < MAX_QUEUED) return;
    throw new Refusal(
        ErrorCode.TOO_MANY_OPERATIONS,
        "%d operations are running or waiting. Let some end, or cancel them."
            .formatted(MAX_QUEUED));
  }

  private static @Nullable String drainOf(Job job) {
    if (job instanceof Job.Move move) return move.drain();
    return job instanceof Job.MovePrimary move ? move.drain() : null;
  }

  void cancel(String id) {
    Operation operation = get(id);
    if (operation.state().equals(Operation.CANCELLED)) return;
    if (!canStop(operation) || operation.job() instanceof Job.AddShards) {
      throw new Refusal(
          ErrorCode.OPERATION_ENDED,
          operation.isRunning()
              ? "The operation has taken effect and is finishing, so there is nothing to cancel."
              : "The operation has already ended as '%s', so there is nothing to cancel."
                  .formatted(operation.state()));
    }
    if (operation.job() instanceof Job.Fill) {
      throw new Refusal(
          ErrorCode.VIEW_NEEDS_FILL, "A view cannot do without its rows. Drop the view instead.");
    }
    cancelAll(each -> each.id().equals(id) || id.equals(drainOf(each.job())), "it was cancelled");
  }

  /** Cancels the matching operations that can still be undone. */
  void cancelAll(Predicate<Operation> which, String reason) {
    for (Operation operation : running()) {
      if (which.test(operation)) {
        stop(operation, Operation.CANCELLED, Operation.cancellation(reason));
      }
    }
  }

  void fail(String id, Refusal cause) {
    find(id).ifPresent(operation -> stop(operation, Operation.FAILED, cause));
  }

  private static boolean canStop(Operation operation) {
    boolean hasTakenEffect =
        operation.phase() == OperationPhase.CLEAN
            || (operation.phase() == OperationPhase.SOURCE_HELD
                && operation.job() instanceof Job.Alter);
    return operation.isRunning() && !hasTakenEffect;
  }

  private void stop(Operation operation, String end, Refusal cause) {
    if (!canStop(operation)) return;
    Operation emptied = operation.in(operation.phase(), List.of());
    Operation undone =
        operation.phase() == OperationPhase.WAITING
            ? emptied
            : procedureOf(operation.job()).undo(emptied);
    save(undone.stopped(end, cause));
  }

  void record(Report report) {
    Operation.Share share = report.share();
    Operation operation = find(report.operation()).orElse(null);
    if (operation == null
        || operation.phase() != report.phase()
        || !operation.awaits(share.collection(), share.shard())) {
      return;
    }
    if (!report.positions().isEmpty()) {
      CollectionEntry entry = catalog.entry(share.collection());
      catalog.note(
          entry.withTransfer(requireNonNull(entry.transfer()).cutAtLeast(report.positions())));
    }
    save((report.balance() == null ? operation : operation.with(report.balance())).with(share));
  }

  /** Stops waiting for reports on a dropped collection, since none will come. */
  void forget(int collection) {
    queue().forEach(operation -> save(operation.without(collection)));
  }

  /** Starts, advances and ends every operation that is ready. Call it after every change. */
  void proceed(long time) {
    boolean changed;
    do {
      changed = step(time);
    } while (changed);
  }

  private boolean step(long time) {
    List<Operation> queue = queue();
    for (Operation operation : queue) {
      boolean isUnderWay = operation.isRunning() && operation.phase() != OperationPhase.WAITING;
      Operation seen = isUnderWay ? procedureOf(operation.job()).observed(operation) : operation;
      if (!seen.equals(operation)) save(seen);
      if (seen.isThrough() && (isUnderWay || !seen.isRunning())) {
        advance(seen, time);
        return true;
      }
    }
    if (queue.stream().noneMatch(each -> each.phase() == OperationPhase.WAITING)) return false;
    Locks taken = Locks.NONE;
    for (Operation operation : queue) {
      if (operation.phase() != OperationPhase.WAITING) {
        taken = taken.and(procedureOf(operation.job()).locks(operation));
      }
    }
    for (Operation operation : queue) {
      if (operation.phase() != OperationPhase.WAITING) continue;
      Procedure procedure = procedureOf(operation.job());
      try {
        Locks needed = procedure.locks(operation);
        if (needed.conflictsWith(taken)) {
          taken = taken.and(needed);
          continue;
        }
        procedure.check();
      } catch (Refusal outdated) {
        stop(operation, Operation.FAILED, outdated);
        return true;
      }
      save(procedure.start(operation));
      return true;
    }
    return false;
  }

  private void advance(Operation operation, long time) {
    Optional<Operation> next = Optional.empty();
    if (operation.isRunning() || operation.phase() == OperationPhase.CLEAN) {
      try {
        next = procedureOf(operation.job()).advance(operation, time);
      } catch (Refusal mismatch) {
        stop(operation, Operation.FAILED, mismatch);
        return;
      }
    }
    save(next.orElse(operation.isRunning() ? operation.done() : operation));
    if (next.isPresent()) return;
    state.delete(placeOf(operation.number()));
    expiry.schedule(keyOf(operation.id()), time + KEPT.toMillis());
  }

  private List<Operation> running() {
    return queue().stream().filter(Operation::isRunning).toList();
  }

  private List<Operation> queue() {
    return state.readAll(KeyPrefix.QUEUE.whole(), Queued.class).stream()
        .map(queued -> get(queued.operation()))
        .toList();
  }

  private Optional<Operation> find(String id) {
    return state.read(keyOf(id), Operation.class);
  }

  private Operation get(String id) {
    return find(id).orElseThrow(Operation::notFound);
  }

  private void save(Operation operation) {
    state.write(keyOf(operation.id()), operation);
  }

  private static byte[] placeOf(long number) {
    return KeyPrefix.QUEUE.key().unsigned(number, Long.BYTES).build();
  }
}
