package dev.sheaf.engine.route;

import java.util.List;

/**
 * The shards that a filter must be sent to: at least one, in ascending order.
 *
 * @param targeted whether the filter narrowed the shard key, or there is none to narrow
 * @param reason why these shards, as a sentence for {@code explain} and refusals
 */
public record Route(boolean targeted, List<Integer> shards, String reason) {}
