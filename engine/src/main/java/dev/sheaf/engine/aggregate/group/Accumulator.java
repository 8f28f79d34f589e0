package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.Vector;

/** One output of a {@code $group}, for all its groups at once, which are numbered from 0. */
interface Accumulator {
  void grow(int capacity);

  /** Adds the value at each index to the group at that index. */
  void add(GroupIds groups, GroupInputs.OutputInput input);

  /** Writes the groups' partial results. It may throw {@link BatchTooLarge}. */
  void write(GroupIds groups, ByteSink out);

  /** Takes in partial results that {@link #write} wrote. A group may come several times. */
  void merge(GroupIds groups, ByteReader in);

  /** Sets each group's result in a vector that has been started, and finishes that. */
  void finish(GroupIds groups, Vector out);

  /** How many values it keeps apart from its groups, as a set's members are. */
  default int members() {
    return 0;
  }

  /** An estimate of the memory that the accumulator holds. */
  long bytes();
}
