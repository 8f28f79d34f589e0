package dev.sheaf.engine.column.block;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.value.RawBson;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Locates the common members of some objects, all in one pass. */
final class ObjectMembers {
  private static final int SAMPLED_OBJECTS = 512;

  /** A member is common if one sampled object in this many has it. */
  private static final int OBJECTS_PER_USE = 64;

  private static final int MAX_NAMES = 1024;
  private static final int MAX_NAME_BYTES = 256;

  private static final class MemberName {
    final String text;

    /** With its closing zero. */
    final byte[] bytes;

    int uses;

    /** The name that followed it last. Most objects have their members in one order. */
    @Nullable MemberName next;

    @Nullable ValueLocations found;

    MemberName(String text) {
      this.text = text;
      this.bytes = (text + '\0').getBytes(UTF_8);
    }

    boolean isAt(byte[] bson, int element) {
      return Arrays.equals(
          bytes,
          0,
          bytes.length,
          bson,
          element + 1,
          Math.min(bson.length, element + 1 + bytes.length));
    }
  }

  private final ValueLocations objects;
  private final Map<String, MemberName> names = new LinkedHashMap<>();

  /** Stands before each object's first member, and for every name that is not listed. */
  private final MemberName start = new MemberName("");

  private final MemberName unlisted = new MemberName("");
  private boolean listsAll = true;

  /** Positions that hold no object are passed over. */
  ObjectMembers(ValueLocations objects) {
    this.objects = objects;
  }

  /**
   * The most common members, at most so many. A position that is dead or an array stays so in each.
   */
  Map<String, ValueLocations> locate(int most) {
    byte[] types = objects.types;
    int sampled = 0;
    for (int position = 0;
        position < types.length;
        position += 1 + types.length / SAMPLED_OBJECTS) {
      read(position);
      sampled++;
    }
    int leastUses = Math.max(1, sampled / OBJECTS_PER_USE);
    List<MemberName> common =
        names.values().stream()
            .filter(name -> name.uses >= leastUses)
            .sorted(Comparator.comparingInt(name -> -name.uses))
            .limit(most)
            .toList();
    byte[] inherited = types.clone();
    for (int position = 0; position < types.length; position++) {
      if (types[position] != ValueLocations.DEAD && types[position] != ValueLocations.ARRAY) {
        inherited[position] = ValueLocations.MISSING;
      }
    }
    Map<String, ValueLocations> located = new LinkedHashMap<>();
    for (MemberName name : common) {
      name.found = new ValueLocations(objects.documents, inherited.clone(), new int[types.length]);
      located.put(name.text, name.found);
    }
    for (int position = 0; position < types.length; position++) read(position);
    return located;
  }

  /** Only after {@link #locate}. */
  FieldNames names() {
    return new FieldNames(listsAll ? Set.copyOf(names.keySet()) : Set.of(), listsAll);
  }

  private void read(int position) {
    if (objects.types[position] != ValueLocations.DOCUMENT) return;
    byte[] bson = objects.documents[position];
    MemberName last = start;
    int element = RawBson.first(objects.values[position]);
    while (!RawBson.isEnd(bson, element)) {
      MemberName name = last.next;
      if (name == null || !name.isAt(bson, element)) name = named(RawBson.nameOf(bson, element));
      last.next = name == unlisted ? null : name;
      last = name;
      name.uses++;
      int value =
          name == unlisted ? RawBson.valueOf(bson, element) : element + 1 + name.bytes.length;
      ValueLocations found = name.found;
      if (found != null && found.types[position] == ValueLocations.MISSING) {
        found.types[position] = bson[element];
        found.values[position] = value;
      }
      element = RawBson.endOf(bson, RawBson.typeOf(bson, element), value);
    }
  }

  private MemberName named(String text) {
    MemberName name = names.get(text);
    if (name != null) return name;
    if (names.size() < MAX_NAMES && text.length() <= MAX_NAME_BYTES) {
      return names.computeIfAbsent(text, MemberName::new);
    }
    listsAll = false;
    return unlisted;
  }
}
