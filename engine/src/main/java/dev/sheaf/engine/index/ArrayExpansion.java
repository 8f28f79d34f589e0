package dev.sheaf.engine.index;

import static dev.sheaf.engine.value.RawBson.ABSENT;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.RawBson;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.bson.BsonType;
import org.bson.BsonUndefined;

/**
 * Finds the entries of a document that has arrays in an index's fields, by MongoDB's rules. Fields
 * that pass through the same array take their values from the same item. An array inside an array
 * is a value, and an empty one is indexed as undefined.
 */
final class ArrayExpansion {
  /** With {@link #MAX_BYTES}, keeps one write from filling a commit. */
  private static final int MAX_ENTRIES = 100_000;

  private static final int MAX_BYTES = 16 << 20;
  private static final int EMPTY_ARRAY = -3;

  private final IndexFormat format;
  private final List<KeyField> fields;
  private final byte[] bson;
  private final Consumer<byte[]> prefixes;
  private final BitSet multikey = new BitSet();
  private int entries;
  private long bytes;

  /**
   * How far one field's path has been followed: its first {@code parts} parts lead to {@code
   * element}. Unless the step is {@code settled}, the element is an array whose items come next.
   */
  private record PathStep(int element, int parts, boolean settled) {
    static PathStep at(int element) {
      return new PathStep(element, 0, true);
    }
  }

  ArrayExpansion(IndexFormat format, byte[] bson, Consumer<byte[]> prefixes) {
    this.format = format;
    this.fields = format.spec().entryKey().fields();
    this.bson = bson;
    this.prefixes = prefixes;
  }

  /** Gives each entry's prefix, perhaps twice, and returns the fields that met an array. */
  BitSet run() {
    PathStep[] steps = new PathStep[fields.size()];
    for (int field = 0; field < steps.length; field++) steps[field] = follow(field, 0, 0);
    expand(steps);
    return multikey;
  }

  private PathStep follow(int field, int container, int part) {
    FieldPath path = fields.get(field).path();
    int element = RawBson.find(bson, container, path.bytes(part));
    if (element == ABSENT) return PathStep.at(ABSENT);
    boolean last = part == path.length() - 1;
    BsonType type = RawBson.typeOf(bson, element);
    int value = RawBson.valueOf(bson, element);
    if (type != BsonType.ARRAY) {
      if (last) return PathStep.at(element);
      return type == BsonType.DOCUMENT ? follow(field, value, part + 1) : PathStep.at(ABSENT);
    }
    if (fields.get(field).hashed()) {
      throw refusal("its hashed field '%s' meets an array. Give it one value".formatted(path));
    }
    multikey.set(field);
    if (last || path.arrayIndex(part + 1) < 0) return new PathStep(element, part + 1, false);
    checkUnambiguous(path, value, part + 1);
    return follow(field, value, part + 1);
  }

  private void checkUnambiguous(FieldPath path, int array, int part) {
    for (int item = RawBson.first(array); !RawBson.isEnd(bson, item); item = next(item)) {
      if (RawBson.typeOf(bson, item) == BsonType.DOCUMENT
          && RawBson.find(bson, RawBson.valueOf(bson, item), path.bytes(part)) != ABSENT) {
        throw refusal(
            "'%s' in '%s' names both a position in an array and a field of an item. Rename the field"
                .formatted(path.part(part), path));
      }
    }
  }

  private void expand(PathStep[] steps) {
    int open = -1;
    for (int field = 0; field < steps.length; field++) {
      if (steps[field].settled()) continue;
      if (open >= 0 && steps[open].element() != steps[field].element()) {
        throw refusal(
                "'%s' and '%s' are parallel arrays. Keep an array in only one of them"
                    .formatted(fields.get(open).path(), fields.get(field).path()))
            .at("parallel");
      }
      open = field;
    }
    if (open < 0) {
      emit(steps);
      return;
    }
    int item = RawBson.first(RawBson.valueOf(bson, steps[open].element()));
    if (RawBson.isEnd(bson, item)) expand(into(steps, EMPTY_ARRAY));
    for (; !RawBson.isEnd(bson, item); item = next(item)) expand(into(steps, item));
  }

  private PathStep[] into(PathStep[] steps, int item) {
    PathStep[] inside = steps.clone();
    for (int field = 0; field < steps.length; field++) {
      if (steps[field].settled()) continue;
      int parts = steps[field].parts();
      if (parts == fields.get(field).path().length()) {
        inside[field] = PathStep.at(item);
      } else if (item != EMPTY_ARRAY && RawBson.typeOf(bson, item) == BsonType.DOCUMENT) {
        inside[field] = follow(field, RawBson.valueOf(bson, item), parts);
      } else {
        inside[field] = PathStep.at(ABSENT);
      }
    }
    return inside;
  }

  private void emit(PathStep[] steps) {
    KeyBuilder key = format.key();
    for (int field = 0; field < steps.length; field++) {
      int element = steps[field].element();
      if (element == EMPTY_ARRAY) fields.get(field).write(key, new BsonUndefined());
      else fields.get(field).write(key, bson, element);
    }
    bytes += key.length();
    if (++entries > MAX_ENTRIES || bytes > MAX_BYTES) {
      throw refusal(
          "it would have more than %d entries or %d bytes there. Shorten its array"
              .formatted(MAX_ENTRIES, MAX_BYTES));
    }
    prefixes.accept(key.build());
  }

  private int next(int element) {
    return RawBson.next(bson, element);
  }

  private Refusal refusal(String problem) {
    return new Refusal(
        ErrorCode.CANNOT_INDEX,
        "The index '%s' cannot hold the document: %s, or drop the index."
            .formatted(format.spec().name(), problem));
  }
}
