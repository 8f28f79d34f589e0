package dev.sheaf.engine.expression;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Every operator by name. To add one, define it in its family's file. */
final class Operators {
  /** Parses one use of an operator. */
  @FunctionalInterface
  interface OperatorParser {
    Evaluator compile(OperatorArguments arguments);
  }

  private static final Operators ALL = new Operators();

  private final Map<String, OperatorParser> byName = new HashMap<>();

  private Operators() {
    ArithmeticOperators.defineIn(this);
    MathOperators.defineIn(this);
    LogicOperators.defineIn(this);
    StringOperators.defineIn(this);
    RegexOperators.defineIn(this);
    ArrayOperators.defineIn(this);
    LoopOperators.defineIn(this);
    SummaryOperators.defineIn(this);
    SetOperators.defineIn(this);
    ObjectOperators.defineIn(this);
    TypeOperators.defineIn(this);
    DateTextOperators.defineIn(this);
    DatePartOperators.defineIn(this);
    DateMathOperators.defineIn(this);
    InternalOperators.defineIn(this);
  }

  static OperatorParser named(String name) {
    OperatorParser operator = ALL.byName.get(name);
    if (operator == null) {
      throw new Refusal(
              ErrorCode.UNKNOWN_OPERATOR,
              "The expression operator %s is unknown or not supported. See docs/queries.md."
                  .formatted(name))
          .because(Flaw.UNKNOWN_EXPRESSION);
    }
    return operator;
  }

  void define(String name, OperatorParser operator) {
    if (byName.put(name, operator) != null) {
      throw new IllegalStateException(name + " is defined twice");
    }
  }

  /** Defines an operator of one argument. Null or missing gives null. */
  void unary(String name, UnaryOperator<BsonValue> function) {
    single(name, value -> value.isNull() ? value : function.apply(value));
  }

  /** Defines an operator of one argument, which sees a missing value as null. */
  void single(String name, UnaryOperator<BsonValue> function) {
    define(
        name,
        arguments -> {
          Expression operand = arguments.only();
          return scope -> function.apply(Operands.value(operand, scope));
        });
  }

  /** Defines an operator of two arguments. Null or missing in either gives null. */
  void binary(String name, BinaryOperator<BsonValue> function) {
    define(
        name,
        arguments -> {
          List<Expression> operands = arguments.list(2, 2);
          return scope -> {
            BsonValue left = Operands.value(operands.get(0), scope);
            BsonValue right = Operands.value(operands.get(1), scope);
            try {
              return left.isNull() || right.isNull() ? BsonNull.VALUE : function.apply(left, right);
            } catch (BadOperand bad) {
              throw bad.among(List.of(left, right));
            }
          };
        });
  }

  /**
   * Defines an operator of {@code min} to {@code max} arguments. All are evaluated, and missing
   * becomes null.
   */
  void positional(String name, int min, int max, PositionalFunction function) {
    define(
        name,
        arguments -> {
          List<Expression> operands = arguments.list(min, max);
          return scope -> {
            List<BsonValue> values = new ArrayList<>(operands.size());
            for (Expression operand : operands) values.add(Operands.value(operand, scope));
            return apply(function, values, scope);
          };
        });
  }

  /**
   * Defines an operator of any number of arguments. Evaluation stops at the first null or missing
   * one.
   */
  void untilNull(String name, PositionalFunction function) {
    untilNull(name, 0, OperatorArguments.ANY_NUMBER, function);
  }

  void untilNull(String name, int min, int max, PositionalFunction function) {
    define(
        name,
        arguments -> {
          List<Expression> operands = arguments.list(min, max);
          return scope -> {
            List<BsonValue> values = new ArrayList<>(operands.size());
            for (Expression operand : operands) {
              BsonValue value = Operands.value(operand, scope);
              values.add(value);
              if (value.isNull()) break;
            }
            return apply(function, values, scope);
          };
        });
  }

  private static @Nullable BsonValue apply(
      PositionalFunction function, List<BsonValue> values, EvaluationScope scope) {
    try {
      return function.apply(values, scope);
    } catch (BadOperand bad) {
      throw bad.among(values);
    }
  }

  /** A function of evaluated arguments. */
  @FunctionalInterface
  interface PositionalFunction {
    @Nullable BsonValue apply(List<BsonValue> values, EvaluationScope scope);
  }
}
