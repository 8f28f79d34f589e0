package dev.sheaf.engine.aggregate.plan;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.sort.KeyMerge;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.KeyBuilder;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * What leaves a fragment for the next, as keyed items, and how the items of its many runs merge.
 */
public sealed interface Exchange {
  RowStream<Keyed> merge(List<RowStream<Keyed>> parts);

  /** Whether the receiver reads every item of every sender, or there are only a few. */
  default boolean isShort() {
    return true;
  }

  /** Merges the items of a union's inputs, each of which is merged already. */
  default RowStream<Keyed> unite(List<RowStream<Keyed>> inputs) {
    return merge(inputs);
  }

  static Keyed chunk(byte[] chunk) {
    return new Keyed(new byte[0], chunk);
  }

  static Keyed receipt(byte[] where) {
    return new Keyed(new byte[1], where);
  }

  static boolean isReceipt(Keyed item) {
    return item.key().length > 0;
  }

  /**
   * Chunks, with empty keys and in no order. In place of very many, an instance sends one
   * <i>receipt</i>, which says where it holds them, and then waits until they are taken.
   */
  sealed interface Chunks extends Exchange {
    @Override
    default RowStream<Keyed> merge(List<RowStream<Keyed>> parts) {
      return RowStream.of(parts).flatMap(part -> part.through(Exchange::isReceipt));
    }

    @Override
    default RowStream<Keyed> unite(List<RowStream<Keyed>> inputs) {
      return RowStream.of(inputs).flatMap(input -> input);
    }
  }

  /** The rows of one side of a join, as the chunks of a table. */
  record JoinInput(PlannedJoin planned, boolean isForeign) implements Chunks {
    public PlannedJoin.RowLayout layout() {
      return isForeign ? planned.foreign() : planned.outer();
    }
  }

  /**
   * Documents in order, keyed by position. The receiver drops the first {@code skip} of the first
   * {@code limit}.
   */
  record Rows(long skip, long limit) implements Exchange {
    public static final Rows ALL = new Rows(0, Long.MAX_VALUE);

    /** A reply of at most this many documents is cheaper to send whole than to stop early. */
    private static final long MAX_SHORT_ROWS = 2000;

    public boolean isLimited() {
      return limit != Long.MAX_VALUE;
    }

    @Override
    public RowStream<Keyed> merge(List<RowStream<Keyed>> parts) {
      return KeyMerge.of(parts, Keyed::key).limit(limit);
    }

    @Override
    public boolean isShort() {
      return limit <= MAX_SHORT_ROWS;
    }
  }

  /** Unfinished groups. */
  record Partials(Stage.Group group) implements Chunks {}

  /**
   * The items of each of a facet's branches in turn. A key is the branch's number, and then the
   * item's own.
   */
  record Branches(Map<String, List<Fragment>> byName) implements Exchange {
    public static Keyed tagged(int branch, Keyed item) {
      return new Keyed(
          new KeyBuilder().unsigned(branch, Integer.BYTES).bytes(item.key()).build(), item.value());
    }

    public static int branchOf(Keyed tagged) {
      return ByteBuffer.wrap(tagged.key()).getInt();
    }

    public static Keyed untagged(Keyed tagged) {
      return new Keyed(
          Arrays.copyOfRange(tagged.key(), Integer.BYTES, tagged.key().length), tagged.value());
    }

    @Override
    public RowStream<Keyed> merge(List<RowStream<Keyed>> parts) {
      return KeyMerge.of(parts, Keyed::key);
    }
  }
}
