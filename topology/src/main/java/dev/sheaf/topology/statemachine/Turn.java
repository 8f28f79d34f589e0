package dev.sheaf.topology.statemachine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.metadata.FormatLevel;
import org.jspecify.annotations.Nullable;

/**
 * One time slice of work on a command. Several shards share one thread, and reads stop unless that
 * thread commits several times a second. So a turn is bounded by the clock, whether the time goes
 * on index entries, bytes or regular expressions. A turn always finishes at least one item.
 */
public final class Turn {
  /**
   * The length of a turn. Indexing and committing its changes can take up to twice as long again.
   */
  public static final long WORK_NANOS = MILLISECONDS.toNanos(35);

  /** The length of a turn while clients are writing, since their writes wait for it. */
  public static final long SHORT_NANOS = MILLISECONDS.toNanos(6);

  /** Work on a single item is abandoned after this long, and done again on another thread. */
  public static final long LIMIT_MILLIS = 100;

  private final MachineHost host;
  private long startedAt;
  private long length;
  private long time;
  private @Nullable CommandProgress resumed;
  private @Nullable CommandProgress paused;

  Turn(MachineHost host) {
    this.host = host;
  }

  /** {@code progress} is null in a command's first turn. */
  void begin(@Nullable CommandProgress progress, long commandTime) {
    time = commandTime;
    length = host.turnNanos();
    startedAt = host.nanoTime();
    resumed = progress;
    paused = null;
  }

  /** Starts the next part of a command that has several, so that the part inherits no progress. */
  public void beginPart() {
    resumed = null;
  }

  public boolean isSpent() {
    return host.nanoTime() - startedAt >= length;
  }

  public boolean isOverdrawn() {
    return host.nanoTime() - startedAt >= MILLISECONDS.toNanos(LIMIT_MILLIS);
  }

  /** The time of the command. */
  public long time() {
    return time;
  }

  /** How long anything may be kept that quotes a document. */
  public long keptMillis() {
    return host.purging().kept().toMillis();
  }

  /**
   * Whether this is the command's first turn. Nothing else is applied between a command's turns, so
   * what the first turn checked stays true.
   */
  public boolean isFirst() {
    return resumed == null;
  }

  public CommandProgress resumed() {
    return resumed == null ? CommandProgress.NONE : resumed;
  }

  /**
   * Pausing needs the second format level. An instance of the first level would take over a paused
   * command from its start.
   */
  public boolean mayPause() {
    return isSecondLevel();
  }

  /** Whether every instance reads what the second format level adds. */
  public boolean isSecondLevel() {
    return host.formatLevel() >= FormatLevel.SECOND;
  }

  public boolean shouldPause() {
    return isSpent() && mayPause();
  }

  /** Asks for another turn for the command, which resumes from this progress. */
  public void pause(CommandProgress progress) {
    paused = progress;
  }

  public @Nullable CommandProgress paused() {
    return paused;
  }
}
