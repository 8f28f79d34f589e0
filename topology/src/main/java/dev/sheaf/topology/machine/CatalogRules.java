package dev.sheaf.topology.machine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.topology.command.CatalogCommand;
import dev.sheaf.topology.command.CatalogCommand.BuildIndex;
import dev.sheaf.topology.command.CatalogCommand.CancelOperation;
import dev.sheaf.topology.command.CatalogCommand.CreateCollection;
import dev.sheaf.topology.command.CatalogCommand.Created;
import dev.sheaf.topology.command.CatalogCommand.DropCollection;
import dev.sheaf.topology.command.CatalogCommand.DropIndex;
import dev.sheaf.topology.command.CatalogCommand.HideIndex;
import dev.sheaf.topology.command.CatalogCommand.IdLease;
import dev.sheaf.topology.command.CatalogCommand.LeaseIds;
import dev.sheaf.topology.command.CatalogCommand.ReportProgress;
import dev.sheaf.topology.command.CatalogCommand.Started;
import dev.sheaf.topology.command.Command;
import dev.sheaf.topology.command.SchemaCommand;
import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.definition.CollectionEntry.Build;
import dev.sheaf.topology.definition.Operation;
import dev.sheaf.topology.store.Space;
import dev.sheaf.topology.store.State;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Decides what collections and indexes exist. Each decision goes to the shards in the transaction
 * that records it, so whoever learns of it writes to a shard after the shard has been told. Every
 * refusal comes before the first change.
 */
public final class CatalogRules {
  /** The worker numbers that fit in a generated id. */
  public static final int WORKERS = 1 << 10;

  private static final Duration OPERATION_KEPT = Duration.ofDays(7);
  private static final byte[] COLLECTIONS_MADE = Space.COUNTERS.key(0).build();
  private static final byte[] LEASES_GIVEN = Space.COUNTERS.key(1).build();

  private final State state;
  private final Outbox outbox;
  private final Expiry expiry;

  CatalogRules(State state, Outbox outbox, Expiry expiry) {
    this.state = state;
    this.outbox = outbox;
    this.expiry = expiry;
  }

  public static byte[] operationKey(String id) {
    return Space.OPERATION.key().bytes(id.getBytes(UTF_8)).build();
  }

  Optional<Record> apply(CatalogCommand command, long time) {
    if (command instanceof CreateCollection create) return Optional.of(create(create));
    if (command instanceof BuildIndex build) return Optional.of(build(build, time));
    if (command instanceof LeaseIds lease) return Optional.of(lease(lease));
    if (command instanceof DropCollection drop) {
      drop(named(drop.name()), time);
    } else if (command instanceof HideIndex hide) {
      hide(hide);
    } else if (command instanceof DropIndex drop) {
      dropIndex(drop, time);
    } else if (command instanceof CancelOperation cancel) {
      cancel(cancel.operation(), time);
    } else {
      record((ReportProgress) command, time);
    }
    return Optional.empty();
  }

  private Created create(CreateCollection command) {
    int id = Math.toIntExact(state.number(COLLECTIONS_MADE) + 1);
    CollectionEntry asked =
        Fault.contain(
            () ->
                CollectionEntry.define(id, command.name(), command.definition(), command.shards()));
    Optional<CollectionEntry> existing = state.read(nameKey(command.name()), CollectionEntry.class);
    if (existing.isEmpty()) {
      state.write(COLLECTIONS_MADE, new State.Count(id));
      publish(asked);
      return new Created(true);
    }
    List<String> differences = existing.get().differencesFrom(asked);
    if (differences.isEmpty()) return new Created(false);
    throw Refusal.conflict(
        "collection_differs",
        "The collection '%s' exists with another %s. GET shows it; drop it or choose another name."
            .formatted(command.name(), String.join(" and ", differences)));
  }

  private void drop(CollectionEntry entry, long time) {
    for (Build build : entry.builds()) {
      end(operation(build.operation()).cancelled("its collection was dropped"), time);
    }
    state.delete(nameKey(entry.layout().name()));
    tellShards(entry, new SchemaCommand.Drop(entry.id()));
  }

