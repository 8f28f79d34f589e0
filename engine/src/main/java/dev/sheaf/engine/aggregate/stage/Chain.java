package dev.sheaf.engine.aggregate.stage;

import dev.sheaf.engine.Source;
import dev.sheaf.engine.sort.Sorter;
import java.util.List;

/**
 * Rows that have been through some stages, and whether they are still in order of position. They
 * are sorted only for a {@code $limit}, a {@code $skip} or the end, so a sort before a limit holds
 * only the winners, and a sort before a group holds nothing.
 */
public final class Chain {
  private final Source<Row> rows;
  private final boolean ordered;
  private final Workspace work;

  private Chain(Source<Row> rows, boolean ordered, Workspace work) {
    this.rows = rows;
    this.ordered = ordered;
    this.work = work;
  }

  public static Chain ordered(Source<Row> rows, Workspace work) {
    return new Chain(rows, true, work);
  }

  public static Chain unordered(Source<Row> rows, Workspace work) {
    return new Chain(rows, false, work);
  }

  public Chain through(List<Stage> stages) {
    Chain chain = this;
    for (Stage stage : stages) chain = chain.through(stage);
    return chain;
  }

  public Source<Row> inAnyOrder() {
    return rows;
  }

  public Source<Row> inOrder() {
    return first(Long.MAX_VALUE);
  }

  static void addAll(Source<Row> rows, Sorter sorter) {
    for (Row row = rows.next(); row != null; row = rows.next()) {
      if (sorter.wants(row.position())) sorter.add(row.encoded());
    }
  }

  private Chain through(Stage stage) {
    if (stage instanceof Stage.Limit limit) {
      return ordered(stage.apply(first(limit.count()), work), work);
    }
    if (stage instanceof Stage.Skip) return ordered(stage.apply(inOrder(), work), work);
    return new Chain(stage.apply(rows, work), ordered && stage.keepsOrder(), work);
  }

  /** The rows in order, of which only so many will be pulled. */
  private Source<Row> first(long count) {
    if (ordered || count == 0) return rows;
    Sorter sorter = work.sorter(count);
    return Source.lazy(
        () -> {
          addAll(rows, sorter);
          return sorter.sorted().atEnd(sorter::close).map(Row::of);
        });
  }
}
