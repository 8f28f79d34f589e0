package dev.sheaf.engine.column.select;

import dev.sheaf.engine.column.block.Bitmaps;
import dev.sheaf.engine.column.block.Column;
import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.column.block.RowKeys;
import dev.sheaf.engine.column.table.BlockView;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.Values;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.ToIntFunction;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A sort order over one block's rows, field by field and then by stored key, without making a key
 * for any row. It takes only rows that have no array on a sort field's path.
 */
final class BlockOrder {
  private final SortOrder sort;
  private final BlockView block;
  private final List<FieldView> fields;

  BlockOrder(SortOrder sort, List<ColumnPath> fields, BlockView block) {
    this.sort = sort;
    this.block = block;
    this.fields = fields.stream().map(field -> new FieldView(block, field)).toList();
  }

  /**
   * The rows that the other methods cannot handle: those with an array on a sort field's path, or
   * all under a collation.
   */
  long[] irregular(long[] rows) {
    if (!sort.isPlain()) return rows;
    long[] found = new long[rows.length];
    for (FieldView field : fields) found = Bitmaps.or(found, field.arrays(rows));
    return found;
  }

  /** The rows that come strictly after a position, or strictly before it. */
  long[] beyond(byte[] position, boolean after, long[] rows) {
    long[] found = new long[rows.length];
    long[] tied = rows;
    int offset = 0;
    for (int index = 0; index < fields.size(); index++) {
      FieldView field = fields.get(index);
      boolean descending = sort.fields().get(index).descending();
      ToIntFunction<BsonValue> order = against(position, offset, descending);
      found = Bitmaps.or(found, field.where(outside(order, after != descending), tied));
      tied = field.where(order, tied);
      if (Bitmaps.isEmpty(tied)) return found;
      BsonValue value = field.column().valueAt(Bitmaps.list(tied)[0]);
      offset += KeyBuilder.encode(Objects.requireNonNullElse(value, BsonNull.VALUE)).length;
    }
    KeyBuilder key = new KeyBuilder().bytes(position, offset, position.length);
    if (sort.endsDescending()) key.invertFrom(0);
    byte[] storedKey = key.build();
    RowKeys keys = block.keys();
    long[] side =
        after != sort.endsDescending()
            ? Bitmaps.range(keys.size(), keys.countBelow(ByteKey.after(storedKey)), keys.size())
            : Bitmaps.range(keys.size(), 0, keys.countBelow(storedKey));
    return Bitmaps.or(found, Bitmaps.and(tied, side));
  }

  /** The first {@code count} of the rows, and at most about as many others. */
  long[] first(int count, long[] rows) {
    long[] found = new long[rows.length];
    long[] tied = rows;
    int wanted = count;
    for (int index = 0; index < fields.size(); index++) {
      FieldView field = fields.get(index);
      boolean descending = sort.fields().get(index).descending();
      BsonValue last =
          Bitmaps.count(tied) > wanted ? lastOf(field, wanted, descending, tied) : null;
      if (last == null) return Bitmaps.or(found, tied);
      ToIntFunction<BsonValue> order = value -> Values.compare(value, last);
      long[] better = field.where(outside(order, descending), tied);
      found = Bitmaps.or(found, better);
      wanted -= Bitmaps.count(better);
      if (wanted <= 0) return found;
      tied = field.where(order, tied);
    }
    int[] byKey = Bitmaps.list(tied);
    if (byKey.length <= wanted) return Bitmaps.or(found, tied);
    long[] side =
        sort.endsDescending()
            ? Bitmaps.range(block.size(), byKey[byKey.length - wanted], block.size())
            : Bitmaps.range(block.size(), 0, byKey[wanted]);
    return Bitmaps.or(found, Bitmaps.and(tied, side));
  }

  /**
   * A value that none of the first {@code count} rows sorts after, or null if there are too few
   * rows to tell.
   */
  private static @Nullable BsonValue lastOf(
      FieldView field, int count, boolean descending, long[] rows) {
    BsonValue number = field.reachedBy(count, descending, Column.Half.NUMBERS, rows);
    BsonValue entry = field.reachedBy(count, descending, Column.Half.CODES, rows);
    if (number == null || entry == null) return number == null ? entry : number;
    return (Values.compare(number, entry) > 0) == descending ? number : entry;
  }

  /** How a value compares with the one that is encoded at an offset of a position. */
  private static ToIntFunction<BsonValue> against(byte[] position, int offset, boolean inverted) {
    KeyBuilder rest = new KeyBuilder().bytes(position, offset, position.length);
    byte[] bound = (inverted ? rest.invertFrom(0) : rest).build();
    return value -> {
      // No value's encoding is a prefix of another's, so the rest of the position can be ignored.
      byte[] key = KeyBuilder.encode(value);
      return Arrays.compareUnsigned(
          key, 0, key.length, bound, 0, Math.min(key.length, bound.length));
    };
  }

  /**
   * A test for {@link FieldView#where} that picks the values above, or below, those where {@code
   * order} is zero.
   */
  private static ToIntFunction<BsonValue> outside(ToIntFunction<BsonValue> order, boolean above) {
    if (above) return value -> order.applyAsInt(value) > 0 ? 0 : -1;
    return value -> order.applyAsInt(value) < 0 ? 0 : 1;
  }
}
