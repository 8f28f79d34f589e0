package dev.sheaf.api.wire.command;

import dev.sheaf.api.access.Role;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.Validation;
import dev.sheaf.engine.query.ReadRequest;
import dev.sheaf.engine.query.SkipLimit;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.placement.statistics.Distribution;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Collections and databases. A database exists while it has a collection. */
record CollectionCommands(OpenCursors cursors) {
  private static final String IMAGES = "changeStreamPreAndPostImages";

  void register(Commands commands) {
    commands.add("create", Role.WRITE, CollectionCommands::create);
    commands.add("collMod", Role.ADMIN, CollectionCommands::modify);
    commands.add("drop", Role.ADMIN, CollectionCommands::drop);
    commands.add("dropDatabase", Role.ADMIN, CollectionCommands::dropDatabase);
    commands.add("renameCollection", Role.ADMIN, CollectionCommands::rename);
    commands.add("listCollections", Role.READ, this::listCollections);
    commands.add("listDatabases", Role.READ, CollectionCommands::listDatabases);
    commands.add("validateDBMetadata", Role.READ, StableApi::validateMetadata);
    commands.add("dbStats dbstats", Role.READ, ClusterReports::databaseStats);
    commands.add("dataSize datasize", Role.READ, ClusterReports::dataSize);
    commands.add("collStats collstats", Role.READ, ClusterReports::collectionStats);
  }

  /** The definitions of all the collections that the caller reaches. */
  static Map<Namespace, BsonDocument> all(CommandCall call) {
    Map<Namespace, BsonDocument> all = new LinkedHashMap<>();
    call.services()
        .collections()
        .list(call.caller())
        .forEach(
            each ->
                Namespace.ofName(each.name())
                    .ifPresent(namespace -> all.put(namespace, each.definition())));
    return all;
  }

  static Map<Namespace, BsonDocument> inDatabase(CommandCall call) {
    Map<Namespace, BsonDocument> all = all(call);
    all.keySet().removeIf(namespace -> !namespace.database().equals(call.database()));
    return all;
  }

  private static BsonDocument create(CommandCall call) {
    Members fields =
        CollectionOptions.of(
            call,
            "idIndex",
            "capped",
            "collation",
            IMAGES,
            "validator",
            "validationLevel",
            "validationAction");
    fields
        .document("idIndex")
        .ifPresent(
            given -> {
              Members index = Members.of("'idIndex'", given, "v", "key", "name", "ns");
              index.string("name");
              if (!Values.equal(
                  index.document("key").orElseThrow(() -> index.missing("key")),
                  IndexSpec.ID.key().toBson())) {
                throw new CommandError(
                    MongoCode.BAD_VALUE, "The key of 'idIndex' must be {_id: 1}.");
              }
            });
    checkImages(fields);
    if (!Collation.parse(fields.value("collation").orElse(null)).isSimple()) {
      throw CommandError.unsupported(
          "a collection's default collation. Give it to each query and index");
    }
    String name = call.namespace().forWriting().name();
    BsonDocument validation = validationIn(call.body());
    if (validation.isEmpty()) call.services().collections().ensure(call.caller(), name);
    else call.services().collections().create(call.caller(), name, validation);
    return new BsonDocument();
  }

  private static BsonDocument modify(CommandCall call) {
    Members fields =
        CollectionOptions.of(
            call, "index", IMAGES, "validator", "validationLevel", "validationAction");
    checkImages(fields);
    Optional<BsonDocument> index = fields.document("index");
    List<IndexSpec> indexes = IndexCommands.indexesOf(call);
    BsonDocument validation = validationIn(call.body());
    if (!validation.isEmpty()) {
      call.services().collections().patch(call.caller(), call.namespace().name(), validation);
    }
    return index
        .map(change -> IndexCommands.change(call, indexes, change))
        .orElseGet(BsonDocument::new);
  }

  /** Change events can always have the document before, so there is nothing to turn on. */
  private static void checkImages(Members fields) {
    fields
        .document(IMAGES)
        .ifPresent(
            given -> {
              Members images = Members.of("'" + IMAGES + "'", given, "enabled");
              if (images.value("enabled").isEmpty()) throw images.missing("enabled");
              images.flag("enabled", false);
            });
  }

  /** A command and a definition have the same names for a validator and its settings. */
  private static BsonDocument validationIn(BsonDocument fields) {
    BsonDocument validation = Documents.shallowCopy(fields);
    validation.keySet().retainAll(Validation.FIELDS);
    validation.values().removeIf(BsonValue::isNull);
    return validation;
  }

  private static BsonDocument drop(CommandCall call) {
    call.fields();
    return drop(call, call.namespace());
  }

