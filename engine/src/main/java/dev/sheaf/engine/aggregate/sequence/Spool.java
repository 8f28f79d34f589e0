package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.sort.Sorter;
import java.util.function.Consumer;

/** Holds rows for another pass over them, on disk if need be. They must come in order. */
final class Spool {
  private final Sorter rows;
  private long count;

  Spool(QueryLimits limits) {
    rows = new Sorter(Long.MAX_VALUE, limits);
  }

  static Spool of(RowStream<PipelineRow> rows, QueryLimits limits, Consumer<Runnable> closings) {
    Spool spool = new Spool(limits);
    closings.accept(spool::clear);
    for (PipelineRow row = rows.next(); row != null; row = rows.next()) spool.add(row);
    return spool;
  }

  void add(PipelineRow row) {
    rows.add(row.encoded());
    count++;
  }

  long count() {
    return count;
  }

  /** From the start, each time. */
  RowStream<PipelineRow> read() {
    return rows.sorted().map(PipelineRow::of);
  }

  void clear() {
    rows.close();
    count = 0;
  }
}
