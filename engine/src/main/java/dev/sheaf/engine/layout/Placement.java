package dev.sheaf.engine.layout;

/** Where a document lives: its shard, and its key in that shard's store. */
public record Placement(int shard, byte[] storedKey) {}
