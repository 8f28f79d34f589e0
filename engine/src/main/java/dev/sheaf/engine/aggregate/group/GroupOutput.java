package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.sort.SortOrder;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * One computed field of a group, such as {@code total: {$sum: "$price"}}.
 *
 * @param operator the accumulator's name, such as {@code "$sum"}. {@code $count} becomes that too.
 * @param argument the expression that gives each document's value
 * @param order how rows are ranked before their positions decide, or null if order does not matter
 */
public record GroupOutput(
    String name,
    String operator,
    Expression argument,
    @Nullable SortOrder order,
    Function<GroupOutput.TableContext, Accumulator> factory) {
  /**
   * What the accumulators of one table have in common.
   *
   * @param leaders the first or the last row of each group, for each order that an output has
   * @param merges see {@link GroupKeys}
   */
  record TableContext(
      IntFunction<BsonValue> idOfGroup,
      Map<Leaders.Contest, Leaders> leaders,
      boolean merges,
      Deadline deadline) {}

  /** For an {@code $addToSet}: the same output, giving the set's size in its place. */
  GroupOutput counted() {
    return new GroupOutput(
        name, operator, argument, order, context -> new SetAccumulator(true, context));
  }

  Accumulator create(TableContext context) {
    return factory.apply(context);
  }
}
