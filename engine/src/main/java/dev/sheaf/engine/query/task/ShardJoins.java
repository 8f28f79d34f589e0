package dev.sheaf.engine.query.task;

import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.aggregate.Rewriter;
import dev.sheaf.engine.aggregate.operator.Driver;
import dev.sheaf.engine.aggregate.operator.FetchedSide;
import dev.sheaf.engine.aggregate.operator.ForeignSide;
import dev.sheaf.engine.aggregate.operator.PlanRun;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.plan.Fragment;
import dev.sheaf.engine.aggregate.plan.ScanFragment;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.scan.RekeyRounds;
import dev.sheaf.engine.scan.ScanPlanner;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.scan.UnorderedScan;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.sort.SortOrder;
import java.util.List;
import java.util.Objects;

/**
 * The foreign side of a co-located join: the other collection's documents in the same snapshot of
 * the same shard.
 */
final class ShardJoins {
  /**
   * Fetching a key costs about as much as reading this many whole documents along with all the
   * others.
   */
  private static final int DOCUMENTS_PER_FETCH = 16;

  /** The same, where a few columns of each are enough. */
  private static final int COLUMN_ROWS_PER_FETCH = 1024;

  private ShardJoins() {}

  /**
   * Whether the shard, by its own account, has just the foreign keys that it has of the outer
   * collection, at the expected round.
   */
  static boolean isCoLocated(
      PlannedJoin.CoLocated site, ShardSnapshot snapshot, CollectionLayout outer) {
    CollectionLayout foreign = snapshot.layout(site.collection());
    return foreign != null
        && foreign.chunks().givesSame(snapshot.shard(), outer.chunks())
        && RekeyRounds.satisfies(
            snapshot.round(site.collection()), new RekeyRounds(site.rounds()).of(snapshot.shard()));
  }

  static ForeignSide sideOf(
      PlannedJoin planned, ShardSnapshot snapshot, PlanRun run, QueryLimits limits) {
    int collection = ((PlannedJoin.CoLocated) planned.site()).collection();
    CollectionLayout layout = Objects.requireNonNull(snapshot.layout(collection));
    JoinStage join = planned.join();
    FetchedSide.ChunkSource source =
        filters -> {
          Stage.Match match =
              Pipeline.of(
                      Rewriter.filtered(join.foreign(), filters, join.collation()).stages(),
                      join.collation())
                  .match();
          PlanRun own = run.nested();
          run.onClose(own::close);
          Driver driver =
              own.driver(
                  new ScanFragment(
                      match, new Fragment(0, List.of(), new Exchange.JoinInput(planned, true))));
          try (UnorderedScan matches =
              new ScanPlanner(match.filter(), SortOrder.NONE, limits, Hint.NONE)
                  .unordered(snapshot, layout)) {
            AggregateTask.feed(driver, matches);
          }
          return driver.finish().atEnd(own::close).map(Keyed::value);
        };
    int rowsPerFetch =
        planned.foreign().fields() == null ? DOCUMENTS_PER_FETCH : COLUMN_ROWS_PER_FETCH;
    return new FetchedSide(planned, source, snapshot.documents(collection) / rowsPerFetch, limits);
  }
}
