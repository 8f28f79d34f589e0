package dev.sheaf.api.wire.command;

import dev.sheaf.api.access.Role;
import dev.sheaf.api.service.AdminRequests;
import dev.sheaf.api.service.CollectionService;
import dev.sheaf.api.service.PlacementService;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.cluster.ClusterDescription;
import dev.sheaf.topology.metadata.ZoneRange;
import dev.sheaf.topology.placement.advice.KeyAnalysis;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** What mongosh's {@code sh} helpers send. */
final class ShardingCommands {
  private static final Pattern SHARD = Pattern.compile("shard(\\d{1,4})");

  private ShardingCommands() {}

  static void register(Commands commands) {
    commands.add(
        "listShards listshards",
        Role.READ,
        call -> new BsonDocument("shards", new BsonArray(ClusterReports.shards(call))));
    commands.add("balancerStatus", Role.READ, ShardingCommands::balancerStatus);
    commands.add("analyzeShardKey", Role.READ, ShardingCommands::analyze);
    commands.add("removeShard removeshard", Role.ADMIN, ShardingCommands::removeShard);
    // Every database may be sharded, and routers learn of changes by themselves.
    commands.add("enableSharding enablesharding", Role.ADMIN, change(ShardingCommands::enable));
    commands.add("flushRouterConfig flushrouterconfig", Role.ADMIN, call -> new BsonDocument());
    commands.add("shardCollection shardcollection", Role.ADMIN, change(ShardingCommands::shard));
    commands.add(
        "reshardCollection", Role.ADMIN, change(call -> reshard(call, keyOf(call.fields("key")))));
    commands.add("split", Role.ADMIN, change(ShardingCommands::split));
    commands.add("mergeChunks", Role.ADMIN, change(ShardingCommands::merge));
    commands.add("moveChunk movechunk", Role.ADMIN, change(ShardingCommands::move));
    commands.add(
        "movePrimary moveprimary",
        Role.ADMIN,
        change(
            call ->
                await(
                    call,
                    placementOf(call)
                        .movePrimary(
                            call.caller(),
                            new AdminRequests.MovePrimaryRequest(
                                numberOf(call.fields("to").value("to").orElse(null)))))));
    commands.add(
        "balancerStart",
        Role.ADMIN,
        change(
            call ->
                placementOf(call)
                    .configureBalancer(
                        call.caller(), new BsonDocument("enabled", BsonBoolean.TRUE))));
    commands.add(
        "balancerStop",
        Role.ADMIN,
        change(
            call ->
                placementOf(call)
                    .configureBalancer(
                        call.caller(), new BsonDocument("enabled", BsonBoolean.FALSE))));
    commands.add("addShardToZone", Role.ADMIN, change(call -> changeZones(call, List::add)));
    commands.add(
        "removeShardFromZone", Role.ADMIN, change(call -> changeZones(call, List::remove)));
    commands.add("updateZoneKeyRange", Role.ADMIN, change(ShardingCommands::changeRange));
  }

  private static Commands.CommandHandler change(Consumer<CommandCall> work) {
    return call -> {
      call.requireAdminDatabase();
      work.accept(call);
      return new BsonDocument();
    };
  }

  static BsonString nameOf(int shard) {
    return new BsonString("shard" + shard);
  }

  private static int numberOf(@Nullable BsonValue name) {
    Matcher shard = SHARD.matcher(name instanceof BsonString text ? text.getValue() : "");
    if (shard.matches()) return Integer.parseInt(shard.group(1));
    throw new CommandError(MongoCode.SHARD_NOT_FOUND, "Name a shard, such as \"shard0\".");
  }

  private static ClusterDescription.ShardDescription shardOf(CommandCall call) {
    int id = numberOf(call.argument());
    return call.services().cluster().describe(call.caller()).shards().stream()
        .filter(shard -> shard.id() == id)
        .findAny()
        .orElseThrow(
            () ->
                new CommandError(MongoCode.SHARD_NOT_FOUND, "There is no shard%d.".formatted(id)));
  }

  private static PlacementService placementOf(CommandCall call) {
    return call.services().placement();
  }

