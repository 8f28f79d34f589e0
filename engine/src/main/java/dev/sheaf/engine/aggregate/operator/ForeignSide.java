package dev.sheaf.engine.aggregate.operator;

import dev.sheaf.engine.aggregate.join.JoinKeys;
import dev.sheaf.engine.aggregate.join.JoinTable;
import org.jspecify.annotations.Nullable;

/** Gives a join the table in which a batch's keys find their matches. For one thread. */
public interface ForeignSide extends AutoCloseable {
  /**
   * Null if the join has to run its whole pipeline for each row instead. May throw {@link
   * BatchTooLarge} for several rows.
   */
  @Nullable JoinTable tableFor(JoinKeys keys);

  @Override
  default void close() {}
}
