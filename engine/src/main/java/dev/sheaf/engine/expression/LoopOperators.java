package dev.sheaf.engine.expression;

import dev.sheaf.engine.value.Members;
import java.util.Objects;
import org.bson.BsonArray;
import org.bson.BsonNull;
import org.bson.BsonValue;

/** Operators that evaluate an expression for each item of an array. */
final class LoopOperators {
  private LoopOperators() {}

  static void defineIn(Operators table) {
    table.define("$map", LoopOperators::map);
    table.define("$filter", LoopOperators::filter);
    table.define("$reduce", LoopOperators::reduce);
  }

  private static Evaluator map(OperatorArguments arguments) {
    Members members = arguments.allow("input", "as", "in");
    OperatorOption<BsonArray> input = arguments.option("input", Operands::array);
    int slot = arguments.declare(members.string("as").orElse("this"));
    Expression body = arguments.required("in");
    return scope -> {
      BsonArray array = input.get(scope);
      if (array == null) return BsonNull.VALUE;
      BsonArray results = new BsonArray(array.size());
      for (BsonValue item : array) {
        scope.step();
        scope.bind(slot, item);
        results.add(Operands.value(body, scope));
      }
      return results;
    };
  }

  private static Evaluator filter(OperatorArguments arguments) {
    Members members = arguments.allow("input", "as", "cond", "limit");
    OperatorOption<BsonArray> input = arguments.option("input", Operands::array);
    OperatorOption<Integer> limit =
        arguments.operand("limit", BsonNull.VALUE, value -> Operands.atLeast(1, value));
    int slot = arguments.declare(members.string("as").orElse("this"));
    Expression condition = arguments.required("cond");
    return scope -> {
      BsonArray array = input.get(scope);
      if (array == null) return BsonNull.VALUE;
      if (array.isEmpty()) return array;
      int most = Objects.requireNonNullElse(limit.get(scope), array.size());
      BsonArray kept = new BsonArray();
      for (int i = 0; i < array.size() && kept.size() < most; i++) {
        scope.step();
        scope.bind(slot, array.get(i));
        if (Expression.isTrue(condition.evaluate(scope))) kept.add(array.get(i));
      }
      return kept;
    };
  }

  private static Evaluator reduce(OperatorArguments arguments) {
    arguments.allow("input", "initialValue", "in");
    OperatorOption<BsonArray> input = arguments.option("input", Operands::array);
    Expression initial = arguments.required("initialValue");
    int itemSlot = arguments.declare("this");
    int valueSlot = arguments.declare("value");
    Expression body = arguments.required("in");
    return scope -> {
      BsonArray array = input.get(scope);
      if (array == null) return BsonNull.VALUE;
      long mark = scope.enter();
      BsonValue value = initial.evaluate(scope);
      for (BsonValue item : array) {
        scope.step();
        scope.bind(itemSlot, item);
        scope.bind(valueSlot, value);
        value = body.evaluate(scope);
        scope.leave(mark, Operands.orNull(value));
      }
      return value;
    };
  }
}
