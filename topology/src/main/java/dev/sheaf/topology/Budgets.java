package dev.sheaf.topology;

/**
 * An instance's limits, in bytes.
 *
 * @param documentBytes one document, as BSON
 * @param queryBytes the memory of one query, past which it spills or is refused
 * @param columnBytes all column blocks together
 */
public record Budgets(int documentBytes, long queryBytes, long columnBytes) {}
