package dev.sheaf.topology.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.CatalogCommand.CancelOperation;
import dev.sheaf.topology.log.CatalogCommand.CreateCollection;
import dev.sheaf.topology.log.CatalogCommand.Created;
import dev.sheaf.topology.log.CatalogCommand.DistrustView;
import dev.sheaf.topology.log.CatalogCommand.DropCollection;
import dev.sheaf.topology.log.CatalogCommand.DropIndex;
import dev.sheaf.topology.log.CatalogCommand.Fail;
import dev.sheaf.topology.log.CatalogCommand.Found;
import dev.sheaf.topology.log.CatalogCommand.HideIndex;
import dev.sheaf.topology.log.CatalogCommand.RaiseFormatLevel;
import dev.sheaf.topology.log.CatalogCommand.RefillView;
import dev.sheaf.topology.log.CatalogCommand.Report;
import dev.sheaf.topology.log.CatalogCommand.Started;
import dev.sheaf.topology.log.CatalogCommand.Submit;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.PlanCommand;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.statemachine.MachineHost;
import dev.sheaf.topology.statemachine.Rules;
import dev.sheaf.topology.statemachine.StateMachine;
import dev.sheaf.topology.store.KeyExpiry;
import dev.sheaf.topology.store.MachineState;
import java.util.Optional;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Applies the catalog's commands. A command may be refused only before it has changed anything. */
public final class CatalogRules implements Rules {

  private final MachineState state;
  private final Outbox outbox;
  private final IdLeases ids;
  private final CatalogState catalog;
  private final PlacementRules plans;
  private final OperationQueue operations;
  private final CollectionRules collections;
  private final RekeyRoundRules rounds;

  private CatalogRules(MachineState state, Outbox outbox, KeyExpiry expiry) {
    this.outbox = outbox;
    this.state = state;
    this.ids = new IdLeases(state);
    this.catalog = new CatalogState(state, outbox, expiry);
    this.plans = new PlacementRules(catalog);
    this.operations = new OperationQueue(state, expiry, catalog, plans);
    this.collections = new CollectionRules(catalog, operations);
    this.rounds = new RekeyRoundRules(state, outbox, catalog, operations);
  }

  /** Creates the catalog's state machine. */
  public static StateMachine machine(MachineState state, Outbox outbox, MachineHost host) {
    return new StateMachine(
        state, outbox, host, (turn, expiry) -> new CatalogRules(state, outbox, expiry));
  }

  @Override
  public byte @Nullable [] apply(StateMachine.LogEntry entry) {
    Command command = entry.command();
    if (command instanceof Command.Barrier) return null;
    if (command instanceof PlanCommand change) return encoded(plans.apply(change));
    if (command instanceof CatalogCommand change) return encoded(apply(change, entry.time()));
    throw new IllegalArgumentException("It is a shard's command, and not the catalog's");
  }

  private static byte @Nullable [] encoded(Optional<Record> answer) {
    return answer.map(RecordCodec::encode).orElse(null);
  }

  @Override
  public void makeUpFor(Command skipped, CommandProgress done) {
    if (skipped instanceof Report report) {
      outbox.send(TopicNames.CATALOG, Fail.afterSkip(report.operation()));
    }
  }

  private Optional<Record> apply(CatalogCommand command, long time) {
    Optional<Record> lease = ids.apply(command, time);
    if (lease.isPresent()) return lease;
    Optional<Record> answer = decide(command, time);
    operations.proceed(time);
    return answer;
  }

  private Optional<Record> decide(CatalogCommand command, long time) {
    if (command instanceof CreateCollection create) {
      return Optional.of(new Created(collections.create(create)));
    }
    if (command instanceof Submit submit) {
      return Optional.of(new Started(operations.submit(submit.operation(), submit.job())));
    }
    if (command instanceof Report report) {
      rounds.take(report);
    } else if (command instanceof CatalogCommand.Ready ready) {
      rounds.take(ready);
    } else if (command instanceof CatalogCommand.Released released) {
      rounds.take(released);
    } else if (command instanceof CatalogCommand.CountSkipped count) {
      catalog.countSkipped(count.view(), count.more());
    } else if (command instanceof CatalogCommand.NoteTruncation note) {
      catalog.noteTruncation(note.collection(), note.truncation());
    } else if (command instanceof Fail fail) {
      operations.fail(fail.operation(), Refusal.fromBson(fail.refusal()));
    } else if (command instanceof CancelOperation cancel) {
      operations.cancel(cancel.operation());
    } else if (command instanceof DropCollection drop) {
      collections.drop(drop.name());
    } else if (command instanceof CatalogCommand.RenameCollection rename) {
      collections.rename(rename);
    } else if (command instanceof CatalogCommand.CaughtUp caughtUp) {
      catalog
          .noteCaughtUp(caughtUp)
          .filter(entry -> entry.reading().rereads())
          .ifPresent(this::endRereading);
    } else if (command instanceof CatalogCommand.SetPurging purging) {
      catalog.publish(
          catalog
              .plan()
              .withPurging(catalog.plan().purging().changedTo(purging.withinMillis(), time)));
    } else if (command instanceof CatalogCommand.ChangeExpiry change) {
      collections.changeExpiry(change);
    } else if (command instanceof HideIndex hide) {
      collections.hideIndex(hide);
    } else if (command instanceof DropIndex drop) {
      collections.dropIndex(drop);
    } else if (command instanceof RaiseFormatLevel raise) {
      catalog.publish(catalog.plan().atLeast(raise.level()));
    } else if (command instanceof DistrustView distrust) {
      collections.distrust(distrust.view());
    } else if (command instanceof RefillView refill) {
      collections.refill(refill);
    } else if (state.get(CatalogState.PLAN) == null) {
      Found found = (Found) command;
      int level =
          Math.min(FormatLevel.LATEST, requireNonNullElse(found.level(), FormatLevel.FIRST));
      catalog.publish(ClusterPlan.first(found.shards()).atLeast(level));
    }
    return Optional.empty();
  }

  /**
   * A change of nothing holds the source for a moment, in which its ids can cease to be tracked.
   */
  private void endRereading(CollectionEntry entry) {
    String id = "reread-%d-%d".formatted(entry.lineage(), entry.reading().startedAt());
    operations.submit(id, new Job.Alter(entry.name(), new BsonDocument(), null));
  }
}