  private Started build(BuildIndex command, long time) {
    CollectionEntry entry = named(command.collection());
    IndexSpec index = Fault.contain(() -> entry.layout().resolveIndex(command.definition()));
    Optional<Build> running = entry.buildOf(index.id());
    if (running.isPresent()) return new Started(running.get().operation());
    Operation operation =
        Operation.start(command.operation(), command.collection(), index.name(), entry.shards());
    if (entry.layout().indexes().contains(index)) {
      end(operation.done(), time);
    } else {
      state.write(operationKey(operation.id()), operation);
      publish(
          entry
              .withLayout(entry.layout().withIndex(index))
              .withBuild(new Build(index.id(), operation.id())));
    }
    return new Started(operation.id());
  }

  private void hide(HideIndex command) {
    CollectionEntry entry = named(command.collection());
    publish(entry.withLayout(entry.layout().withHidden(command.index(), command.hidden())));
  }

  private void dropIndex(DropIndex command, long time) {
    CollectionEntry entry = named(command.collection());
    Optional<Build> build = entry.buildOf(entry.layout().index(command.index()).id());
    if (build.isPresent()) {
      finish(operation(build.get().operation()).cancelled("it was dropped"), time);
    } else {
      publish(entry.withLayout(entry.layout().withoutIndex(command.index())));
    }
  }

  private void cancel(String id, long time) {
    Operation operation = operation(id);
    if (operation.isRunning()) {
      finish(operation.cancelled("its operation was cancelled"), time);
    } else if (!operation.state().equals(Operation.CANCELLED)) {
      throw Refusal.conflict(
          "operation_ended",
          "The operation has already ended as '%s', so there is nothing to cancel."
              .formatted(operation.state()));
    }
  }

  private void record(ReportProgress report, long time) {
    Optional<Operation> running =
        state.read(operationKey(report.operation()), Operation.class).filter(Operation::isRunning);
    if (running.isEmpty()) return;
    Operation operation = running.get().withProgress(report.shard(), report.progress());
    if (report.refusal() != null) {
      finish(operation.failed(Refusal.fromBson(report.refusal())), time);
    } else if (operation.isThrough()) {
      finish(operation.done(), time);
    } else {
      state.write(operationKey(operation.id()), operation);
    }
  }

  /** Ends a build, and keeps its index only if it is done. */
  private void finish(Operation ended, long time) {
    CollectionEntry building = named(ended.collection());
    Build build = building.buildOf(building.layout().index(ended.index()).id()).orElseThrow();
    CollectionEntry entry = building.withoutBuild(build);
    boolean kept = ended.state().equals(Operation.DONE);
    publish(kept ? entry : entry.withLayout(entry.layout().withoutIndex(ended.index())));
    end(ended, time);
  }

  private void end(Operation ended, long time) {
    state.write(operationKey(ended.id()), ended);
    expiry.schedule(operationKey(ended.id()), time + OPERATION_KEPT.toMillis());
  }

  private IdLease lease(LeaseIds command) {
    long given = state.number(LEASES_GIVEN);
    int worker = (int) (given % WORKERS);
    byte[] leasedUntil = Space.WORKER.key(worker).build();
    long from = Math.max(command.from(), state.number(leasedUntil));
    state.write(LEASES_GIVEN, new State.Count(given + 1));
    state.write(leasedUntil, new State.Count(from + command.millis()));
    return new IdLease(worker, from, from + command.millis());
  }

  private void publish(CollectionEntry entry) {
    state.write(nameKey(entry.layout().name()), entry);
    tellShards(entry, new SchemaCommand.Define(entry));
  }

  private void tellShards(CollectionEntry entry, Command command) {
    entry.allShards().forEach(shard -> outbox.send(shard, command));
  }

  private CollectionEntry named(String name) {
    return state
        .read(nameKey(name), CollectionEntry.class)
        .orElseThrow(() -> CollectionEntry.notFound(name));
  }

  private Operation operation(String id) {
    return state.read(operationKey(id), Operation.class).orElseThrow(Operation::notFound);
  }

  private static byte[] nameKey(String name) {
    return Space.NAMED.key().bytes(name.getBytes(UTF_8)).build();
  }
}
