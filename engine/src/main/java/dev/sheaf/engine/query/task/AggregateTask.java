package dev.sheaf.engine.query.task;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.operator.Driver;
import dev.sheaf.engine.aggregate.operator.ForeignReads;
import dev.sheaf.engine.aggregate.operator.PlanRun;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.plan.Fragment;
import dev.sheaf.engine.aggregate.plan.QueryPlan;
import dev.sheaf.engine.aggregate.plan.ScanFragment;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.column.ColumnScan;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.query.scatter.MergedStream;
import dev.sheaf.engine.query.scatter.TaskAttempt;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.scan.OrderedScan;
import dev.sheaf.engine.scan.ScanPlanner;
import dev.sheaf.engine.scan.ScanRow;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.scan.UnorderedScan;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.sort.SortOrder;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.bson.BsonDocument;

/**
 * Runs the first fragment of an aggregation's plan on the shards, and lets the router run the rest.
 */
public final class AggregateTask extends FragmentTask {
  private final ScanFragment scan;
  private final Filter filter;
  private final Hint hint;

  public AggregateTask(ScanFragment scan, Hint hint, TaskContext context) {
    super(scan.fragment(), context);
    this.scan = scan;
    this.filter = scan.match().filter();
    this.hint = hint;
  }

  static AggregateTask fromBson(BsonDocument bson, HeldPartitions held) {
    TaskContext context = TaskContext.fromBson(bson, held);
    return new AggregateTask(
        ScanFragment.fromBson(bson.getDocument("scan"), context.collation()),
        Hint.of(bson.get("hint")),
        context);
  }

  static void feed(Driver driver, UnorderedScan matches) {
    Optional<ColumnScan> columns = driver.suitsColumns() ? matches.columns() : Optional.empty();
    if (columns.isPresent()) {
      driver.addColumns(columns.get());
    } else {
      driver.addStored(matches::nextRow);
    }
  }

  /** On the router: runs the plan's later fragments, and gives the items of the last. */
  public RowStream<Keyed> answer(QueryPlan plan, MergedStream<Keyed> items, ForeignReads foreign) {
    return context.start(items.attempt(), foreign).answer(plan, items);
  }

  @Override
  public BsonDocument toBson() {
    return context
        .toBson(ReadTasks.TaskKind.SCAN)
        .append("scan", scan.toBson())
        .append("hint", hint.spec());
  }

  @Override
  public Filter filter() {
    return filter;
  }

  @Override
  public InstanceWork<Keyed> start(TaskAttempt attempt) {
    return new ShardScans(attempt);
  }

  /**
   * Picks each shard's way to run the fragment. A thread that has finished its shard feeds the next
   * waiting one to the same driver, so an instance has as many results to merge as it has threads.
   */
  private final class ShardScans implements InstanceWork<Keyed> {
    private final TaskAttempt attempt;
    private final PlanRun run;
    private final ScanPlanner inAnyOrder;
    private final ScanPlanner inOrder;
    private final Queue<UnorderedScan> forScanThreads = new ConcurrentLinkedQueue<>();
    private final Queue<UnorderedScan> forCaller = new ArrayDeque<>();

    ShardScans(TaskAttempt attempt) {
      this.attempt = attempt;
      this.run = context.start(attempt, ForeignReads.NONE);
      this.inAnyOrder = new ScanPlanner(filter, SortOrder.NONE, attempt.limits(), hint);
      this.inOrder =
          scan.order().isEmpty()
              ? inAnyOrder
              : new ScanPlanner(filter, scan.order(), attempt.limits(), hint);
    }

