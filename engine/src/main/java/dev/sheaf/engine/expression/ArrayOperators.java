package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Operators that read, cut and join arrays. */
final class ArrayOperators {
  private ArrayOperators() {}

  static void defineIn(Operators table) {
    table.define("$size", ArrayOperators::size);
    table.single("$isArray", value -> BsonBoolean.valueOf(value.isArray()));
    table.define("$arrayElemAt", ArrayOperators::itemAt);
    table.positional("$first", 1, 1, (values, scope) -> item(values.get(0), new BsonInt32(0)));
    table.positional("$last", 1, 1, (values, scope) -> item(values.get(0), new BsonInt32(-1)));
    table.positional("$slice", 2, 3, (values, scope) -> slice(values));
    table.untilNull("$concatArrays", ArrayOperators::concat);
    table.positional("$range", 2, 3, ArrayOperators::range);
    table.unary("$reverseArray", ArrayOperators::reverse);
    table.define("$in", ArrayOperators::contains);
    table.define("$indexOfArray", ArrayOperators::indexOf);
    table.define("$sortArray", ArrayOperators::sort);
    table.define("$zip", ArrayOperators::zip);
  }

  private static Evaluator size(OperatorArguments arguments) {
    Expression array = arguments.only();
    return scope -> new BsonInt32(Operands.array(unread(array, scope)).size());
  }

  private static Evaluator itemAt(OperatorArguments arguments) {
    List<Expression> operands = arguments.list(2, 2);
    return scope -> item(unread(operands.get(0), scope), Operands.value(operands.get(1), scope));
  }

  /** Evaluates an array without charging for its items, so that a loop may index a long array. */
  private static BsonValue unread(Expression array, EvaluationScope scope) {
    return Operands.orNull(array.evaluate(scope));
  }

  private static @Nullable BsonValue item(BsonValue input, BsonValue position) {
    if (input.isNull() || position.isNull()) return BsonNull.VALUE;
    BsonArray array = Operands.array(input);
    int index = Operands.int32(position);
    if (index < 0) index += array.size();
    return index >= 0 && index < array.size() ? array.get(index) : null;
  }

  private static BsonValue slice(List<BsonValue> values) {
    if (values.get(0).isNull() || values.get(1).isNull()) return BsonNull.VALUE;
    BsonArray array = Operands.array(values.get(0));
    long skip = Operands.int32(values.get(1));
    if (values.size() == 2) return Slices.of(array, Math.min(skip, 0), Math.abs(skip));
    if (values.get(2).isNull()) return BsonNull.VALUE;
    return Slices.of(array, skip, Operands.atLeast(1, values.get(2)));
  }

  private static BsonValue concat(List<BsonValue> values, EvaluationScope scope) {
    BsonArray joined = new BsonArray();
    for (BsonValue value : values) {
      if (value.isNull()) return value;
      scope.reserveItems(Operands.array(value).size());
      joined.addAll(value.asArray());
    }
    return joined;
  }

  private static BsonValue range(List<BsonValue> values, EvaluationScope scope) {
    long start = Operands.int32(values.get(0));
    long end = Operands.int32(values.get(1));
    long step = values.size() == 3 ? Operands.int32(values.get(2)) : 1;
    if (step == 0) throw new BadOperand(Flaw.OUT_OF_RANGE, "needs a step other than zero");
    long count = Math.max(0, -Math.floorDiv(start - end, step));
    scope.reserveItems(count);
    BsonArray numbers = new BsonArray((int) count);
    for (long i = 0; i < count; i++) numbers.add(new BsonInt32((int) (start + i * step)));
    return numbers;
  }

  private static BsonValue reverse(BsonValue value) {
    BsonArray reversed = new BsonArray(Operands.array(value));
    Collections.reverse(reversed);
    return reversed;
  }

