package dev.sheaf.topology.command;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What shards send each other to copy documents: for a move, a reshard or a view. */
public sealed interface CopyCommand extends Command {
  /**
   * @param move the operation, if the rows are a moving chunk's, which replace what is at their
   *     keys. All others are added and removed, so that those of two senders never undo each other.
   * @param receipt what to send back once they are applied, if they are a step of a walk
   */
  record Rows(int collection, @Nullable String move, List<Row> rows, @Nullable Receipt receipt)
      implements CopyCommand {}

  /** Tells a donor that a batch of its walk over this collection has arrived. */
  record Receipt(String operation, int collection, int donor) implements CopyCommand {}

  /** Works out the view rows of some more of the changes that wait. */
  record BacklogStep() implements CopyCommand {}

  /** Deletes some more of what the shard does not own, from this key on. */
  record CleanStep(int collection, byte[] from) implements CopyCommand {}

  /** Null stands for no row. A move leaves {@code before} out. */
  record Row(byte[] key, byte @Nullable [] before, byte @Nullable [] after) {
    public long bytes() {
      return key.length
          + (before == null ? 0L : before.length)
          + (after == null ? 0 : after.length);
    }
  }
}
