package dev.sheaf.engine.limit;

/** The time and memory that one query has on this instance. */
public record Limits(Deadline deadline, MemoryBudget memory) {}
