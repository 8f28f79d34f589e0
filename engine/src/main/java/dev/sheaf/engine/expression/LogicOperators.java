package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Comparisons, booleans, conditions and variables. Each evaluates only what it needs. */
final class LogicOperators {
  private LogicOperators() {}

  static void defineIn(Operators table) {
    comparison(table, "$eq", order -> BsonBoolean.valueOf(order == 0));
    comparison(table, "$ne", order -> BsonBoolean.valueOf(order != 0));
    comparison(table, "$gt", order -> BsonBoolean.valueOf(order > 0));
    comparison(table, "$gte", order -> BsonBoolean.valueOf(order >= 0));
    comparison(table, "$lt", order -> BsonBoolean.valueOf(order < 0));
    comparison(table, "$lte", order -> BsonBoolean.valueOf(order <= 0));
    comparison(table, "$cmp", order -> new BsonInt32(Integer.signum(order)));
    table.define("$and", arguments -> decidedBy(false, arguments));
    table.define("$or", arguments -> decidedBy(true, arguments));
    table.single("$not", value -> BsonBoolean.valueOf(!Expression.isTrue(value)));
    table.define("$cond", LogicOperators::cond);
    table.define("$ifNull", LogicOperators::ifNull);
    table.define("$switch", LogicOperators::branches);
    table.define("$let", LogicOperators::let);
    table.define("$rand", LogicOperators::random);
  }

  private static void comparison(Operators table, String name, IntFunction<BsonValue> verdict) {
    table.define(
        name,
        arguments -> {
          List<Expression> sides = arguments.list(2, 2);
          Expression left = sides.get(0);
          Expression right = sides.get(1);
          return scope ->
              verdict.apply(
                  Operands.compare(Operands.read(left, scope), Operands.read(right, scope), scope));
        });
  }

  private static Evaluator decidedBy(boolean decisive, OperatorArguments arguments) {
    List<Expression> operands = arguments.list(0, OperatorArguments.ANY_NUMBER);
    return scope -> {
      for (Expression operand : operands) {
        if (Expression.isTrue(operand.evaluate(scope)) == decisive) {
          return BsonBoolean.valueOf(decisive);
        }
      }
      return BsonBoolean.valueOf(!decisive);
    };
  }

  private static Evaluator cond(OperatorArguments arguments) {
    boolean named = arguments.spec().isDocument();
    if (named) arguments.allow("if", "then", "else");
    List<Expression> parts =
        named
            ? Stream.of("if", "then", "else").map(arguments::required).toList()
            : arguments.list(3, 3);
    return scope ->
        parts.get(Expression.isTrue(parts.get(0).evaluate(scope)) ? 1 : 2).evaluate(scope);
  }

  private static Evaluator ifNull(OperatorArguments arguments) {
    List<Expression> choices = arguments.list(2, OperatorArguments.ANY_NUMBER);
    return scope -> {
      BsonValue value = null;
      for (Expression choice : choices) {
        value = choice.evaluate(scope);
        if (value != null && !value.isNull()) break;
      }
      return value;
    };
  }

  private record SwitchCase(Expression condition, Expression result) {}

  private static Evaluator branches(OperatorArguments arguments) {
    Members members = arguments.allow("branches", "default");
    List<SwitchCase> branches = new ArrayList<>();
    for (BsonValue spec : members.array("branches").orElseGet(BsonArray::new)) {
      Members.of("a branch of $switch", spec, "case", "then");
      BsonValue condition = spec.asDocument().get("case");
      BsonValue result = spec.asDocument().get("then");
      if (condition == null || result == null) {
        throw BadOperand.expected(Flaw.MISSING_FIELD, "'case' and 'then' in each branch", spec)
            .at(condition == null ? "case" : "then");
      }
      branches.add(new SwitchCase(arguments.parse(condition), arguments.parse(result)));
    }
    if (branches.isEmpty()) {
      throw new BadOperand(Flaw.EMPTY, "needs at least one branch in 'branches'");
    }
    Expression otherwise = arguments.has("default") ? arguments.required("default") : null;
    return scope -> {
      for (SwitchCase branch : branches) {
        if (Expression.isTrue(branch.condition().evaluate(scope))) {
          return branch.result().evaluate(scope);
        }
      }
      if (otherwise == null) {
        throw new BadOperand(Flaw.NO_MATCH, "matched no branch. Give it a 'default'");
      }
      return otherwise.evaluate(scope);
    };
  }

  private static Evaluator let(OperatorArguments arguments) {
    Members members = arguments.allow("vars", "in");
    BsonDocument vars = members.document("vars").orElseThrow(() -> members.missing("vars"));
    List<Expression> definitions = vars.values().stream().map(arguments::parse).toList();
    int[] slots = vars.keySet().stream().mapToInt(arguments::declare).toArray();
    Expression body = arguments.required("in");
    return scope -> {
      // Compute all values before binding any, since a definition may use the same slots itself.
      List<@Nullable BsonValue> values = new ArrayList<>(slots.length);
      for (Expression definition : definitions) values.add(definition.evaluate(scope));
      for (int i = 0; i < slots.length; i++) scope.bind(slots[i], values.get(i));
      return body.evaluate(scope);
    };
  }

  private static Evaluator random(OperatorArguments arguments) {
    if (arguments.spec().isArray()) {
      arguments.list(0, 0);
    } else {
      arguments.allow();
    }
    return scope -> new BsonDouble(ThreadLocalRandom.current().nextDouble());
  }
}
