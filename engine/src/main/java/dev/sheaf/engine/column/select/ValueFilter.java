package dev.sheaf.engine.column.select;

import dev.sheaf.engine.column.block.Bitmaps;
import dev.sheaf.engine.column.block.Column;
import dev.sheaf.engine.column.block.ColumnBounds;
import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.column.block.ValueBloom;
import dev.sheaf.engine.column.table.BlockView;
import dev.sheaf.engine.filter.Comparison;
import dev.sheaf.engine.filter.Condition;
import dev.sheaf.engine.filter.ValuePredicate;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.TypeRank;
import dev.sheaf.engine.value.Values;
import dev.sheaf.engine.vector.SinkValues;
import dev.sheaf.engine.vector.ValueHashes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.ToIntFunction;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Tests one condition on a column's own values, not its arrays' items. A comparison becomes a range
 * of numbers and a range of codes. The row evaluator decides other conditions, once for each
 * dictionary entry.
 */
final class ValueFilter {
  private static final int MAX_HASHES = 64;

  /** These have no place in the order of values. */
  private static final Set<BsonType> DEPRECATED =
      EnumSet.of(
          BsonType.END_OF_DOCUMENT, BsonType.UNDEFINED, BsonType.DB_POINTER, BsonType.SYMBOL);

  private final Condition condition;
  private final ValuePredicate test;

  /** Ranges of the sort order outside which no value passes. */
  private final List<ToIntFunction<BsonValue>> stretches;

  /** Whether every value inside those ranges passes. */
  private final boolean exact;

  /** The hashes of the only values that pass, or null if there is no such short list. */
  private final int @Nullable [] hashes;

  ValueFilter(Condition condition, Deadline deadline) {
    this.condition = condition;
    this.test = condition.test(deadline);
    this.hashes = hashesOf(condition);
    if (condition instanceof Condition.Compare compare && !isExtreme(compare.operand())) {
      stretches = List.of(stretchOf(compare.op(), compare.operand()));
      exact = true;
    } else if (condition instanceof Condition.In in) {
      List<BsonValue> values = in.values();
      exact = values.size() <= FieldView.MAX_RANGES;
      stretches =
          exact
              ? values.stream().map(value -> between(value, value)).toList()
              : List.of(between(values.get(0), values.get(values.size() - 1)));
    } else if (condition instanceof Condition.Type type
        && !type.types().contains(BsonType.ARRAY)
        && Collections.disjoint(type.types(), DEPRECATED)) {
      stretches =
          type.types().stream()
              .map(TypeRank::of)
              .distinct()
              .<ToIntFunction<BsonValue>>map(rank -> value -> Values.rankOf(value).compareTo(rank))
              .toList();
      exact = false;
    } else {
      stretches = List.of(value -> 0);
      exact = false;
    }
  }

  /** Those of the positions that met no array and whose value passes. */
  long[] select(FieldView view, long[] among) {
    long[] found = view.where(stretches.get(0), among);
    for (ToIntFunction<BsonValue> stretch : stretches.subList(1, stretches.size())) {
      found = Bitmaps.or(found, view.where(stretch, among));
    }
    return exact ? found : Bitmaps.or(passingEntries(view, found), passingNumbers(view, found));
  }

  /**
   * False if a segment's bounds or Bloom filter show that no row can pass, with the column unread.
   */
  boolean mayPass(BlockView block, ColumnPath field) {
    ColumnBounds bounds = block.bounds(field);
    if (bounds == null) return true;
    if (stretches.stream().noneMatch(bounds::meet)) return false;
    ValueBloom bloom = hashes == null ? null : block.bloom(field);
    return hashes == null || bloom == null || Arrays.stream(hashes).anyMatch(bloom::mayHold);
  }

  private static int @Nullable [] hashesOf(Condition condition) {
    List<BsonValue> values =
        condition instanceof Condition.In in
            ? in.values()
            : condition instanceof Condition.Compare compare && compare.op() == Comparison.EQ
                ? List.of(compare.operand())
                : List.of();
    // Null stands for a missing value too.
    boolean arePlain =
        values.stream()
            .allMatch(
                value ->
                    value.isNumber()
                        || value.isDecimal128()
                        || value.isString()
                        || value.isObjectId()
                        || value.isBinary());
    if (values.isEmpty() || values.size() > MAX_HASHES || !arePlain) return null;
    return values.stream()
        .mapToInt(value -> ValueHashes.of(SinkValues.encode(value), value.getBsonType(), 1))
        .toArray();
  }

  /** Whether a condition that tries an array's items could also hold for the array as a whole. */
  boolean mayHoldForAnArray() {
    if (condition.uncollated() instanceof Condition.Compare compare) {
      return compare.operand().isArray() || isExtreme(compare.operand());
    }
    if (condition.uncollated() instanceof Condition.In in) {
      return in.values().stream().anyMatch(BsonValue::isArray);
    }
    return condition instanceof Condition.InArea
        || (condition instanceof Condition.Type type && type.types().contains(BsonType.ARRAY));
  }

  private long[] passingEntries(FieldView view, long[] among) {
    Column column = view.column();
    IntPredicate passes = code -> column.dictionary().passes(code - Column.FIRST_ENTRY, test);
    return view.withCodes(column.entryCodes(), passes, among);
  }

  private long[] passingNumbers(FieldView view, long[] among) {
    Column column = view.column();
    boolean readsNumbers =
        condition.uncollated() instanceof Condition.In
            || condition instanceof Condition.Mod
            || condition instanceof Condition.Bits;
    if (!readsNumbers) {
      return view.withCodes(
          Column.NUMBER_CODES, code -> test.test(column.numberOf(code, 0)), among);
    }
    ByteBuffer bson = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return Bitmaps.where(
        view.numbers(among),
        position -> {
          int code = column.codeAt(position);
          bson.putLong(0, column.payloadOf(code, column.numbers().get(position)));
          return test.test(bson.array(), Column.typeOf(code), 0);
        });
  }

  /** MinKey and MaxKey compare with values of every type. */
  private static boolean isExtreme(BsonValue operand) {
    return operand.getBsonType() == BsonType.MIN_KEY || operand.getBsonType() == BsonType.MAX_KEY;
  }

  private static ToIntFunction<BsonValue> stretchOf(Comparison op, BsonValue operand) {
    TypeRank rank = Values.rankOf(operand);
    boolean nan = Values.isNaN(operand);
    return value -> {
      int order = Values.compare(value, operand);
      if (Values.rankOf(value) != rank || Values.isNaN(value) != nan) return order;
      if (op.holds(order)) return 0;
      if (order != 0) return order;
      return op == Comparison.GT ? -1 : 1;
    };
  }

  private static ToIntFunction<BsonValue> between(BsonValue least, BsonValue greatest) {
    return value ->
        Values.compare(value, least) < 0 ? -1 : Math.max(0, Values.compare(value, greatest));
  }
}
