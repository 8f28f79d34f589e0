package dev.sheaf.engine.aggregate.plan;

import dev.sheaf.engine.aggregate.StageParser;
import dev.sheaf.engine.aggregate.group.GroupOutput;
import dev.sheaf.engine.aggregate.stage.GraphStage;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.filter.Condition;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.projection.Projection;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.jspecify.annotations.Nullable;

/**
 * What the rest of a pipeline can see of the rows at one point. Only that has to travel.
 *
 * @param paths null for the whole document
 * @param fieldOrder whether the order of its top-level fields shows
 * @param rowOrder whether the order of the rows shows
 */
record Needs(@Nullable Set<FieldPath> paths, boolean fieldOrder, boolean rowOrder) {
  static final Needs ALL = new Needs(null, true, true);

  /** Ends a path of which only the number of items is read. */
  private static final String LENGTH = "$length";

  static Needs of(Exchange end) {
    if (end instanceof Exchange.Partials partials) return ALL.before(partials.group());
    if (!(end instanceof Exchange.JoinInput input)) return ALL;
    List<String> fields = input.layout().fields();
    return new Needs(
        fields == null
            ? null
            : fields.stream().map(FieldPath::parseLenient).collect(Collectors.toSet()),
        false,
        input.layout().positions());
  }

  Needs before(List<Stage> stages) {
    Needs needs = this;
    for (int at = stages.size() - 1; at >= 0; at--) needs = needs.before(stages.get(at));
    return needs;
  }

  /** The join, with what its two sides must bring if this is needed after it. */
  PlannedJoin plan(JoinStage join) {
    Needs matches = within(join);
    if (!join.rest().isEmpty() && !join.hasOwnDocuments()) {
      BsonArray rest = Variables.asFields(join.let().keySet()).inPipeline(join.rest());
      matches = matches.before(new StageParser(join.collation()).parse(rest));
    }
    Needs foreign = matches.and(join.keys().stream().map(JoinStage.JoinKey::foreign).toList());
    return new PlannedJoin(
        join, before(join).layout(), foreign.layout(), new PlannedJoin.Exchanged(), "");
  }

  PlannedJoin.RowLayout layout() {
    if (paths == null || fieldOrder) return new PlannedJoin.RowLayout(null, rowOrder);
    List<String> fields =
        paths.stream()
            .map(path -> path.part(0))
            .filter(name -> !name.equals(LENGTH))
            .distinct()
            .sorted()
            .toList();
    return new PlannedJoin.RowLayout(fields, rowOrder);
  }

  Needs before(Stage stage) {
    if (stage instanceof Stage.Match match) return and(match.filter());
    if (stage instanceof Stage.Reshape reshape) return beforeProjection(reshape.projection());
    if (stage instanceof Stage.ReplaceRoot replace) {
      return nothing(rowOrder).reading(List.of(replace.expression()));
    }
    if (stage instanceof Stage.Unwind unwind) {
      return and(List.of(unwind.path()))
          .and(unwind.indexPath() == null ? List.of() : List.of(unwind.indexPath()));
    }
    if (stage instanceof Stage.Sort sort) return and(sort.order());
    if (stage instanceof Stage.Group group) {
      Needs needs =
          nothing(group.aggregation().dependsOnOrder()).reading(group.aggregation().expressions());
      for (GroupOutput output : group.aggregation().outputs()) {
        needs = output.order() == null ? needs : needs.and(output.order());
      }
      return needs;
    }
    if (stage instanceof Stage.Facet facet) {
      return facet.branches().values().stream().map(ALL::before).reduce(Needs::and).orElseThrow();
    }
    if (stage instanceof PlannedJoin planned) return before(planned.join());
    if (stage instanceof JoinStage join) {
      Needs kept =
          without(join.as()).reading(join.keys().stream().map(JoinStage.JoinKey::outer).toList());
      return join.isCorrelated() ? kept.reading(List.copyOf(join.let().values())) : kept;
    }
    if (stage instanceof GraphStage graph) {
      return without(graph.as()).reading(List.of(graph.startWith()));
    }
    if (stage instanceof Stage.Sequential sequential) {
      return new Needs(paths, fieldOrder, true).reading(sequential.sequence().expressions());
    }
    if (stage instanceof Stage.Redact) return new Needs(null, true, rowOrder);
    return stage instanceof Stage.Limit
            || stage instanceof Stage.Skip
            || stage instanceof Stage.Shuffle
        ? new Needs(paths, fieldOrder, true)
        : this;
  }

  private Needs beforeProjection(Projection projection) {
    Predicate<FieldPath> isComputed =
        path -> projection.fateOf(path.part(0)) instanceof Projection.FieldFate.ComputedField;
    List<FieldPath> copied = projection.paths().stream().filter(isComputed.negate()).toList();
    if (paths != null) {
      Set<FieldPath> kept =
          paths.stream()
              .filter(
                  path ->
                      !isComputed.test(path)
                          && projection.fateOf(path.part(0))
                              != Projection.FieldFate.Untouched.DROPPED)
              .collect(Collectors.toSet());
      // A field that is set keeps the place of the one that it replaces.
      return new Needs(kept, fieldOrder, rowOrder)
          .and(fieldOrder ? projection.paths() : List.of())
          .reading(projection.expressions());
    }
    if (projection.keepsOthers()) return this;
    // Included fields keep the order that they have in their object.
    Map<String, List<FieldPath>> byField =
        copied.stream().collect(Collectors.groupingBy(path -> path.part(0)));
    List<FieldPath> shown =
        byField.values().stream()
            .map(some -> some.size() == 1 ? some.get(0) : FieldPath.parse(some.get(0).part(0)))
            .toList();
    return new Needs(Set.copyOf(shown), shown.size() > 1, rowOrder)
        .reading(projection.expressions());
  }

