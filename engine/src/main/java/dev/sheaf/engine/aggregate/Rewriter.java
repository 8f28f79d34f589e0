package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.aggregate.stage.ForeignRows;
import dev.sheaf.engine.aggregate.stage.GraphStage;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Rearranges stages so that less is read, sorted and sent, without changing the result. */
public final class Rewriter {
  private final List<Stage> stages = new ArrayList<>();

  private final Collation collation;

  private Rewriter(Collation collation) {
    this.collation = collation;
  }

  /** The same rows, but for those that fail a filter. */
  public static ForeignRows filtered(
      ForeignRows rows, List<BsonDocument> filters, Collation collation) {
    return filtered(
        rows,
        new Stage.Match(
            filters.stream().map(filter -> StageParser.clause(filter, collation)).toList()),
        collation);
  }

  private static ForeignRows filtered(ForeignRows rows, Stage.Match match, Collation collation) {
    Rewriter rewriter = new Rewriter(collation);
    rewriter.stages.addAll(rows.stages());
    rewriter.add(match);
    return rows.with(List.copyOf(rewriter.stages));
  }

  static JoinStage filtered(JoinStage join, Stage.Match match) {
    return join.with(filtered(join.foreign(), match, join.collation()), match);
  }

  static List<Stage> rewrite(List<Stage> given, Collation collation) {
    Rewriter rewriter = new Rewriter(collation);
    given.forEach(rewriter::add);
    DistinctCounts.rewrite(rewriter.stages);
    return List.copyOf(rewriter.stages);
  }

  private void add(Stage stage) {
    Stage last = stages.isEmpty() ? null : stages.get(stages.size() - 1);
    if (stage instanceof Stage.Match match && last instanceof Stage.Union union) {
      stages.remove(stages.size() - 1);
      add(match);
      stages.add(new Stage.Union(filtered(union.foreign(), match, collation)));
    } else if (stage instanceof Stage.Match match) {
      addMatch(match);
    } else if (stage instanceof Stage.Unwind unwind
        && last instanceof JoinStage join
        && join.unwind() == null
        && unwind.path().equals(join.as())) {
      stages.set(stages.size() - 1, join.unwound(unwind));
    } else if (stage instanceof Stage.Sort sort) {
      addSort(sort);
    } else if (stage instanceof Stage.Limit limit) {
      addLimit(limit.count());
    } else {
      if (stage instanceof Stage.Group group && !group.aggregation().dependsOnOrder()) {
        dropTrailingSorts();
      }
      stages.add(stage);
    }
  }

  /** Moves each clause as early as it can go, where it may route the query and use an index. */
  private void addMatch(Stage.Match match) {
    TreeMap<Integer, List<Stage.MatchClause>> byPlace = new TreeMap<>();
    for (Stage.MatchClause clause : match.clauses()) {
      int place = placeFor(clause.filter());
      if (!movesIntoJoin(clause, place - 1)) {
        byPlace.computeIfAbsent(place, first -> new ArrayList<>()).add(clause);
      }
    }
    byPlace
        .descendingMap()
        .forEach(
            (place, clauses) -> {
              if (place < stages.size() && stages.get(place) instanceof Stage.Match earlier) {
                clauses.addAll(0, earlier.clauses());
                stages.set(place, new Stage.Match(clauses));
              } else {
                stages.add(place, new Stage.Match(clauses));
              }
            });
  }

  /** The index of the {@code $match} that the clause joins, or of the stage that it goes before. */
  private int placeFor(Filter clause) {
    // An expression can fail on a document, so it stays after any stage that may filter it out.
    boolean mayRefuse = clause.hasExpr();
    Set<FieldPath> paths = clause.fieldsRead().orElse(Set.of());
    int place = stages.size();
    for (; place > 0; place--) {
      Stage before = stages.get(place - 1);
      if (mayRefuse && before instanceof Stage.Match) return place - 1;
      boolean passes =
          mayRefuse
              ? before instanceof Stage.Sort
              : before.isPerDocument() && paths.stream().allMatch(before::preserves);
      if (!passes) break;
    }
    return place;
  }

  /** Moves a limit ahead of skips and one-to-one stages, so that it directly follows a sort. */
  private void addLimit(long count) {
    long wanted = count;
    int place = stages.size();
    for (; place > 0; place--) {
      Stage before = stages.get(place - 1);
      if (before instanceof Stage.Limit earlier) {
        stages.set(place - 1, new Stage.Limit(Math.min(wanted, earlier.count())));
        return;
      }
      if (before instanceof Stage.Skip skip) {
        wanted = Math.min(wanted, Long.MAX_VALUE - skip.count()) + skip.count();
      } else if (!(before instanceof Stage.Reshape
          || before instanceof Stage.ReplaceRoot
          || onlyAddsMatches(before))) {
        break;
      }
    }
    stages.add(place, new Stage.Limit(wanted));
  }

  private void dropTrailingSorts() {
    for (int i = stages.size() - 1; i >= 0 && stages.get(i).isPerDocument(); i--) {
      if (stages.get(i) instanceof Stage.Sort) stages.remove(i);
    }
  }

  /** Moves a sort ahead of joins that it does not read, so that a limit can follow it there. */
  private void addSort(Stage.Sort sort) {
    int place = stages.size();
    while (place > 0
        && onlyAddsMatches(stages.get(place - 1))
        && sort.order().fields().stream()
            .map(SortOrder.SortField::path)
            .allMatch(stages.get(place - 1)::preserves)) {
      place--;
    }
    stages.add(place, sort);
  }

  private static boolean onlyAddsMatches(Stage stage) {
    return stage instanceof GraphStage
        || (stage instanceof JoinStage join && join.unwind() == null);
  }

  /**
   * Gives a clause on an unwound match's own fields to the join's foreign rows, if the stage at
   * this index is that join.
   */
  private boolean movesIntoJoin(Stage.MatchClause clause, int at) {
    if (at < 0
        || !(stages.get(at) instanceof JoinStage join)
        || !join.rest().isEmpty()
        || !new Stage.Unwind(join.as(), false, null).equals(join.unwind())) {
      return false;
    }
    BsonDocument inner = within(join.as() + ".", clause.spec());
    if (inner == null) return false;
    stages.set(at, filtered(join, new Stage.Match(List.of(StageParser.clause(inner, collation)))));
    return true;
  }

  /** The filter with the prefix taken off each path, or null if it has anything else. */
  private static @Nullable BsonDocument within(String prefix, BsonDocument filter) {
    BsonDocument inner = new BsonDocument();
    for (Map.Entry<String, BsonValue> clause : filter.entrySet()) {
      String name = clause.getKey();
      if (name.startsWith(prefix) && !name.startsWith(prefix + "$")) {
        inner.put(name.substring(prefix.length()), clause.getValue());
      } else if (Set.of("$and", "$or", "$nor").contains(name)) {
        BsonArray parts = new BsonArray();
        for (BsonValue part : clause.getValue().asArray()) {
          BsonDocument moved = within(prefix, part.asDocument());
          if (moved == null) return null;
          parts.add(moved);
        }
        inner.put(name, parts);
      } else {
        return null;
      }
    }
    return inner;
  }
}
