package dev.sheaf.engine.column.block;

import dev.sheaf.engine.value.RawBson;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.stream.Stream;
import org.bson.BsonType;

/**
 * Makes the columns of the paths that a block's documents commonly have, shallow ones first, and
 * within bounds that no shape of document can exceed.
 */
public final class CommonColumns {
  private static final int MAX_PATHS = 96;

  /** Bounds the positions of all paths together, since the items of arrays can be very many. */
  private static final int MAX_POSITIONS = 2 << 20;

  /**
   * Values that are longer on average are seldom scanned, and would double the disk that they take.
   */
  private static final int MAX_AVERAGE_BYTES = 2048;

  private static final int SAMPLED_VALUES = 64;
  private static final int FREE_BYTES = 256 << 10;

  /** Takes each part as it is made. Offsets come before the columns of their items. */
  public interface PartSink {
    void column(ColumnPath field, Column column);

    void offsets(ArrayItems items, ItemOffsets offsets);
  }

  /**
   * @param earlier where an array was met before the last part of the path, after how many parts;
   *     else -1
   */
  private record FoundPath(ColumnPath field, ValueLocations found, int[] earlier) {}

  private final PartSink sink;
  private final Queue<FoundPath> waiting = new ArrayDeque<>();
  private int pathsLeft = MAX_PATHS;
  private int positionsLeft = MAX_POSITIONS;

  /**
   * A value that lies deep in a rare object would otherwise be kept again for each level above it.
   */
  private long bytesLeft;

  private CommonColumns(PartSink sink, long documentBytes) {
    this.sink = sink;
    this.bytesLeft = FREE_BYTES + 2 * documentBytes;
  }

  public static FieldNames build(ValueLocations rows, PartSink sink) {
    CommonColumns columns =
        new CommonColumns(
            sink, Arrays.stream(rows.documents).mapToLong(document -> document.length).sum());
    FieldNames names = columns.addMembers(new ColumnPath(null, List.of()), rows, noArrays(rows));
    for (FoundPath next = columns.waiting.poll();
        next != null && columns.bytesLeft > 0;
        next = columns.waiting.poll()) {
      columns.build(next);
    }
    return names;
  }

  private void build(FoundPath path) {
    ValueLocations found = path.found();
    int parts = path.field().path().size();
    int[] depths = path.earlier().clone();
    int objects = 0;
    int arrays = 0;
    for (int position = 0; position < depths.length; position++) {
      if (found.types[position] == ValueLocations.DOCUMENT) objects++;
      if (found.types[position] == ValueLocations.ARRAY && depths[position] < 0) {
        depths[position] = parts;
        arrays++;
      }
    }
    if (2 * objects < depths.length && !isBulky(found)) {
      Column column = new ColumnBuilder(found, depths).build();
      bytesLeft -= column.bytes();
      sink.column(path.field(), column);
    }
    if (objects > 0) addMembers(path.field(), found, depths);
    if (arrays > 0) addItems(path.field(), found.withoutArraysBefore(parts, depths));
  }

  private FieldNames addMembers(ColumnPath field, ValueLocations objects, int[] depths) {
    ObjectMembers members = new ObjectMembers(objects);
    members
        .locate(Math.min(pathsLeft, positionsLeft / depths.length))
        .forEach(
            (name, found) ->
                add(
                    new ColumnPath(
                        field.within(),
                        Stream.concat(field.path().stream(), Stream.of(name)).toList()),
                    found,
                    depths));
    return members.names();
  }

  private void addItems(ColumnPath field, ValueLocations arrays) {
    if (pathsLeft == 0) return;
    ArrayItems items = new ArrayItems(field, ArrayItems.ItemKind.UNWOUND);
    ItemOffsets offsets = arrays.offsets(items.kind());
    if (offsets.itemCount() > positionsLeft / 2) return;
    sink.offsets(items, offsets);
    ValueLocations found = arrays.items(items.kind(), offsets);
    add(new ColumnPath(items, List.of()), found, noArrays(found));
  }

  private void add(ColumnPath field, ValueLocations found, int[] earlier) {
    pathsLeft--;
    positionsLeft -= earlier.length;
    waiting.add(new FoundPath(field, found, earlier));
  }

  private static int[] noArrays(ValueLocations found) {
    int[] depths = new int[found.types.length];
    Arrays.fill(depths, -1);
    return depths;
  }

  private static boolean isBulky(ValueLocations found) {
    long spare = 0;
    for (int position = 0;
        position < found.types.length;
        position += 1 + found.types.length / SAMPLED_VALUES) {
      byte type = found.types[position];
      spare += MAX_AVERAGE_BYTES;
      if (type == ValueLocations.DEAD
          || type == ValueLocations.MISSING
          || type == ValueLocations.ARRAY) {
        continue;
      }
      int value = found.values[position];
      spare -= RawBson.endOf(found.documents[position], BsonType.findByValue(type), value) - value;
    }
    return spare < 0;
  }
}
