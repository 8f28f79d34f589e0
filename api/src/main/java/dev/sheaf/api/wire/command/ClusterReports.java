package dev.sheaf.api.wire.command;

import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.placement.statistics.Distribution;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonTimestamp;

/**
 * What MongoDB's tools read about a cluster: the config database, and statistics. Sizes are of the
 * documents as BSON, and indexes' sizes are not known.
 */
final class ClusterReports {
  private ClusterReports() {}

  /**
   * Other collections of the config database are empty. The filter only saves work, and must still
   * be applied.
   */
  static List<BsonDocument> configCollection(CommandCall call, String name, BsonDocument filter) {
    return switch (name) {
      case "version" -> List.of(new BsonDocument("_id", new BsonInt32(1)));
      case "shards" -> shards(call);
      case "mongos" ->
          call.services().cluster().describe(call.caller()).instances().stream()
              .map(
                  each ->
                      new BsonDocument("_id", new BsonString(each.url()))
                          .append("mongoVersion", new BsonString(ServerCommands.VERSION))
                          .append("ping", new BsonDateTime(System.currentTimeMillis())))
              .toList();
      case "settings" ->
          List.of(
              new BsonDocument("_id", new BsonString("balancer"))
                  .append(
                      "stopped",
                      BsonBoolean.valueOf(
                          !call.services()
                              .placement()
                              .balancer(call.caller())
                              .settings()
                              .enabled())));
      case "databases" -> databases(call);
      case "collections" ->
          sharded(call).entrySet().stream()
              .map(
                  each ->
                      new BsonDocument("_id", each.getKey().text())
                          .append("uuid", each.getKey().uuid())
                          // Without it, mongosh looks for chunks by name instead of by uuid.
                          .append("timestamp", new BsonTimestamp(1, 0))
                          .append("key", each.getValue().get("shardKey"))
                          .append("unique", each.getValue().get("unique"))
                          .append("noBalance", BsonBoolean.FALSE))
              .toList();
      case "chunks" ->
          sharded(call).keySet().stream()
              .filter(
                  each -> !filter.isBinary("uuid") || filter.getBinary("uuid").equals(each.uuid()))
              .flatMap(each -> chunksOf(call, each))
              .toList();
      case "tags" ->
          sharded(call).keySet().stream()
              .flatMap(
                  each ->
                      call.services().placement().zoneRanges(call.caller(), each.name()).stream()
                          .map(
                              range ->
                                  new BsonDocument("ns", each.text())
                                      .append("min", range.min())
                                      .append("max", range.max())
                                      .append("tag", new BsonString(range.zone()))))
              .toList();
      default -> List.of();
    };
  }

  /** Of each sharded collection. */
  static List<BsonDocument> distributions(CommandCall call) {
    return sharded(call).keySet().stream().map(each -> distributionOf(call, each)).toList();
  }

  static List<BsonDocument> shards(CommandCall call) {
    return call.services().cluster().describe(call.caller()).shards().stream()
        .map(
            shard -> {
              BsonDocument described =
                  new BsonDocument("_id", ShardingCommands.nameOf(shard.id()))
                      .append(
                          "host", new BsonString(Objects.requireNonNullElse(shard.active(), "")))
                      .append("state", new BsonInt32(1));
              if (!shard.zones().isEmpty()) {
                described.put(
                    "tags", new BsonArray(shard.zones().stream().map(BsonString::new).toList()));
              }
              return shard.draining() ? described.append("draining", BsonBoolean.TRUE) : described;
            })
        .toList();
  }

  private static List<BsonDocument> databases(CommandCall call) {
    BsonString primary =
        ShardingCommands.nameOf(call.services().cluster().describe(call.caller()).primaryShard());
    return CollectionCommands.all(call).keySet().stream()
        .map(Namespace::database)
        .distinct()
        .map(name -> new BsonDocument("_id", new BsonString(name)).append("primary", primary))
        .toList();
  }

  private static Map<Namespace, BsonDocument> sharded(CommandCall call) {
    Map<Namespace, BsonDocument> all = CollectionCommands.all(call);
    all.values().removeIf(definition -> !definition.containsKey("shardKey"));
    return all;
  }

  private static Stream<BsonDocument> chunksOf(CommandCall call, Namespace namespace) {
    return call.services().placement().chunks(call.caller(), namespace.name()).stream()
        .map(
            chunk ->
                new BsonDocument("uuid", namespace.uuid())
                    .append("min", chunk.min())
                    .append("max", chunk.max())
                    .append("shard", ShardingCommands.nameOf(chunk.shard()))
                    .append("lastmod", new BsonTimestamp(1, 0))
                    .append("jumbo", BsonBoolean.valueOf(chunk.jumbo() != null)));
  }

