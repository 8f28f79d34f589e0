package dev.sheaf.engine.aggregate.plan;

import java.util.List;
import java.util.Optional;

/**
 * One step of a plan, as {@code explain} shows it. Its figures are summed over all the threads and
 * instances that ran it.
 *
 * @param inputs the nodes whose rows it takes, which come before it in the list
 * @param stage the start of the text that it stands for
 * @param exchange how its rows came together: {@code gather} on the router, or {@code repartition}
 * @param strategy how a join ran: {@code colocated}, {@code broadcast}, {@code lookup}, {@code
 *     gather} or {@code repartition}
 * @param reason why it ran so
 * @param rows how many it gave
 * @param fallbacks the operators and paths that it left to the row evaluator, for some values
 */
public record PlanNode(
    int id,
    String node,
    List<Integer> inputs,
    Optional<String> stage,
    Optional<String> exchange,
    Optional<String> strategy,
    Optional<String> reason,
    long rows,
    double tookMs,
    List<String> fallbacks) {}
