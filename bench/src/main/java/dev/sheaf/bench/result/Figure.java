package dev.sheaf.bench.result;

import dev.sheaf.bench.workload.Query;

/** One row of the report: something that is measured of each engine that has it. */
public record Figure(Table table, String title) {
  public static final Figure LOAD = new Figure(Table.RATES, "load, with both indexes");
  public static final Figure CONCURRENT_WRITES =
      new Figure(Table.RATES, "durable inserts, 16 clients");
  public static final Figure UPDATE_RATE =
      new Figure(Table.RATES, "updates sent through the topic beside scans");

  public static final Figure LONE_WRITE = new Figure(Table.DELAYS, "one durable insert, median");
  public static final Figure LONE_WRITE_P99 = new Figure(Table.DELAYS, "one durable insert, p99");
  public static final Figure LOOKUP_P99 = new Figure(Table.DELAYS, "point lookup at rest, p99");
  public static final Figure BUSY_LOOKUP_P99 =
      new Figure(Table.DELAYS, "point lookup while scans run, p99");
  public static final Figure CATCH_UP =
      new Figure(Table.DELAYS, "from the last of those updates to sync");

  public static final Figure HEAP = new Figure(Table.FOOTPRINT, "live heap");
  public static final Figure RESIDENT = new Figure(Table.FOOTPRINT, "resident memory");
  public static final Figure DISK = new Figure(Table.FOOTPRINT, "disk");
  public static final Figure BROKER_RESIDENT =
      new Figure(Table.FOOTPRINT, "the broker's resident memory");
  public static final Figure BROKER_DISK =
      new Figure(Table.FOOTPRINT, "the broker's disk, with the source topic");

  /** Figures of one unit, which are shown together. */
  public enum Table {
    LATENCY("Median latency, ms", false),
    COLD("First run, ms", false),
    UNDER_UPDATES("Median under 2,000 updates a second, ms", false),
    THROUGHPUT("Requests a second, 16 clients", true),
    RATES("Documents a second", true),
    DELAYS("Writes and tails, ms", false),
    FOOTPRINT("MiB per million orders, all processes", false);

    final String heading;
    final boolean moreIsBetter;

    Table(String heading, boolean moreIsBetter) {
      this.heading = heading;
      this.moreIsBetter = moreIsBetter;
    }

    public Figure of(Query query) {
      return new Figure(this, query.title());
    }
  }
}
