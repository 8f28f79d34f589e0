package dev.sheaf.engine.gather;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.Limits;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.Spill;

/**
 * What reads may use on one instance.
 *
 * @param queryBytes the memory of one query
 * @param scanThreads how many shards are scanned at once, over all queries
 * @param spill takes what does not fit in memory
 */
public record QuerySettings(long queryBytes, int scanThreads, Spill spill) {
  Limits limits(Deadline deadline) {
    return new Limits(deadline, new MemoryBudget(queryBytes), spill);
  }
}
