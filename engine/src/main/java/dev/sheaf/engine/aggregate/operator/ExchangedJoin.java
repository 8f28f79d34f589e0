package dev.sheaf.engine.aggregate.operator;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.Rewriter;
import dev.sheaf.engine.aggregate.group.Partitions;
import dev.sheaf.engine.aggregate.join.RowTable;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.plan.Fragment;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.limit.InHand;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.vector.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.bson.BsonDocument;

/**
 * Runs a join whose outer rows have left their fragment, and the fragment that it starts. How
 * depends on how many they are:
 *
 * <ul>
 *   <li>A few look up their matches by key.
 *   <li>More are joined with all the foreign rows: in one table if those fit in memory, and else
 *       partition by partition, from disk.
 *   <li>Very many stay where they are, and the instances share out the partitions of both sides.
 * </ul>
 */
public final class ExchangedJoin {
  /** More rows would take too many calls, each of which may scan a column. */
  public static final int MAX_LOOKUP_ROWS = 8 * Batch.MAX_COUNT;

  /**
   * Looking up a key costs about as much as reading this many foreign rows along with all the
   * others.
   */
  public static final int ROWS_PER_LOOKUP = 8;

  /** For so few rows, counting the other side would take as long as looking them up. */
  private static final int UNCOUNTED_ROWS = 256;

  /**
   * Up to this many rows each run a pipeline that has no key, so that their variables can narrow
   * its scan.
   */
  private static final int MAX_SEPARATE_ROWS = 16;

  private final PlanRun run;
  private final PlannedJoin planned;
  private final Fragment from;
  private final Fragment next;
  private final FetchedSide side;

  public ExchangedJoin(PlanRun run, Fragment from, Fragment next) {
    this.run = run;
    this.planned = (PlannedJoin) next.stages().get(0);
    this.from = from;
    this.next = next;
    this.side =
        new FetchedSide(
            planned,
            filters -> foreign(filters, false).map(Keyed::value),
            Long.MAX_VALUE,
            run.limits());
    run.onClose(side::close);
  }

  /** On the router. */
  RowStream<Keyed> run(RowStream<Keyed> items) {
    List<byte[]> receipts = new ArrayList<>();
    long[] rows = {0};
    Partitions outer =
        run.collectChunks(
            items.map(
                item -> {
                  if (!Exchange.isReceipt(item)) rows[0] += RowTable.rowsIn(item.value());
                  return item;
                }),
            receipts::add);
    JoinStage join = planned.join();
    if (!receipts.isEmpty()) return repartitioned(outer, receipts);
    if (!join.canBeSplit()) {
      boolean isSeparate =
          join.hasOwnDocuments()
              || (join.isCorrelated()
                  && (rows[0] <= MAX_SEPARATE_ROWS
                      || !side.load(foreign(List.of(), false).map(Keyed::value))));
      note(
          isSeparate ? "lookup" : "gather",
          isSeparate
              ? "The pipeline has no equality to join by, so it runs for each row."
              : "The pipeline has no equality to join by, so the router holds all its rows.");
      return drive(isSeparate ? keys -> null : side, sink -> feed(outer.take(0, 1), sink));
    }
    if (rows[0] <= UNCOUNTED_ROWS
        || (rows[0] <= MAX_LOOKUP_ROWS
            && rows[0] * ROWS_PER_LOOKUP < run.estimate(join.foreign()))) {
      note(
          "lookup",
          "Only %d rows reach the join, so they look up their matches in %s by key."
              .formatted(rows[0], join.foreign().describe()));
      return drive(side, sink -> feed(outer.take(0, 1), sink));
    }
    Partitions foreign = run.collectChunks(foreign(List.of(), false), receipt -> {});
    // A table takes several times the bytes of its chunks.
    if (foreign.bytes() < run.limits().memory().limitBytes() / 16) {
      side.load(foreign.take(0, 1));
      note(
          "gather",
          "The %d rows are on the router, and %s fits in its memory."
              .formatted(rows[0], join.foreign().describe()));
      return drive(side, sink -> feed(outer.take(0, 1), sink));
    }
    note("repartition", "Both sides are large, so the router joins them one partition at a time.");
    return byPartition(
        run.split(new Exchange.JoinInput(planned, false), outer),
        run.split(new Exchange.JoinInput(planned, true), foreign));
  }

  /** Joins two sides that {@link JoinPartitions} has split. */
  public RowStream<Keyed> byPartition(Partitions outer, Partitions foreign) {
    return drive(
        keys -> keys.areOneEach() ? side.tableFor(keys) : side.fetch(keys),
        sink -> {
          for (int partition = 0; partition < Partitions.COUNT; partition++) {
            if (outer.isEmpty(partition)) continue;
            side.load(foreign.take(partition, Partitions.COUNT));
            for (RowStream<byte[]> chunks = outer.take(partition, Partitions.COUNT);
                feedOne(chunks, sink); ) {
              run.limits().deadline().check();
            }
          }
        });
  }

  private RowStream<Keyed> repartitioned(Partitions outer, List<byte[]> receipts) {
    List<byte[]> theirs = new ArrayList<>();
    Partitions foreign = run.collectChunks(foreign(List.of(), true), theirs::add);
    note(
        "repartition",
        "Both sides are too large to send to every shard or to look up by key, so the instances share them out by the hash of the key.");
    run.meters().noteRepartitioned(from.exchangeNode());
    return run.workers()
        .repartition(
            List.of(
                new Workers.HeldRows(
                    receipts, run.split(new Exchange.JoinInput(planned, false), outer)),
                new Workers.HeldRows(
                    theirs, run.split(new Exchange.JoinInput(planned, true), foreign))),
            from,
            next);
  }

  private RowStream<Keyed> foreign(List<BsonDocument> filters, boolean mayHold) {
    JoinStage join = planned.join();
    return run.open(
        Rewriter.filtered(join.foreign(), filters, join.collation()),
        new Exchange.JoinInput(planned, true),
        mayHold);
  }

  private RowStream<Keyed> drive(ForeignSide tables, Consumer<Consumer<Batch>> source) {
    Driver driver = new Driver(run, next, from.exchangeNode(), join -> tables);
    driver.feed(source);
    side.close();
    return driver.finish();
  }

  /** Small chunks are put together first, since each batch may cost a call. */
  private void feed(RowStream<byte[]> chunks, Consumer<Batch> sink) {
    RowTable rows = new RowTable(planned.outer());
    for (byte[] chunk = chunks.next(); chunk != null; chunk = chunks.next()) {
      if (rows.size() + RowTable.rowsIn(chunk) > Batch.MAX_COUNT
          || rows.bytes() > InHand.FREE_BYTES * 16) {
        rows.forEachBatch(sink);
        rows = new RowTable(planned.outer());
      }
      rows.add(chunk);
    }
    rows.forEachBatch(sink);
  }

  private boolean feedOne(RowStream<byte[]> chunks, Consumer<Batch> sink) {
    byte[] chunk = chunks.next();
    if (chunk != null) new RowTable(planned.outer()).add(chunk).forEachBatch(sink);
    return chunk != null;
  }

  private void note(String strategy, String reason) {
    run.meters().noteJoin(next.firstNode(), strategy, reason);
  }
}
