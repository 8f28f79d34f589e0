package dev.sheaf.api.wire.command;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * The stages that start a pipeline with a report on the server, in place of a collection's
 * documents.
 */
record ReportStages(Sessions sessions) {
  /** The stage's documents, or empty for any other stage. */
  Optional<List<BsonDocument>> of(CommandCall call, BsonDocument stage) {
    String name = stage.getFirstKey();
    try {
      return reportOf(name).map(report -> report.apply(call, requireNonNull(stage.get(name))));
    } catch (Refusal refusal) {
      throw refusal.within(name);
    }
  }

  private Optional<BiFunction<CommandCall, BsonValue, List<BsonDocument>>> reportOf(String stage) {
    return Optional.ofNullable(
        switch (stage) {
          case "$collStats" -> ReportStages::collectionStats;
          case "$indexStats" -> ReportStages::indexStats;
          case "$shardedDataDistribution" -> (call, spec) -> ClusterReports.distributions(call);
          case "$listClusterCatalog" -> ReportStages::catalog;
          case "$listLocalSessions" -> this::localSessions;
          case "$currentOp" ->
              (call, spec) -> {
                flags(
                    stage,
                    spec,
                    "allUsers",
                    "idleConnections",
                    "idleCursors",
                    "idleSessions",
                    "localOps",
                    "truncateOps",
                    "backtrace",
                    "targetAllNodes");
                return operations(call);
              };
          // Sheaf caches no plans, and has no settings for queries.
          case "$planCacheStats" ->
              (call, spec) -> {
                flags(stage, spec, "allHosts");
                return List.of();
              };
          case "$querySettings" ->
              (call, spec) -> {
                flags(stage, spec, "showDebugQueryShape");
                return List.of();
              };
          default -> null;
        });
  }

  private static Members flags(String stage, BsonValue spec, String... names) {
    Members members = Members.of(stage, spec, names);
    Stream.of(names).forEach(name -> members.flag(name, false));
    return members;
  }

  /** Moves, index builds and the like. Requests are not listed. */
  static List<BsonDocument> operations(CommandCall call) {
    return call.services().cluster().operations(call.caller()).stream()
        .filter(each -> each.phase().isPresent())
        .map(
            each ->
                new BsonDocument("type", new BsonString("op"))
                    .append("active", BsonBoolean.TRUE)
                    .append("opid", new BsonString(each.operation()))
                    .append("desc", new BsonString(each.kind()))
                    .append("msg", new BsonString(each.detail())))
        .toList();
  }

  private static List<BsonDocument> collectionStats(CommandCall call, BsonValue spec) {
    Members asked =
        Members.of("$collStats", spec, "storageStats", "count", "latencyStats", "queryExecStats");
    Members.of("'count'", CommandCall.orEmpty(asked, "count"));
    flags("'latencyStats'", CommandCall.orEmpty(asked, "latencyStats"), "histograms");
    if (asked.document("latencyStats").isPresent()
        || asked.document("queryExecStats").isPresent()) {
      throw CommandError.unsupported(
          "latencyStats and queryExecStats. GET /metrics has its timings");
    }
    long scale =
        ClusterReports.scaleIn(
            Members.of("'storageStats'", CommandCall.orEmpty(asked, "storageStats"), "scale"));
    int indexes = IndexCommands.indexesOf(call).size();
    return ClusterReports.loadsOf(call, call.namespace()).stream()
        .map(
            load -> {
              BsonDocument stats =
                  new BsonDocument("ns", call.namespace().text())
                      .append("shard", ShardingCommands.nameOf(load.id()))
                      .append("host", Diagnostics.hostOf(call))
                      .append("localTime", new BsonDateTime(System.currentTimeMillis()));
              if (asked.value("storageStats").isPresent()) {
                stats.put("storageStats", ClusterReports.storageOf(List.of(load), indexes, scale));
              }
              return asked.value("count").isPresent()
                  ? stats.append("count", CommandCall.number(load.documents()))
                  : stats;
            })
        .toList();
  }

  /** Sheaf does not count an index's uses, so there is no {@code accesses}. */
  private static List<BsonDocument> indexStats(CommandCall call, BsonValue spec) {
    flags("$indexStats", spec);
    return CommandCall.unlessMissing(
        () ->
            IndexCommands.indexesOf(call).stream()
                .map(
                    index ->
                        new BsonDocument("name", new BsonString(index.name()))
                            .append("key", index.key().toBson())
                            .append("host", Diagnostics.hostOf(call))
                            .append("spec", IndexCommands.describe(index)))
                .toList(),
        List::of);
  }

  private static List<BsonDocument> catalog(CommandCall call, BsonValue spec) {
    Members asked =
        flags("$listClusterCatalog", spec, "shards", "tracked", "balancingConfiguration");
    List<BsonDocument> entries = new ArrayList<>();
    Map<Namespace, BsonDocument> all =
        call.database().equals("admin")
            ? CollectionCommands.all(call)
            : CollectionCommands.inDatabase(call);
    all.forEach(
        (namespace, definition) -> {
          BsonDocument entry =
              new BsonDocument("ns", namespace.text())
                  .append("db", new BsonString(namespace.database()));
          entry.putAll(CollectionCommands.describe(namespace, definition));
          entry.remove("name");
          entry.put("sharded", BsonBoolean.valueOf(definition.containsKey("shardKey")));
          if (definition.containsKey("shardKey")) entry.put("shardKey", definition.get("shardKey"));
          if (asked.flag("shards", false)) {
            entry.put(
                "shards",
                new BsonArray(
                    ClusterReports.loadsOf(call, namespace).stream()
                        .map(load -> ShardingCommands.nameOf(load.id()))
                        .toList()));
          }
          entries.add(entry);
        });
    return entries;
  }

  private List<BsonDocument> localSessions(CommandCall call, BsonValue spec) {
    Members asked = Members.of("$listLocalSessions", spec, "allUsers", "users");
    boolean ofAll = asked.flag("allUsers", false);
    return sessions.list(call, ofAll ? new BsonArray() : asked.array("users").orElse(null));
  }
}
