package dev.sheaf.engine.aggregate.operator;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.StageCodec;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.plan.Fragment;
import dev.sheaf.engine.aggregate.plan.PlanNode;
import dev.sheaf.engine.aggregate.plan.QueryPlan;
import dev.sheaf.engine.aggregate.plan.ScanFragment;
import dev.sheaf.engine.aggregate.stage.GraphStage;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.vector.Batch;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What each node of a plan has done, if the read asked for {@code explain}. Safe for many threads.
 */
public final class Meters {
  private static final class NodeMeter {
    final LongAdder rows = new LongAdder();
    final LongAdder nanos = new LongAdder();
    final Set<String> fallbacks = new ConcurrentSkipListSet<>();
    volatile boolean repartitioned;
    volatile @Nullable String strategy;
    volatile @Nullable String reason;
  }

  private final boolean areOn;
  private final Map<Integer, NodeMeter> nodes = new ConcurrentHashMap<>();

  public Meters(boolean areOn) {
    this.areOn = areOn;
  }

  public boolean areOn() {
    return areOn;
  }

  /** Writes what was counted since the last call, for the router to add. */
  public void drainTo(DataOutput out) throws IOException {
    List<Map.Entry<Integer, NodeMeter>> all = List.copyOf(nodes.entrySet());
    out.writeInt(all.size());
    for (Map.Entry<Integer, NodeMeter> node : all) {
      out.writeInt(node.getKey());
      out.writeLong(node.getValue().rows.sumThenReset());
      out.writeLong(node.getValue().nanos.sumThenReset());
      List<String> fallbacks = List.copyOf(node.getValue().fallbacks);
      out.writeInt(fallbacks.size());
      for (String fallback : fallbacks) out.writeUTF(Refusal.shortened(fallback));
    }
  }

  public void addFrom(DataInput in) throws IOException {
    for (int left = in.readInt(); left > 0; left--) {
      NodeMeter meter = meterOf(in.readInt());
      meter.rows.add(in.readLong());
      meter.nanos.add(in.readLong());
      for (int names = in.readInt(); names > 0; names--) meter.fallbacks.add(in.readUTF());
    }
  }

  /** The plan's nodes, each after its inputs. The last gives the answer. */
  public List<PlanNode> explain(QueryPlan plan) {
    List<PlanNode> tree = new ArrayList<>();
    Stage.Match match = plan.match();
    add(
        tree,
        ScanFragment.SCAN_NODE,
        "scan",
        List.of(),
        match.clauses().isEmpty() ? null : StageCodec.describe(match),
        false);
    addAll(tree, plan.fragments(), ScanFragment.SCAN_NODE);
    return tree;
  }

  Consumer<String> fallbacksOf(int node) {
    return areOn ? meterOf(node).fallbacks::add : name -> {};
  }

  void noteRepartitioned(int node) {
    meterOf(node).repartitioned = true;
  }

  void noteJoin(int node, String strategy, String reason) {
    if (!areOn) return;
    meterOf(node).strategy = strategy;
    meterOf(node).reason = reason;
  }

  /** Counts the time of some work as the node's. */
  void time(int node, Deadline clock, Runnable work) {
    long start = areOn ? clock.elapsedNanos() : 0;
    work.run();
    if (areOn) meterOf(node).nanos.add(clock.elapsedNanos() - start);
  }

  /** The operator, with its time counted as the node's. */
  Operator timed(int node, Deadline clock, Operator operator) {
    return areOn ? metered(meterOf(node), 1, false, clock, operator) : operator;
  }

  /**
   * The operator that follows a node. It is given the node's rows, and its time is not the node's.
   */
  Operator after(int node, Deadline clock, Operator next) {
    return areOn ? metered(meterOf(node), -1, true, clock, next) : next;
  }

  /** An operator that a node calls, whose time is not the node's. */
  Operator beside(int node, Deadline clock, Operator other) {
    return areOn ? metered(meterOf(node), -1, false, clock, other) : other;
  }

  /** A node's own stream: the time to make each item is its own. */
  <T> RowStream<T> timed(int node, Deadline clock, RowStream<T> items) {
    return areOn ? metered(meterOf(node), 1, clock, items) : items;
  }

  /** A stream that a node reads, whose time is not its own. */
  <T> RowStream<T> before(int node, Deadline clock, RowStream<T> items) {
    return areOn ? metered(meterOf(node), -1, clock, items) : items;
  }

  /** Counts the items as the node's rows. */
  <T> RowStream<T> counted(int node, RowStream<T> rows) {
    if (!areOn) return rows;
    NodeMeter meter = meterOf(node);
    return rows.map(
        row -> {
          meter.rows.increment();
          return row;
        });
  }

