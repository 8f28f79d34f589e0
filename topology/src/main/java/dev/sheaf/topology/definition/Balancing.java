package dev.sheaf.topology.definition;

import org.jspecify.annotations.Nullable;

/** The balancer's settings. {@code from} and {@code to} are its window, as times of day in UTC. */
public record Balancing(
    boolean enabled, long chunkBytes, @Nullable String from, @Nullable String to) {
  public static final Balancing DEFAULT = new Balancing(true, 64 << 20, null, null);
}
