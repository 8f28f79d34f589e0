package dev.sheaf.topology.traffic;

import java.util.List;

/**
 * What one shard has lately seen of a collection.
 *
 * @param requests the reads and writes among which {@code keys} were counted
 * @param insertsAtEnd those that came while the shard had the last chunk
 * @param trend of their stored keys
 */
public record Activity(
    double readsPerSecond,
    double writesPerSecond,
    long requests,
    List<KeyCount> keys,
    Share insertsAtEnd,
    Trend trend) {}
