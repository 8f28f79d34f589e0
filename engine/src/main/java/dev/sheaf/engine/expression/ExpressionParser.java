package dev.sheaf.engine.expression;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Expression.Literal;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Turns BSON into a tree, keeping track of the variables in scope. For one expression. */
final class ExpressionParser {
  /** Far more than any query names, and few enough to search one by one. */
  private static final int MAX_VARIABLES = 1000;

  private static final Pattern VARIABLE_NAME = Pattern.compile("[a-z\\P{ASCII}][\\w\\P{ASCII}]*");

  private static final Set<String> COMPARING =
      Set.of(
          "$eq",
          "$ne",
          "$lt",
          "$lte",
          "$gt",
          "$gte",
          "$cmp",
          "$in",
          "$indexOfArray",
          "$min",
          "$max",
          "$minN",
          "$maxN",
          "$sortArray",
          "$setUnion",
          "$setIntersection",
          "$setDifference",
          "$setEquals",
          "$setIsSubset",
          InternalOperators.COLLATION_KEY);

  private final Collation collation;
  private final List<String> variables = new ArrayList<>();
  private int depth;

  ExpressionParser(Collation collation) {
    this.collation = collation;
  }

  static String checkedName(String name) {
    if (VARIABLE_NAME.matcher(name).matches()) return name;
    throw invalid(
        Flaw.BAD_VARIABLE_NAME,
        "'%s' cannot name a variable. Start with a lower-case letter, then use letters, digits and '_'.",
        name);
  }

  /** With {@code $$ROOT} as the first variable. */
  Expression parseWithin(BsonValue spec) {
    variables.add("ROOT");
    return parse(spec);
  }

  Expression parse(BsonValue spec) {
    if (spec.isString() && spec.asString().getValue().startsWith("$")) {
      return reference(spec.asString().getValue());
    }
    if (!spec.isArray() && !spec.isDocument()) return new Literal(spec);
    if (++depth > Documents.MAX_DEPTH) {
      throw new Refusal(
          ErrorCode.TOO_DEEP,
          "An expression is more than %d levels deep. Nest it less."
              .formatted(Documents.MAX_DEPTH));
    }
    Expression parsed = spec.isArray() ? array(spec.asArray()) : objectOrCall(spec.asDocument());
    depth--;
    return parsed;
  }

  /** Brings a variable into scope until {@link #forgetFrom}, and gives its slot. */
  private int declare(String name) {
    if (variables.size() == MAX_VARIABLES) {
      throw invalid(
          Flaw.WRONG_COUNT, "An expression has more than %d variables. Use fewer.", MAX_VARIABLES);
    }
    variables.add(checkedName(name));
    return variables.size() - 1;
  }

  private void forgetFrom(int slot) {
    variables.subList(slot, variables.size()).clear();
  }

  private Expression reference(String text) {
    if (!text.startsWith("$$")) {
      try {
        return new Expression.FieldReference(FieldPath.parse(text.substring(1)));
      } catch (Refusal refusal) {
        throw refusal.at("$");
      }
    }
    int dot = text.indexOf('.');
    String name = text.substring(2, dot < 0 ? text.length() : dot);
    FieldPath path = dot < 0 ? null : FieldPath.parse(text.substring(dot + 1));
    if ((name.equals("ROOT") && !variables.contains(name)) || name.equals("CURRENT")) {
      return path == null ? new Expression.Root() : new Expression.FieldReference(path);
    }
    if (name.equals("REMOVE")) return new Expression.Missing();
    int slot = variables.lastIndexOf(name);
    if (slot < 0) {
      throw invalid(
          name.isEmpty() || name.startsWith("$") ? Flaw.BAD_VARIABLE_NAME : Flaw.UNDEFINED_VARIABLE,
          "The variable $$%s is not defined here. Use $$ROOT, $$CURRENT, $$REMOVE, or one that let, $let, $map, $filter or $reduce defines.",
          name);
    }
    return new Expression.Variable(slot, path);
  }

  private Expression array(BsonArray spec) {
    List<Expression> items = spec.stream().map(this::parse).toList();
    if (!items.stream().allMatch(Literal.class::isInstance)) return new Expression.ArrayOf(items);
    return new Literal(
        new BsonArray(items.stream().map(item -> ((Literal) item).value()).toList()));
  }

  private Expression objectOrCall(BsonDocument given) {
    BsonDocument spec = Documents.shallowCopy(given);
    if (spec.isEmpty() || !spec.getFirstKey().startsWith("$")) return object(spec);
    String operator = spec.getFirstKey();
    if (spec.size() > 1) {
      throw invalid(
          Flaw.CONFLICT,
          "%s must be the only field of its object, but it is in %s.",
          operator,
          Excerpt.of(spec));
    }
    BsonValue argument = spec.values().iterator().next();
    return operator.equals("$literal") ? new Literal(argument) : call(operator, argument);
  }

  private Expression call(String operator, BsonValue argument) {
    int firstOwnSlot = variables.size();
    OperatorArguments arguments =
        new OperatorArguments(operator, argument, this::parse, this::declare);
    Operators.OperatorParser parser = Operators.named(operator);
    try {
      Evaluator evaluator = parser.compile(arguments);
      Expression.CallSource source =
          new Expression.CallSource(
              argument,
              firstOwnSlot,
              variables.size() - firstOwnSlot,
              others -> recompile(operator, argument, firstOwnSlot, others));
      return new Expression.OperatorCall(
          operator,
          arguments.parsed(),
          evaluator,
          source,
          COMPARING.contains(operator) ? collation : Collation.SIMPLE);
    } catch (BadOperand bad) {
      throw bad.refusal(operator);
    } catch (Refusal refusal) {
      throw refusal.within(operator);
    } finally {
      forgetFrom(firstOwnSlot);
    }
  }

  /** An operator always parses its arguments in the same order, so others can take their places. */
  private static Evaluator recompile(
      String operator, BsonValue spec, int firstSlot, List<Expression> arguments) {
    Iterator<Expression> next = arguments.iterator();
    AtomicInteger slots = new AtomicInteger(firstSlot);
    return Operators.named(operator)
        .compile(
            new OperatorArguments(
                operator, spec, part -> next.next(), name -> slots.getAndIncrement()));
  }

  private Expression object(BsonDocument spec) {
    List<String> names = List.copyOf(spec.keySet());
    for (String name : names) {
      if (FieldPath.parse(name).length() > 1) {
        throw invalid(
            Flaw.DOT_IN_NAME,
            "The field name '%s' in an expression has a dot. Nest objects instead.",
            name);
      }
    }
    List<Expression> values = spec.values().stream().map(this::parse).toList();
    if (!values.stream().allMatch(Literal.class::isInstance)) {
      return new Expression.ObjectOf(names, values);
    }
    BsonDocument constant = new BsonDocument();
    for (int i = 0; i < names.size(); i++) {
      constant.put(names.get(i), ((Literal) values.get(i)).value());
    }
    return new Literal(constant);
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static Refusal invalid(Flaw flaw, String format, Object... values) {
    return new Refusal(ErrorCode.INVALID_EXPRESSION, format.formatted(values)).because(flaw);
  }
}