  /** What is seen of a join's matches. */
  private Needs within(JoinStage join) {
    FieldPath as = join.as();
    boolean isUnwound = join.unwind() != null;
    boolean isIndexed = join.unwind() != null && join.unwind().indexPath() != null;
    if (paths == null) return ALL;
    Set<FieldPath> inner = new HashSet<>();
    for (FieldPath path : paths) {
      if (as.startsWith(path) || (path.startsWith(as) && path.arrayIndex(as.length()) >= 0)) {
        return new Needs(null, true, rowOrder || isIndexed || !isUnwound);
      }
      if (path.startsWith(as)) {
        inner.add(
            FieldPath.parseLenient(
                String.join(".", path.parts().subList(as.length(), path.length()))));
      }
    }
    return new Needs(
        inner,
        false,
        isUnwound
            ? rowOrder || isIndexed
            : inner.stream().anyMatch(path -> !path.part(0).equals(LENGTH)));
  }

  private Needs without(FieldPath overwritten) {
    if (paths == null || fieldOrder) return this;
    return new Needs(
        paths.stream().filter(path -> !path.startsWith(overwritten)).collect(Collectors.toSet()),
        false,
        rowOrder);
  }

  private static Needs nothing(boolean rowOrder) {
    return new Needs(Set.of(), false, rowOrder);
  }

  private Needs and(Needs other) {
    Needs both =
        new Needs(
            other.paths == null ? null : paths,
            fieldOrder || other.fieldOrder,
            rowOrder || other.rowOrder);
    return other.paths == null ? both : both.and(other.paths);
  }

  private Needs and(Collection<FieldPath> more) {
    if (paths == null) return this;
    return new Needs(
        Stream.concat(paths.stream(), more.stream()).collect(Collectors.toSet()),
        fieldOrder,
        rowOrder);
  }

  private Needs and(SortOrder order) {
    return order.scoredBy() != null
        ? new Needs(null, true, rowOrder)
        : and(order.fields().stream().map(SortOrder.SortField::path).toList());
  }

  private Needs and(Filter filter) {
    if (filter instanceof Filter.Expr expr) return reading(List.of(expr.expression()));
    if (filter instanceof Filter.Not not) return and(not.clause());
    if (filter instanceof Filter.Field field) {
      boolean onlyCounts =
          field.condition() instanceof Condition.Size
              || (field.condition() instanceof Condition.Compare compare
                  && compare.operand().equals(new BsonArray()));
      return and(List.of(onlyCounts ? lengthOf(field.path()) : field.path()));
    }
    Needs needs = this;
    for (Filter clause : filter instanceof Filter.Or or ? or.clauses() : filter.conjuncts()) {
      needs = needs.and(clause);
    }
    return needs;
  }

  private Needs reading(List<Expression> expressions) {
    if (paths == null) return this;
    Set<FieldPath> read = new HashSet<>();
    boolean areFields = expressions.stream().allMatch(each -> collect(each, Map.of(), read));
    return areFields ? and(read) : new Needs(null, true, rowOrder);
  }

  /**
   * Like {@link Expression#fieldsRead}, but follows a loop's item to the fields that are read of
   * it.
   *
   * @param items the array whose item each loop's variable is, by its slot
   */
  private static boolean collect(
      Expression expression, Map<Integer, FieldPath> items, Set<FieldPath> read) {
    if (expression instanceof Expression.FieldReference field) read.add(field.path());
    if (expression instanceof Expression.Variable variable && items.containsKey(variable.slot())) {
      read.add(
          FieldPath.parseLenient(
              items.get(variable.slot()) + (variable.path() == null ? "" : "." + variable.path())));
    }
    if (expression instanceof Expression.OperatorCall call) {
      Expression first = call.arguments().isEmpty() ? call : call.arguments().get(0);
      if (call.operator().equals("$size") && first instanceof Expression.FieldReference array) {
        read.add(lengthOf(array.path()));
        return true;
      }
      Expression loop =
          call.operator().equals("$size")
                  && first instanceof Expression.OperatorCall inner
                  && inner.operator().equals("$filter")
              ? inner
              : call.operator().equals("$map") ? call : null;
      if (loop instanceof Expression.OperatorCall over
          && over.arguments().get(0) instanceof Expression.FieldReference array) {
        Map<Integer, FieldPath> more = new HashMap<>(items);
        more.put(over.source().firstSlot(), array.path());
        read.add(lengthOf(array.path()));
        return over.arguments().stream().skip(1).allMatch(each -> collect(each, more, read));
      }
    }
    return !(expression instanceof Expression.Root)
        && expression.arguments().stream().allMatch(each -> collect(each, items, read));
  }

  private static FieldPath lengthOf(FieldPath array) {
    return array.length() < Documents.MAX_DEPTH
        ? FieldPath.parseLenient(array + "." + LENGTH)
        : array;
  }
}
