package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.aggregate.group.Aggregation;
import dev.sheaf.engine.aggregate.group.GroupOutput;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.projection.Projection;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Turns an {@code $addToSet} of which only the {@code $size} is ever read into a distinct count, so
 * that no set is sorted or built. The output then holds the size, and its readers take it as it is.
 * Under a collation a set is always read whole, so none applies.
 */
final class DistinctCounts {
  /** Each set is followed through the stages after it, so a group with very many is left alone. */
  private static final int MAX_SETS = 16;

  private static final BsonValue UNREAD = new BsonDocument("$literal", new BsonInt32(0));

  private DistinctCounts() {}

  static void rewrite(List<Stage> stages) {
    for (int at = 0; at < stages.size(); at++) {
      if (!(stages.get(at) instanceof Stage.Group group)) continue;
      List<Stage> later = stages.subList(at + 1, stages.size());
      List<String> sets =
          group.aggregation().outputs().stream()
              .filter(output -> output.operator().equals("$addToSet"))
              .map(GroupOutput::name)
              .limit(MAX_SETS)
              .toList();
      List<String> counted = new ArrayList<>();
      for (String set : sets) {
        int readers = sizeReaders(set, later);
        for (int i = 0; i < readers; i++) {
          later.set(i, withSizeAs(new BsonString("$" + set), set, later.get(i)));
        }
        if (readers > 0) counted.add(set);
      }
      if (!counted.isEmpty()) stages.set(at, group.counting(counted));
    }
  }

  /** How many stages the set lives through, or zero if anything but its size is read or shown. */
  private static int sizeReaders(String set, List<Stage> stages) {
    for (int i = 0; i < stages.size(); i++) {
      Stage stage = withSizeAs(UNREAD, set, stages.get(i));
      if (stage instanceof Stage.Group group) return reads(set, group.aggregation()) ? 0 : i + 1;
      if (stage instanceof Stage.Reshape reshape) {
        Projection.FieldFate fate = reshape.projection().fateOf(set);
        if (fate instanceof Projection.FieldFate.NestedField
            || reads(set, reshape.projection().expressions())) {
          return 0;
        }
        if (fate != Projection.FieldFate.Untouched.KEPT) return i + 1;
      } else if (stage instanceof Stage.Match match) {
        if (includes(set, match.filter().fieldsRead())) return 0;
      } else if (stage instanceof Stage.Sort sort) {
        if (sortsBy(set, sort.order())) return 0;
      } else if (!(stage instanceof Stage.Limit || stage instanceof Stage.Skip)) {
        return 0;
      }
    }
    return 0;
  }

  private static boolean reads(String set, Aggregation aggregation) {
    return reads(set, aggregation.expressions())
        || aggregation.outputs().stream()
            .map(GroupOutput::order)
            .anyMatch(order -> order != null && sortsBy(set, order));
  }

  private static boolean reads(String set, List<Expression> expressions) {
    return expressions.stream().anyMatch(expression -> includes(set, expression.fieldsRead()));
  }

  private static boolean sortsBy(String set, SortOrder order) {
    return order.fields().stream().anyMatch(field -> field.path().part(0).equals(set));
  }

  private static boolean includes(String set, Optional<Set<FieldPath>> paths) {
    return paths.isEmpty() || paths.get().stream().anyMatch(path -> path.part(0).equals(set));
  }

  private static Stage withSizeAs(BsonValue other, String set, Stage stage) {
    BsonValue field = new BsonString("$" + set);
    if (stage instanceof Stage.Reshape reshape) {
      return Stage.Reshape.parse(
          reshape.name(), replaced(reshape.spec(), field, other), Collation.SIMPLE);
    }
    if (stage instanceof Stage.Group group) {
      return GroupParser.parse(
          group.aggregation().stage(), replaced(group.spec(), field, other), Collation.SIMPLE);
    }
    if (!(stage instanceof Stage.Match match)) return stage;
    List<Stage.MatchClause> clauses = new ArrayList<>();
    for (Stage.MatchClause clause : match.clauses()) {
      boolean isExpression = clause.spec().size() == 1 && clause.spec().containsKey("$expr");
      clauses.add(
          isExpression
              ? StageParser.clause(
                  replaced(clause.spec(), field, other).asDocument(), Collation.SIMPLE)
              : clause);
    }
    return new Stage.Match(clauses);
  }

  private static BsonValue replaced(BsonValue spec, BsonValue field, BsonValue other) {
    if (spec instanceof BsonArray items) {
      return new BsonArray(items.stream().map(item -> replaced(item, field, other)).toList());
    }
    if (!(spec instanceof BsonDocument object) || object.containsKey("$literal")) return spec;
    BsonValue sized = object.size() == 1 ? object.get("$size") : null;
    if (field.equals(sized) || new BsonArray(List.of(field)).equals(sized)) return other;
    BsonDocument changed = new BsonDocument();
    Documents.forEach(object, (name, member) -> changed.put(name, replaced(member, field, other)));
    return changed;
  }
}
