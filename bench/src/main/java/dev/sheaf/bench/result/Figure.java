package dev.sheaf.bench.result;

import dev.sheaf.bench.workload.Query;

/** One row of the report: something that is measured of each engine that has it. */
public record Figure(FigureTable table, String title) {
  public static final Figure LOAD = new Figure(FigureTable.RATES, "load, with both indexes");
  public static final Figure CONCURRENT_WRITES =
      new Figure(FigureTable.RATES, "durable inserts, 16 clients");
  public static final Figure CROWDED_WRITES =
      new Figure(FigureTable.RATES, "durable inserts, 64 clients");
  public static final Figure READS_AND_UPDATES =
      new Figure(FigureTable.RATES, "half reads and half updates by key, 16 clients");
  public static final Figure KEYED_WRITES =
      new Figure(FigureTable.RATES, "inserts under idempotency keys, 16 clients");
  public static final Figure UNHEARD_WRITES =
      new Figure(FigureTable.RATES, "inserts with changes and no listener, 16 clients");
  public static final Figure HEARD_WRITES =
      new Figure(FigureTable.RATES, "the same with 200 listeners");
  public static final Figure YIELDING_LOAD =
      new Figure(FigureTable.RATES, "load beside one client's inserts");
  public static final Figure LOOSE_LOAD = new Figure(FigureTable.RATES, "load without fixedKey");
  public static final Figure KEYED_WRITE =
      new Figure(FigureTable.DELAYS, "one insert under an idempotency key, median");
  public static final Figure BACKLOG_WRITE_P99 =
      new Figure(FigureTable.DELAYS, "one durable insert beside a backlog, p99");
  public static final Figure CUTOVER_INSERT =
      new Figure(FigureTable.COPYING, "insert during a reshard with no other load, longest");
  public static final Figure UNFLUSHED_WRITES =
      new Figure(FigureTable.RATES, "inserts if the broker does not flush, 16 clients");
  public static final Figure UPDATE_RATE =
      new Figure(FigureTable.RATES, "updates sent through the topic beside scans");

  public static final Figure DRIVER_LOOKUP =
      new Figure(FigureTable.DELAYS, "point lookup through MongoDB's driver, median");
  public static final Figure LONE_WRITE =
      new Figure(FigureTable.DELAYS, "one durable insert, median");
  public static final Figure LONE_WRITE_P99 =
      new Figure(FigureTable.DELAYS, "one durable insert, p99");
  public static final Figure UNFLUSHED_WRITE =
      new Figure(FigureTable.DELAYS, "one insert if the broker does not flush, median");
  public static final Figure UNFLUSHED_WRITE_P99 =
      new Figure(FigureTable.DELAYS, "one insert if the broker does not flush, p99");
  public static final Figure LOOKUP_P99 =
      new Figure(FigureTable.DELAYS, "point lookup at rest, p99");
  public static final Figure BUSY_LOOKUP_P99 =
      new Figure(FigureTable.DELAYS, "point lookup while scans run, p99");
  public static final Figure CATCH_UP =
      new Figure(FigureTable.DELAYS, "from the last of those updates to sync");

  public static final Figure MOVE_RATE =
      new Figure(FigureTable.RATES, "a chunk move, beside lookups");
  public static final Figure LOOKUP_BEFORE_MOVE_P99 =
      new Figure(FigureTable.COPYING, "point lookup before the moves, p99");
  public static final Figure MOVE_LOOKUP_P99 =
      new Figure(FigureTable.COPYING, "point lookup during moves, p99");
  public static final Figure MOVE_LONGEST_LOOKUP =
      new Figure(FigureTable.COPYING, "point lookup during moves, longest");
  public static final Figure VIEW_DELAY = new Figure(FigureTable.COPYING, "a view's delay, median");
  public static final Figure VIEW_DELAY_P99 =
      new Figure(FigureTable.COPYING, "a view's delay, p99");
  public static final Figure RESHARD_LONGEST_LOOKUP =
      new Figure(FigureTable.COPYING, "point lookup during a reshard, longest");
  public static final Figure RESHARD_LONGEST_INSERT =
      new Figure(FigureTable.COPYING, "insert during a reshard, longest");
  public static final Figure VIEW_FILL =
      new Figure(FigureTable.OPERATIONS, "filling a view of the pending orders");
  public static final Figure RESHARD =
      new Figure(FigureTable.OPERATIONS, "resharding all orders under load");
  public static final Figure CALM_COUNT =
      new Figure(FigureTable.COPYING, "a count while no shard key changes, median");
  public static final Figure REKEYING_COUNT =
      new Figure(FigureTable.COPYING, "a count while 2,000 change a second, median");
  public static final Figure REKEYING_COUNT_P99 =
      new Figure(FigureTable.COPYING, "a count while 2,000 change a second, p99");
  public static final Figure CALM_BROADCAST_P99 =
      new Figure(FigureTable.STALLS, "no stalls, latest");
  public static final Figure CALM_HEDGED_P99 =
      new Figure(FigureTable.STALLS, "no stalls, available");
  public static final Figure STALLED_BROADCAST_P99 =
      new Figure(FigureTable.STALLS, "one instance stalling, latest");
  public static final Figure STALLED_HEDGED_P99 =
      new Figure(FigureTable.STALLS, "one instance stalling, available (hedged)");
  public static final Figure HEAP = new Figure(FigureTable.FOOTPRINT, "live heap");
  public static final Figure RESIDENT = new Figure(FigureTable.FOOTPRINT, "resident memory");
  public static final Figure DISK = new Figure(FigureTable.FOOTPRINT, "disk");
  public static final Figure BROKER_RESIDENT =
      new Figure(FigureTable.FOOTPRINT, "the broker's resident memory");
  public static final Figure BROKER_DISK =
      new Figure(FigureTable.FOOTPRINT, "the broker's disk, with the source topic");

  /** Figures of one unit, which are shown together. */
  public enum FigureTable {
    LATENCY("Median latency, ms", false),
    COLD("First run, ms", false),
    UNDER_UPDATES("Median under 2,000 updates a second, ms", false),
    THROUGHPUT("Requests a second, 16 clients", true),
    RATES("Documents a second", true),
    DELAYS("Writes and tails, ms", false),
    OPERATIONS("Long operations, seconds", false),
    COPYING("Moves, views and resharding, ms", false),
    STALLS("A broadcast's p99, ms", false),
    FOOTPRINT("MiB per million orders, all processes", false);

    final String heading;
    final boolean moreIsBetter;

    FigureTable(String heading, boolean moreIsBetter) {
      this.heading = heading;
      this.moreIsBetter = moreIsBetter;
    }

    public Figure of(Query query) {
      return new Figure(this, query.title());
    }
  }
}
