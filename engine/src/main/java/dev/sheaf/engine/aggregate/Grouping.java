package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.Source;
import dev.sheaf.engine.aggregate.group.Aggregation;
import dev.sheaf.engine.aggregate.group.Groups;
import dev.sheaf.engine.aggregate.stage.Chain;
import dev.sheaf.engine.aggregate.stage.Row;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.aggregate.stage.Workspace;
import dev.sheaf.engine.limit.Limits;
import dev.sheaf.engine.sort.Keyed;
import java.util.List;

/**
 * The start of a shard's work, when columns may do it: stages that each see one document, and then
 * a group whose results do not depend on the order.
 */
public record Grouping(List<Stage> before, Aggregation aggregation) {
  /** Adds documents that have passed the leading filter, for those that columns cannot serve. */
  public void addDocuments(Source<Keyed> documents, Groups groups, Limits limits) {
    try (Workspace work = new Workspace(limits)) {
      Stage.Group.addAll(
          Chain.unordered(documents.map(Row::of), work).through(before).inAnyOrder(), groups);
    }
  }
}
