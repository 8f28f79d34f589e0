package dev.sheaf.engine.view;

import dev.sheaf.engine.aggregate.group.ReversibleSum;
import org.bson.BsonValue;

/** Accumulates one field of one group, in such a way that a value can be removed again. */
sealed interface ReversibleAccumulator
    permits CountedValues, ReversibleSet, RankedValues, ReversibleAccumulator.Total {
  /** {@code sign} is 1 to add the value, and -1 to take it out. */
  void change(BsonValue value, int sign);

  BsonValue result();

  /** Serializes the accumulator as its part of the {@link GroupState}. */
  byte[] save();

  /** {@code $sum} or {@code $avg}. */
  record Total(ReversibleSum sum, boolean averages) implements ReversibleAccumulator {
    /** {@code saved} is empty for a new group. */
    Total(byte[] saved, boolean averages) {
      this(saved.length == 0 ? new ReversibleSum() : ReversibleSum.decode(saved), averages);
    }

    @Override
    public void change(BsonValue number, int sign) {
      sum.change(number, sign);
    }

    @Override
    public BsonValue result() {
      return sum.result(averages);
    }

    @Override
    public byte[] save() {
      return sum.encode();
    }
  }
}