    @Override
    public ShardWork<Keyed> plan(ShardSnapshot snapshot, CollectionLayout layout) {
      Fragment streamed = scan.afterOrder().orElse(null);
      if (streamed != null) return planRows(streamed, snapshot, layout);
      List<PlannedJoin.CoLocated> sites =
          fragment
              .joins()
              .map(PlannedJoin::site)
              .filter(PlannedJoin.CoLocated.class::isInstance)
              .map(PlannedJoin.CoLocated.class::cast)
              .toList();
      if (!sites.isEmpty()) return planJoins(sites, snapshot, layout);
      UnorderedScan matches =
          scan.onlyCounts()
              ? inAnyOrder.counting(snapshot, layout)
              : inAnyOrder.unordered(snapshot, layout);
      // A shard's report should count only its own work, and tables of groups are faster when
      // small.
      boolean staysApart =
          context.meters().areOn()
              || fragment.stages().stream().anyMatch(Stage.Group.class::isInstance);
      Queue<UnorderedScan> waiting =
          staysApart ? new ArrayDeque<>() : matches.isScan() ? forScanThreads : forCaller;
      waiting.add(matches);
      return new ShardWork<>(RowStream.lazy(() -> drive(waiting::poll)), matches);
    }

    @Override
    public RowStream<Keyed> finish(RowStream<Keyed> merged) {
      return handOver(merged, run, attempt);
    }

    /**
     * For stages that keep the scan's order. Unless they filter, each document that is read is part
     * of the answer, so rows do no needless work and can be streamed.
     */
    private ShardWork<Keyed> planRows(
        Fragment streamed, ShardSnapshot snapshot, CollectionLayout layout) {
      Exchange.Rows rows = (Exchange.Rows) streamed.exchange();
      long wanted = streamed.stages().isEmpty() ? Math.max(1, rows.limit()) : Long.MAX_VALUE;
      OrderedScan ordered = inOrder.ordered(snapshot, layout, null, wanted);
      RowStream<Keyed> byRows =
          run.byRows(
              scan,
              ((RowStream<ScanRow>) ordered::next)
                  .map(row -> new Keyed(row.position(), row.document())));
      boolean stopsEarly = rows.isLimited() && !scan.order().isEmpty() && ordered.isInOrder();
      if (stopsEarly || streamed.stages().stream().noneMatch(Stage.Match.class::isInstance)) {
        return new ShardWork<>(byRows, ordered);
      }
      attempt.onClose(ordered::close);
      UnorderedScan matches = inAnyOrder.unordered(snapshot, layout);
      return new ShardWork<>(
          RowStream.lazy(() -> driveOr(byRows, matches, rows.isLimited())), matches);
    }

    private ShardWork<Keyed> planJoins(
        List<PlannedJoin.CoLocated> sites, ShardSnapshot snapshot, CollectionLayout layout) {
      if (!sites.stream().allMatch(site -> ShardJoins.isCoLocated(site, snapshot, layout))) {
        throw new Refusal(
            ErrorCode.ROUTING_OUTDATED,
            "A collection of the join was moved or dropped during the read.");
      }
      UnorderedScan matches = inAnyOrder.unordered(snapshot, layout);
      return new ShardWork<>(
          RowStream.lazy(
              () -> {
                Driver driver =
                    run.driver(
                        scan, join -> ShardJoins.sideOf(join, snapshot, run, attempt.limits()));
                feed(driver, matches);
                return driver.finish();
              }),
          matches);
    }

    /**
     * Vectors see every row. An error past a limit must not count, so rows then have the last word.
     */
    private RowStream<Keyed> driveOr(
        RowStream<Keyed> byRows, UnorderedScan matches, boolean isLimited) {
      try {
        return drive(RowStream.of(List.of(matches)));
      } catch (Refusal refusal) {
        if (!isLimited || refusal.kind() != Refusal.Kind.BAD_REQUEST) throw refusal;
        return byRows;
      }
    }

    private RowStream<Keyed> drive(RowStream<UnorderedScan> scans) {
      UnorderedScan first = scans.next();
      if (first == null) return () -> null;
      Driver driver = run.driver(scan);
      for (UnorderedScan matches = first; matches != null; matches = scans.next()) {
        feed(driver, matches);
      }
      return driver.finish();
    }
  }
}
