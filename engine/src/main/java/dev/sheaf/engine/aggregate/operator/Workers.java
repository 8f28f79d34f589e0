package dev.sheaf.engine.aggregate.operator;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.group.Partitions;
import dev.sheaf.engine.aggregate.plan.Fragment;
import dev.sheaf.engine.sort.Keyed;
import java.util.List;

/** The threads and instances that one run of a plan may use besides its caller. */
public interface Workers {
  /** The caller's thread does everything. */
  Workers NONE =
      new Workers() {
        @Override
        public int threads() {
          return 1;
        }

        @Override
        public RowStream<Keyed> inBackground(RowStream<Keyed> items) {
          return items;
        }

        @Override
        public RowStream<Keyed> repartition(List<HeldRows> inputs, Fragment from, Fragment next) {
          throw new IllegalStateException("only another instance sends a receipt");
        }
      };

  int threads();

  /** The same items, which another thread starts to make at once. */
  RowStream<Keyed> inBackground(RowStream<Keyed> items);

  /**
   * Has the instances that hold partial groups, or a join's two sides, share them out by hash. Each
   * finishes its share and runs the next fragment on it.
   *
   * @param from the fragment whose exchange the first input is of
   * @return the merged items of the next fragment's exchange
   */
  RowStream<Keyed> repartition(List<HeldRows> inputs, Fragment from, Fragment next);

  /** Chunks that other instances hold, by their receipts, and those that came here instead. */
  record HeldRows(List<byte[]> receipts, Partitions own) {}
}
