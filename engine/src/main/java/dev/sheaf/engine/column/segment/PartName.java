package dev.sheaf.engine.column.segment;

import dev.sheaf.engine.column.block.ArrayItems;
import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.util.Arrays;
import java.util.List;

/** Names one part of a block. */
public record PartName(PartKind kind, ColumnPath field) {
  private static final ColumnPath ROWS = new ColumnPath(null, List.of());

  public static final PartName FIELD_NAMES = new PartName(PartKind.FIELD_NAMES, ROWS);
  public static final PartName DIRECTORY = new PartName(PartKind.DIRECTORY, ROWS);
  public static final PartName KEYS = new PartName(PartKind.KEYS, ROWS);
  public static final PartName ROW_HASHES = new PartName(PartKind.ROW_HASHES, ROWS);

  /** A file holds only the first four, and names them by their order here. */
  public enum PartKind {
    COLUMN,
    OFFSETS,
    BLOOM,
    FIELD_NAMES,
    DIRECTORY,
    KEYS,
    ROW_HASHES,
    NUMBER_SLICES,
    CODE_SLICES
  }

  public static PartName of(ColumnPath field) {
    return new PartName(PartKind.COLUMN, field);
  }

  public static PartName of(ArrayItems items) {
    return new PartName(PartKind.OFFSETS, new ColumnPath(items, List.of()));
  }

  public static PartName bloomOf(ColumnPath field) {
    return new PartName(PartKind.BLOOM, field);
  }

  public boolean isStorable() {
    return kind.compareTo(PartKind.FIELD_NAMES) <= 0;
  }

  static PartName read(ByteReader in) {
    return new PartName(PartKind.values()[in.oneByte()], readField(in));
  }

  void write(ByteSink out) {
    write(field, out.put(kind.ordinal()));
  }

  private static void write(ColumnPath field, ByteSink out) {
    ArrayItems within = field.within();
    out.put(within == null ? 0 : 1 + within.kind().ordinal());
    if (within != null) write(within.array(), out);
    out.varying(field.path().size());
    field.path().forEach(out::text);
    out.put(field.whole() ? 1 : 0);
  }

  private static ColumnPath readField(ByteReader in) {
    int kind = in.oneByte();
    ArrayItems within =
        kind == 0 ? null : new ArrayItems(readField(in), ArrayItems.ItemKind.values()[kind - 1]);
    String[] path = new String[(int) in.varying()];
    Arrays.setAll(path, part -> in.text());
    return new ColumnPath(within, List.of(path), in.oneByte() != 0);
  }
}
