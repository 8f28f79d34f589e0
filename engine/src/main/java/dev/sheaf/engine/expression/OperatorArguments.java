package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * The arguments of one use of an operator, by position or by name, and the methods that parse them.
 */
final class OperatorArguments {
  static final int ANY_NUMBER = Integer.MAX_VALUE;

  private final String operator;
  private final BsonValue spec;
  private final Function<BsonValue, Expression> parser;
  private final ToIntFunction<String> slots;
  private final List<Expression> parsed = new ArrayList<>();

  OperatorArguments(
      String operator,
      BsonValue spec,
      Function<BsonValue, Expression> parser,
      ToIntFunction<String> slots) {
    this.slots = slots;
    this.operator = operator;
    this.spec = spec.isDocument() ? Documents.shallowCopy(spec.asDocument()) : spec;
    this.parser = parser;
  }

  BsonValue spec() {
    return spec;
  }

  /** Every argument expression that the operator has parsed. */
  List<Expression> parsed() {
    return List.copyOf(parsed);
  }

  Expression parse(BsonValue part) {
    Expression expression = parser.apply(part);
    parsed.add(expression);
    return expression;
  }

  /** Defines a variable for the arguments that are parsed from now on, and gives its slot. */
  int declare(String variable) {
    return slots.applyAsInt(variable);
  }

  /** Positional arguments. A single one needs no array around it. */
  List<Expression> list(int min, int max) {
    List<BsonValue> given = spec.isArray() ? spec.asArray() : List.of(spec);
    if (given.size() < min || given.size() > max) {
      String range = max == ANY_NUMBER ? "at least " + min : min + " to " + max;
      throw new BadOperand(
          Flaw.WRONG_COUNT,
          "takes %s %s, but got %d"
              .formatted(
                  min == max ? min : range, max == 1 ? "argument" : "arguments", given.size()));
    }
    return given.stream().map(this::parse).toList();
  }

  Expression only() {
    return list(1, 1).get(0);
  }

  /** Whether the operator was given an object of named arguments, rather than one expression. */
  boolean areNamed() {
    return spec instanceof BsonDocument object
        && (object.isEmpty() || !object.getFirstKey().startsWith("$"));
  }

  /** Requires an object that has no names but these. */
  Members allow(String... names) {
    return Members.of(operator, spec, names);
  }

  boolean has(String name) {
    return spec instanceof BsonDocument object && object.containsKey(name);
  }

  Expression required(String name) {
    BsonValue given = spec.asDocument().get(name);
    if (given == null) {
      throw new BadOperand(Flaw.MISSING_FIELD, "needs the field '%s'".formatted(name)).at(name);
    }
    return parse(given);
  }

  /** The named argument, or an expression that gives missing if it was left out. */
  Expression optional(String name) {
    return has(name) ? required(name) : new Expression.Missing();
  }

  /** A named argument that {@code reader} interprets, once only if it is a constant. */
  <T> OperatorOption<T> option(String name, Function<BsonValue, T> reader) {
    return OperatorOption.readAhead(name, required(name), reader);
  }

  <T> OperatorOption<T> option(String name, BsonValue otherwise, Function<BsonValue, T> reader) {
    return OperatorOption.readAhead(name, orElse(name, otherwise), reader);
  }

  /** A named argument that {@code reader} interprets each time that it is needed. */
  <T> OperatorOption<T> operand(String name, BsonValue otherwise, Function<BsonValue, T> reader) {
    return OperatorOption.readOnUse(name, orElse(name, otherwise), reader);
  }

  private Expression orElse(String name, BsonValue otherwise) {
    return has(name) ? required(name) : new Expression.Literal(otherwise);
  }
}