  private static Evaluator contains(OperatorArguments arguments) {
    List<Expression> operands = arguments.list(2, 2);
    Set<BsonValue> constants =
        operands.get(1) instanceof Expression.Literal literal && literal.value().isArray()
            ? SetOperators.setOf(literal.value(), Values::compare)
            : null;
    return scope -> {
      BsonValue value = operands.get(0).evaluate(scope);
      if (constants != null && scope.collation().isSimple()) {
        return BsonBoolean.valueOf(value != null && constants.contains(value));
      }
      BsonArray array = Operands.array(Operands.value(operands.get(1), scope));
      return BsonBoolean.valueOf(find(array, value, 0, array.size(), scope) >= 0);
    };
  }

  private static Evaluator indexOf(OperatorArguments arguments) {
    List<Expression> operands = arguments.list(2, 4);
    return scope -> {
      BsonValue input = Operands.value(operands.get(0), scope);
      if (input.isNull()) return input;
      BsonArray array = Operands.array(input);
      BsonValue sought = operands.get(1).evaluate(scope);
      int[] bounds = {0, array.size()};
      for (int i = 2; i < operands.size(); i++) {
        bounds[i - 2] = Operands.atLeast(0, Operands.value(operands.get(i), scope));
      }
      return new BsonInt32(
          find(array, sought, bounds[0], Math.min(bounds[1], array.size()), scope));
    };
  }

  private static int find(
      BsonArray array, @Nullable BsonValue sought, int from, int to, EvaluationScope scope) {
    for (int i = from; i < to; i++) {
      if (Operands.compare(array.get(i), sought, scope) == 0) return i;
    }
    return -1;
  }

  private static Evaluator sort(OperatorArguments arguments) {
    Members members = arguments.allow("input", "sortBy");
    OperatorOption<BsonArray> input = arguments.option("input", Operands::array);
    ItemOrder order =
        ItemOrder.parse(
            "$sortArray", members.value("sortBy").orElseThrow(() -> members.missing("sortBy")));
    return scope -> {
      BsonArray array = input.get(scope);
      return array == null
          ? BsonNull.VALUE
          : order.sort(array, scope.collation(), scope.deadline());
    };
  }

  private static Evaluator zip(OperatorArguments arguments) {
    Members members = arguments.allow("inputs", "useLongestLength", "defaults");
    List<Expression> inputs =
        members.array("inputs").orElseGet(BsonArray::new).stream().map(arguments::parse).toList();
    List<Expression> defaults =
        members.array("defaults").orElseGet(BsonArray::new).stream().map(arguments::parse).toList();
    boolean longest = members.flag("useLongestLength", false);
    if (inputs.isEmpty()) throw new BadOperand(Flaw.EMPTY, "needs at least one array in 'inputs'");
    if (!defaults.isEmpty() && (!longest || defaults.size() != inputs.size())) {
      throw new BadOperand(
          Flaw.CONFLICT, "takes 'defaults' only with useLongestLength, one for each input");
    }
    return scope -> {
      List<BsonArray> arrays = new ArrayList<>();
      for (Expression input : inputs) {
        BsonValue value = Operands.value(input, scope);
        if (value.isNull()) return value;
        arrays.add(Operands.array(value));
      }
      IntStream sizes = arrays.stream().mapToInt(BsonArray::size);
      int length = (longest ? sizes.max() : sizes.min()).orElseThrow();
      scope.reserveItems((long) length * arrays.size());
      List<BsonValue> fillers = defaults.stream().map(one -> Operands.value(one, scope)).toList();
      return transpose(arrays, length, fillers);
    };
  }

  private static BsonArray transpose(List<BsonArray> arrays, int length, List<BsonValue> fillers) {
    BsonArray rows = new BsonArray(length);
    for (int row = 0; row < length; row++) {
      BsonArray items = new BsonArray(arrays.size());
      for (int i = 0; i < arrays.size(); i++) {
        BsonValue filler = fillers.isEmpty() ? BsonNull.VALUE : fillers.get(i);
        items.add(row < arrays.get(i).size() ? arrays.get(i).get(row) : filler);
      }
      rows.add(items);
    }
    return rows;
  }
}
