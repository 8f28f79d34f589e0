package dev.sheaf.topology.machine;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.catalog.CatalogRules;
import dev.sheaf.topology.command.CatalogCommand;
import dev.sheaf.topology.command.Command;
import dev.sheaf.topology.command.CopyCommand;
import dev.sheaf.topology.command.Outbox;
import dev.sheaf.topology.command.Outcome;
import dev.sheaf.topology.command.PlanCommand;
import dev.sheaf.topology.command.SchemaCommand;
import dev.sheaf.topology.command.SourceCommand;
import dev.sheaf.topology.command.WriteCommand;
import dev.sheaf.topology.definition.Records;
import dev.sheaf.topology.store.Expiry;
import dev.sheaf.topology.store.Fault;
import dev.sheaf.topology.store.Space;
import dev.sheaf.topology.store.State;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Applies the commands of one log in order, each once, and keeps the outcomes that their senders
 * will ask for. Time is what the senders stamped.
 */
public final class Machine {
  private static final byte[] APPLIED = Space.APPLIED.key().build();

  /** How often an idle shard still writes the time, by which a copy tells how far behind it is. */
  private static final long IDLE_MARK_MILLIS = 600_000;

  private final State state;
  private final Expiry expiry;
  private final CatalogRules catalog;
  private final SchemaChanges schema;
  private final SourceChanges sources;
  private final ClientWrites writes;
  private final Edits edits;
  private final Transfers transfers;
  private final Retention retention;
  private State.Applied applied;

  public Machine(int shard, State state, Outbox outbox) {
    this.state = state;
    this.expiry = new Expiry(state);
    this.catalog = new CatalogRules(state, outbox, expiry);
    this.edits = new Edits(shard, state, outbox);
    this.transfers = new Transfers(shard, state, outbox, edits);
    this.schema = new SchemaChanges(shard, state, outbox, transfers);
    this.sources = new SourceChanges(shard, state, outbox, edits);
    this.writes = new ClientWrites(shard, state, edits);
    this.retention = new Retention(shard, state, outbox, edits);
    this.applied = state.read(APPLIED, State.Applied.class).orElse(new State.Applied(-1, 0));
  }

  public static byte[] outcomeKey(byte[] requestId) {
    return Space.OUTCOME.key().bytes(requestId).build();
  }

  /**
   * @param hurried whether Kafka's transaction must end soon, so that clients' writes, which can be
   *     slow, are left for their senders to repeat
   */
  public void apply(
      Command command, byte @Nullable [] requestId, long offset, long time, boolean hurried) {
    if (offset <= applied.offset()) return;
    if (command instanceof Command.Tick) {
      boolean expires = retention.look(time);
      if (!expiry.sweep(time) && !expires && time - applied.time() < IDLE_MARK_MILLIS) return;
    } else if (requestId == null) {
      dispatch(command, offset, time);
    } else if (!isDecided(requestId)) {
      state.write(outcomeKey(requestId), outcomeOf(command, offset, time, hurried));
    }
    edits.flush();
    applied = new State.Applied(offset, time);
    state.write(APPLIED, applied);
  }

  private boolean isDecided(byte[] requestId) {
    Optional<Outcome> kept = state.read(outcomeKey(requestId), Outcome.class);
    return kept.isPresent() && !kept.get().isDeferred();
  }

  private Outcome outcomeOf(Command command, long offset, long time, boolean hurried) {
    try {
      if (hurried && command instanceof WriteCommand) throw Outcome.deferral();
      return new Outcome(offset, dispatch(command, offset, time), null, null);
    } catch (Refusal refusal) {
      return new Outcome(offset, null, refusal.toBson(), null);
    } catch (Fault fault) {
      return new Outcome(offset, null, null, Refusal.shortened(String.valueOf(fault.getCause())));
    }
  }

  private byte @Nullable [] dispatch(Command command, long offset, long time) {
    if (command instanceof WriteCommand write) return writes.apply(write);
    if (command instanceof CatalogCommand change) {
      return catalog.apply(change, time).map(Records::encode).orElse(null);
    }
    if (command instanceof PlanCommand change) {
      return catalog.apply(change).map(Records::encode).orElse(null);
    }
    if (command instanceof Command.Agree agree) return agree.proposal();
    if (command instanceof Command.Claim claim) return firstProposal(claim);
    if (command instanceof SourceCommand records) {
      sources.apply(records, offset);
    } else if (command instanceof CopyCommand copy) {
      transfers.apply(copy);
    } else if (command instanceof SchemaCommand.ExpireStep step) {
      retention.apply(step, time);
    } else if (command instanceof SchemaCommand change) {
      schema.apply(change);
    }
    return null;
  }

  private byte[] firstProposal(Command.Claim claim) {
    byte[] key = Space.CLAIM.key().bytes(claim.key()).build();
    byte[] first = state.get(key);
    if (first != null) return first;
    state.put(key, claim.proposal());
    expiry.schedule(key, claim.expiresAt());
    return claim.proposal();
  }
}