  private NodeMeter meterOf(int node) {
    return nodes.computeIfAbsent(node, first -> new NodeMeter());
  }

  private static Operator metered(
      NodeMeter meter, int sign, boolean counts, Deadline clock, Operator operator) {
    return new Operator() {
      @Override
      public void add(Batch batch) {
        if (counts) meter.rows.add(batch.count());
        long start = clock.elapsedNanos();
        operator.add(batch);
        meter.nanos.add(sign * (clock.elapsedNanos() - start));
      }

      // One stack frame for each meter: the longest pipeline nests two thousand of them.
      @Override
      public RowStream<Keyed> finish() {
        long start = clock.elapsedNanos();
        RowStream<Keyed> items = operator.finish();
        meter.nanos.add(sign * (clock.elapsedNanos() - start));
        return items;
      }
    };
  }

  private static <T> RowStream<T> metered(
      NodeMeter meter, int sign, Deadline clock, RowStream<T> items) {
    return () -> {
      long start = clock.elapsedNanos();
      T item = items.next();
      meter.nanos.add(sign * (clock.elapsedNanos() - start));
      return item;
    };
  }

  /** Adds a chain of fragments, and gives the number of its last node. */
  private int addAll(List<PlanNode> tree, List<Fragment> fragments, int input) {
    int last = input;
    for (Fragment fragment : fragments) {
      for (int i = 0; i < fragment.stages().size(); i++) {
        Stage stage = fragment.stages().get(i);
        if (stage instanceof PlannedJoin join && !(join.site() instanceof PlannedJoin.Exchanged)) {
          noteJoin(
              fragment.firstNode() + i,
              join.site() instanceof PlannedJoin.Broadcast ? "broadcast" : "colocated",
              join.reason());
        } else if (stage instanceof GraphStage) {
          noteJoin(
              fragment.firstNode() + i, "lookup", "A graph is searched a level at a time, by key.");
        }
        last =
            add(
                tree,
                fragment.firstNode() + i,
                kindOf(stage),
                List.of(last),
                StageCodec.describe(stage),
                false);
      }
      int node = fragment.exchangeNode();
      if (fragment.exchange() instanceof Exchange.Partials partials) {
        last =
            add(
                tree,
                node,
                "aggregate",
                List.of(last),
                StageCodec.describe(partials.group()),
                true);
      } else if (fragment.exchange() instanceof Exchange.Branches branches) {
        List<Integer> ends = new ArrayList<>();
        for (List<Fragment> branch : branches.byName().values()) {
          ends.add(addAll(tree, branch, last));
        }
        last = add(tree, node, "facet", ends, "$facet " + branches.byName().keySet(), false);
      } else if (fragment.exchange() instanceof Exchange.JoinInput) {
        last = add(tree, node, "exchange", List.of(last), null, true);
      } else if (fragment.exchange() instanceof Exchange.Rows rows) {
        String text =
            rows.isLimited()
                ? "$limit " + rows.limit()
                : rows.skip() > 0 ? "$skip " + rows.skip() : null;
        last = add(tree, node, rows.isLimited() ? "top-k" : "merge", List.of(last), text, true);
      }
    }
    return last;
  }

  private int add(
      List<PlanNode> tree,
      int id,
      String kind,
      List<Integer> inputs,
      @Nullable String stage,
      boolean isExchange) {
    NodeMeter meter = meterOf(id);
    Optional<String> exchange =
        Optional.of(meter.repartitioned ? "repartition" : "gather").filter(how -> isExchange);
    double millis = TimeUnit.NANOSECONDS.toMicros(Math.max(0, meter.nanos.sum())) / 1000.0;
    tree.add(
        new PlanNode(
            id,
            kind,
            inputs,
            Optional.ofNullable(stage),
            exchange,
            Optional.ofNullable(meter.strategy),
            Optional.ofNullable(meter.reason),
            meter.rows.sum(),
            millis,
            List.copyOf(meter.fallbacks)));
    return id;
  }

  private static String kindOf(Stage stage) {
    if (stage instanceof Stage.Match) return "filter";
    if (stage instanceof Stage.Unwind) return "unwind";
    if (stage instanceof Stage.Group) return "aggregate";
    if (stage instanceof PlannedJoin || stage instanceof GraphStage) return "join";
    if (stage instanceof Stage.UnionInput) return "union";
    if (stage instanceof Stage.Sequential) return "window";
    return stage instanceof Stage.Transform || stage instanceof Stage.Narrow ? "compute" : "sort";
  }
}
