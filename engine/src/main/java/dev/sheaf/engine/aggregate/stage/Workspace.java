package dev.sheaf.engine.aggregate.stage;

import dev.sheaf.engine.aggregate.group.Aggregation;
import dev.sheaf.engine.aggregate.group.Groups;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.Limits;
import dev.sheaf.engine.sort.Sorter;
import java.util.ArrayList;
import java.util.List;

/** A query's limits, and the sorts and tables that its stages hold under them. Any thread. */
public final class Workspace implements AutoCloseable {
  private final Limits limits;
  private final List<Runnable> closings = new ArrayList<>();

  public Workspace(Limits limits) {
    this.limits = limits;
  }

  public Groups groups(Aggregation aggregation) {
    Groups groups = new Groups(aggregation, limits);
    onClose(groups::close);
    return groups;
  }

  /** Call once no thread is pulling any more. */
  @Override
  public synchronized void close() {
    closings.forEach(Runnable::run);
    closings.clear();
  }

  Limits limits() {
    return limits;
  }

  Deadline deadline() {
    return limits.deadline();
  }

  Sorter sorter(long limit) {
    Sorter sorter = new Sorter(limit, limits);
    onClose(sorter::close);
    return sorter;
  }

  synchronized void onClose(Runnable closing) {
    closings.add(closing);
  }
}
