package dev.sheaf.engine.aggregate.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.RawBson;
import java.util.List;

/**
 * Groups in memory. A group's partial form is its {@code _id} and then each accumulator's state,
 * and partial forms may lie end to end.
 */
final class GroupTable {
  private static final byte[] ID = "_id".getBytes(UTF_8);

  /** Room to push the deepest document that an expression may build. */
  private static final int MAX_RESULT_DEPTH = 2 * Documents.MAX_DEPTH + 2;

  private final Aggregation aggregation;
  private final GroupKeys keys = new GroupKeys();
  private final Accumulator[] accumulators;
  private final byte[][] names;
  private int capacity;

  GroupTable(Aggregation aggregation, Deadline deadline) {
    this.aggregation = aggregation;
    List<Output> outputs = aggregation.outputs();
    accumulators = new Accumulator[outputs.size()];
    names = new byte[outputs.size()][];
    for (int i = 0; i < accumulators.length; i++) {
      accumulators[i] = outputs.get(i).create(keys::valueOf, deadline);
      names[i] = outputs.get(i).name().getBytes(UTF_8);
    }
  }

  GroupKeys keys() {
    return keys;
  }

  Accumulator accumulator(int output) {
    return accumulators[output];
  }

  /** Finds or makes the group whose encoded {@code _id} starts here. */
  int groupOf(byte[] bytes, int start) {
    int group = keys.idOf(bytes, start);
    if (group >= capacity) {
      capacity = keys.capacity();
      for (Accumulator accumulator : accumulators) accumulator.grow(capacity);
    }
    return group;
  }

  void write(int group, ByteSink out) {
    keys.write(group, out);
    for (Accumulator accumulator : accumulators) accumulator.write(group, out);
  }

  /** Takes in one group's partial form. */
  void merge(ByteReader in) {
    int group = groupOf(in.array(), in.skipValue());
    for (Accumulator accumulator : accumulators) accumulator.merge(group, in);
  }

  /** The group's result, as BSON. */
  byte[] finish(int group, ByteSink scratch) {
    int start = scratch.clear().startDocument();
    scratch.member(ID, keys.valueOf(group));
    for (int i = 0; i < names.length; i++) scratch.member(names[i], accumulators[i].finish(group));
    byte[] result = scratch.endDocument(start).toArray();
    if (result.length > MAX_RESULT_DEPTH && RawBson.depthOf(result, 0) > MAX_RESULT_DEPTH) {
      throw Refusal.badRequest(
          "too_deep",
          "%s builds a document more than %d levels deep. Nest it less."
              .formatted(aggregation.stage(), MAX_RESULT_DEPTH));
    }
    return result;
  }

  long bytes() {
    long bytes = keys.bytes();
    for (Accumulator accumulator : accumulators) bytes += accumulator.bytes();
    return bytes;
  }
}
