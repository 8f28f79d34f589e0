package dev.sheaf.engine.kernel;

import dev.sheaf.engine.filter.Condition;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.BsonFrame;
import dev.sheaf.engine.vector.Items;
import dev.sheaf.engine.vector.Vector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Says where a value of each row comes from, and computes nothing yet. Asking for a member gives
 * another shape, so a stage that renames or adds fields costs nothing until they are read. For one
 * thread.
 */
abstract class Shape {
  /** Whether a row may make it an error, so that it must not run on the rows of another branch. */
  final boolean mayFail;

  private final Map<String, Shape> members = new HashMap<>(2);

  /**
   * Gives the items of each row's array.
   *
   * @param item their shape, in a batch of those items
   */
  record ItemKernel(Shape item, Function<Batch, Items> items) {}

  /** Tests a filter's condition without reading the values, or gives null if it cannot. */
  @FunctionalInterface
  interface DirectTest {
    @Nullable Vector apply(Batch batch, Vector out);
  }

  Shape(boolean mayFail) {
    this.mayFail = mayFail;
  }

  static Shape of(boolean mayFail, Function<KernelCompiler, Kernel.Computation> compile) {
    return new Shape(mayFail) {
      @Override
      Kernel.Computation compile(KernelCompiler compiler) {
        return compile.apply(compiler);
      }
    };
  }

  /** The same value in every row. Null is a missing value. */
  static Shape constant(@Nullable BsonValue value) {
    return of(
        false,
        compiler -> {
          Vector one = new Vector();
          one.startSplittable(1).set(0, value);
          int[] filled = {0};
          return (batch, out) -> {
            out.borrow(batch.count(), one.entries());
            if (batch.count() <= filled[0]) return out;
            filled[0] = batch.count();
            out.set(0, one.kindAt(0), one.payloads()[0]);
            return out.finishAsFirst();
          };
        });
  }

  static boolean anyMayFail(List<Shape> shapes) {
    return shapes.stream().anyMatch(shape -> shape.mayFail);
  }

  /** What an object has under a name. It is unknown in an array, and missing in any other value. */
  final Shape member(String name) {
    Shape member = members.get(name);
    if (member == null) {
      member = newMember(name);
      members.put(name, member);
    }
    return member;
  }

  final Shape at(List<String> path) {
    Shape shape = this;
    for (String name : path) shape = shape.member(name);
    return shape;
  }

  /** Call it through {@link KernelCompiler#kernelOf}, which shares the result. */
  abstract Kernel.Computation compile(KernelCompiler compiler);

  Shape newMember(String name) {
    return of(
        mayFail,
        compiler -> {
          Kernel parents = compiler.kernelOf(this);
          List<String> path = List.of(name);
          return (batch, out) -> BsonFrame.members(parents.evaluate(batch), path, out);
        });
  }

  /** See {@link Frame#items} for {@code acrossArrays}. */
  ItemKernel items(KernelCompiler compiler, boolean acrossArrays) {
    return itemsOfValues(compiler);
  }

  /** The items as found by reading each array whole. Their shape is a {@link FrameShape}. */
  final ItemKernel itemsOfValues(KernelCompiler compiler) {
    Kernel arrays = compiler.kernelOf(this);
    return new ItemKernel(FrameShape.ofItems(), batch -> BsonFrame.itemsOf(arrays.evaluate(batch)));
  }

  DirectTest test(Condition condition) {
    return (batch, out) -> null;
  }
}