  /** Of the shards that own some of the collection. */
  static List<Distribution.ShardLoad> loadsOf(CommandCall call, Namespace namespace) {
    return CommandCall.unlessMissing(
        () ->
            call
                .services()
                .placement()
                .distribution(call.caller(), namespace.name())
                .shards()
                .stream()
                .filter(shard -> shard.chunks() > 0)
                .toList(),
        List::of);
  }

  private static BsonDocument distributionOf(CommandCall call, Namespace namespace) {
    List<BsonDocument> shards =
        loadsOf(call, namespace).stream()
            .map(
                load ->
                    new BsonDocument("shardName", ShardingCommands.nameOf(load.id()))
                        .append("numOrphanedDocs", new BsonInt32(0))
                        .append("numOwnedDocuments", CommandCall.number(load.documents()))
                        .append("ownedSizeBytes", CommandCall.number(load.bytes()))
                        .append("orphanedSizeBytes", new BsonInt32(0)))
            .toList();
    return new BsonDocument("ns", namespace.text()).append("shards", new BsonArray(shards));
  }

  static BsonDocument storageOf(List<Distribution.ShardLoad> loads, int indexes, long scale) {
    long documents = loads.stream().mapToLong(Distribution.ShardLoad::documents).sum();
    long bytes = loads.stream().mapToLong(Distribution.ShardLoad::bytes).sum();
    return new BsonDocument("size", CommandCall.number(bytes / scale))
        .append("count", CommandCall.number(documents))
        .append("avgObjSize", CommandCall.number(bytes / Math.max(1, documents)))
        .append("numOrphanDocs", new BsonInt32(0))
        .append("capped", BsonBoolean.FALSE)
        .append("nindexes", new BsonInt32(indexes))
        .append("scaleFactor", CommandCall.number(scale));
  }

  static BsonDocument collectionStats(CommandCall call) {
    int indexes = IndexCommands.indexesOf(call).size();
    return storageOf(loadsOf(call, call.namespace()), indexes, scaleIn(call.fields("scale")))
        .append("ns", call.namespace().text());
  }

  static BsonDocument databaseStats(CommandCall call) {
    Members fields = call.fields("scale", "freeStorage");
    if (CommandCall.isOn(fields, "freeStorage", false)) {
      throw CommandError.unsupported("'freeStorage'");
    }
    Map<Namespace, BsonDocument> all = CollectionCommands.inDatabase(call);
    BsonDocument storage =
        storageOf(
            all.keySet().stream().flatMap(each -> loadsOf(call, each).stream()).toList(),
            all.values().stream().mapToInt(each -> each.getArray("indexes").size()).sum(),
            scaleIn(fields));
    return new BsonDocument("db", new BsonString(call.database()))
        .append("collections", new BsonInt64(all.size()))
        .append("views", new BsonInt64(0))
        .append("objects", longIn(storage, "count"))
        .append("avgObjSize", new BsonDouble(storage.getNumber("avgObjSize").doubleValue()))
        .append("dataSize", new BsonDouble(storage.getNumber("size").doubleValue()))
        .append("indexes", longIn(storage, "nindexes"))
        .append("scaleFactor", longIn(storage, "scaleFactor"));
  }

  private static BsonInt64 longIn(BsonDocument figures, String name) {
    return new BsonInt64(figures.getNumber(name).longValue());
  }

  static long scaleIn(Members fields) {
    return Math.min(Integer.MAX_VALUE, CommandCall.amount(fields, "scale", 1).orElse(1L));
  }

  static BsonDocument dataSize(CommandCall call) {
    Members fields = call.fields("keyPattern", "min", "max", "estimate");
    Namespace namespace = Namespace.parse(call.argument());
    boolean estimate = CommandCall.isOn(fields, "estimate", false);
    fields.document("keyPattern");
    if (Stream.of("min", "max").map(fields::document).toList().stream()
        .anyMatch(Optional::isPresent)) {
      throw CommandError.unsupported("the size of a range. GET .../chunks has each chunk's");
    }
    long start = System.nanoTime();
    BsonDocument storage = storageOf(loadsOf(call, namespace), 0, 1);
    return new BsonDocument("size", longIn(storage, "size"))
        .append("numObjects", longIn(storage, "count"))
        .append("millis", new BsonInt64(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start)))
        .append("estimate", BsonBoolean.valueOf(estimate));
  }
}
