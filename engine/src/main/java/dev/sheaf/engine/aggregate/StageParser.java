package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Reads the stages of one pipeline. Shorthands such as {@code $count} become what they stand for.
 */
public final class StageParser {
  /**
   * MongoDB's limit, which also keeps a chain of stages within the stack. Stages inside facets
   * count too.
   */
  private static final int MAX_STAGES = 1000;

  /** A longer {@code $and} stays whole, since a filter has faster forms for long lists. */
  private static final int MAX_SPLIT_CLAUSES = 16;

  /** A nested pipeline may be parsed twice at each level, so the work doubles with the depth. */
  private static final int MAX_JOIN_DEPTH = 10;

  private final Collation collation;
  private int stagesRead;

  /** The stages whose pipelines hold the one that is being read, outermost first. */
  private final Deque<String> enclosing = new ArrayDeque<>();

  public StageParser(Collation collation) {
    this.collation = collation;
  }

  Collation collation() {
    return collation;
  }

  /** The pipeline of a join or a union. */
  List<Stage> nested(String stage, BsonArray pipeline) {
    if (enclosing.stream().filter(each -> !each.equals("$facet")).count() >= MAX_JOIN_DEPTH) {
      throw invalid(
              Flaw.TOO_DEEP, "Pipelines can be nested %d deep at most.".formatted(MAX_JOIN_DEPTH))
          .at("pipeline");
    }
    return inside(stage, pipeline);
  }

  private List<Stage> inside(String stage, BsonArray pipeline) {
    enclosing.addLast(stage);
    List<Stage> stages = parse(pipeline);
    enclosing.removeLast();
    return stages;
  }

  /** For a stage that a shorthand stands for. */
  List<Stage> stage(BsonDocument spec) {
    return stage(spec.getFirstKey(), Objects.requireNonNull(spec.get(spec.getFirstKey())));
  }

  public List<Stage> parse(BsonArray pipeline) {
    List<Stage> stages = new ArrayList<>();
    for (BsonValue spec : pipeline) {
      if (++stagesRead > MAX_STAGES) {
        throw invalid(Flaw.OVERFLOW, "A pipeline takes at most %d stages.".formatted(MAX_STAGES));
      }
      if (!spec.isDocument() || spec.asDocument().size() != 1) {
        throw invalid(
                spec.isDocument() ? Flaw.WRONG_COUNT : Flaw.WRONG_TYPE,
                "Each stage must be an object of one field, such as {\"$limit\": 5}, but one is %s."
                    .formatted(Excerpt.of(spec)))
            .at("stage");
      }
      Documents.forEach(
          spec.asDocument(),
          (name, argument) -> {
            try {
              stages.addAll(stage(name, argument));
            } catch (Refusal refusal) {
              throw refusal.within(name);
            }
          });
    }
    return Rewriter.rewrite(stages, collation);
  }

  private List<Stage> stage(String name, BsonValue argument) {
    return switch (name) {
      case "$match" -> List.of(new Stage.Match(clauses(object(name, argument))));
      case "$project", "$addFields", "$set" ->
          List.of(Stage.Reshape.parse(name, object(name, argument), collation));
      case "$unset" -> List.of(Stage.Reshape.parse(name, argument, collation));
      case "$replaceWith" -> List.of(Stage.ReplaceRoot.parse(name, argument, collation));
      case "$replaceRoot" -> List.of(replaceRoot(argument));
      case "$unwind" -> List.of(unwind(argument));
      case "$sort" -> List.of(sort(object(name, argument)));
      case "$limit" -> List.of(new Stage.Limit(whole(name, argument, 1)));
      case "$skip" -> List.of(new Stage.Skip(whole(name, argument, 0)));
      case "$sample" -> sample(argument);
      case "$group" -> group(name, object(name, argument));
      case "$bucket" -> group(name, argument);
      case "$count" ->
          List.of(
              GroupParser.parse(name, argument, collation),
              Stage.Reshape.parse("$unset", new BsonString("_id"), collation));
      case "$sortByCount" ->
          Stream.concat(
                  group(name, argument).stream(),
                  Stream.of(sort(new BsonDocument("count", new BsonInt32(-1)))))
              .toList();
      case "$facet" -> List.of(facet(object(name, argument)));
      case "$lookup" -> List.of(new JoinParser(this).lookup(object(name, argument)));
      case "$unionWith" -> List.of(new JoinParser(this).union(argument));
      case "$graphLookup" -> List.of(new JoinParser(this).graph(object(name, argument)));
      case "$redact" -> List.of(Stage.Redact.parse(argument, collation));
      case "$setWindowFields" -> new SequenceParser(this).windows(object(name, argument));
      case "$fill" -> new SequenceParser(this).fill(object(name, argument));
      case "$densify" -> new SequenceParser(this).densify(object(name, argument));
      case "$bucketAuto" -> new SequenceParser(this).bucketAuto(object(name, argument));
      case "$merge", "$out" ->
          throw invalid(
                  Flaw.MISPLACED,
                  "%s can only be the last stage of an aggregate's own pipeline.".formatted(name))
              .at(enclosing.isEmpty() ? "pipeline" : enclosing.getLast());
      case "$geoNear" ->
          throw invalid(
                  Flaw.MISPLACED,
                  "$geoNear must be the first stage on a collection that has a geospatial index.")
              .at(enclosing.isEmpty() ? "pipeline" : enclosing.getLast());
      case "$documents" ->
          throw invalid(
              Flaw.MISPLACED,
              "$documents can only start the pipeline of a $lookup or a $unionWith that names no collection.");
      default ->
          throw new Refusal(
              ErrorCode.UNKNOWN_STAGE,
              "%s is not a supported stage. The query reference lists them.".formatted(name));
    };
  }

