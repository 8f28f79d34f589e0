package dev.sheaf.engine.aggregate.plan;

import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.value.FieldPath;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses where a join runs, if its outer rows are still the matches of the plan's scan. */
@FunctionalInterface
public interface JoinPlanner {
  /** For a plan whose rows are all in one place already. */
  JoinPlanner NONE = (join, shardKey) -> join;

  /**
   * @param shardKey the paths that hold the shard key, or null if the rows have left their shards
   *     or lost it
   */
  PlannedJoin place(PlannedJoin join, @Nullable List<FieldPath> shardKey);
}
