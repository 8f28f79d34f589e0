package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.aggregate.stage.ForeignRows;
import dev.sheaf.engine.aggregate.stage.GraphStage;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Reads the stages that take in a second collection: {@code $lookup}, {@code $unionWith} and {@code
 * $graphLookup}.
 */
public record JoinParser(StageParser stages) {
  private static final String DOCUMENTS = "$documents";

  /**
   * The result of a join's whole pipeline for one outer row, given its variables and the filters
   * for its key.
   */
  public static ForeignRows foreignOf(
      JoinStage join, Variables variables, List<BsonDocument> filters) {
    BsonArray pipeline = variables.inPipeline(join.spec().getArray("pipeline"));
    String from = join.foreign().collection();
    pipeline.addAll(
        from == null ? 1 : 0,
        filters.stream().map(filter -> new BsonDocument("$match", filter)).toList());
    return new JoinParser(new StageParser(join.collation())).foreign("$lookup", from, pipeline);
  }

  JoinStage lookup(BsonDocument spec) {
    Members members =
        Members.of("$lookup", spec, "from", "localField", "foreignField", "let", "pipeline", "as");
    FieldPath as = path(members, "as");
    List<JoinStage.JoinKey> keys = new ArrayList<>();
    if (members.value("pipeline").isEmpty()
        || members.value("localField").isPresent()
        || members.value("foreignField").isPresent()) {
      keys.add(
          new JoinStage.JoinKey(
              JoinStage.KeyMatch.FIELDS,
              new Expression.FieldReference(path(members, "localField")),
              path(members, "foreignField")));
    }
    if (members.value("pipeline").isEmpty() && members.value("let").isPresent()) {
      throw members.missing("pipeline");
    }
    Map<String, Expression> let = new LinkedHashMap<>();
    members
        .document("let")
        .ifPresent(
            given ->
                Documents.forEach(
                    given,
                    (name, value) -> let.put(name, Expression.parse(value, stages.collation()))));
    Variables standIns = Variables.asFields(let.keySet());
    BsonArray pipeline = members.array("pipeline").orElseGet(BsonArray::new);
    BsonArray parsable = standIns.inPipeline(pipeline);
    String from = members.string("from").orElse(null);
    ForeignRows whole = foreign("$lookup", from, parsable);
    int shared = from == null ? 1 : 0;
    if (from == null && !parsable.get(0).equals(pipeline.get(0))) {
      return new JoinStage(
          spec,
          new ForeignRows(null, null, List.of()),
          keys,
          let,
          pipeline,
          as,
          stages.collation());
    }

    BsonArray before = new BsonArray(pipeline.subList(0, shared));
    BsonArray rest = new BsonArray(pipeline.subList(shared, pipeline.size()));
    takeShared(rest, standIns, keys, before);
    if (rest.isEmpty()) return new JoinStage(spec, whole, keys, let, rest, as, stages.collation());
    takeKeys(rest, let, keys, before);
    takeShared(rest, standIns, keys, before);
    return new JoinStage(
        spec, again().foreign("$lookup", from, before), keys, let, rest, as, stages.collation());
  }

  Stage union(BsonValue argument) {
    Members members =
        Members.of(
            "$unionWith",
            argument.isString() ? new BsonDocument("coll", argument) : argument,
            "coll",
            "pipeline");
    return new Stage.Union(
        foreign(
            "$unionWith",
            members.string("coll").orElse(null),
            members.array("pipeline").orElseGet(BsonArray::new)));
  }

  Stage graph(BsonDocument spec) {
    Members members =
        Members.of(
            "$graphLookup",
            spec,
            "from",
            "startWith",
            "connectFromField",
            "connectToField",
            "as",
            "maxDepth",
            "depthField",
            "restrictSearchWithMatch");
    BsonValue start = spec.get("startWith");
    if (start == null) throw members.missing("startWith");
    BsonDocument restriction =
        members.document("restrictSearchWithMatch").orElseGet(BsonDocument::new);
    ForeignRows foreign =
        foreign(
            "$graphLookup",
            members.string("from").orElseThrow(() -> members.missing("from")),
            new BsonArray(List.of(new BsonDocument("$match", restriction))));
    return new GraphStage(
        spec,
        foreign,
        Expression.parse(start, stages.collation()),
        path(members, "connectFromField"),
        path(members, "connectToField"),
        path(members, "as"),
        members.whole("maxDepth", 0, Long.MAX_VALUE).orElse(Long.MAX_VALUE),
        members.path("depthField").orElse(null),
        stages.collation());
  }

  private ForeignRows foreign(String stage, @Nullable String collection, BsonArray pipeline) {
    if (collection != null) {
      return new ForeignRows(collection, null, stages.nested(stage, pipeline));
    }
    BsonValue documents =
        !pipeline.isEmpty() && pipeline.get(0) instanceof BsonDocument first && first.size() == 1
            ? first.get(DOCUMENTS)
            : null;
    if (documents == null) {
      throw StageParser.invalid(
          Flaw.MISSING_FIELD,
          "%s needs a collection's name, or a pipeline that starts with $documents."
              .formatted(stage));
    }
    return new ForeignRows(
        null,
        Expression.parse(documents, stages.collation()),
        stages.nested(stage, new BsonArray(pipeline.subList(1, pipeline.size()))));
  }

