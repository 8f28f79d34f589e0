package dev.sheaf.engine.query;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.aggregate.operator.Meters;
import dev.sheaf.engine.aggregate.operator.PlanRun;
import dev.sheaf.engine.aggregate.operator.Workers;
import dev.sheaf.engine.aggregate.plan.PlanNode;
import dev.sheaf.engine.aggregate.plan.QueryPlan;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.query.scatter.MergedStream;
import dev.sheaf.engine.query.scatter.Scatter;
import dev.sheaf.engine.query.task.AggregateTask;
import dev.sheaf.engine.query.task.FindQuery;
import dev.sheaf.engine.query.task.FindRow;
import dev.sheaf.engine.query.task.FindTask;
import dev.sheaf.engine.query.task.HeldPartitions;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.util.List;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonDocument;

/**
 * One try at an aggregation, from the plan to the answer's documents. Use it only inside {@link
 * Scatter#retrying}.
 */
final class PipelineAttempt implements AutoCloseable {
  /**
   * Partial groups of less than this in all are merged on the router sooner than two more calls are
   * made.
   */
  private static final long GATHERED_BYTES = 3 << 20;

  private final QueryPlan plan;
  private final Meters meters;
  private final MergedStream<?> items;
  private final Supplier<RowStream<byte[]>> answer;

  /**
   * @param isFirst false once a try has failed. The next then merges on the router, which needs
   *     less of the other instances.
   */
  PipelineAttempt(
      Scatter scatter, Pipeline pipeline, Hint hint, HeldPartitions held, boolean isFirst) {
    List<FieldPath> shardKey =
        scatter.layout().key().pattern().fields().stream().map(KeyField::path).toList();
    Scatter.Policy policy = scatter.policy();
    plan = QueryPlan.of(pipeline, shardKey);
    meters = new Meters(policy.explain());
    if (scatter.runsFragments()) {
      // A read that goes on without an instance, or hedges against one, cannot depend on them all.
      boolean repartitions = isFirst && !policy.allowPartial() && policy.tolerance().isEmpty();
      AggregateTask task =
          new AggregateTask(
              plan,
              hint,
              meters,
              held,
              repartitions ? GATHERED_BYTES / Math.max(1, scatter.instances()) : Long.MAX_VALUE);
      MergedStream<Keyed> merged = scatter.open(task);
      items = merged;
      answer = () -> task.answer(plan, merged);
    } else {
      MergedStream<FindRow> matches = scatter.open(findOf(pipeline.match(), hint));
      items = matches;
      answer = () -> onMatches(matches);
    }
  }

  /** Runs the rest of the plan. Call it once. */
  RowStream<byte[]> documents() {
    return answer.get();
  }

  /** Adds what the shards did to the read's reports. No document is pulled after this. */
  void report() {
    items.report();
  }

  List<PlanNode> tree() {
    return meters.explain(plan);
  }

  @Override
  public void close() {
    items.close();
  }

  /**
   * While instances of an older release are about, the shards only find, which all releases can.
   */
  private static FindTask findOf(Stage.Match match, Hint hint) {
    BsonArray clauses =
        new BsonArray(match.clauses().stream().map(Stage.MatchClause::spec).toList());
    BsonDocument filter =
        clauses.isEmpty() ? new BsonDocument() : new BsonDocument("$and", clauses);
    return new FindTask(
        new FindQuery(filter, new BsonDocument(), new BsonDocument(), hint),
        FindTask.Window.ofDocuments(null, 0, Long.MAX_VALUE, Long.MAX_VALUE));
  }

  private RowStream<byte[]> onMatches(MergedStream<FindRow> matches) {
    PlanRun run = new PlanRun(matches.attempt().limits(), meters, Workers.NONE);
    matches.attempt().onClose(run::close);
    return run.alone(
        plan,
        driver ->
            driver.addStored(
                matches.map(row -> new Keyed(row.position(), Documents.bytesOf(row.document())))));
  }
}
