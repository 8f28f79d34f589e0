package dev.sheaf.engine.column.vector;

import dev.sheaf.engine.column.block.Field;
import dev.sheaf.engine.column.block.Items;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.projection.Projection;
import dev.sheaf.engine.value.FieldPath;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The documents at some stage of a pipeline, in terms of columns.
 *
 * @param level the items of which each makes one document, or null for the rows
 * @param inputs throws {@link NoColumnForm} for a path that columns cannot supply
 */
public record Shape(@Nullable Items level, Function<FieldPath, Input> inputs) {
  public static final Shape ROWS = of(null);

  /** Each read of a computed field repeats its work, which a chain of stages could multiply. */
  private static final int MAX_COMPUTED_READS = 32;

  /** The rows or the items themselves, as documents. */
  public static Shape of(@Nullable Items level) {
    return new Shape(level, path -> new Input.Stored(path, new Field(level, path.parts())));
  }

  public Input input(FieldPath path) {
    return inputs.apply(path);
  }

  /** After {@code $unwind}. The array must lie in what was last unwound, if anything was. */
  public Shape unwound(FieldPath array, boolean preservesEmpty) {
    if (!(input(array) instanceof Input.Stored stored)
        || !Objects.equals(stored.field().within(), level)) {
      throw new NoColumnForm("the unwound array is computed, or lies beside another");
    }
    if (preservesEmpty && stored.field().path().size() > 1) {
      throw new NoColumnForm("a preserved document may have another array on the path");
    }
    Items items =
        new Items(stored.field(), preservesEmpty ? Items.Kind.PRESERVED : Items.Kind.UNWOUND);
    return new Shape(
        items,
        path -> {
          if (path.startsWith(array)) {
            List<String> rest = path.parts().subList(array.length(), path.length());
            return new Input.Stored(path, new Field(items, rest));
          }
          if (array.startsWith(path)) throw new NoColumnForm("it reads around an unwound array");
          return input(path);
        });
  }

  /** After {@code $project}, {@code $addFields} or {@code $unset}. */
  public Shape reshaped(Projection projection, Deadline deadline) {
    int[] computedReads = {0};
    return new Shape(
        level,
        path -> {
          if (projection.preserves(path)) return input(path);
          Optional<Expression> computed = projection.computed(path.part(0));
          if (computed.isEmpty() || ++computedReads[0] > MAX_COMPUTED_READS) {
            throw new NoColumnForm("it reads a reshaped field");
          }
          return new Input.Computed(path.part(0), new Formula(computed.get(), this, deadline));
        });
  }
}
