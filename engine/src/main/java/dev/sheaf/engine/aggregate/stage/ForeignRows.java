package dev.sheaf.engine.aggregate.stage;

import dev.sheaf.engine.expression.Expression;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The other input of a join or a union: a collection or some constant documents, and the stages
 * that they go through.
 *
 * @param documents for {@code $documents}, which stands in for a collection
 */
public record ForeignRows(
    @Nullable String collection, @Nullable Expression documents, List<Stage> stages) {
  public ForeignRows with(List<Stage> others) {
    return new ForeignRows(collection, documents, others);
  }

  /** Whether its rows are just some of the collection's documents. */
  public boolean onlyFilters() {
    return collection != null && stages.stream().allMatch(Stage.Match.class::isInstance);
  }

  public String describe() {
    return collection == null ? "$documents" : "'" + collection + "'";
  }
}
