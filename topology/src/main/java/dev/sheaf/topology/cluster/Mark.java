package dev.sheaf.topology.cluster;

/** A place in a shard's log. */
public record Mark(int shard, long offset) {}
