package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.limit.DeadlineCheck;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.BatchTooLarge;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.Containers;
import dev.sheaf.engine.vector.Vector;
import dev.sheaf.engine.vector.VectorCodec;
import dev.sheaf.engine.vector.VectorOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonType;

/**
 * {@code $addToSet}, or the size of its set. All groups' <i>members</i> lie in one table, whose
 * keys are a group and a value.
 */
final class SetAccumulator implements Accumulator {
  /** What a member takes while its set is sorted and written, and decoded by a later stage. */
  private static final int FINISHED_BYTES = 64;

  private static final int FINISHED_COPIES = 3;

  private final boolean countsOnly;
  private final DeadlineCheck deadlineCheck;
  private final GroupKeys members;
  private final LongColumn sizes = new LongColumn();
  private final VectorCodec codec = new VectorCodec(true);
  private final Vector[] pairs = {new Vector(), new Vector()};
  private final Vector moved = new Vector();

  /** Each group's members form a list: its newest, and for each member the one before. */
  private int[] newest = {};

  private int[] previous = {};

  SetAccumulator(boolean countsOnly, GroupOutput.TableContext context) {
    this.countsOnly = countsOnly;
    this.deadlineCheck = new DeadlineCheck(context.deadline());
    this.members =
        new GroupKeys(
            2,
            false,
            context.merges(),
            (parts, index, out) -> parts[1].write(index, out),
            TableSize.UNKNOWN);
  }

  @Override
  public void grow(int capacity) {
    sizes.grow(capacity);
    newest = Arrays.copyOf(newest, capacity);
  }

  @Override
  public void add(GroupIds groups, GroupInputs.OutputInput input) {
    Vector values = input.values();
    int[] present = new int[groups.count()];
    long[] owners = pairs[0].start(groups.count()).payloads();
    int count = 0;
    for (int i = 0; i < groups.count(); i++) {
      present[count] = i;
      owners[count] = groups.ids()[i];
      count += values.kindAt(i) == Vector.MISSING ? 0 : 1;
    }
    addPairs(values, present, count);
  }

  @Override
  public void write(GroupIds groups, ByteSink out) {
    sizes.write(groups, out);
    codec.write(membersOf(groups.ids(), 0, groups.count()), out);
  }

  @Override
  public void merge(GroupIds groups, ByteReader in) {
    long[] counts = sizes.read(groups.count(), in);
    int total = counts == null ? 0 : (int) Arrays.stream(counts, 0, groups.count()).sum();
    Vector values = codec.read(in, total, moved);
    for (int from = 0, index = 0; counts != null && from < total; from += Batch.MAX_COUNT) {
      int count = Math.min(Batch.MAX_COUNT, total - from);
      long[] owners = pairs[0].start(count).payloads();
      for (int i = 0; i < count; i++) {
        while (counts[index] == 0) index++;
        counts[index]--;
        owners[i] = groups.ids()[index];
      }
      deadlineCheck.step();
      addPairs(values, Batch.range(from, from + count), count);
    }
  }

  @Override
  public void finish(GroupIds groups, Vector out) {
    for (int i = 0; i < groups.count(); i++) {
      if (countsOnly) out.set(i, Vector.INT, sizes.get(groups.ids()[i]));
      else setSorted(membersOf(groups.ids(), i, i + 1), out, i);
    }
    out.finish();
  }

  @Override
  public int members() {
    return members.size();
  }

  @Override
  public long bytes() {
    long held =
        members.bytes() + sizes.bytes() + (long) Integer.BYTES * (newest.length + previous.length);
    if (countsOnly) return held;
    return held
        + (long) FINISHED_BYTES * members.size()
        + FINISHED_COPIES * (long) members.part(1).entriesSize().bytes();
  }

  /**
   * Adds the values at some indexes to the groups that are the payloads of the first of the pairs.
   */
  private void addPairs(Vector values, int[] indexes, int count) {
    if (count == 0) return;
    pairs[0].start(count).finishAs(Vector.INT);
    pairs[1].gather(values, indexes, count);
    int known = members.size();
    members.idsOf(pairs, count);
    if (previous.length < members.capacity()) {
      previous = Arrays.copyOf(previous, members.capacity());
    }
    long[] counts = sizes.values();
    for (int member = known; member < members.size(); member++) {
      int group = (int) members.part(0).payloadOf(member);
      counts[group]++;
      previous[member] = newest[group];
      newest[group] = member;
    }
  }

  private Vector membersOf(int[] groups, int from, int to) {
    long total = 0;
    for (int i = from; i < to; i++) total += sizes.get(groups[i]);
    if (to - from > 1 && total > (long) Batch.MAX_COUNT * Long.SIZE) throw new BatchTooLarge();
    int[] found = new int[(int) total];
    for (int i = from, count = 0; i < to; i++) {
      int member = newest[groups[i]];
      for (long left = sizes.get(groups[i]); left > 0; left--) {
        found[count++] = member;
        member = previous[member];
      }
    }
    return members.part(1).read(found, found.length, moved);
  }

  private void setSorted(Vector values, Vector out, int index) {
    List<Integer> order = new ArrayList<>(IntStream.range(0, values.count()).boxed().toList());
    order.sort(
        (one, other) -> {
          deadlineCheck.step();
          return VectorOrder.compare(values, one, values, other);
        });
    ByteSink array = out.open(BsonType.ARRAY);
    int start = array.startDocument();
    for (int i = 0; i < order.size(); i++) Containers.writeItem(i, values, order.get(i), array);
    array.endDocument(start);
    out.close(index);
  }
}