  private static String collectionOf(CommandCall call) {
    return Namespace.parse(call.argument()).name();
  }

  private static BsonDocument keyOf(Members fields) {
    return required(fields, "key");
  }

  private static BsonDocument required(Members fields, String name) {
    return fields.document(name).orElseThrow(() -> fields.missing(name));
  }

  private static void await(CommandCall call, String operation) {
    call.services().cluster().awaitOperation(call.caller(), operation);
  }

  private static void enable(CommandCall call) {
    Optional<BsonValue> asked = call.fields("primaryShard").value("primaryShard");
    if (asked.isPresent()
        && numberOf(asked.get())
            != call.services().cluster().describe(call.caller()).primaryShard()) {
      throw CommandError.unsupported(
          "a 'primaryShard' for one database. All share one, which movePrimary changes");
    }
  }

  private static void shard(CommandCall call) {
    Members fields = call.fields("key", "unique", "numInitialChunks", "collation");
    if (!Collation.parse(fields.value("collation").orElse(null)).isSimple()) {
      throw CommandError.unsupported("a collation on a shard key");
    }
    Namespace.parse(call.argument()).forWriting();
    BsonDocument key = keyOf(fields);
    boolean unique = fields.flag("unique", false);
    CollectionService collections = call.services().collections();
    Optional<BsonDocument> existing = collections.definition(call.caller(), collectionOf(call));
    if (existing.isEmpty()) {
      collections.create(
          call.caller(),
          collectionOf(call),
          new BsonDocument("shardKey", key).append("unique", BsonBoolean.valueOf(unique)));
    } else if (!existing.get().containsKey("shardKey")) {
      if (unique) {
        await(
            call,
            collections.buildIndex(
                call.caller(),
                collectionOf(call),
                new BsonDocument("key", key).append("unique", BsonBoolean.TRUE)));
      }
      reshard(call, key);
    } else if (!Values.equal(existing.get().getDocument("shardKey"), key)
        || existing.get().getBoolean("unique").getValue() != unique) {
      throw new CommandError(
          MongoCode.ILLEGAL_OPERATION,
          "The collection is already sharded in another way. Use reshardCollection.");
    }
  }

  private static void reshard(CommandCall call, BsonDocument key) {
    await(
        call,
        call.services()
            .collections()
            .reshard(call.caller(), collectionOf(call), new BsonDocument("shardKey", key)));
  }

  private static void split(CommandCall call) {
    BsonDocument at = required(call.fields("middle"), "middle");
    // MongoDB would take the value for a hash, and Sheaf would hash it.
    if (call.services()
        .collections()
        .definition(call.caller(), collectionOf(call))
        .filter(
            each ->
                each.get("shardKey") instanceof BsonDocument key
                    && key.containsValue(new BsonString("hashed")))
        .isPresent()) {
      throw CommandError.unsupported("splitting a hashed key at a hash");
    }
    placementOf(call)
        .split(call.caller(), collectionOf(call), new AdminRequests.SplitChunkRequest(at));
  }

  private static List<BsonDocument> boundsOf(Members fields) {
    BsonArray bounds = fields.array("bounds").orElseThrow(() -> fields.missing("bounds"));
    if (bounds.size() != 2 || !bounds.stream().allMatch(BsonValue::isDocument)) {
      throw fields.wrongType("bounds", "two keys");
    }
    return bounds.stream().map(BsonValue::asDocument).toList();
  }

  private static void merge(CommandCall call) {
    List<BsonDocument> bounds = boundsOf(call.fields("bounds"));
    placementOf(call)
        .merge(
            call.caller(),
            collectionOf(call),
            new AdminRequests.MergeChunksRequest(bounds.get(0), bounds.get(1)));
  }

  private static void move(CommandCall call) {
    Members fields = call.fields("find", "bounds", "to", "_waitForDelete", "_secondaryThrottle");
    Optional<BsonDocument> min = fields.value("bounds").map(given -> boundsOf(fields).get(0));
    await(
        call,
        placementOf(call)
            .moveChunk(
                call.caller(),
                collectionOf(call),
                new AdminRequests.MoveChunkRequest(
                    fields.document("find"), min, numberOf(fields.value("to").orElse(null)))));
  }

