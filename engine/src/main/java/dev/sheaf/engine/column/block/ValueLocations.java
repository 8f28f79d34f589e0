package dev.sheaf.engine.column.block;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.value.RawBson;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the value of each position lies in a block's documents. Columns are built from these. */
public final class ValueLocations {
  static final byte MISSING = 0x00;
  static final byte DOUBLE = 0x01;
  static final byte DOCUMENT = 0x03;
  static final byte ARRAY = 0x04;
  static final byte DATE = 0x09;
  static final byte NULL = 0x0A;
  static final byte INT = 0x10;
  static final byte LONG = 0x12;

  /** Not a BSON type. It marks a position of a dead row, which nothing will read. */
  static final byte DEAD = 0x70;

  final byte[][] documents;

  /** BSON's type bytes. */
  final byte[] types;

  final int[] values;

  ValueLocations(byte[][] documents, byte[] types, int[] values) {
    this.documents = documents;
    this.types = types;
    this.values = values;
  }

  /** The documents themselves, with an empty array for each dead row. */
  public static ValueLocations rows(byte[][] documents) {
    byte[] types = new byte[documents.length];
    for (int row = 0; row < types.length; row++) {
      types[row] = documents[row].length == 0 ? DEAD : DOCUMENT;
    }
    return new ValueLocations(documents, types, new int[types.length]);
  }

  /** The document that a position lies in. */
  public byte[] document(int position) {
    return documents[position];
  }

  public Column column(ColumnPath field) {
    if (field.whole()) return new ColumnBuilder(reach(field.path()), null).build();
    int[] depths = new int[types.length];
    return new ColumnBuilder(follow(field.path(), depths), depths).build();
  }

  public ItemOffsets offsets(ArrayItems items) {
    return reach(items.array().path()).offsets(items.kind());
  }

  /** Of the arrays that lie at these very positions. */
  ItemOffsets offsets(ArrayItems.ItemKind kind) {
    long[] starts = new long[types.length + 1];
    boolean areDocuments = true;
    for (int position = 0; position < types.length; position++) {
      int count = putItems(position, kind, null, 0);
      starts[position + 1] = starts[position] + count;
      areDocuments =
          areDocuments && count == putItems(position, ArrayItems.ItemKind.DOCUMENTS, null, 0);
    }
    return ItemOffsets.of(starts, areDocuments);
  }

  /**
   * Locates the arrays' items. The offsets may date from when more rows were live, so the items of
   * rows that died since keep their places.
   */
  public ValueLocations items(ArrayItems items, ItemOffsets offsets) {
    return reach(items.array().path()).items(items.kind(), offsets);
  }

  ValueLocations items(ArrayItems.ItemKind kind, ItemOffsets offsets) {
    int size = offsets.itemCount();
    ValueLocations all = new ValueLocations(new byte[size][], new byte[size], new int[size]);
    Arrays.fill(all.types, DEAD);
    for (int position = 0; position < types.length; position++) {
      putItems(position, kind, all, offsets.startOf(position));
    }
    return all;
  }

  /** Follows a path to its end. The value is missing if the path meets an array earlier. */
  private ValueLocations reach(List<String> path) {
    int[] depths = new int[types.length];
    return follow(path, depths).withoutArraysBefore(path.size(), depths);
  }

  /** The same positions, which are missing where an array was met after fewer parts of the path. */
  ValueLocations withoutArraysBefore(int parts, int[] depths) {
    byte[] reached = types.clone();
    for (int position = 0; position < types.length; position++) {
      if (types[position] == ARRAY && depths[position] < parts) {
        reached[position] = MISSING;
      }
    }
    return new ValueLocations(documents, reached, values);
  }

  /**
   * Follows a path, and stops at the first array. Fills {@code depths} with how many parts were
   * followed.
   */
  private ValueLocations follow(List<String> path, int[] depths) {
    byte[][] names = path.stream().map(part -> part.getBytes(UTF_8)).toArray(byte[][]::new);
    ValueLocations found = new ValueLocations(documents, types.clone(), values.clone());
    for (int position = 0; position < types.length; position++) {
      byte[] bson = documents[position];
      byte type = types[position];
      int value = values[position];
      int depth = 0;
      for (; depth < names.length && type != ARRAY && type != DEAD; depth++) {
        int element = type == DOCUMENT ? RawBson.find(bson, value, names[depth]) : RawBson.ABSENT;
        type = element == RawBson.ABSENT ? MISSING : bson[element];
        value = element + names[depth].length + 2;
      }
      found.types[position] = type;
      found.values[position] = value;
      depths[position] = depth;
    }
    return found;
  }

  /** Counts a position's items, and puts them in {@code into} from {@code start} on. */
  private int putItems(
      int position, ArrayItems.ItemKind kind, @Nullable ValueLocations into, int start) {
    byte[] bson = documents[position];
    byte type = types[position];
    boolean onlyDocuments =
        kind == ArrayItems.ItemKind.DOCUMENTS || kind == ArrayItems.ItemKind.CONTAINERS;
    int count = 0;
    if (type == ARRAY) {
      int element = RawBson.first(values[position]);
      for (; !RawBson.isEnd(bson, element); element = RawBson.next(bson, element)) {
        byte itemType = bson[element];
        if (kind == ArrayItems.ItemKind.CONTAINERS && itemType == ARRAY) itemType = DOCUMENT;
        if (onlyDocuments && itemType != DOCUMENT) continue;
        if (into != null) into.put(start + count, bson, itemType, RawBson.valueOf(bson, element));
        count++;
      }
      if (count > 0) return count;
      type = MISSING;
    }
    if (type == DEAD || onlyDocuments) return 0;
    if (type == MISSING || type == NULL) return 0;
    if (into != null) into.put(start, bson, type, values[position]);
    return 1;
  }

  private void put(int position, byte[] document, byte type, int value) {
    documents[position] = document;
    types[position] = type;
    values[position] = value;
  }
}
