package dev.sheaf.engine.kernel;

import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.projection.Projection;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.Frame;
import dev.sheaf.engine.vector.Items;
import dev.sheaf.engine.vector.Vector;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The rows at one point of a pipeline: where their fields come from, how a whole document is built,
 * and their order. Each stage gives a new one from the last. For one thread.
 */
public final class RowShape {
  private final Scope scope;
  private final RowDocuments documents;
  private final Positions positions;

  /** The paths at which a filter sees just what the frame has, arrays on the way included. */
  private final Predicate<FieldPath> isUntouched;

  private RowShape(
      Scope scope, RowDocuments documents, Positions positions, Predicate<FieldPath> isUntouched) {
    this.isUntouched = isUntouched;
    this.scope = scope;
    this.documents = documents;
    this.positions = positions;
  }

  /** The rows of a {@link Frame.DocumentFrame}. */
  public static RowShape ofFrame() {
    return ofFrame(true);
  }

  /**
   * The same for groups or other rows that an operator makes midway, whose paths are not those of a
   * scan.
   */
  public static RowShape ofMadeRows() {
    return ofFrame(false);
  }

  private static RowShape ofFrame(boolean isScanned) {
    RowDocuments documents =
        (batch, index) -> ((Frame.DocumentFrame) batch.frame()).document(batch.rows()[index]);
    return new RowShape(
        new Scope(FrameShape.ofDocuments(documents, isScanned)),
        documents,
        Positions.ofFrame(),
        path -> true);
  }

  public RowDocuments documents() {
    return documents;
  }

  public Positions positions() {
    return positions;
  }

  public RowShape projected(Projection projection, Deadline deadline) {
    RowDocuments after = documents.map(each -> projection.apply(each, deadline));
    Shape root = new ProjectedShape(scope.root(), projection, scope, after, List.of());
    return new RowShape(
        scope.rootedAt(root),
        after,
        positions,
        path -> projection.preserves(path) && isUntouched.test(path));
  }

  /**
   * The objects that an expression gives. The caller makes sure that they are objects.
   *
   * @param replace makes the same of a whole document
   */
  public RowShape replaced(Expression root, UnaryOperator<BsonDocument> replace) {
    return new RowShape(
        scope.rootedAt(scope.shapeOf(root)), documents.map(replace), positions, path -> false);
  }

  public RowShape sorted(SortOrder order, boolean reversesTies) {
    return new RowShape(
        scope, documents, new SortPositions(order, reversesTies, this), isUntouched);
  }

  public RowShape shuffled() {
    return new RowShape(scope, documents, positions.shuffled(), isUntouched);
  }

  /** With a byte before each position. */
  public RowShape numbered(int number) {
    return new RowShape(scope, documents, positions.after(number), isUntouched);
  }

  /**
   * The same rows for a reader of just these fields, whose documents are put together from vectors.
   */
  public RowShape builtOf(List<String> fields, KernelCompiler compiler) {
    Expression object =
        new Expression.ObjectOf(
            fields,
            fields.stream()
                .<Expression>map(
                    name -> new Expression.FieldReference(FieldPath.parseLenient(name)))
                .toList());
    Kernel objects = compiler.kernelOf(scope.shapeOf(object));
    RowDocuments built =
        (batch, index) -> {
          Vector values = objects.evaluate(batch);
          return values.kindAt(index) == Vector.UNKNOWN
              ? documents.at(batch, index)
              : Frame.Deferred.of(values.writePayload(index, new ByteSink()).toArray());
        };
    return new RowShape(scope, built, positions, isUntouched);
  }

  /** Reads the items at a path that goes through objects only, for {@link #unwound}. */
  public Function<Batch, Items> itemsAt(FieldPath path, KernelCompiler compiler) {
    Shape array = scope.root().at(path.parts());
    Shape.ItemKernel items = array.items(compiler, false);
    return (items.item() instanceof FrameShape ? items : array.itemsOfValues(compiler)).items();
  }

  /**
   * Batches of items, each of which takes its array's place in its owner's document.
   *
   * @param indexPath where to put each item's ordinal, if anywhere
   */
  public RowShape unwound(FieldPath path, @Nullable FieldPath indexPath, RowDocuments after) {
    Shape root = with(new OwnerShape(scope.root()), path.parts(), 0, FrameShape.ofItems(), after);
    if (indexPath != null) {
      // The index replaces an array on its way, so nothing may be read through that array.
      if (indexPath.length() > 1) {
        List<String> top = indexPath.parts().subList(0, 1);
        root =
            with(
                root,
                top,
                0,
                Shape.of(true, compiler -> RowDocuments.valuesAt(after, top, compiler)),
                after);
      }
      root =
          with(root, indexPath.parts(), 0, Shape.of(false, compiler -> RowShape::ordinals), after);
    }
    Predicate<FieldPath> untouched =
        other -> {
          String top = other.part(0);
          if (indexPath != null && top.equals(indexPath.part(0))) return false;
          return top.equals(path.part(0)) ? other.startsWith(path) : isUntouched.test(other);
        };
    return new RowShape(scope.rootedAt(root), after, positions.ofItems(), untouched);
  }

  Scope scope() {
    return scope;
  }

  boolean isUntouched(FieldPath path) {
    return isUntouched.test(path);
  }

  /**
   * The object at the first {@code depth} parts of a path, with another value at the path's end.
   */
  private static Shape with(
      Shape base, List<String> path, int depth, Shape value, RowDocuments after) {
    if (depth == path.size()) return value;
    return new Shape(base.mayFail) {
      @Override
      Kernel.Computation compile(KernelCompiler compiler) {
        return RowDocuments.valuesAt(after, path.subList(0, depth), compiler);
      }

      @Override
      Shape newMember(String name) {
        Shape old = base.member(name);
        return name.equals(path.get(depth)) ? with(old, path, depth + 1, value, after) : old;
      }
    };
  }

  private static Vector ordinals(Batch batch, Vector out) {
    out.start(batch.count());
    for (int i = 0; i < batch.count(); i++) {
      int ordinal = batch.owners().ordinals()[i];
      out.set(i, ordinal < 0 ? Vector.NULL : Vector.LONG, Math.max(0, ordinal));
    }
    return out.finish();
  }
}
