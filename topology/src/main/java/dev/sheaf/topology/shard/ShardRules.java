package dev.sheaf.topology.shard;

import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.log.CopyCommand;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.RoundCommand;
import dev.sheaf.topology.log.SchemaCommand;
import dev.sheaf.topology.log.SequencerCommand;
import dev.sheaf.topology.log.SourceCommand;
import dev.sheaf.topology.log.WalkCommand;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.shard.copy.CopyDonor;
import dev.sheaf.topology.shard.copy.CopyProtocol;
import dev.sheaf.topology.shard.ingest.DeadLetters;
import dev.sheaf.topology.shard.ingest.ShardIngest;
import dev.sheaf.topology.shard.ingest.WalkSteps;
import dev.sheaf.topology.shard.outbox.RoundSender;
import dev.sheaf.topology.shard.outbox.RowBatcher;
import dev.sheaf.topology.shard.schema.IndexBuilds;
import dev.sheaf.topology.shard.schema.Retention;
import dev.sheaf.topology.shard.schema.SchemaChanges;
import dev.sheaf.topology.shard.view.ViewBacklog;
import dev.sheaf.topology.shard.view.ViewFeed;
import dev.sheaf.topology.shard.view.ViewRows;
import dev.sheaf.topology.shard.write.ClientWrites;
import dev.sheaf.topology.shard.write.DocumentWriter;
import dev.sheaf.topology.shard.write.StagedCommands;
import dev.sheaf.topology.statemachine.MachineHost;
import dev.sheaf.topology.statemachine.Rules;
import dev.sheaf.topology.statemachine.StateMachine;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.MachineState;
import org.jspecify.annotations.Nullable;

/** Hands each command in a shard's log to the part of the shard that applies it. */
public final class ShardRules implements Rules {
  private final MachineHost host;
  private final Turn turn;
  private final DocumentWriter documents;
  private final ClientWrites writes;
  private final ShardIngest sources;
  private final WalkSteps walks;
  private final DeadLetters deadLetters;
  private final CopyProtocol copies;
  private final SchemaChanges schema;
  private final Retention retention;
  private final StagedCommands staging;
  private final SkippedCommands skips;
  private final MachineState state;

  private ShardRules(int shard, MachineState state, Outbox outbox, MachineHost host, Turn turn) {
    this.state = state;
    this.host = host;
    this.turn = turn;
    ViewBacklog backlog = new ViewBacklog(shard, state, outbox);
    RowBatcher batcher = new RowBatcher(outbox, new RoundSender(shard, state, outbox));
    ViewRows viewRows = new ViewRows(state, outbox, turn);
    ViewFeed views = new ViewFeed(shard, state, viewRows, backlog, batcher, host);
    CopyDonor donor = new CopyDonor(shard, state, outbox, batcher, views, turn);
    documents =
        new DocumentWriter(
            shard,
            state,
            outbox,
            turn,
            new DocumentWriter.Followers(views, viewRows, backlog, donor, batcher));
    writes = new ClientWrites(shard, state, documents, host, turn);
    sources = new ShardIngest(shard, state, outbox, documents, turn);
    walks = new WalkSteps(shard, state, outbox, documents, turn);
    deadLetters = new DeadLetters(state);
    copies = new CopyProtocol(shard, state, outbox, documents, donor, turn);
    IndexBuilds builds = new IndexBuilds(shard, state, outbox, documents, turn);
    schema = new SchemaChanges(shard, state, outbox, copies, builds, viewRows, turn);
    retention = new Retention(shard, state, outbox, documents, turn);
    staging = new StagedCommands(shard, state, outbox, documents, turn);
    skips = new SkippedCommands(shard, state, outbox, documents, staging);
  }

  /** Creates the state machine of one shard. */
  public static StateMachine machine(
      int shard, MachineState state, Outbox outbox, MachineHost host) {
    return new StateMachine(
        state, outbox, host, (turn, expiry) -> new ShardRules(shard, state, outbox, host, turn));
  }

  @Override
  public byte @Nullable [] apply(StateMachine.LogEntry entry) {
    Command command = entry.command();
    if (command instanceof WriteCommand write) return writes.apply(write, entry.bytes());
    if (command instanceof WalkCommand step) {
      return RecordCodec.encode(walks.apply(step));
    }
    if (command instanceof RoundCommand.StageCommand stage) {
      staging.hold(stage);
    } else if (command instanceof RoundCommand.Release release) {
      staging.release(release, staged -> carryOut(staged, entry));
    } else if (!staging.holdsBack(command)) {
      carryOut(command, entry);
    }
    return null;
  }

  /** Applies a command that has no answer, using the offset and time of {@code entry}. */
  private void carryOut(Command command, StateMachine.LogEntry entry) {
    if (command instanceof SourceCommand records) {
      sources.apply(records, entry.offset());
    } else if (command instanceof SequencerCommand step) {
      sources.apply(step, entry.offset());
    } else if (command instanceof CopyCommand copy) {
      copies.apply(copy);
    } else if (command instanceof SchemaCommand.ExpireStep step) {
      retention.apply(step, entry.time());
    } else if (command instanceof SchemaCommand change) {
      schema.apply(change);
    }
  }

  @Override
  public void makeUpFor(Command skipped, CommandProgress done) {
    skips.makeUpFor(skipped, done);
  }

  @Override
  public boolean tick(long time) {
    boolean changed = retention.look(time);
    changed |= documents.viewRows().tellSkipped();
    changed |= deadLetters.forgetBelow(host.deadLettersDelivered(), turn);
    return changed;
  }

  @Override
  public void flush() {
    documents.flush();
  }

  @Override
  public boolean isOffloaded() {
    return writes.isOffloaded();
  }

  @Override
  public boolean isWaiting() {
    return writes.isWaiting();
  }

  @Override
  public boolean needsCommit() {
    return writes.needsCommit();
  }

  @Override
  public void forgetOffsets() {
    state.delete(ShardIngest.UNTAKEN);
  }

  @Override
  public void close() {
    writes.forget();
  }

  @Override
  public boolean wasRepeatable(Command applied) {
    return applied instanceof WriteCommand && writes.wasRepeatable();
  }
}
