package dev.sheaf.engine.aggregate.plan;

import dev.sheaf.engine.aggregate.StageCodec;
import dev.sheaf.engine.aggregate.stage.ForeignRows;
import dev.sheaf.engine.aggregate.stage.GraphStage;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.value.Collation;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;

/**
 * Stages that run in one place with no exchange of rows, and the exchange that ends them. A group
 * among the stages is one that no row elsewhere can add to.
 *
 * @param firstNode the number of its first stage among the plan's nodes. The rest, and then the
 *     exchange, have the next numbers.
 * @param unions the other inputs of its unions, each with the rest of its stages. The router sends
 *     them to the same exchange.
 */
public record Fragment(
    int firstNode, List<Stage> stages, Exchange exchange, List<ForeignRows> unions) {
  public Fragment(int firstNode, List<Stage> stages, Exchange exchange) {
    this(firstNode, stages, exchange, List.of());
  }

  /** Its joins, and those of the branches that share its rows. */
  public Stream<PlannedJoin> joins() {
    Stream<PlannedJoin> own =
        stages.stream().filter(PlannedJoin.class::isInstance).map(PlannedJoin.class::cast);
    return exchange instanceof Exchange.Branches branches
        ? Stream.concat(
            own, branches.byName().values().stream().flatMap(branch -> branch.get(0).joins()))
        : own;
  }

  public int exchangeNode() {
    return firstNode + stages.size();
  }

  /** Whether documents that come in order can simply go through it one by one. */
  public boolean keepsOrder() {
    return exchange instanceof Exchange.Rows
        && stages.stream()
            .allMatch(
                stage ->
                    stage instanceof Stage.Transform
                        || stage instanceof Stage.Sequential
                        || stage instanceof GraphStage);
  }

  /** Without its first stage. */
  public Fragment rest() {
    return new Fragment(firstNode + 1, stages.subList(1, stages.size()), exchange, unions);
  }

  /** Of a facet's branches, only the first fragments are written. The rest stay with the router. */
  public BsonDocument toBson() {
    BsonDocument bson =
        new BsonDocument("node", new BsonInt32(firstNode))
            .append("stages", new BsonArray(stages.stream().map(StageCodec::toBson).toList()));
    if (exchange instanceof Exchange.Rows rows) {
      return bson.append("limit", new BsonInt64(rows.limit()));
    }
    if (exchange instanceof Exchange.Partials partials) {
      return bson.append("group", StageCodec.toBson(partials.group()));
    }
    if (exchange instanceof Exchange.JoinInput input) {
      return bson.append("join", StageCodec.toBson(input.planned()))
          .append("foreign", BsonBoolean.valueOf(input.isForeign()));
    }
    BsonDocument branches = new BsonDocument();
    ((Exchange.Branches) exchange)
        .byName()
        .forEach((name, branch) -> branches.put(name, branch.get(0).toBson()));
    return bson.append("branches", branches);
  }

  public static Fragment fromBson(BsonDocument bson, Collation collation) {
    List<Stage> stages =
        bson.getArray("stages").stream()
            .map(each -> StageCodec.fromBson(each.asDocument(), collation))
            .toList();
    return new Fragment(bson.getInt32("node").getValue(), stages, exchangeOf(bson, collation));
  }

  private static Exchange exchangeOf(BsonDocument bson, Collation collation) {
    if (bson.containsKey("join")) {
      return new Exchange.JoinInput(
          (PlannedJoin) StageCodec.fromBson(bson.getDocument("join"), collation),
          bson.getBoolean("foreign").getValue());
    }
    if (bson.containsKey("limit")) return new Exchange.Rows(0, bson.getInt64("limit").getValue());
    if (bson.containsKey("group")) {
      return new Exchange.Partials(
          (Stage.Group) StageCodec.fromBson(bson.getDocument("group"), collation));
    }
    Map<String, List<Fragment>> branches = new LinkedHashMap<>();
    bson.getDocument("branches")
        .forEach(
            (name, first) -> branches.put(name, List.of(fromBson(first.asDocument(), collation))));
    return new Exchange.Branches(branches);
  }
}
