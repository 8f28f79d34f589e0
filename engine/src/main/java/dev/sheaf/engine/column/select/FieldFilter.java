package dev.sheaf.engine.column.select;

import dev.sheaf.engine.column.block.Bits;
import dev.sheaf.engine.column.block.Column;
import dev.sheaf.engine.column.block.Dictionary;
import dev.sheaf.engine.column.block.Field;
import dev.sheaf.engine.column.block.Items;
import dev.sheaf.engine.column.block.Offsets;
import dev.sheaf.engine.column.block.Range;
import dev.sheaf.engine.column.table.BlockView;
import dev.sheaf.engine.column.vector.Input;
import dev.sheaf.engine.column.vector.Shape;
import dev.sheaf.engine.filter.Condition;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.FieldPath;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** One condition on one path. Where the path meets arrays, it goes on in their items' columns. */
final class FieldFilter implements BlockFilter {
  /** What stands for the path up to an array, in the documents that the row evaluator is shown. */
  private static final String ARRAY_NAME = "array";

  private final Field field;
  private final Condition condition;
  private final ValueFilter values;
  private final Deadline deadline;

  /** By how many parts of the path lead to the array. */
  private final Map<Integer, BlockFilter> forArrays = new HashMap<>();

  FieldFilter(Field field, Condition condition, Deadline deadline) {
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
      long[] arrays = view.withCodes(new Range(code, code), among);
      if (Bits.isEmpty(arrays)) continue;
      BlockFilter filter = forArrays.computeIfAbsent(column.arrayDepth(code), this::forArraysAt);
      found = Bits.or(found, filter.select(block, arrays));
    }
    return found;
  }

  private BlockFilter forArraysAt(int depth) {
    List<String> rest = field.pathAfter(depth);
    if (rest.isEmpty()) return forArraysAtEnd(depth);
    if (pathFromArray(depth).arrayIndex(1) >= 0) return byRows(depth);
    Items items = field.itemsAt(depth, Items.Kind.DOCUMENTS);
    return anyOf(items, new FieldFilter(new Field(items, rest), condition, deadline));
  }

  private BlockFilter forArraysAtEnd(int depth) {
    if (condition instanceof Condition.Exists) return (block, arrays) -> arrays;
    if (condition instanceof Condition.ElemMatch match) {
      Items items = field.itemsAt(depth, Items.Kind.CONTAINERS);
      return anyOf(items, new FilterCompiler(Shape.of(items), deadline).compile(match.filter()));
    }
    Items items = field.itemsAt(depth, Items.Kind.UNWOUND);
    if (condition instanceof Condition.Size size) {
      return (block, arrays) -> {
        Offsets offsets = block.offsets(items);
        return Bits.where(arrays, array -> offsets.lengthOf(array) == size.items());
      };
    }
    Field item = new Field(items, List.of(), true);
    if (condition instanceof Condition.ItemMatch match) {
      Shape shape = new Shape(items, path -> new Input.Stored(path, item));
      return anyOf(items, new FilterCompiler(shape, deadline).compile(match.filter()));
    }
    if (values.mayHoldForAnArray()) return byRows(depth);
    return anyOf(items, (block, among) -> values.select(new FieldView(block, item), among));
  }

  private static BlockFilter anyOf(Items items, BlockFilter filter) {
    return (block, arrays) -> {
      Offsets offsets = block.offsets(items);
      return offsets.ownersOf(filter.select(block, offsets.itemsOf(arrays)));
    };
  }

  /** Shows each distinct array whole to the row evaluator. */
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
