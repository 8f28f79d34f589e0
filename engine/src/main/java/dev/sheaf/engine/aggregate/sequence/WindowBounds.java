package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.DateUnit;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a window function sees from each row: those within some rows of it, or within some
 * distance on the sort's field.
 *
 * @param lower an offset, or null for unbounded. So is {@code upper}.
 * @param field the sort's field for a range, and null for a window of documents
 */
record WindowBounds(
    @Nullable BsonValue lower,
    @Nullable BsonValue upper,
    @Nullable Expression field,
    @Nullable DateUnit unit) {
  static WindowBounds parse(BsonDocument spec, SortOrder sortBy) {
    Members members = Members.of("'window'", spec, "documents", "range", "unit");
    boolean isRange = members.value("range").isPresent();
    if (isRange ? members.value("documents").isPresent() : members.value("unit").isPresent()) {
      throw WindowFunction.invalid(
          "A window takes either 'documents', or 'range' with an optional 'unit'.");
    }
    BsonArray bounds = members.array(isRange ? "range" : "documents").orElse(null);
    if (bounds == null) return new WindowBounds(null, null, null, null);
    if (bounds.size() != 2) {
      throw members.wrongType(isRange ? "range" : "documents", "an array of two bounds");
    }
    DateUnit unit =
        members.string("unit").map(name -> DateUnit.named("a window", name)).orElse(null);
    BsonValue lower = offsetOf(bounds.get(0), !isRange || unit != null);
    BsonValue upper = offsetOf(bounds.get(1), !isRange || unit != null);
    if (lower != null && upper != null && Values.compare(lower, upper) > 0) {
      throw WindowFunction.invalid(
          "The window %s starts after its end. Swap its bounds.".formatted(Excerpt.of(bounds)));
    }
    if (isRange && (sortBy.fields().size() != 1 || sortBy.fields().get(0).descending())) {
      throw WindowFunction.invalid("A 'range' window needs a sortBy of one ascending field.");
    }
    if (sortBy.isEmpty() && (lower != null || upper != null)) {
      throw WindowFunction.invalid("A bounded window needs a sortBy.");
    }
    return new WindowBounds(
        lower,
        upper,
        isRange ? new Expression.FieldReference(sortBy.fields().get(0).path()) : null,
        unit);
  }

  WindowFunction sliding(
      List<Expression> inputs,
      Function<WindowFunction.PartitionValues, WindowFunction.WindowState> states) {
    return new WindowFunction(
        Stream.concat(inputs.stream(), Stream.ofNullable(field)).toList(),
        partition -> new Slider(partition, states.apply(partition)));
  }

  private static @Nullable BsonValue offsetOf(BsonValue bound, boolean mustBeWhole) {
    if (bound.equals(new BsonString("unbounded"))) return null;
    if (bound.equals(new BsonString("current"))) return new BsonInt32(0);
    BsonValue offset = WindowParser.constant("A window's bound", bound);
    if (mustBeWhole
        ? Members.isWhole(offset, Integer.MIN_VALUE, Integer.MAX_VALUE)
        : Arithmetic.isNumber(offset)) {
      return offset;
    }
    throw WindowFunction.invalid(
        "A window's bound is \"unbounded\", \"current\" or a %snumber, but one is %s."
            .formatted(mustBeWhole ? "whole " : "", Excerpt.of(bound)));
  }

  private final class Slider implements IntFunction<BsonValue> {
    private final int size;
    private final @Nullable IntFunction<BsonValue> sorted;
    private final WindowFunction.WindowState state;
    private int start;
    private int end;
    private int from;
    private int to;
    private @Nullable BsonValue result;

    Slider(WindowFunction.PartitionValues partition, WindowFunction.WindowState state) {
      this.size = partition.size();
      this.sorted = field == null ? null : partition.of(field);
      this.state = state;
    }

    @Override
    public BsonValue apply(int row) {
      if (sorted != null) checkType(sorted.apply(row));
      start = lower == null ? 0 : edge(row, lower, start, false);
      end = upper == null ? size : edge(row, upper, end, true);
      if (result == null || from != start || to != Math.max(start, end)) {
        for (; to < Math.max(start, end); to++) state.change(to, 1);
        for (; from < start; from++) state.change(from, -1);
        result = state.result(from, to);
      }
      return result;
    }

    /**
     * The first row at the offset or, with {@code past}, beyond it. It is never before the last
     * such edge.
     */
    private int edge(int row, BsonValue offset, int last, boolean past) {
      if (sorted == null) {
        return (int)
            Math.max(0, Math.min(size, row + offset.asNumber().longValue() + (past ? 1 : 0)));
      }
      BsonValue current = sorted.apply(row);
      BsonValue bound =
          unit == null
              ? Arithmetic.add(current, offset)
              : unit.moved(current.asDateTime(), offset.asNumber().longValue());
      int edge = last;
      while (edge < size && Values.compare(sorted.apply(edge), bound) < (past ? 1 : 0)) edge++;
      return edge;
    }

    private void checkType(BsonValue value) {
      if (unit == null ? Arithmetic.isNumber(value) : value.isDateTime()) return;
      throw new Refusal(
          ErrorCode.WRONG_TYPE,
          "A 'range' window sorts by numbers, or with a 'unit' by dates, but one document has %s."
              .formatted(Excerpt.of(value)));
    }
  }
}