  private List<Stage> group(String name, BsonValue spec) {
    Stage.Group plain = GroupParser.parse(name, spec, collation);
    if (collation.isSimple()) return List.of(plain);
    if (name.equals("$bucket")) return CollatedGroup.bucket(spec.asDocument(), collation);
    return CollatedGroup.group(
        name.equals("$group")
            ? spec.asDocument()
            : GroupParser.counter("count").append("_id", spec),
        collation);
  }

  public static Stage.MatchClause clause(BsonDocument spec, Collation collation) {
    return new Stage.MatchClause(spec, Filter.parse(spec, collation));
  }

  /** Takes a filter apart into conditions that must all hold. */
  private List<Stage.MatchClause> clauses(BsonDocument filter) {
    List<Stage.MatchClause> clauses = new ArrayList<>();
    Documents.forEach(
        filter,
        (name, condition) -> {
          if (name.equals("$and")
              && condition instanceof BsonArray all
              && !all.isEmpty()
              && all.size() <= MAX_SPLIT_CLAUSES
              && all.stream().allMatch(BsonValue::isDocument)) {
            for (BsonValue each : all) clauses.addAll(clauses(each.asDocument()));
          } else {
            clauses.add(clause(new BsonDocument(name, condition), collation));
          }
        });
    return clauses;
  }

  private Stage replaceRoot(BsonValue argument) {
    Members members = Members.of("$replaceRoot", argument, "newRoot");
    BsonValue root = members.value("newRoot").orElseThrow(() -> members.missing("newRoot"));
    return Stage.ReplaceRoot.parse("$replaceRoot", root, collation);
  }

  static Stage.Unwind unwind(BsonValue argument) {
    Members members =
        Members.of(
            "$unwind",
            argument.isString() ? new BsonDocument("path", argument) : argument,
            "path",
            "preserveNullAndEmptyArrays",
            "includeArrayIndex");
    String path = members.string("path").orElseThrow(() -> members.missing("path"));
    if (!path.startsWith("$")) {
      throw invalid(
          Flaw.NOT_EXPRESSION,
          "The path of $unwind must start with '$', as in \"$%s\".".formatted(path));
    }
    return new Stage.Unwind(
        FieldPath.parse(path.substring(1)),
        members.flag("preserveNullAndEmptyArrays", false),
        members.path("includeArrayIndex").orElse(null));
  }

  private Stage sort(BsonDocument fields) {
    if (fields.isEmpty()) {
      throw invalid(Flaw.WRONG_COUNT, "$sort needs at least one field, such as {\"_id\": 1}.");
    }
    return new Stage.Sort(SortOrder.parse(fields, collation), false);
  }

  private static List<Stage> sample(BsonValue argument) {
    Members members = Members.of("$sample", argument, "size");
    long size = members.whole("size", 0, Long.MAX_VALUE).orElseThrow(() -> members.missing("size"));
    return List.of(new Stage.Shuffle(), new Stage.Limit(size));
  }

  private Stage facet(BsonDocument pipelines) {
    if ("$facet".equals(enclosing.peekLast())) {
      throw invalid(Flaw.MISPLACED, "$facet cannot be used inside $facet.");
    }
    if (pipelines.isEmpty()) {
      throw invalid(Flaw.WRONG_COUNT, "$facet needs at least one named pipeline.");
    }

    Map<String, List<Stage>> branches = new LinkedHashMap<>();
    Documents.forEach(
        pipelines,
        (name, pipeline) -> {
          if (!pipeline.isArray()) {
            throw invalid(
                Flaw.NOT_ARRAY,
                "'%s' in $facet must be an array of stages, but it is %s."
                    .formatted(name, Excerpt.of(pipeline)));
          }
          branches.put(fieldName("$facet", name), inside("$facet", pipeline.asArray()));
        });

    return new Stage.Facet(branches);
  }

  private static long whole(String stage, BsonValue argument, long min) {
    return Members.of("the pipeline", new BsonDocument(stage, argument), stage)
        .whole(stage, min, Long.MAX_VALUE)
        .orElseThrow(
            () ->
                invalid(
                    Flaw.NOT_NUMBER, "%s takes a whole number, but got null.".formatted(stage)));
  }

  private static BsonDocument object(String stage, BsonValue argument) {
    if (argument.isDocument()) return argument.asDocument();
    throw invalid(
        Flaw.NOT_OBJECT, "%s takes an object, but got %s.".formatted(stage, Excerpt.of(argument)));
  }

  static String fieldName(String stage, String name) {
    if (name.isEmpty() || name.startsWith("$") || name.contains(".") || name.contains("\0")) {
      throw invalid(
          name.isEmpty()
              ? Flaw.EMPTY
              : name.startsWith("$")
                  ? Flaw.DOLLAR_IN_NAME
                  : name.contains("\0") ? Flaw.NUL_IN_NAME : Flaw.DOT_IN_NAME,
          "'%s' cannot name a field of %s. Use a name without '.' or a leading '$'."
              .formatted(name, stage));
    }
    return name;
  }

  static Refusal invalid(Flaw flaw, String detail) {
    return new Refusal(ErrorCode.INVALID_STAGE, detail).because(flaw);
  }
}
