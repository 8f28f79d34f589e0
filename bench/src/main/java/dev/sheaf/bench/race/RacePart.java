package dev.sheaf.bench.race;

/** The parts of the benchmark. */
public enum RacePart {
  /** The load, which every other part includes. */
  LOAD,
  /** The latency of the three indexed queries. */
  INDEXED,
  /** The latency of a point lookup through MongoDB's driver, on both sides. */
  DRIVER,
  /** The indexed queries' throughput. */
  THROUGHPUT,
  /** The six scans, cold and warm. */
  SCANS,
  /** Sheaf's scans while updates arrive through the topic; includes {@link #SCANS}. */
  UPDATES,
  /** The p99 of Sheaf's lookups, at rest and while scans run. */
  TAIL,
  /** Durable inserts, alone and from many clients, and Sheaf's again without flushing. */
  WRITES,
  /** Sheaf's inserts under idempotency keys, and beside a backlog, listeners and a reshard. */
  CONTENTION,
  /** The latency of looking up one order's customer and products. */
  JOIN,
  /** The latency of a text search's top 20. */
  SEARCH,
  /** Memory and disk. */
  FOOTPRINT,
  /** The rate of Sheaf's chunk moves, and lookups beside them. */
  MOVE,
  /** Filling a view, and its delay. */
  VIEW,
  /** Changing the shard key under load, and the longest waits. */
  RESHARD,
  /** Ingest where shard keys may change, and counts while they do. */
  REKEY,
  /** A broadcast's p99 while an instance stalls, on a cluster of its own that has standbys. */
  HEDGE
}
