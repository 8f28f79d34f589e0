package dev.sheaf.engine.aggregate.plan;

import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.List;

/**
 * A pipeline cut into fragments. The shards run the first. Each later one runs on the router, or,
 * after a group with very many partial results, on all the instances that have those. The last
 * gives the answer's documents.
 */
public record QueryPlan(Stage.Match match, List<Fragment> fragments) {
  /** {@code shardKey} is empty for an unsharded collection. */
  public static QueryPlan of(Pipeline pipeline, List<FieldPath> shardKey) {
    return of(pipeline, shardKey, JoinPlanner.NONE, Exchange.Rows.ALL);
  }

  /** The fragments for rows that are all in one place. */
  public static List<Fragment> inOnePlace(List<Stage> stages, Exchange end) {
    return new PlanCutter(JoinPlanner.NONE).cut(stages, null, false, end);
  }

  /**
   * {@code end} is what its last fragment gives: documents, or items for the plan that this one is
   * an input of.
   */
  public static QueryPlan of(
      Pipeline pipeline, List<FieldPath> shardKey, JoinPlanner joins, Exchange end) {
    List<Stage> stages = new ArrayList<>(pipeline.rest());
    // A leading sort breaks ties as a find does, so that an index can give its order.
    if (!stages.isEmpty() && stages.get(0) instanceof Stage.Sort sort) {
      stages.set(0, new Stage.Sort(sort.order(), sort.order().endsDescending()));
    }
    return new QueryPlan(pipeline.match(), new PlanCutter(joins).cut(stages, shardKey, true, end));
  }

  public ScanFragment onShards() {
    return new ScanFragment(match, fragments.get(0));
  }
}
