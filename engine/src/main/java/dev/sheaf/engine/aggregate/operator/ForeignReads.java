package dev.sheaf.engine.aggregate.operator;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.stage.ForeignRows;
import dev.sheaf.engine.sort.Keyed;

/**
 * Reads other collections for a plan. It waits for the network, so a scan thread must never call
 * it.
 */
public interface ForeignReads {
  /** For a plan that names no other collection. */
  ForeignReads NONE =
      new ForeignReads() {
        @Override
        public RowStream<Keyed> open(ForeignRows rows, Exchange end, boolean mayHold) {
          throw new IllegalStateException("the plan cannot read " + rows.describe());
        }

        @Override
        public long estimate(ForeignRows rows) {
          return 0;
        }

        @Override
        public ForeignReads branch() {
          return this;
        }

        @Override
        public void close() {}
      };

  /** Reads of the same query that are freed on their own, by whoever asks for them. */
  ForeignReads branch();

  /** Frees whatever its reads still hold. */
  void close();

  /**
   * Runs the rows' stages and then an exchange, and gives the merged items. What it holds is freed
   * at their end, or else with the query.
   *
   * @param mayHold whether instances may answer with receipts, and then wait until the query ends
   */
  RowStream<Keyed> open(ForeignRows rows, Exchange end, boolean mayHold);

  /** About how many documents the rows start from. */
  long estimate(ForeignRows rows);
}
