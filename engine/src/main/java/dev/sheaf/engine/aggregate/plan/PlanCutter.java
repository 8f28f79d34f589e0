package dev.sheaf.engine.aggregate.plan;

import dev.sheaf.engine.aggregate.group.Aggregation;
import dev.sheaf.engine.aggregate.stage.ForeignRows;
import dev.sheaf.engine.aggregate.stage.GraphStage;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Ends a fragment at each stage that needs rows from elsewhere, and numbers the nodes. */
final class PlanCutter {
  private final JoinPlanner planner;
  private int nextNode = ScanFragment.SCAN_NODE + 1;

  PlanCutter(JoinPlanner planner) {
    this.planner = planner;
  }

  /**
   * @param shardKey null unless the rows are on their shards, with that key unchanged
   * @param isScanned whether the rows are the scan's matches, or what they have become one by one
   */
  List<Fragment> cut(
      List<Stage> stages, @Nullable List<FieldPath> shardKey, boolean isScanned, Exchange end) {
    Chain chain = new Chain(shardKey, isScanned);
    Needs[] after = new Needs[stages.size()];
    Needs needs = Needs.of(end);
    // Following every field through every stage is wasted on a pipeline that moves no rows by their
    // columns.
    if (stages.stream().anyMatch(stage -> stage instanceof JoinStage || isOnRouter(stage))) {
      for (int at = stages.size() - 1; at >= 0; at--) {
        after[at] = needs;
        needs = needs.before(stages.get(at));
      }
    }
    for (int at = 0; at < stages.size(); at++) {
      chain.add(stages.get(at), Objects.requireNonNullElse(after[at], Needs.ALL));
    }
    chain.close(() -> end);
    return chain.fragments;
  }

  private static boolean isOnRouter(Stage stage) {
    return stage instanceof Stage.Sequential || stage instanceof GraphStage;
  }

  /** The fragments of a pipeline or of a facet's branch, as far as they are known. */
  private final class Chain {
    private final List<Fragment> fragments = new ArrayList<>();
    private List<Stage> open = new ArrayList<>();

    /** The open fragment's unions, each with the index of the stage that stands for it. */
    private final Map<Integer, ForeignRows> unions = new TreeMap<>();

    private @Nullable List<FieldPath> key;
    private boolean isScanned;

    Chain(@Nullable List<FieldPath> key, boolean isScanned) {
      this.key = key;
      this.isScanned = isScanned;
    }

    void add(Stage stage, Needs after) {
      if (stage instanceof JoinStage join) {
        addJoin(after.plan(join));
      } else if (stage instanceof Stage.Union union) {
        unions.put(open.size(), union.foreign());
        open.add(new Stage.UnionInput(0));
        key = null;
        isScanned = false;
      } else if (isOnRouter(stage)) {
        List<String> fields = after.before(stage).layout().fields();
        if (fields != null) open.add(new Stage.Narrow(fields));
        leave(() -> Exchange.Rows.ALL);
        open.add(stage);
        leave(() -> Exchange.Rows.ALL);
      } else if (stage instanceof Stage.Group group) {
        addGroup(group);
      } else if (stage.isPerDocument()) {
        addInPlace(stage);
      } else {
        leave(() -> exchangeOf(stage));
      }
    }

    private void addInPlace(Stage stage) {
      open.add(stage);
      if (key != null && !key.stream().allMatch(stage::preserves)) key = null;
    }

    private void addJoin(PlannedJoin unplaced) {
      PlannedJoin join = isScanned ? planner.place(unplaced, key) : unplaced;
      if (join.site() instanceof PlannedJoin.Exchanged) {
        close(() -> new Exchange.JoinInput(join, false));
      }
      addInPlace(join);
    }

    private void addGroup(Stage.Group group) {
      dropFixedSortFields(group.aggregation());
      List<FieldPath> paths = key;
      // If the group key includes the whole shard key, no other shard can add to a group.
      if (paths == null || !paths.stream().allMatch(group.aggregation()::fixes)) {
        leave(() -> new Exchange.Partials(group));
        return;
      }
      open.add(group);
      if (paths.isEmpty()) return;
      key =
          paths.size() == 1
                  && group.aggregation().key().equals(new Expression.FieldReference(paths.get(0)))
              ? List.of(FieldPath.ID)
              : null;
    }

    /**
     * Closes the fragment at an exchange after which the scan says nothing of how many rows there
     * are.
     */
    private void leave(Supplier<Exchange> exchange) {
      close(exchange);
      isScanned = false;
    }

    void close(Supplier<Exchange> exchange) {
      int firstNode = nextNode;
      nextNode += open.size() + 1;
      List<ForeignRows> others = new ArrayList<>();
      unions.forEach(
          (at, rows) ->
              others.add(
                  rows.with(
                      Stream.of(
                              rows.stages(),
                              List.<Stage>of(new Stage.UnionInput(1)),
                              open.subList(at + 1, open.size()))
                          .flatMap(List::stream)
                          .toList())));
      fragments.add(new Fragment(firstNode, open, exchange.get(), others));
      open = new ArrayList<>();
      unions.clear();
      key = null;
    }

    private Exchange exchangeOf(Stage stage) {
      if (stage instanceof Stage.Limit limit) return new Exchange.Rows(0, limit.count());
      if (stage instanceof Stage.Skip skip) return new Exchange.Rows(skip.count(), Long.MAX_VALUE);
      Map<String, List<Fragment>> branches = new LinkedHashMap<>();
      ((Stage.Facet) stage)
          .branches()
          .forEach(
              (name, stages) -> branches.put(name, cut(stages, key, isScanned, Exchange.Rows.ALL)));
      return new Exchange.Branches(branches);
    }

    /**
     * A sort before a group only ranks the rows within each group, so a field that they all share
     * decides nothing. Without it, the rows' prefixes tell them apart.
     */
    private void dropFixedSortFields(Aggregation aggregation) {
      int last = open.size() - 1;
      if (last < 0
          || !(open.get(last) instanceof Stage.Sort sort)
          || sort.order().scoredBy() != null) {
        return;
      }
      // Fields inside one array take their values from the same item, so they stand or go together.
      Predicate<SortOrder.SortField> isFixed =
          field -> aggregation.fixes(FieldPath.parse(field.path().part(0)));
      open.set(
          last,
          new Stage.Sort(
              sort.order().with(sort.order().fields().stream().filter(isFixed.negate()).toList()),
              sort.reversesTies()));
    }
  }
}
