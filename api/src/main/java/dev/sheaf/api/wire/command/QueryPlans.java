package dev.sheaf.api.wire.command;

import dev.sheaf.api.service.ReadService;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.index.IndexSpec;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;

/**
 * Writes a read's plan in the shape of a mongos's {@code explain}. Sheaf's own words for it are in
 * {@code accessPath} and {@code reason}.
 */
final class QueryPlans {
  private QueryPlans() {}

  /** The find of the documents that a count, a distinct or a write works on. */
  static BsonDocument searchOf(CommandCall call) {
    BsonDocument command = call.ownFields();
    BsonDocument statement =
        switch (call.name()) {
          case "count", "distinct", "findAndModify", "findandmodify" -> command;
          case "update", "delete" -> {
            if (command.get(call.name() + "s") instanceof BsonArray all
                && all.size() == 1
                && all.get(0) instanceof BsonDocument only) {
              yield only;
            }
            throw new CommandError(MongoCode.INVALID_LENGTH, "Explain one write at a time.");
          }
          default -> throw CommandError.unsupported("explaining '%s'".formatted(call.name()));
        };
    BsonDocument find =
        new BsonDocument("find", call.argument())
            .append("filter", statement.get("q", statement.get("query", new BsonDocument())))
            .append("let", command.get("let", new BsonDocument()));
    for (String name : List.of("sort", "skip", "limit", "hint", "collation")) {
      if (statement.containsKey(name)) find.put(name, statement.get(name));
    }
    boolean takesOne =
        call.name().startsWith("find")
            || (call.name().equals("update") && !Expression.isTrue(statement.get("multi")));
    return takesOne ? find.append("limit", new BsonInt32(1)) : find;
  }

  static BsonDocument describe(
      Namespace namespace,
      List<ReadService.DocumentPage> pages,
      long returned,
      List<IndexSpec> indexes) {
    ReadService.Explanation plan = pages.get(0).plan().orElseThrow();
    BsonArray shards = new BsonArray();
    for (var shard : plan.shards()) {
      shards.add(
          new BsonDocument("shardName", ShardingCommands.nameOf(shard.shard()))
              .append("connectionString", new BsonString(shard.instance()))
              .append("winningPlan", stageOf(shard.accessPath(), indexes)));
    }
    BsonDocument winning =
        new BsonDocument(
                "stage", new BsonString(shards.size() == 1 ? "SINGLE_SHARD" : "SHARD_MERGE"))
            .append("reason", new BsonString(plan.reason()))
            .append("shards", shards);
    BsonDocument statistics =
        new BsonDocument("nReturned", CommandCall.number(returned))
            .append(
                "executionTimeMillis",
                CommandCall.number(pages.stream().mapToLong(page -> page.meta().tookMs()).sum()))
            .append(
                "totalDocsExamined",
                CommandCall.number(pages.stream().mapToLong(page -> page.meta().examined()).sum()));
    return new BsonDocument(
            "queryPlanner",
            new BsonDocument("namespace", namespace.text())
                .append("winningPlan", winning)
                .append("rejectedPlans", new BsonArray()))
        .append("executionStats", statistics);
  }

  private static BsonDocument stageOf(String path, List<IndexSpec> indexes) {
    Optional<IndexSpec> used =
        indexes.stream()
            .filter(
                index ->
                    Pattern.compile("index " + Pattern.quote(index.name()) + "([ ,]|$)")
                        .matcher(path)
                        .find())
            .max(Comparator.comparingInt(index -> index.name().length()));
    BsonDocument stage =
        new BsonDocument(
            "stage",
            new BsonString(
                used.isPresent()
                    ? "IXSCAN"
                    : path.startsWith("stored key") ? "CLUSTERED_IXSCAN" : "COLLSCAN"));
    used.ifPresent(
        index ->
            stage
                .append("indexName", new BsonString(index.name()))
                .append("keyPattern", index.key().toBson()));
    return stage.append("accessPath", new BsonString(path));
  }
}
