package dev.sheaf.engine.aggregate.stage;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.limit.QueryLimits;
import java.util.List;
import java.util.function.Consumer;

/**
 * The work of a stage that needs to see rows one after another, in their order. It is safe for many
 * threads.
 */
public interface RowSequence {
  /**
   * @param closings is given whatever must be freed when the query ends
   */
  RowStream<PipelineRow> apply(
      RowStream<PipelineRow> rows, QueryLimits limits, Consumer<Runnable> closings);

  /** All that it reads of a row. */
  List<Expression> expressions();
}
