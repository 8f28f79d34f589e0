package dev.sheaf.engine.aggregate.operator;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.group.GroupRun;
import dev.sheaf.engine.aggregate.group.Partitions;
import dev.sheaf.engine.aggregate.join.JoinPartitions;
import dev.sheaf.engine.aggregate.join.JoinTable;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.plan.Fragment;
import dev.sheaf.engine.aggregate.plan.QueryPlan;
import dev.sheaf.engine.aggregate.plan.ScanFragment;
import dev.sheaf.engine.aggregate.stage.ForeignRows;
import dev.sheaf.engine.aggregate.stage.GraphStage;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.limit.Allowance;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.DeadlineCheck;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.Containers;
import dev.sheaf.engine.vector.PositionedDocuments;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongPredicate;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * One run of a plan, or of some of its fragments, on one instance and under the query's limits.
 * Closing frees the memory and files of all its operators, so close only once no thread is reading.
 * Safe for many threads.
 */
public final class PlanRun implements AutoCloseable {
  private static final byte[] NO_POSITION = {};

  private final QueryLimits limits;
  private final Deadline deadline;
  private final Meters meters;
  private final Workers workers;
  private final ForeignReads foreign;
  private final IdentityHashMap<PlannedJoin, JoinTable> broadcasts = new IdentityHashMap<>();
  private final Queue<Runnable> closings = new ConcurrentLinkedQueue<>();

  public PlanRun(QueryLimits limits, Meters meters, Workers workers) {
    this(limits, meters, workers, ForeignReads.NONE);
  }

  /** Closing it closes {@code foreign} too. */
  public PlanRun(QueryLimits limits, Meters meters, Workers workers, ForeignReads foreign) {
    this.limits = limits;
    this.deadline = limits.deadline();
    this.meters = meters;
    this.workers = workers;
    this.foreign = foreign;
    closings.add(foreign::close);
  }

  /**
   * A run for part of this one's work, which is left out of {@code explain}. Its caller closes it.
   */
  public PlanRun nested() {
    return new PlanRun(limits, new Meters(false), Workers.NONE, foreign.branch());
  }

  /** Runs stages here, on documents that are at hand, and gives the items of an exchange. */
  public RowStream<Keyed> over(
      RowStream<BsonDocument> documents, List<Stage> stages, Exchange end) {
    List<Fragment> fragments = QueryPlan.inOnePlace(stages, end);
    int[] count = {0};
    RowStream<Keyed> rows =
        documents.map(
            document ->
                new Keyed(
                    new KeyBuilder().unsigned(count[0]++, Integer.BYTES).build(),
                    Documents.bytesOf(document)));
    return rest(fragments, onDocuments(rows, ScanFragment.SCAN_NODE, fragments.get(0)));
  }

  /**
   * Keeps the chunks that leave a fragment for a join. {@code receipts} is given those of other
   * instances.
   */
  public Partitions collectChunks(RowStream<Keyed> items, Consumer<byte[]> receipts) {
    Partitions chunks = partitions();
    for (Keyed item = items.next(); item != null; item = items.next()) {
      if (Exchange.isReceipt(item)) {
        receipts.accept(item.value());
      } else {
        chunks.add(item.value());
      }
    }
    return chunks;
  }

  /** Moves one side of a join into partitions by its keys. */
  public Partitions split(Exchange.JoinInput input, Partitions chunks) {
    Partitions split = partitions();
    JoinPartitions.split(input.planned(), input.isForeign(), chunks.take(0, 1), split, limits);
    chunks.close();
    return split;
  }

  /** Runs a whole plan here. {@code scan} gives the driver the matches of the plan's filter. */
  public RowStream<Keyed> alone(QueryPlan plan, Consumer<Driver> scan) {
    Driver driver = driver(plan.onShards());
    scan.accept(driver);
    return answer(plan, driver.finish());
  }

  /** The vector form of the shards' fragment, which one thread may feed from many shards. */
  public Driver driver(ScanFragment scan) {
    return driver(scan, PlanRun::noSide);
  }

  /** The same for one shard, with the foreign sides of its co-located joins. */
  public Driver driver(ScanFragment scan, Function<PlannedJoin, ForeignSide> sides) {
    return new Driver(this, scan.fragment(), ScanFragment.SCAN_NODE, sides);
  }

  /**
   * Its row form, for matches that come in order. Only if it has {@link ScanFragment#afterOrder}.
   */
  public RowStream<Keyed> byRows(ScanFragment scan, RowStream<Keyed> matches) {
    RowStream<Keyed> rows =
        meters.counted(
            ScanFragment.SCAN_NODE, meters.timed(ScanFragment.SCAN_NODE, deadline, matches));
    if (!scan.order().isEmpty()) rows = meters.counted(scan.fragment().firstNode(), rows);
    return byRows(scan.afterOrder().orElseThrow(), rows);
  }

