package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.MemberFinder;
import java.time.DateTimeException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A parsed aggregation expression. It is immutable and safe for many threads. A missing value is
 * Java's null, and differs from BSON's null.
 */
public sealed interface Expression {
  static Expression parse(BsonValue spec) {
    return parse(spec, Collation.SIMPLE);
  }

  static Expression parse(BsonValue spec, Collation collation) {
    return new ExpressionParser(collation).parse(spec);
  }

  /** For {@link #evaluateWithin}. */
  static Expression parseWithin(BsonValue spec, Collation collation) {
    return new ExpressionParser(collation).parseWithin(spec);
  }

  /**
   * On an object within a document. Paths and {@code $$CURRENT} mean the object, and {@code $$ROOT}
   * the document.
   */
  default @Nullable BsonValue evaluateWithin(
      BsonDocument object, BsonDocument root, Deadline deadline) {
    EvaluationScope scope = new EvaluationScope(object, deadline);
    scope.bind(0, root);
    return evaluate(scope);
  }

  /** Whether a value counts as true: all do but missing, null, false and zero. */
  static boolean isTrue(@Nullable BsonValue value) {
    if (value == null || value.isNull()) return false;
    if (value.isBoolean()) return value.asBoolean().getValue();
    return !Arithmetic.isNumber(value) || !Arithmetic.isZero(value);
  }

  default @Nullable BsonValue evaluate(BsonDocument root, Deadline deadline) {
    return evaluate(root, deadline, MemberFinder.forOneDocument(deadline));
  }

  /** For one of many expressions on a document, which share the work of finding its fields. */
  default @Nullable BsonValue evaluate(BsonDocument root, Deadline deadline, MemberFinder members) {
    return evaluate(new EvaluationScope(root, deadline, members));
  }

  /** For several expressions on one document, which then share one bound on what they build. */
  @Nullable BsonValue evaluate(EvaluationScope scope);

  /** The expressions directly inside this one. */
  default List<Expression> arguments() {
    return List.of();
  }

  /** The paths that the expression reads, or empty if it may read the whole document. */
  default Optional<Set<FieldPath>> fieldsRead() {
    Set<FieldPath> paths = new LinkedHashSet<>();
    return collectFields(this, paths) ? Optional.of(paths) : Optional.empty();
  }

  /**
   * Whether it may give another value each time, so that it must be worked out just once for a
   * document.
   */
  default boolean isRandom() {
    return (this instanceof OperatorCall call && call.operator().equals("$rand"))
        || arguments().stream().anyMatch(Expression::isRandom);
  }

  /**
   * Null unless it has the same value, cheaply and without an error, for every document. It must
   * use no outer variable.
   */
  default @Nullable BsonValue constant() {
    if (this instanceof Literal literal) return literal.value();
    if (!fieldsRead().equals(Optional.of(Set.of())) || isRandom()) return null;
    // Parsing and planning have no deadline, so each check of this one counts as a millisecond.
    AtomicLong checks = new AtomicLong();
    try {
      return evaluate(
          new BsonDocument(),
          Deadline.after(4, () -> TimeUnit.MILLISECONDS.toNanos(checks.getAndIncrement())));
    } catch (Refusal leftToEachDocument) {
      return null;
    }
  }

  private static boolean collectFields(Expression expression, Set<FieldPath> paths) {
    if (expression instanceof FieldReference field) paths.add(field.path());
    return !(expression instanceof Root)
        && expression.arguments().stream().allMatch(inner -> collectFields(inner, paths));
  }

  /** A constant. An array or object of constants is one too. */
  record Literal(BsonValue value) implements Expression {
    @Override
    public BsonValue evaluate(EvaluationScope scope) {
      return value;
    }
  }

  /** {@code "$a.b"}. Across an array it gives the array of what each object there has. */
  record FieldReference(FieldPath path) implements Expression {
    @Override
    public @Nullable BsonValue evaluate(
        BsonDocument root, Deadline deadline, MemberFinder members) {
      return PathReader.read(root, path, members);
    }

    @Override
    public @Nullable BsonValue evaluate(EvaluationScope scope) {
      return scope.field(path);
    }
  }

  /** {@code "$$ROOT"} or {@code "$$CURRENT"}. */
  record Root() implements Expression {
    @Override
    public BsonValue evaluate(EvaluationScope scope) {
      return scope.root();
    }
  }

  /** {@code "$$REMOVE"}, or an optional argument that was not given. */
  record Missing() implements Expression {
    @Override
    public @Nullable BsonValue evaluate(EvaluationScope scope) {
      return null;
    }
  }

  /** {@code "$$this"} or {@code "$$this.a"}. Slots number the variables from the outermost. */
  record Variable(int slot, @Nullable FieldPath path) implements Expression {
    @Override
    public @Nullable BsonValue evaluate(EvaluationScope scope) {
      BsonValue value = scope.variable(slot);
      if (value == null || path == null) return value;
      long mark = scope.enter();
      BsonValue inner = PathReader.read(value, path, scope.members());
      return inner == null ? null : scope.leave(mark, inner);
    }
  }

  /** {@code [a, b]}, in which a missing item becomes null. */
  record ArrayOf(List<Expression> arguments) implements Expression {
    @Override
    public BsonValue evaluate(EvaluationScope scope) {
      long mark = scope.enter();
      BsonArray array = new BsonArray(arguments.size());
      for (Expression item : arguments) array.add(Operands.orNull(item.evaluate(scope)));
      return scope.leave(mark, array);
    }
  }

  /** {@code {name: argument, ...}}, which leaves a missing member out. */
  record ObjectOf(List<String> names, List<Expression> arguments) implements Expression {
    @Override
    public BsonValue evaluate(EvaluationScope scope) {
      long mark = scope.enter();
      BsonDocument object = new BsonDocument();
      for (int i = 0; i < names.size(); i++) {
        BsonValue value = arguments.get(i).evaluate(scope);
        if (value != null) object.put(names.get(i), value);
      }
      return scope.leave(mark, object);
    }
  }

  /**
   * An operator such as {@code "$add"}, with every expression that it was given.
   *
   * @param source how it was written, so that it can be parsed again with other arguments
   * @param collation the query's if the operator compares values, and otherwise the simple one
   */
  record OperatorCall(
      String operator,
      List<Expression> arguments,
      Evaluator evaluator,
      CallSource source,
      Collation collation)
      implements Expression {
    @Override
    public @Nullable BsonValue evaluate(EvaluationScope scope) {
      long mark = scope.enter();
      if (!collation.isSimple()) scope.collateBy(collation);
      try {
        BsonValue result = evaluator.evaluate(scope);
        return result == null ? null : scope.leave(mark, result);
      } catch (BadOperand bad) {
        throw bad.refusal(operator);
      } catch (ArithmeticException | DateTimeException overflow) {
        throw new BadOperand(Flaw.OVERFLOW, "gives a result that is out of range")
            .refusal(operator);
      }
    }

    OperatorCall with(List<Expression> others) {
      return new OperatorCall(operator, others, source.compiler().apply(others), source, collation);
    }
  }

  /**
   * @param spec the operator's argument as it was written
   * @param firstSlot the first of the variables that the operator defines. Lower ones come from
   *     outside it.
   * @param variables how many it defines
   * @param compiler makes the evaluator for other arguments, given in the same order
   */
  record CallSource(
      BsonValue spec,
      int firstSlot,
      int variables,
      Function<List<Expression>, Evaluator> compiler) {}
}
