package dev.sheaf.engine.projection;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.PositionMatcher;
import dev.sheaf.engine.limit.Deadline;
import java.util.OptionalInt;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Finds the array item that a filter matches, compiling the filter once for each query. */
final class ItemFinder {
  private record Compiled(Deadline deadline, PositionMatcher matcher) {}

  private final Filter filter;
  private volatile @Nullable Compiled latest;

  ItemFinder(Filter filter) {
    this.filter = filter;
  }

  OptionalInt position(BsonDocument document, Deadline deadline) {
    Compiled compiled = latest;
    if (compiled == null || !compiled.deadline().equals(deadline)) {
      compiled = new Compiled(deadline, new PositionMatcher(filter, deadline));
      latest = compiled;
    }
    return compiled.matcher().position(document);
  }
}