  /** The items of the plan's last exchange, from the merged items of all shards. */
  public RowStream<Keyed> answer(QueryPlan plan, RowStream<Keyed> items) {
    return rest(plan.fragments(), items);
  }

  /**
   * Merges the chunks that leave a fragment. {@code receipts} is given those of other instances.
   */
  public GroupRun collect(Fragment from, RowStream<Keyed> items, Consumer<byte[]> receipts) {
    GroupRun groups = groups(((Exchange.Partials) from.exchange()).group());
    for (Keyed item = items.next(); item != null; item = items.next()) {
      byte[] bytes = item.value();
      if (Exchange.isReceipt(item)) receipts.accept(bytes);
      else meters.time(from.exchangeNode(), deadline, () -> groups.merge(bytes));
    }
    return groups;
  }

  /**
   * Finishes the groups that left one fragment, and gives the items that the next makes of them.
   */
  public RowStream<Keyed> onGroups(GroupRun groups, Fragment from, Fragment next) {
    if (!groups.isPartitioned() || workers.threads() == 1) {
      return drive(next, from.exchangeNode(), groups::finish);
    }
    groups.partitioned();
    AtomicInteger taken = new AtomicInteger();
    Consumer<Consumer<Batch>> somePartitions =
        sink -> {
          for (int each = taken.getAndIncrement();
              each < Partitions.COUNT;
              each = taken.getAndIncrement()) {
            groups.finish(each, sink);
          }
        };
    List<RowStream<Keyed>> parts = new ArrayList<>();
    while (parts.size() < workers.threads()) {
      parts.add(
          workers.inBackground(
              RowStream.lazy(() -> drive(next, from.exchangeNode(), somePartitions))));
    }
    return next.exchange().merge(parts);
  }

  @Override
  public void close() {
    for (Runnable closing = closings.poll(); closing != null; closing = closings.poll()) {
      closing.run();
    }
  }

  QueryLimits limits() {
    return limits;
  }

  Meters meters() {
    return meters;
  }

  Workers workers() {
    return workers;
  }

  public void onClose(Runnable closing) {
    closings.add(closing);
  }

  RowStream<Keyed> open(ForeignRows rows, Exchange end, boolean mayHold) {
    return foreign.open(rows, end, mayHold);
  }

  long estimate(ForeignRows rows) {
    return foreign.estimate(rows);
  }

  Partitions partitions() {
    Partitions partitions = new Partitions(limits);
    closings.add(partitions::close);
    return partitions;
  }

  /** The first thread to need a broadcast side indexes it for all. */
  synchronized JoinTable broadcast(PlannedJoin planned) {
    return broadcasts.computeIfAbsent(
        planned,
        first -> {
          Allowance held = new Allowance(limits.memory());
          closings.add(held::close);
          LongPredicate fits =
              bytes -> {
                held.require(bytes, "$lookup");
                return true;
              };
          return Objects.requireNonNull(
              JoinTable.of(
                  planned,
                  RowStream.of(((PlannedJoin.Broadcast) planned.site()).chunks()),
                  fits,
                  deadline));
        });
  }

  GroupRun groups(Stage.Group group) {
    GroupRun groups = new GroupRun(group.aggregation(), limits);
    closings.add(groups::close);
    return groups;
  }

  FirstRows closing(FirstRows rows) {
    closings.add(rows::close);
    return rows;
  }

  /** The last fragment's items, given those of the first. */
  private RowStream<Keyed> rest(List<Fragment> fragments, RowStream<Keyed> first) {
    RowStream<Keyed> items = withUnions(fragments.get(0), first);
    for (int i = 1; i < fragments.size(); i++) {
      items = withUnions(fragments.get(i), receive(fragments.get(i - 1), items, fragments.get(i)));
    }
    return meters.counted(fragments.get(fragments.size() - 1).exchangeNode(), items);
  }

  private RowStream<Keyed> withUnions(Fragment fragment, RowStream<Keyed> items) {
    if (fragment.unions().isEmpty()) return items;
    List<RowStream<Keyed>> inputs = new ArrayList<>(List.of(items));
    fragment
        .unions()
        .forEach(rows -> inputs.add(RowStream.lazy(() -> open(rows, fragment.exchange(), false))));
    return fragment.exchange().unite(inputs);
  }

