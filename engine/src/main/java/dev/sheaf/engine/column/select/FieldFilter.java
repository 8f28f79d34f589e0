package dev.sheaf.engine.column.select;

import dev.sheaf.engine.column.block.ArrayItems;
import dev.sheaf.engine.column.block.Bitmaps;
import dev.sheaf.engine.column.block.Column;
import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.column.block.Dictionary;
import dev.sheaf.engine.column.block.ItemOffsets;
import dev.sheaf.engine.column.block.LongRange;
import dev.sheaf.engine.column.select.FilterCompiler.BlockFilter;
import dev.sheaf.engine.column.table.BlockView;
import dev.sheaf.engine.filter.Condition;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.kernel.KernelCompiler;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.FieldPath;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * Tests one condition on one path. Where the path meets arrays, it continues in their items'
 * columns.
 */
final class FieldFilter implements BlockFilter {
  /** The field name under which an array is handed to the row evaluator. */
  private static final String ARRAY_NAME = "array";

  private final ColumnPath field;
  private final Condition condition;
  private final ValueFilter values;
  private final Deadline deadline;

  /** The filters for arrays, keyed by how many parts of the path lead to the array. */
  private final Map<Integer, BlockFilter> forArrays = new HashMap<>();

  FieldFilter(ColumnPath field, Condition condition, Deadline deadline) {
    this.field = field;
    this.condition = condition;
    this.values = new ValueFilter(condition, deadline);
    this.deadline = deadline;
  }

  @Override
  public long[] select(BlockView block, long[] among) {
    deadline.check();
    FieldView view = new FieldView(block, field);
    Column column = view.column();
    long[] found = values.select(view, among);
    for (int code = column.firstArrayCode(); code < column.codeCount(); code++) {
      long[] arrays = view.withCodes(new LongRange(code, code), among);
      if (Bitmaps.isEmpty(arrays)) continue;
      BlockFilter filter = forArrays.computeIfAbsent(column.arrayDepth(code), this::forArraysAt);
      found = Bitmaps.or(found, filter.select(block, arrays));
    }
    return found;
  }

  @Override
  public boolean mayMatch(BlockView block) {
    return values.mayPass(block, field);
  }

  private BlockFilter forArraysAt(int depth) {
    List<String> rest = field.pathAfter(depth);
    if (rest.isEmpty()) return forArraysAtEnd(depth);
    if (pathFromArray(depth).arrayIndex(1) >= 0) return byRows(depth);
    ArrayItems items = field.itemsAt(depth, ArrayItems.ItemKind.DOCUMENTS);
    return anyOf(items, new FieldFilter(new ColumnPath(items, rest), condition, deadline));
  }

  private BlockFilter forArraysAtEnd(int depth) {
    if (condition instanceof Condition.Exists) return (block, arrays) -> arrays;
    if (condition instanceof Condition.ElemMatch match) {
      ArrayItems items = field.itemsAt(depth, ArrayItems.ItemKind.CONTAINERS);
      return anyOf(items, onItems(path -> new ColumnPath(items, path.parts()), match.filter()));
    }
    ArrayItems items = field.itemsAt(depth, ArrayItems.ItemKind.UNWOUND);
    if (condition instanceof Condition.Size size) {
      return (block, arrays) -> {
        ItemOffsets offsets = block.offsets(items);
        return Bitmaps.where(arrays, array -> offsets.lengthOf(array) == size.items());
      };
    }
    ColumnPath item = new ColumnPath(items, List.of(), true);
    if (condition instanceof Condition.ItemMatch match) {
      return anyOf(items, onItems(path -> item, match.filter()));
    }
    if (values.mayHoldForAnArray()) return byRows(depth);
    return anyOf(items, (block, among) -> values.select(new FieldView(block, item), among));
  }

  private BlockFilter onItems(Function<FieldPath, ColumnPath> columns, Filter filter) {
    return new FilterCompiler(columns, new KernelCompiler(deadline)).compile(filter);
  }

  private static BlockFilter anyOf(ArrayItems items, BlockFilter filter) {
    return (block, arrays) -> {
      ItemOffsets offsets = block.offsets(items);
      return offsets.ownersOf(filter.select(block, offsets.itemsOf(arrays)));
    };
  }

  /** The fallback: runs the row evaluator on each distinct array as a whole. */
  private BlockFilter byRows(int depth) {
    FilterMatcher matcher = new Filter.Field(pathFromArray(depth), condition).matcher(deadline);
    return (block, arrays) -> {
      FieldView view = new FieldView(block, field.arraysAt(depth));
      Dictionary dictionary = view.column().dictionary();
      IntPredicate matches =
          code -> {
            BsonValue value = dictionary.valueOf(code - Column.FIRST_ENTRY);
            return value != null && matcher.matches(new BsonDocument(ARRAY_NAME, value));
          };
      return view.withCodes(view.column().entryCodes(), matches, arrays);
    };
  }

  private FieldPath pathFromArray(int depth) {
    Stream<String> parts = Stream.concat(Stream.of(ARRAY_NAME), field.pathAfter(depth).stream());
    return FieldPath.parseLenient(parts.collect(Collectors.joining(".")));
  }
}
