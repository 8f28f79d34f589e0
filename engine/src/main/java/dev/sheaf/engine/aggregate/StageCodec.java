package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.aggregate.stage.GraphStage;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Excerpt;
import java.util.List;
import java.util.Objects;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * One planned stage as BSON, for another instance. It keeps the stage's own text for its filters
 * and expressions, with whatever the planner has decided beside that.
 */
public final class StageCodec {
  private static final String STAGE = "stage";
  private static final String SPEC = "spec";
  private static final String NARROW = "only the fields";

  private StageCodec() {}

  /** For a stage that can be part of a fragment: any that is per document, and a group. */
  public static BsonDocument toBson(Stage stage) {
    if (stage instanceof Stage.Match match) {
      return named(
          "$match", new BsonArray(match.clauses().stream().map(Stage.MatchClause::spec).toList()));
    }
    if (stage instanceof Stage.Reshape reshape) return named(reshape.name(), reshape.spec());
    if (stage instanceof Stage.ReplaceRoot replace) return named(replace.name(), replace.spec());
    if (stage instanceof Stage.Redact redact) return named("$redact", redact.spec());
    if (stage instanceof Stage.Unwind unwind) return named("$unwind", specOf(unwind));
    if (stage instanceof Stage.Sort sort) {
      return named("$sort", sort.order().toBson())
          .append("reversesTies", BsonBoolean.valueOf(sort.reversesTies()));
    }
    if (stage instanceof Stage.Group group) {
      return named(group.aggregation().stage(), group.spec())
          .append("counted", arrayOf(group.counted()));
    }
    if (stage instanceof Stage.UnionInput input) {
      return named("$unionWith", new BsonInt32(input.number()));
    }
    if (stage instanceof Stage.Narrow narrow) return named(NARROW, arrayOf(narrow.fields()));
    if (stage instanceof PlannedJoin planned) return ofJoin(planned);
    return named("$sample", new BsonDocument());
  }

  public static Stage fromBson(BsonDocument bson, Collation collation) {
    String name = bson.getString(STAGE).getValue();
    BsonValue spec = Objects.requireNonNull(bson.get(SPEC));
    return switch (name) {
      case "$match" ->
          new Stage.Match(
              spec.asArray().stream()
                  .map(each -> StageParser.clause(each.asDocument(), collation))
                  .toList());
      case "$project", "$addFields", "$set", "$unset" -> Stage.Reshape.parse(name, spec, collation);
      case "$replaceRoot", "$replaceWith" -> Stage.ReplaceRoot.parse(name, spec, collation);
      case "$redact" -> Stage.Redact.parse(spec, collation);
      case "$unwind" -> StageParser.unwind(spec);
      case "$sort" ->
          new Stage.Sort(
              SortOrder.parse(spec.asDocument(), collation),
              bson.getBoolean("reversesTies").getValue());
      case "$sample" -> new Stage.Shuffle();
      case "$unionWith" -> new Stage.UnionInput(spec.asInt32().getValue());
      case NARROW -> new Stage.Narrow(stringsIn(spec));
      case "$lookup" -> joinOf(bson, collation);
      default ->
          GroupParser.parse(name, spec, collation).counting(stringsIn(bson.getArray("counted")));
    };
  }

  /** The start of the stage's text, for {@code explain}. */
  public static String describe(Stage stage) {
    if (stage instanceof Stage.Sequential sequential) {
      return sequential.name() + " " + Excerpt.of(sequential.spec());
    }
    if (stage instanceof GraphStage graph) return "$graphLookup " + Excerpt.of(graph.spec());
    if (stage instanceof Stage.UnionInput) return "$unionWith";
    BsonDocument bson = toBson(stage);
    BsonValue spec = Objects.requireNonNull(bson.get(SPEC));
    BsonValue shown =
        stage instanceof Stage.Match && spec.asArray().size() == 1 ? spec.asArray().get(0) : spec;
    return bson.getString(STAGE).getValue() + " " + Excerpt.of(shown);
  }

  private static BsonDocument named(String name, BsonValue spec) {
    return new BsonDocument(STAGE, new BsonString(name)).append(SPEC, spec);
  }

  private static BsonDocument specOf(Stage.Unwind unwind) {
    BsonDocument spec = new BsonDocument("path", new BsonString("$" + unwind.path()));
    if (unwind.preservesEmpty()) spec.put("preserveNullAndEmptyArrays", BsonBoolean.TRUE);
    if (unwind.indexPath() != null) {
      spec.put("includeArrayIndex", new BsonString(unwind.indexPath().toString()));
    }
    return spec;
  }

  /**
   * Its text is parsed again, so the filters that have moved into its foreign rows go beside that.
   */
  private static BsonDocument ofJoin(PlannedJoin planned) {
    BsonDocument bson =
        named("$lookup", planned.join().spec())
            .append("outer", ofLayout(planned.outer()))
            .append("foreign", ofLayout(planned.foreign()));
    bson.put("moved", toBson(planned.join().moved()));
    if (planned.join().unwind() != null) bson.put("unwind", specOf(planned.join().unwind()));
    if (planned.site() instanceof PlannedJoin.Broadcast broadcast) {
      bson.put("chunks", new BsonArray(broadcast.chunks().stream().map(BsonBinary::new).toList()));
    } else if (planned.site() instanceof PlannedJoin.CoLocated local) {
      bson.append("collection", new BsonInt32(local.collection()))
          .append("rounds", new BsonArray(local.rounds().stream().map(BsonInt64::new).toList()));
    }
    return bson;
  }

  private static Stage joinOf(BsonDocument bson, Collation collation) {
    JoinStage join = new JoinParser(new StageParser(collation)).lookup(bson.getDocument(SPEC));
    join = Rewriter.filtered(join, (Stage.Match) fromBson(bson.getDocument("moved"), collation));
    if (bson.containsKey("unwind")) {
      join = join.unwound(StageParser.unwind(bson.getDocument("unwind")));
    }
    PlannedJoin.JoinSite site = new PlannedJoin.Exchanged();
    if (bson.containsKey("chunks")) {
      site =
          new PlannedJoin.Broadcast(
              bson.getArray("chunks").stream().map(each -> each.asBinary().getData()).toList());
    } else if (bson.containsKey("collection")) {
      site =
          new PlannedJoin.CoLocated(
              bson.getInt32("collection").getValue(),
              bson.getArray("rounds").stream().map(each -> each.asInt64().getValue()).toList());
    }
    return new PlannedJoin(
        join, layoutOf(bson.getDocument("outer")), layoutOf(bson.getDocument("foreign")), site, "");
  }

  private static BsonDocument ofLayout(PlannedJoin.RowLayout layout) {
    BsonDocument bson = new BsonDocument("positions", BsonBoolean.valueOf(layout.positions()));
    return layout.fields() == null ? bson : bson.append("fields", arrayOf(layout.fields()));
  }

  private static PlannedJoin.RowLayout layoutOf(BsonDocument bson) {
    return new PlannedJoin.RowLayout(
        bson.containsKey("fields") ? stringsIn(bson.getArray("fields")) : null,
        bson.getBoolean("positions").getValue());
  }

  private static BsonArray arrayOf(List<String> names) {
    return new BsonArray(names.stream().map(BsonString::new).toList());
  }

  private static List<String> stringsIn(BsonValue array) {
    return array.asArray().stream().map(each -> each.asString().getValue()).toList();
  }
}
