package dev.sheaf.engine.query;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.aggregate.operator.Meters;
import dev.sheaf.engine.aggregate.operator.PlanRun;
import dev.sheaf.engine.aggregate.operator.Workers;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.plan.JoinPlanner;
import dev.sheaf.engine.aggregate.plan.PlanNode;
import dev.sheaf.engine.aggregate.plan.QueryPlan;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.query.scatter.MergedStream;
import dev.sheaf.engine.query.scatter.Scatter;
import dev.sheaf.engine.query.scatter.ShardsDisrupted;
import dev.sheaf.engine.query.task.AggregateTask;
import dev.sheaf.engine.query.task.FindQuery;
import dev.sheaf.engine.query.task.FindRow;
import dev.sheaf.engine.query.task.FindTask;
import dev.sheaf.engine.query.task.FragmentTask;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.util.List;
import java.util.function.Supplier;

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
  private final Supplier<RowStream<Keyed>> answer;
  private final NestedReads reads;

  /**
   * What a plan's last fragment gives. With {@code mayHold}, an instance may keep those items and
   * give a receipt.
   */
  record PlanEnd(Exchange exchange, boolean mayHold) {
    static final PlanEnd DOCUMENTS = new PlanEnd(Exchange.Rows.ALL, true);
  }

  /** Closing it closes {@code reads} too. */
  PipelineAttempt(Scatter scatter, Pipeline pipeline, PlanEnd end, Hint hint, NestedReads reads) {
    this.reads = reads;
    List<FieldPath> shardKey = scatter.layout().key().pattern().paths();
    Scatter.Policy policy = scatter.policy();
    meters = new Meters(policy.explain());
    if (!scatter.runsFragments()) {
      plan = QueryPlan.of(pipeline, shardKey, JoinPlanner.NONE, end.exchange());
      MergedStream<FindRow> matches = scatter.open(findOf(pipeline.match(), hint));
      items = matches;
      answer = () -> onMatches(matches);
      return;
    }
    // A read that goes on without an instance, or hedges against one, cannot depend on them all.
    boolean relies = reads.isFirstTry() && !policy.allowPartial() && policy.tolerance().isEmpty();
    plan =
        QueryPlan.of(
            pipeline,
            shardKey,
            new JoinPlacement(reads, scatter, pipeline, relies, reads.services().queryBytes()),
            end.exchange());
    boolean holds =
        relies
            && (end.mayHold() || end.exchange() instanceof Exchange.Rows)
            && plan.fragments().stream()
                .anyMatch(each -> each.exchange() instanceof Exchange.Chunks);
    long heldFromBytes =
        holds
            ? Math.min(GATHERED_BYTES, reads.services().queryBytes() / 4)
                / Math.max(1, scatter.instances())
            : Long.MAX_VALUE;
    AggregateTask task =
        new AggregateTask(
            plan.onShards(),
            hint,
            new FragmentTask.TaskContext(
                meters, reads.services().held(), heldFromBytes, pipeline.collation()));
    MergedStream<Keyed> merged = open(scatter, task);
    items = merged;
    answer = () -> task.answer(plan, merged, reads);
  }

  /** A shard that cannot run a co-located join sends the read back for another plan. */
  private static MergedStream<Keyed> open(Scatter scatter, AggregateTask task) {
    try {
      return scatter.open(task);
    } catch (Refusal refusal) {
      throw refusal.code() == ErrorCode.ROUTING_OUTDATED ? new ShardsDisrupted(List.of()) : refusal;
    }
  }

  /** Runs the rest of the plan. Call it once. */
  RowStream<Keyed> items() {
    return answer.get();
  }

  /** The same for a plan that ends in documents. */
  RowStream<byte[]> documents() {
    return items().map(Keyed::value);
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
    try (reads) {
      items.close();
    }
  }

  /**
   * While instances of an older release are about, the shards only find, which all releases can.
   */
  private static FindTask findOf(Stage.Match match, Hint hint) {

    return new FindTask(
        new FindQuery(match.spec(), Collation.SIMPLE, hint),
        FindTask.Window.ofDocuments(null, 0, Long.MAX_VALUE, Long.MAX_VALUE));
  }

  private RowStream<Keyed> onMatches(MergedStream<FindRow> matches) {
    PlanRun run = new PlanRun(matches.attempt().limits(), meters, Workers.NONE, reads);
    matches.attempt().onClose(run::close);
    return run.alone(
        plan,
        driver ->
            driver.addStored(
                matches.map(row -> new Keyed(row.position(), Documents.bytesOf(row.document())))));
  }
}
