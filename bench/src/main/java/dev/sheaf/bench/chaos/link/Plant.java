package dev.sheaf.bench.chaos.link;

/** A fault that a run can plant on purpose, to show that the checker catches it. */
public enum Plant {
  /** An update is acknowledged, but changes nothing. */
  LOST,
  /** An update is also sent under another idempotency key. */
  DOUBLED,
  /** An update takes effect as if it had come before the earlier ones. */
  REORDERED,
  /** A page lacks a document. */
  SHORT,
  /** A writer reads back what it read before its last write. */
  STALE,
  /** A transaction loses its second half. */
  TORN,
  /** A join's answer lacks a row. */
  UNJOINED,
  /** All three brokers lose their unflushed data at once. */
  POWER_CUT,
  /** An answer becomes a 500. */
  ERROR
}
