package dev.sheaf.api.wire.command;

import dev.sheaf.api.service.ReadService;
import dev.sheaf.engine.index.IndexSpec;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;

/**
 * Writes a read's plan in the shape of a mongos's {@code explain}. Sheaf's own words for it are in
 * {@code accessPath} and {@code reason}.
 */
final class QueryPlans {
  private QueryPlans() {}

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
