package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.SinkValues;
import dev.sheaf.engine.vector.Vector;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** {@code $mergeObjects}: each field stands where it first appeared, and has its last value. */
final class MergeObjectsAccumulator implements Accumulator {
  private static final int MEMBER_OVERHEAD_BYTES = 200;

  /**
   * @param first the position of the first row that had the field, then the field's place in that
   *     row's object
   * @param last the position of the last row that had the field, with the value there
   */
  private record MergedField(byte[] first, Keyed last) {
    MergedField with(MergedField other) {
      return new MergedField(
          Arrays.compareUnsigned(first, other.first) < 0 ? first : other.first,
          Keyed.BY_KEY.compare(last, other.last) > 0 ? last : other.last);
    }

    long bytes(String name) {
      return MEMBER_OVERHEAD_BYTES + 2L * (name.length() + last.heldBytes()) + first.length;
    }
  }

  private final Map<Integer, Map<String, MergedField>> groups = new HashMap<>();
  private long bytes;

  @Override
  public void add(GroupIds ids, GroupInputs.OutputInput input) {
    for (int i = 0; i < ids.count(); i++) {
      BsonValue value = input.valueAt(i);
      if (value != null && !value.isNull()) {
        add(ids.ids()[i], value, input.ranks().positionAt(i).build());
      }
    }
  }

  private void add(int group, BsonValue value, byte[] position) {
    if (!value.isDocument()) {
      throw new Refusal(
              ErrorCode.WRONG_TYPE,
              "$mergeObjects takes objects, but got %s. Match the others out first."
                  .formatted(Excerpt.of(value)))
          .within("$mergeObjects");
    }
    int place = 0;
    for (Map.Entry<String, BsonValue> member : value.asDocument().entrySet()) {
      byte[] first = new KeyBuilder().bytes(position).unsigned(place++, Integer.BYTES).build();
      put(
          group,
          member.getKey(),
          new MergedField(first, new Keyed(position, SinkValues.encode(member.getValue()))));
    }
  }

  @Override
  public void grow(int capacity) {}

  @Override
  public void write(GroupIds ids, ByteSink out) {
    for (int i = 0; i < ids.count(); i++) {
      Map<String, MergedField> members = membersOf(ids.ids()[i]);
      out.varying(members.size());
      members.forEach(
          (name, member) ->
              out.text(name)
                  .sized(member.first())
                  .sized(member.last().key())
                  .sized(member.last().value()));
    }
  }

  @Override
  public void merge(GroupIds ids, ByteReader in) {
    for (int i = 0; i < ids.count(); i++) {
      for (long left = in.varying(); left > 0; left--) {
        put(
            ids.ids()[i],
            in.text(),
            new MergedField(in.sized(), new Keyed(in.sized(), in.sized())));
      }
    }
  }

  @Override
  public void finish(GroupIds ids, Vector out) {
    for (int i = 0; i < ids.count(); i++) out.set(i, merged(ids.ids()[i]));
    out.finish();
  }

  private BsonValue merged(int group) {
    BsonDocument merged = new BsonDocument();
    membersOf(group).entrySet().stream()
        .sorted(Comparator.comparing(entry -> entry.getValue().first(), Arrays::compareUnsigned))
        .forEachOrdered(
            entry ->
                merged.put(entry.getKey(), SinkValues.decode(entry.getValue().last().value(), 0)));
    return merged;
  }

  @Override
  public long bytes() {
    return bytes;
  }

  private Map<String, MergedField> membersOf(int group) {
    return groups.getOrDefault(group, Map.of());
  }

  private void put(int group, String name, MergedField member) {
    Map<String, MergedField> members = groups.computeIfAbsent(group, absent -> new HashMap<>());
    MergedField before = members.get(name);
    MergedField merged = before == null ? member : before.with(member);
    members.put(name, merged);
    bytes += merged.bytes(name) - (before == null ? 0 : before.bytes(name));
  }
}
