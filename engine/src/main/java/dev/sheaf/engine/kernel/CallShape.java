package dev.sheaf.engine.kernel;

import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.OpenCall;
import dev.sheaf.engine.kernel.function.VectorFunction;
import dev.sheaf.engine.kernel.function.VectorFunctions;
import dev.sheaf.engine.vector.Vector;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.bson.BsonArray;

/** An operator's call. It picks the kernel, and the row evaluator wherever there is none. */
final class CallShape extends Shape {
  private static final Set<String> NEVER_FAIL =
      Set.of(
          "$eq",
          "$ne",
          "$lt",
          "$lte",
          "$gt",
          "$gte",
          "$cmp",
          "$not",
          "$type",
          "$isNumber",
          "$isArray");

  private static final BsonArray EMPTY = new BsonArray();

  private final Expression.OperatorCall call;
  private final Scope scope;

  private CallShape(Expression.OperatorCall call, Scope scope) {
    super(!NEVER_FAIL.contains(call.operator()) || anyMayFail(scope.shapesOf(call.arguments())));
    this.call = call;
    this.scope = scope;
  }

  static Shape of(Expression.OperatorCall call, Scope scope) {
    List<Expression> arguments = call.arguments();
    int last = arguments.size() - 1;
    // Kernels share and remember results, which would repeat a random number.
    if ((arguments.isEmpty() || call.source().variables() > 0) && call.isRandom()) {
      return Shape.of(true, compiler -> Kernel::unknown);
    }
    return switch (call.operator()) {
      case "$and" -> Choices.decidedBy(false, scope.shapesOf(arguments));
      case "$or" -> Choices.decidedBy(true, scope.shapesOf(arguments));
      case "$cond", "$switch" -> Choices.branches(scope.shapesOf(arguments));
      case "$ifNull" ->
          last == 1 && arguments.get(1).equals(new Expression.Literal(EMPTY))
              ? ArraySources.orEmpty(scope.shapeOf(arguments.get(0)))
              : Choices.firstPresent(scope.shapesOf(arguments));
      case "$let" ->
          scope.with(scope.shapesOf(arguments.subList(0, last))).shapeOf(arguments.get(last));
      default -> new CallShape(call, scope);
    };
  }

  @Override
  Kernel.Computation compile(KernelCompiler compiler) {
    Kernel.Computation overItems =
        call.collation().isSimple() ? ArrayReductions.of(call, scope, compiler) : null;
    return overItems == null ? onValues(compiler) : patched(overItems, compiler);
  }

  @Override
  ItemKernel items(KernelCompiler compiler, boolean acrossArrays) {
    ItemKernel items = ArraySources.of(call, scope, compiler);
    return items != null ? items : itemsOfValues(compiler);
  }

  private Kernel.Computation onValues(KernelCompiler compiler) {
    OpenCall open = new OpenCall(call);
    CallComputation.RowFunction byRow = values -> open.apply(values, compiler.deadline());
    VectorFunction function =
        call.collation().isSimple()
            ? VectorFunctions.of(call, compiler::grantsCache, compiler.deadline())
            : null;
    if (function == null) {
      return CallComputation.byRows(
          call.operator(), scope.shapesOf(open.inputs()), byRow, compiler);
    }
    List<Expression> arguments = call.arguments();
    int[] varying =
        IntStream.range(0, arguments.size())
            .filter(i -> !OpenCall.isConstant(arguments.get(i)))
            .toArray();
    return new CallComputation(
        call.operator(), scope.shapesOf(arguments), varying, function, byRow, compiler);
  }

  /** Where the computation leaves a value unknown, the operator runs on the whole array. */
  private Kernel.Computation patched(Kernel.Computation computation, KernelCompiler compiler) {
    KernelCompiler forRest = compiler.fork();
    Shape whole = Shape.of(true, this::onValues);
    return (batch, out) -> {
      if (!computation.compute(batch, out).has(Vector.UNKNOWN)) return out;
      int[] unknown =
          IntStream.range(0, batch.count()).filter(i -> out.kindAt(i) == Vector.UNKNOWN).toArray();
      Vector rest = forRest.kernelOf(whole).evaluate(batch.select(unknown, unknown.length));
      for (int i = 0; i < unknown.length; i++) out.copy(unknown[i], rest, i);
      return out.finish();
    };
  }
}
