package dev.sheaf.topology.catalog;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.command.CatalogCommand;
import dev.sheaf.topology.command.CatalogCommand.CancelOperation;
import dev.sheaf.topology.command.CatalogCommand.CreateCollection;
import dev.sheaf.topology.command.CatalogCommand.Created;
import dev.sheaf.topology.command.CatalogCommand.DropCollection;
import dev.sheaf.topology.command.CatalogCommand.DropIndex;
import dev.sheaf.topology.command.CatalogCommand.Fail;
import dev.sheaf.topology.command.CatalogCommand.Found;
import dev.sheaf.topology.command.CatalogCommand.HideIndex;
import dev.sheaf.topology.command.CatalogCommand.IdLease;
import dev.sheaf.topology.command.CatalogCommand.LeaseIds;
import dev.sheaf.topology.command.CatalogCommand.Report;
import dev.sheaf.topology.command.CatalogCommand.Started;
import dev.sheaf.topology.command.CatalogCommand.Submit;
import dev.sheaf.topology.command.Outbox;
import dev.sheaf.topology.command.PlanCommand;
import dev.sheaf.topology.definition.ClusterPlan;
import dev.sheaf.topology.store.Expiry;
import dev.sheaf.topology.store.Space;
import dev.sheaf.topology.store.State;
import java.util.Optional;

/** Applies the catalog's commands. Every refusal comes before the first change. */
public final class CatalogRules {
  /** The worker numbers that fit in a generated id. */
  public static final int WORKERS = 1 << 10;

  private static final byte[] LEASES_GIVEN = Space.COUNTERS.key(1).build();

  private final State state;
  private final Registry registry;
  private final PlanRules plans;
  private final Operations operations;
  private final CollectionRules collections;

  public CatalogRules(State state, Outbox outbox, Expiry expiry) {
    this.state = state;
    this.registry = new Registry(state, outbox, expiry);
    this.plans = new PlanRules(registry);
    this.operations = new Operations(state, expiry, registry, plans);
    this.collections = new CollectionRules(registry, operations);
  }

  public Optional<Record> apply(CatalogCommand command, long time) {
    if (command instanceof LeaseIds lease) return Optional.of(lease(lease));
    Optional<Record> answer = decide(command);
    operations.proceed(time);
    return answer;
  }

  public Optional<Record> apply(PlanCommand command) {
    return plans.apply(command);
  }

  private Optional<Record> decide(CatalogCommand command) {
    if (command instanceof CreateCollection create) {
      return Optional.of(new Created(collections.create(create)));
    }
    if (command instanceof Submit submit) {
      return Optional.of(new Started(operations.submit(submit.operation(), submit.job())));
    }
    if (command instanceof Report report) {
      operations.record(report);
    } else if (command instanceof Fail fail) {
      operations.fail(fail.operation(), Refusal.fromBson(fail.refusal()));
    } else if (command instanceof CancelOperation cancel) {
      operations.cancel(cancel.operation());
    } else if (command instanceof DropCollection drop) {
      collections.drop(drop.name());
    } else if (command instanceof HideIndex hide) {
      collections.hideIndex(hide);
    } else if (command instanceof DropIndex drop) {
      collections.dropIndex(drop);
    } else if (state.get(Registry.PLAN) == null) {
      registry.publish(ClusterPlan.first(((Found) command).shards()));
    }
    return Optional.empty();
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
}