  private static BsonDocument balancerStatus(CommandCall call) {
    boolean isOn = placementOf(call).balancer(call.caller()).settings().enabled();
    boolean isMoving =
        call.services().cluster().operations(call.caller()).stream()
            .anyMatch(each -> each.kind().equals("move") && each.phase().isPresent());
    return new BsonDocument("mode", new BsonString(isOn ? "full" : "off"))
        .append("inBalancerRound", BsonBoolean.valueOf(isOn && isMoving));
  }

  /**
   * A drained shard stays in the cluster, with no data. As in MongoDB, the client repeats this
   * until it is completed.
   */
  private static BsonDocument removeShard(CommandCall call) {
    call.requireAdminDatabase();
    ClusterDescription.ShardDescription shard = shardOf(call);
    boolean isDraining =
        call.services().cluster().operations(call.caller()).stream()
            .anyMatch(each -> each.kind().equals("drain") && each.phase().isPresent());
    if (!shard.draining()) placementOf(call).drain(call.caller(), String.valueOf(shard.id()));
    return new BsonDocument(
            "state",
            new BsonString(!shard.draining() ? "started" : isDraining ? "ongoing" : "completed"))
        .append("shard", nameOf(shard.id()));
  }

  private static void changeZones(CommandCall call, BiConsumer<List<String>, String> change) {
    Members fields = call.fields("zone");
    ClusterDescription.ShardDescription shard = shardOf(call);
    List<String> zones = new ArrayList<>(shard.zones());
    change.accept(
        zones, ZoneRange.nameOf(fields.value("zone").orElseThrow(() -> fields.missing("zone"))));
    placementOf(call).setShardZones(call.caller(), String.valueOf(shard.id()), zones);
  }

  /** A null zone removes the range. */
  private static void changeRange(CommandCall call) {
    Members fields = call.fields("min", "max", "zone");
    BsonDocument min = required(fields, "min");
    BsonDocument max = required(fields, "max");
    List<ZoneRange> ranges =
        new ArrayList<>(placementOf(call).zoneRanges(call.caller(), collectionOf(call)));
    ranges.removeIf(range -> Values.equal(range.min(), min) && Values.equal(range.max(), max));
    fields
        .value("zone")
        .ifPresent(zone -> ranges.add(new ZoneRange(ZoneRange.nameOf(zone), min, max)));
    placementOf(call).setZoneRanges(call.caller(), collectionOf(call), ranges);
  }

  private static BsonDocument analyze(CommandCall call) {
    Members fields = call.fields("key", "keyCharacteristics", "readWriteDistribution");
    if (fields.flag("readWriteDistribution", false)) {
      throw CommandError.unsupported(
          "'readWriteDistribution'. POST .../analyze shows how a key would route the queries");
    }
    KeyAnalysis analysis =
        placementOf(call)
            .analyze(
                call.caller(),
                collectionOf(call),
                new AdminRequests.AnalyzeRequest(keyOf(fields), Optional.empty()));
    BsonArray common =
        new BsonArray(
            analysis.mostCommon().stream()
                .map(
                    each ->
                        new BsonDocument("value", each.key())
                            .append(
                                "frequency",
                                new BsonInt64(
                                    Math.round(
                                        Objects.requireNonNullElse(each.share(), 0.0)
                                            * analysis.documents()))))
                .toList());
    BsonDocument traits =
        new BsonDocument("numDocsTotal", new BsonInt64(analysis.documents()))
            .append("numDistinctValues", new BsonInt64(analysis.cardinality()))
            .append("mostCommonValues", common)
            .append(
                "monotonicity",
                new BsonDocument(
                    "type", new BsonString(analysis.monotonic() ? "monotonic" : "not monotonic")));
    return new BsonDocument("keyCharacteristics", traits)
        .append("verdict", new BsonString(analysis.verdict().name().toLowerCase(Locale.ROOT)))
        .append(
            "reasons", new BsonArray(analysis.reasons().stream().map(BsonString::new).toList()));
  }
}
