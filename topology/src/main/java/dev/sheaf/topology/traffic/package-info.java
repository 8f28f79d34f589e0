/**
 * Counts and samples the reads and writes of the shards that run here. It is all held in memory.
 */
@NullMarked
package dev.sheaf.topology.traffic;

import org.jspecify.annotations.NullMarked;
