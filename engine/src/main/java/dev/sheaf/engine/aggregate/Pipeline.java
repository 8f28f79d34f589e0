package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.value.Collation;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;

/**
 * A parsed and rewritten pipeline. It is immutable and safe for many threads.
 *
 * @param match its leading filter, which the scan applies
 * @param rest the stages after that
 */
public record Pipeline(Stage.Match match, List<Stage> rest, Collation collation) {
  public static Pipeline parse(BsonArray specs) {
    return parse(specs, Collation.SIMPLE);
  }

  public static Pipeline parse(BsonArray specs, Collation collation) {
    return of(new StageParser(collation).parse(specs), collation);
  }

  /** Of stages that have been rewritten. */
  public static Pipeline of(List<Stage> stages, Collation collation) {
    List<Stage.MatchClause> clauses = new ArrayList<>();
    int first = 0;
    for (; first < stages.size() && stages.get(first) instanceof Stage.Match match; first++) {
      clauses.addAll(match.clauses());
    }
    return new Pipeline(new Stage.Match(clauses), stages.subList(first, stages.size()), collation);
  }

  public Filter filter() {
    return match.filter();
  }
}
