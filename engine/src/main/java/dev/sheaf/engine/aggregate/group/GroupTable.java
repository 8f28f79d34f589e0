package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.SinkValues;
import dev.sheaf.engine.vector.Vector;
import dev.sheaf.engine.vector.VectorCodec;
import java.util.Arrays;
import java.util.HashMap;
import org.bson.BsonValue;

/**
 * Groups in memory, with their keys and their accumulators' state in columns. Partial results leave
 * and arrive as <i>chunks</i>: a count, then some groups' keys and state, column by column.
 */
final class GroupTable {
  private final KeyForm form;
  private final GroupKeys keys;
  private final Accumulator[] accumulators;
  private final Deadline deadline;
  private final VectorCodec codec = new VectorCodec(true);
  private final Vector[] received;
  private int capacity;

  /** See {@link GroupKeys} for {@code merges}. */
  GroupTable(Aggregation aggregation, boolean merges, TableSize expected, Deadline deadline) {
    this.deadline = deadline;
    form = new KeyForm(aggregation.key());
    received = new Vector[form.parts().size()];
    Arrays.setAll(received, part -> new Vector());
    keys = new GroupKeys(received.length, form.keepsMissing(), merges, form::write, expected);
    GroupOutput.TableContext context =
        new GroupOutput.TableContext(this::idOf, new HashMap<>(), merges, deadline);
    accumulators =
        aggregation.outputs().stream()
            .map(output -> output.create(context))
            .toArray(Accumulator[]::new);
  }

  KeyForm form() {
    return form;
  }

  GroupKeys keys() {
    return keys;
  }

  int size() {
    return keys.size();
  }

  /** Its groups, or the members of its largest set output if those are more. */
  int entries() {
    int entries = size();
    for (Accumulator accumulator : accumulators) entries = Math.max(entries, accumulator.members());
    return entries;
  }

  Accumulator accumulator(int output) {
    return accumulators[output];
  }

  /** Finds or makes the group of each index. */
  GroupIds groupsOf(Vector[] parts, int count) {
    GroupIds groups = keys.idsOf(parts, count);
    if (keys.capacity() > capacity) {
      capacity = keys.capacity();
      for (Accumulator accumulator : accumulators) accumulator.grow(capacity);
    }
    return groups;
  }

  /** May throw {@link BatchTooLarge}, and then changes nothing. */
  void write(GroupIds groups, ByteSink out) {
    out.varying(groups.count());
    for (Vector part : keys.read(groups.ids(), groups.count())) codec.write(part, out);
    for (Accumulator accumulator : accumulators) accumulator.write(groups, out);
  }

  void merge(ByteReader in) {
    int count = (int) in.varying();
    for (Vector part : received) codec.read(in, count, part);
    GroupIds groups = groupsOf(received, count);
    for (Accumulator accumulator : accumulators) accumulator.merge(groups, in);
    deadline.check();
  }

  long bytes() {
    long bytes = keys.bytes();
    for (Accumulator accumulator : accumulators) bytes += accumulator.bytes();
    return bytes;
  }

  private BsonValue idOf(int group) {
    return SinkValues.decode(keys.write(group, new ByteSink()).array(), 0);
  }
}
