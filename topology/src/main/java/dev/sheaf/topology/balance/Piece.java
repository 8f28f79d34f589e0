package dev.sheaf.topology.balance;

import org.jspecify.annotations.Nullable;

/**
 * A chunk as the planner sees it.
 *
 * @param chunk its position in the map
 * @param weight what the shards are evened by, at least 1
 * @param bytes what moving it would copy
 */
record Piece(int chunk, int shard, @Nullable String zone, long weight, long bytes) {}