  private RowStream<Keyed> receive(Fragment from, RowStream<Keyed> items, Fragment next) {
    if (from.exchange() instanceof Exchange.Rows rows) {
      return onDocuments(
          skipped(items.limit(rows.limit()), rows.skip()), from.exchangeNode(), next);
    }
    if (from.exchange() instanceof Exchange.Branches branches) {
      return onDocuments(
          RowStream.of(List.of(new Keyed(NO_POSITION, facet(branches, items)))),
          from.exchangeNode(),
          next);
    }
    if (from.exchange() instanceof Exchange.JoinInput) {
      return new ExchangedJoin(this, from, next).run(items);
    }
    List<byte[]> receipts = new ArrayList<>();
    GroupRun groups = collect(from, items, receipts::add);
    if (receipts.isEmpty()) return onGroups(groups, from, next);
    meters.noteRepartitioned(from.exchangeNode());
    return workers.repartition(
        List.of(new Workers.HeldRows(receipts, groups.partitioned())), from, next);
  }

  private RowStream<Keyed> onDocuments(RowStream<Keyed> documents, int sourceNode, Fragment next) {
    if (next.keepsOrder()) return byRows(next, meters.counted(sourceNode, documents));
    RowStream<Keyed> arriving = meters.before(sourceNode, deadline, documents);
    return drive(
        next, sourceNode, sink -> PositionedDocuments.forEachBatch(arriving, 0, deadline, sink));
  }

  private RowStream<Keyed> drive(
      Fragment fragment, int sourceNode, Consumer<Consumer<Batch>> source) {
    Driver driver = new Driver(this, fragment, sourceNode, PlanRun::noSide);
    driver.feed(source);
    return driver.finish();
  }

  private RowStream<Keyed> byRows(Fragment fragment, RowStream<Keyed> documents) {
    if (fragment.stages().isEmpty()) return documents;
    RowStream<PipelineRow> rows = documents.map(PipelineRow::of);
    for (int i = 0; i < fragment.stages().size(); i++) {
      int node = fragment.firstNode() + i;

      rows =
          meters.counted(
              node,
              meters.timed(
                  node,
                  deadline,
                  apply(fragment.stages().get(i), meters.before(node, deadline, rows))));
    }
    return rows.map(PipelineRow::encoded);
  }

  private RowStream<PipelineRow> apply(Stage stage, RowStream<PipelineRow> rows) {
    if (stage instanceof Stage.Transform transform) return transform.apply(rows, deadline);
    if (stage instanceof GraphStage graph) return new GraphSearch(graph, this).apply(rows);
    return RowStream.lazy(
        () -> ((Stage.Sequential) stage).sequence().apply(rows, limits, closings::add));
  }

  private RowStream<Keyed> skipped(RowStream<Keyed> rows, long count) {
    DeadlineCheck deadlineCheck = new DeadlineCheck(deadline);
    for (long skipped = 0; skipped < count; skipped++) {
      deadlineCheck.step();
      if (rows.next() == null) return () -> null;
    }
    return rows;
  }

  /** Runs each branch's later fragments in turn, and makes one document of their results. */
  private byte[] facet(Exchange.Branches branches, RowStream<Keyed> tagged) {
    Allowance held = new Allowance(limits.memory());
    closings.add(held::close);
    BranchItems items = new BranchItems(tagged);
    BsonDocument results = new BsonDocument();
    long bytes = 0;
    for (Map.Entry<String, List<Fragment>> branch : branches.byName().entrySet()) {
      BsonArray documents = new BsonArray();
      RowStream<Keyed> rows = rest(branch.getValue(), items.of(results.size()));
      for (Keyed row = rows.next(); row != null; row = rows.next()) {
        // Count each row twice: as it is held here, and again when the whole result is written out.
        bytes += 2 * row.heldBytes();
        held.require(bytes, "$facet");
        documents.add(new RawBsonDocument(row.value()));
      }
      results.put(branch.getKey(), documents);
    }
    return Containers.checkedDepth(Documents.bytesOf(results), "$facet");
  }

  /**
   * Takes the items of a facet's branches apart again. The branches must be read in their order.
   */
  private static final class BranchItems {
    private final RowStream<Keyed> tagged;
    private @Nullable Keyed ahead;

    BranchItems(RowStream<Keyed> tagged) {
      this.tagged = tagged;
      this.ahead = tagged.next();
    }

    RowStream<Keyed> of(int branch) {
      return () -> {
        while (ahead != null && Exchange.Branches.branchOf(ahead) < branch) ahead = tagged.next();
        Keyed item = ahead;
        if (item == null || Exchange.Branches.branchOf(item) > branch) return null;
        ahead = tagged.next();
        return Exchange.Branches.untagged(item);
      };
    }
  }

  private static ForeignSide noSide(PlannedJoin join) {
    throw new IllegalStateException("only a broadcast join can run in this fragment");
  }
}
