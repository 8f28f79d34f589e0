package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.EncodedValues;
import dev.sheaf.engine.vector.SinkValues;
import dev.sheaf.engine.vector.Vector;
import dev.sheaf.engine.vector.VectorOrder;
import org.bson.BsonType;

/** {@code $min} and {@code $max}, which ignore null and missing values. */
final class MinMaxAccumulator implements Accumulator {
  private final boolean greatest;
  private final ValueSlots best = new ValueSlots();
  private final Vector held = new Vector();

  MinMaxAccumulator(boolean greatest) {
    this.greatest = greatest;
  }

  @Override
  public void grow(int capacity) {
    best.grow(capacity);
  }

  @Override
  public void add(GroupIds groups, GroupInputs.OutputInput input) {
    addAll(groups, input.values());
  }

  @Override
  public void write(GroupIds groups, ByteSink out) {
    best.write(groups, out);
  }

  @Override
  public void merge(GroupIds groups, ByteReader in) {
    addAll(groups, best.read(groups.count(), in));
  }

  @Override
  public void finish(GroupIds groups, Vector out) {
    best.get(groups.ids(), groups.count(), out);
  }

  @Override
  public long bytes() {
    return best.bytes();
  }

  private void addAll(GroupIds groups, Vector values) {
    byte[] kinds = best.kinds();
    long[] kept = best.payloads();
    long[] payloads = values.payloads();
    // Inverting all bits reverses the order, so one loop finds either end.
    long flip = greatest ? 0 : -1;
    for (int i = 0; i < groups.count(); i++) {
      int group = groups.ids()[i];
      byte kind = values.kindAt(i);
      if (kind != kinds[group] || kind == Vector.ENTRY) {
        if (!Vector.isNullOrMissing(kind) && beats(values, i, group)) best.set(group, values, i);
      } else if (kind != Vector.DOUBLE) {
        kept[group] = Math.max(payloads[i] ^ flip, kept[group] ^ flip) ^ flip;
      } else if (payloads[i] != kept[group] && beatsDouble(values, i, group)) {
        kept[group] = payloads[i];
      }
    }
  }

  private boolean beatsDouble(Vector values, int index, int group) {
    double number = Double.longBitsToDouble(values.payloads()[index]);
    double kept = Double.longBitsToDouble(best.payloads()[group]);
    if (greatest ? number < kept : number > kept) return false;
    return (greatest ? number > kept : number < kept) || beats(values, index, group);
  }

  private boolean beats(Vector values, int index, int group) {
    byte kind = best.kinds()[group];
    if (kind == Vector.NULL) return true;
    EncodedValues entries = best.entries();
    int entry = (int) best.payloads()[group];
    if (kind == Vector.ENTRY
        && values.isEntryOf(index, BsonType.STRING)
        && entries.is(entry, BsonType.STRING)) {
      int order =
          VectorOrder.compareStrings(
              values.entries().array(),
              values.startAt(index),
              entries.array(),
              entries.payloadStart(entry));
      return greatest ? order > 0 : order < 0;
    }
    best.get(new int[] {group}, 1, held);
    int order = VectorOrder.compare(values, index, held, 0);
    if (order != 0) return greatest == order > 0;
    byte[] known = held.write(0, new ByteSink()).array();
    return SinkValues.compareSpellings(values.write(index, new ByteSink()).array(), 0, known, 0)
        < 0;
  }
}
