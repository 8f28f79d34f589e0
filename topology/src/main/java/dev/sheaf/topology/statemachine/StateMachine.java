package dev.sheaf.topology.statemachine;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.RequestId;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.Transfer;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.CommandFault;
import dev.sheaf.topology.store.KeyExpiry;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Applies the commands of one log in order, each once, and keeps the outcomes that their senders
 * will ask for. A command that takes long is applied in several {@link Turn}s, between which Kafka
 * may commit and another instance may take over.
 */
public final class StateMachine {
  /**
   * How often an idle shard still stores the time. A local copy uses that time to tell how far
   * behind it is.
   */
  private static final long IDLE_MARK_MILLIS = 600_000;

  /**
   * A command and its place in the log.
   *
   * @param epoch the leader epoch of its record
   * @param bytes the size of its record
   */
  public record LogEntry(
      Command command,
      byte @Nullable [] requestId,
      long offset,
      @Nullable Integer epoch,
      long time,
      int bytes) {}

  private final MachineState state;
  private final Outbox outbox;
  private final MachineHost host;
  private final Turn turn;
  private final KeyExpiry expiry;
  private final Rules rules;
  private MachineState.Applied applied;
  private boolean repeatable;

  public StateMachine(
      MachineState state, Outbox outbox, MachineHost host, Rules.RulesFactory rules) {
    this.state = state;
    this.outbox = outbox;
    this.host = host;
    this.turn = new Turn(host);
    this.expiry = new KeyExpiry(state);
    this.rules = rules.create(turn, expiry);
    this.applied = state.applied();
  }

  public static byte[] outcomeKey(byte[] requestId) {
    return KeyPrefix.OUTCOME.key().bytes(requestId).build();
  }

  /**
   * Gives the command one turn. Returns false if it needs another turn, which must come before any
   * other command.
   */
  public boolean apply(LogEntry entry) {
    repeatable = false;
    if (entry.offset() <= applied.offset()) return true;
    turn.begin(applied.next(), entry.time());
    byte[] requestId = entry.requestId();
    if (entry.command() instanceof Command.Tick) {
      repeatable = !tick(entry.time());
      if (repeatable) return true;
    } else if (requestId == null) {
      dispatch(entry);
    } else if (!isDecided(requestId)) {
      Outcome outcome = outcomeOf(entry);
      if (rules.isOffloaded()) return false;
      if (turn.paused() == null) keep(requestId, outcome, entry);
      repeatable =
          turn.isFirst()
              && outcome.answer() != null
              && (entry.command() instanceof Command.Agree
                  || entry.command() instanceof Command.Claim
                  || rules.wasRepeatable(entry.command()));
    }
    rules.flush();
    CommandProgress progress = turn.paused();
    if (progress == null) finish(entry);
    else note(new MachineState.Applied(entry.offset() - 1, entry.time(), entry.epoch(), progress));
    return progress == null;
  }

  /**
   * Whether the command that has just finished would have the same effect on any instance, however
   * fast or slow.
   */
  public boolean wasRepeatable() {
    return repeatable;
  }

  /** Whether another thread is working on the current command, so that a turn would do nothing. */
  public boolean isWaiting() {
    return rules.isWaiting();
  }

  /** Whether the offloaded work cannot start until the pending changes have been committed. */
  public boolean needsCommit() {
    return rules.needsCommit();
  }

  /** Skips the rest of a command at an operator's request, and tells whoever waits for it. */
  public void skip(LogEntry entry) {
    turn.begin(applied.next(), entry.time());
    rules.makeUpFor(entry.command(), turn.resumed());
    passOver(entry);
  }

  /** Like {@link #skip}, but tells only the command's sender. */
  public void passOver(LogEntry entry) {
    repeatable = false;
    byte[] requestId = entry.requestId();
    if (requestId != null) {
      state.write(
          outcomeKey(requestId),
          new Outcome(entry.offset(), null, Outcome.skipped().toBson(), null));
    }
    rules.flush();
    finish(entry);
  }

  /**
   * Refills every view and fails every copy, since an operator has accepted that commands from
   * another shard were lost or repeated.
   */
  public void distrustCopies() {
    for (CollectionMetadata metadata : state.collections().values()) {
      if (metadata.entry().view() != null) {
        outbox.send(TopicNames.CATALOG, new CatalogCommand.DistrustView(metadata.id()));
      }
      Transfer transfer = metadata.entry().transfer();
      if (transfer != null) {
        outbox.send(TopicNames.CATALOG, CatalogCommand.Fail.afterSkip(transfer.operation()));
      }
    }
    note(applied);
  }

  /**
   * Resumes at this offset, after Kafka has lost records and an operator has accepted the loss.
   *
   * @param progress how far the command at the offset had come, if it is still the same command
   */
  public void resumeAt(long offset, @Nullable CommandProgress progress) {
    rules.forgetOffsets();
    note(new MachineState.Applied(offset - 1, applied.time(), null, progress));
  }

  /** Abandons any work that runs on another thread. */
  public void close() {
    rules.close();
  }

  /**
   * Returns whether the tick must be stored: it changed something, or the shard has long been idle.
   */
  private boolean tick(long time) {
    boolean changed = expiry.sweep(time);
    changed |= outbox.followUp();
    changed |= rules.tick(time);
    return changed
        || Math.abs(time - applied.time())
            >= Math.min(IDLE_MARK_MILLIS, host.purging().rollMillis());
  }

  private void finish(LogEntry entry) {
    Integer epoch = host.formatLevel() >= FormatLevel.SECOND ? entry.epoch() : null;
    note(new MachineState.Applied(entry.offset(), entry.time(), epoch, null));
  }

  private void note(MachineState.Applied now) {
    applied = now;
    state.write(MachineState.Applied.KEY, now);
  }

  private boolean isDecided(byte[] requestId) {
    Optional<Outcome> kept = state.read(outcomeKey(requestId), Outcome.class);
    return kept.isPresent() && !kept.get().isDeferred();
  }

  /**
   * A write's outcome may quote its documents. So one that would be kept too long is erased first,
   * which still stops a retry from writing again.
   */
  private void keep(byte[] requestId, Outcome outcome, LogEntry entry) {
    state.write(outcomeKey(requestId), outcome);
    long erasedAt = entry.time() + turn.keptMillis();
    if (entry.command() instanceof WriteCommand && erasedAt < RequestId.expiryOf(requestId)) {
      expiry.schedule(outcomeKey(requestId), erasedAt);
    }
  }

  private Outcome outcomeOf(LogEntry entry) {
    long offset = entry.offset();
    try {
      return new Outcome(offset, dispatch(entry), null, null);
    } catch (Refusal refusal) {
      return new Outcome(offset, null, refusal.toBson(), null);
    } catch (CommandFault fault) {
      return new Outcome(offset, null, null, Refusal.shortened(String.valueOf(fault.getCause())));
    }
  }

  private byte @Nullable [] dispatch(LogEntry entry) {
    if (entry.command() instanceof Command.Agree agree) return agree.proposal();
    if (entry.command() instanceof Command.Claim claim) return firstProposal(claim);
    return rules.apply(entry);
  }

  private byte[] firstProposal(Command.Claim claim) {
    byte[] key = KeyPrefix.CLAIM.key().bytes(claim.key()).build();
    byte[] first = state.get(key);
    if (first != null) return first;
    state.put(key, claim.proposal());
    expiry.schedule(key, claim.expiresAt());
    return claim.proposal();
  }
}
