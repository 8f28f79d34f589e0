package dev.sheaf.engine.column.block;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Names a column: a path that is followed through documents only, from each row or from each of
 * some arrays' items. The empty path is the item itself, and holds even an array whole.
 *
 * @param within null for the rows
 */
public record Field(@Nullable Items within, List<String> path) {
  /** The field that the first parts of the path lead to. */
  public Field prefix(int parts) {
    return new Field(within, path.subList(0, parts));
  }

  /** What is left of the path after its first parts, from each item of the array there. */
  public Field beyond(int parts, Items.Kind kind) {
    return new Field(new Items(prefix(parts), kind), path.subList(parts, path.size()));
  }
}