  private static BsonDocument drop(CommandCall call, Namespace namespace) {
    return CommandCall.unlessMissing(
        () -> {
          int indexes =
              call.services().collections().indexes(call.caller(), namespace.name()).size();
          call.services().collections().drop(call.caller(), namespace.name());
          return new BsonDocument("nIndexesWas", new BsonInt32(indexes))
              .append("ns", namespace.text());
        },
        BsonDocument::new);
  }

  /** Views go first, since a collection cannot be dropped from under one. */
  private static BsonDocument dropDatabase(CommandCall call) {
    if (!CommandCall.amount(call.fields(), call.name(), Long.MIN_VALUE).equals(Optional.of(1L))) {
      throw new CommandError(MongoCode.DROP_NEEDS_ONE, "dropDatabase takes 1.");
    }
    inDatabase(call).entrySet().stream()
        .sorted(Comparator.comparing(each -> !each.getValue().containsKey("view")))
        .forEach(each -> drop(call, each.getKey()));
    return new BsonDocument();
  }

  private static BsonDocument rename(CommandCall call) {
    call.requireAdminDatabase();
    Members fields = call.fields("to", "dropTarget", "stayTemp");
    CommandCall.isOn(fields, "stayTemp", false);
    call.services()
        .collections()
        .rename(
            call.caller(),
            Namespace.parse(call.argument()).name(),
            Namespace.parse(fields.value("to").orElseThrow(() -> fields.missing("to")))
                .forWriting()
                .name(),
            CommandCall.isOn(fields, "dropTarget", false));
    return new BsonDocument();
  }

  private BsonDocument listCollections(CommandCall call) {
    Members fields = call.fields("filter", "nameOnly", "authorizedCollections", "cursor");
    CommandCall.isOn(fields, "authorizedCollections", false);
    List<BsonDocument> described = new ArrayList<>();
    inDatabase(call)
        .forEach((namespace, definition) -> described.add(describe(namespace, definition)));
    BsonArray listed = listed(call, fields, described, "name", "type");
    return cursors.start(
        call,
        new BsonString(call.database() + ".$cmd.listCollections"),
        listed,
        OpenCursors.firstBatchOf(fields, Integer.MAX_VALUE));
  }

  static BsonDocument describe(Namespace namespace, BsonDocument definition) {
    return new BsonDocument("name", new BsonString(namespace.collection()))
        .append("type", new BsonString("collection"))
        .append("options", validationIn(definition))
        .append(
            "info",
            new BsonDocument("readOnly", BsonBoolean.valueOf(definition.containsKey("view")))
                .append("uuid", namespace.uuid()))
        .append("idIndex", IndexCommands.describe(IndexSpec.ID));
  }

  private static BsonDocument listDatabases(CommandCall call) {
    call.requireAdminDatabase();
    Members fields = call.fields("filter", "nameOnly", "authorizedDatabases");
    CommandCall.isOn(fields, "authorizedDatabases", false);
    boolean namesOnly = CommandCall.isOn(fields, "nameOnly", false);
    Map<String, Long> sizes = new TreeMap<>();
    all(call)
        .keySet()
        .forEach(
            namespace ->
                sizes.merge(
                    namespace.database(),
                    namesOnly
                        ? 0
                        : ClusterReports.loadsOf(call, namespace).stream()
                            .mapToLong(Distribution.ShardLoad::bytes)
                            .sum(),
                    Long::sum));
    List<BsonDocument> described =
        sizes.entrySet().stream()
            .map(
                each ->
                    new BsonDocument("name", new BsonString(each.getKey()))
                        .append("sizeOnDisk", new BsonInt64(each.getValue()))
                        .append("empty", BsonBoolean.FALSE))
            .toList();
    BsonArray listed = listed(call, fields, described, "name");
    BsonDocument reply = new BsonDocument("databases", listed);
    if (namesOnly) return reply;
    long bytes =
        listed.stream()
            .mapToLong(each -> each.asDocument().getNumber("sizeOnDisk").longValue())
            .sum();
    return reply
        .append("totalSize", new BsonInt64(bytes))
        .append("totalSizeMb", new BsonInt64(bytes >> 20));
  }

  private static BsonArray listed(
      CommandCall call, Members fields, List<BsonDocument> described, String... names) {
    if (CommandCall.isOn(fields, "nameOnly", false)) {
      described.forEach(each -> each.keySet().retainAll(List.of(names)));
    }
    return call.services()
        .given()
        .find(
            call.caller(),
            described,
            new ReadRequest.FindRequest(
                CommandCall.orEmpty(fields, "filter"),
                new BsonDocument(),
                new BsonDocument(),
                SkipLimit.ALL,
                1,
                call.options(fields, false)));
  }
}
