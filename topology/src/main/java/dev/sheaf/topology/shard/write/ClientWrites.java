package dev.sheaf.topology.shard.write;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.log.WriteCommand.Insert;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.statemachine.MachineHost;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CommandFault;
import dev.sheaf.topology.store.MachineState;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Applies clients' writes on one shard. Each turn's work is first drafted in memory, so a refused
 * turn changes nothing. Work that cannot be drafted within a turn, such as a large transaction or a
 * slow regular expression on one document, is drafted on another thread, and only this shard's log
 * waits for it.
 */
public final class ClientWrites {
  /**
   * A request this large goes straight to another thread, since parsing it could take a whole turn
   * and cannot be interrupted.
   */
  private static final int OFFLOADED_FROM_BYTES = 256 << 10;

  /**
   * The time limit on another thread. It is below a request's deadline, so that the writes queued
   * behind can still meet theirs.
   */
  private static final long OFFLOADED_MILLIS = 25_000;

  private final int shard;
  private final MachineState state;
  private final DocumentWriter documents;
  private final MachineHost host;
  private final Turn turn;

  /** The current command's drafter, which keeps the parsed request from turn to turn. */
  private @Nullable WriteDrafter drafter;

  private boolean isSlow;
  private boolean offloaded;
  private boolean repeatable;
  private @Nullable CompletableFuture<WriteDrafter.Drafted> running;

  public ClientWrites(
      int shard, MachineState state, DocumentWriter documents, MachineHost host, Turn turn) {
    this.shard = shard;
    this.state = state;
    this.documents = documents;
    this.host = host;
    this.turn = turn;
  }

  /** Gives the answer in its stored form, or null if the command is paused or offloaded. */
  public byte @Nullable [] apply(WriteCommand command, int bytes) {
    try {
      WriteDrafter.Drafted drafted = draft(command, bytes);
      offloaded = drafted == null;
      repeatable = drafted != null && !isSlow && drafted.isRepeatable();
      return drafted == null ? null : take(drafted);
    } catch (Refusal | CommandFault ended) {
      forget();
      throw ended;
    }
  }

  /** Whether the last turn changed nothing, since the work is left to another thread. */
  public boolean isOffloaded() {
    return offloaded;
  }

  public boolean wasRepeatable() {
    return repeatable;
  }

  public boolean needsCommit() {
    return offloaded && running == null;
  }

  public boolean isWaiting() {
    return running != null && !running.isDone();
  }

  public void forget() {
    if (drafter != null) drafter.cancel();
    drafter = null;
    running = null;
    offloaded = false;
  }

  private WriteDrafter.@Nullable Drafted draft(WriteCommand command, int bytes) {
    WriteDrafter current = drafter;
    if (current == null) {
      if (turn.isFirst()) command.targets().forEach(documents::writable);
      current =
          start(
              command,
              bytes,
              bytes >= OFFLOADED_FROM_BYTES
                  && !(command instanceof Insert || command instanceof WriteCommand.Restore));
    }
    if (!isSlow) {
      try {
        return current.draft(state, turn.resumed());
      } catch (Refusal refusal) {
        if (refusal.kind() != Refusal.Kind.DEADLINE) throw refusal;
        current = start(command, bytes, true);
      }
    }
    return draftElsewhere(current, turn.resumed());
  }

  private WriteDrafter start(WriteCommand command, int bytes, boolean slow) {
    isSlow = slow;
    // A write that was quick for the shard's last owner must not time out here.
    long patience = host.mayBeRepeating() ? 4 * OFFLOADED_MILLIS : OFFLOADED_MILLIS;
    var bounds =
        new WriteDrafter.Bounds(
            host::nanoTime,
            slow ? patience : Turn.LIMIT_MILLIS,
            host.turnNanos(),
            turn.mayPause(),
            host.mayBeRepeating());
    drafter = new WriteDrafter(shard, state.collections(), command, bytes, bounds);
    return drafter;
  }

  private WriteDrafter.@Nullable Drafted draftElsewhere(
      WriteDrafter current, CommandProgress from) {
    if (running == null) {
      running = host.offloadReading(store -> current.draft(store, from)).orElse(null);
    }
    CompletableFuture<WriteDrafter.Drafted> draft = running;
    if (draft == null || !draft.isDone()) return null;
    running = null;
    try {
      return draft.join();
    } catch (CompletionException failure) {
      if (failure.getCause() instanceof Refusal refusal
          && refusal.kind() == Refusal.Kind.DEADLINE) {
        throw timedOut();
      }
      throw failure.getCause() instanceof RuntimeException cause ? cause : failure;
    }
  }

  private byte @Nullable [] take(WriteDrafter.Drafted drafted) {
    if (drafted.result() instanceof CommandProgress progress) {
      drafted.draft().commit(documents);
      turn.pause(progress);
      return null;
    }
    byte[] answer = RecordCodec.encode(drafted.result());
    // The answer is stored in the changelog, so it must fit in one record.
    int most = host.maxRecordBytes() / 4 * 3;
    if (answer.length > most) {
      throw new Refusal(
          ErrorCode.ANSWER_TOO_LARGE,
          "The write's answer would take over %d KiB. Send it in parts.".formatted(most >> 10));
    }
    drafted.draft().commit(documents);
    forget();
    return answer;
  }

  private static Refusal timedOut() {
    return new Refusal(
        ErrorCode.DEADLINE_EXCEEDED,
        "The work on one document or transaction did not finish within %d s, and changed nothing. Give it a simpler filter, or an index that fits."
            .formatted(OFFLOADED_MILLIS / 1000));
  }
}