  /** For stages that have been counted once already. */
  private JoinParser again() {
    return new JoinParser(new StageParser(stages.collation()));
  }

  /**
   * Moves the leading stages of {@code rest} that are the same for every outer row to {@code
   * before}.
   */
  private void takeShared(
      BsonArray rest, Variables standIns, List<JoinStage.JoinKey> keys, BsonArray before) {
    while (!rest.isEmpty()) {
      BsonArray first = new BsonArray(rest.subList(0, 1));
      if (!standIns.inPipeline(first).equals(first)
          || !keys.stream().allMatch(key -> canPrecede(key, first.get(0)))) {
        return;
      }
      before.add(rest.remove(0));
    }
  }

  /**
   * Whether a stage that follows the key's equality gives the same before it, and cannot fail on a
   * document that matches nothing.
   */
  private boolean canPrecede(JoinStage.JoinKey key, BsonValue stage) {
    String name = stage.asDocument().getFirstKey();
    BsonValue argument = Objects.requireNonNull(stage.asDocument().get(name));
    return switch (name) {
      case "$match" -> !Filter.parse(argument.asDocument()).mayFail();
      case "$unwind" -> StageParser.unwind(argument).preserves(key.foreign());
      case "$lookup" ->
          !FieldPath.parse(argument.asDocument().getString("as").getValue())
              .part(0)
              .equals(key.foreign().part(0));
      default -> false;
    };
  }

  /**
   * Takes the equalities with variables out of the leading filters of {@code rest}, and moves what
   * uses no variable to {@code before}.
   */
  private void takeKeys(
      BsonArray rest, Map<String, Expression> let, List<JoinStage.JoinKey> keys, BsonArray before) {
    BsonArray left = new BsonArray();
    Variables standIns = Variables.asFields(let.keySet());
    while (!rest.isEmpty()
        && rest.get(0).asDocument().get("$match") instanceof BsonDocument filter) {
      rest.remove(0);
      for (BsonDocument clause : conjunctsOf(filter)) {
        JoinStage.JoinKey key =
            clause.get("$expr") instanceof BsonDocument call ? keyOf(call, let) : null;
        if (key != null && (keys.isEmpty() || key.match() == JoinStage.KeyMatch.VALUES)) {
          keys.add(key);
        } else if (standIns.inFilter(clause).equals(clause) && !Filter.parse(clause).mayFail()) {
          before.add(new BsonDocument("$match", clause));
        } else {
          left.add(new BsonDocument("$match", clause));
        }
      }
    }
    rest.addAll(0, left);
  }

  private static List<BsonDocument> conjunctsOf(BsonDocument filter) {
    List<BsonDocument> clauses = new ArrayList<>();
    Documents.forEach(
        filter,
        (name, argument) -> {
          if (name.equals("$and")) {
            argument.asArray().forEach(each -> clauses.addAll(conjunctsOf(each.asDocument())));
          } else if (name.equals("$expr")
              && argument instanceof BsonDocument call
              && call.get("$and") instanceof BsonArray all) {
            all.forEach(each -> clauses.addAll(conjunctsOf(new BsonDocument(name, each))));
          } else {
            clauses.add(new BsonDocument(name, argument));
          }
        });
    return clauses;
  }

  private JoinStage.@Nullable JoinKey keyOf(BsonDocument call, Map<String, Expression> let) {
    boolean isList = call.containsKey("$in");
    if (!(call.get(isList ? "$in" : "$eq") instanceof BsonArray sides)) return null;
    for (int side = 0; side < (isList ? 1 : 2); side++) {
      Expression outer =
          sides.get(1 - side) instanceof BsonString variable
              ? outerValue(variable.getValue(), let)
              : null;
      if (outer != null
          && sides.get(side) instanceof BsonString field
          && field.getValue().matches("\\$[^$].*")) {
        return new JoinStage.JoinKey(
            isList ? JoinStage.KeyMatch.ITEM : JoinStage.KeyMatch.VALUES,
            outer,
            FieldPath.parse(field.getValue().substring(1)));
      }
    }
    return null;
  }

  private static @Nullable Expression outerValue(String reference, Map<String, Expression> let) {
    if (!reference.startsWith("$$")) return null;
    String[] parts = reference.substring(2).split("\\.", 2);
    Expression value = let.get(parts[0]);
    if (value == null || value.isRandom()) return null;
    if (parts.length == 1) return value;
    return value instanceof Expression.FieldReference field
        ? new Expression.FieldReference(FieldPath.parse(field.path() + "." + parts[1]))
        : null;
  }

  private static FieldPath path(Members members, String name) {
    return members.path(name).orElseThrow(() -> members.missing(name));
  }
}
