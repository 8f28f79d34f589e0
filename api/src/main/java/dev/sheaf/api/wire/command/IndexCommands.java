package dev.sheaf.api.wire.command;

import dev.sheaf.api.access.Role;
import dev.sheaf.api.service.AdminRequests;
import dev.sheaf.api.service.CollectionService;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Indexes. A build is waited for, as in MongoDB. */
record IndexCommands(OpenCursors cursors) {
  /** Fields of a definition that change nothing in MongoDB either. */
  private static final List<String> IDLE = List.of("v", "ns", "background");

  void register(Commands commands) {
    commands.add("createIndexes", Role.ADMIN, IndexCommands::create);
    commands.add("listIndexes", Role.READ, this::list);
    commands.add("dropIndexes deleteIndexes", Role.ADMIN, IndexCommands::drop);
  }

  static BsonDocument describe(IndexSpec index) {
    BsonDocument described =
        new BsonDocument("v", new BsonInt32(2)).append("key", index.key().toBson());
    described.putAll(index.describe());
    described.values().removeIf(BsonBoolean.FALSE::equals);
    if (index.options().geo() != null && index.options().geo().isSpherical()) {
      described.putIfAbsent("2dsphereIndexVersion", new BsonInt32(3));
    }
    return described;
  }

  static List<IndexSpec> indexesOf(CommandCall call) {
    return call.services().collections().indexes(call.caller(), call.namespace().name());
  }

  private static BsonDocument create(CommandCall call) {
    Members fields = call.fields("indexes", "commitQuorum", "ignoreUnknownIndexOptions");
    BsonArray given = fields.array("indexes").orElseThrow(() -> fields.missing("indexes"));
    if (given.isEmpty()) throw new CommandError(MongoCode.BAD_VALUE, "Give at least one index.");
    if (!given.stream().allMatch(BsonValue::isDocument)) {
      throw fields.wrongType("indexes", "an array of objects");
    }
    List<BsonDocument> definitions =
        given.stream().map(each -> definitionOf(each.asDocument())).toList();
    List<IndexSpec> asked =
        definitions.stream().map(each -> IndexSpec.parse(IndexSpec.FIRST_FREE_ID, each)).toList();
    CollectionService collections = call.services().collections();
    String name = call.namespace().forWriting().name();
    boolean isNew = collections.definition(call.caller(), name).isEmpty();
    if (isNew) collections.ensure(call.caller(), name);
    List<IndexSpec> before = indexesOf(call);
    for (int at = 0; at < asked.size(); at++) {
      IndexSpec index = asked.get(at);
      if (before.stream()
          .anyMatch(each -> each.name().equals(index.name()) && !each.key().equals(index.key()))) {
        throw new CommandError(
            MongoCode.INDEX_KEY_SPECS_CONFLICT,
            "An index named '%s' already exists, with another key.".formatted(index.name()));
      }
      if (before.stream().anyMatch(each -> each.describe().equals(index.describe()))) continue;
      call.services()
          .cluster()
          .awaitOperation(
              call.caller(), collections.buildIndex(call.caller(), name, definitions.get(at)));
    }
    int after = indexesOf(call).size();
    BsonDocument reply =
        new BsonDocument("numIndexesBefore", new BsonInt32(before.size()))
            .append("numIndexesAfter", new BsonInt32(after))
            .append("createdCollectionAutomatically", BsonBoolean.valueOf(isNew));
    if (after == before.size()) reply.put("note", new BsonString("all indexes already exist"));
    return reply;
  }

  /**
   * MongoDB lists a text index under the key {@code _fts}, with its fields in {@code weights}, and
   * a restore sends it so.
   */
  private static BsonDocument definitionOf(BsonDocument given) {
    BsonDocument definition =
        Documents.mapValues(
            given,
            (field, value) ->
                Set.of("unique", "sparse", "hidden").contains(field)
                        && value instanceof BsonNumber number
                    ? BsonBoolean.valueOf(number.doubleValue() != 0)
                    : value);
    definition.keySet().removeAll(IDLE);
    definition.remove("2dsphereIndexVersion", new BsonInt32(3));
    // An older version matches other words. It stays, so that it is refused by name.
    if (definition.get("textIndexVersion") instanceof BsonNumber version
        && version.doubleValue() == 3) {
      definition.remove("textIndexVersion");
    }
    if (definition.get("key") instanceof BsonDocument key
        && key.containsKey("_fts")
        && definition.get("weights") instanceof BsonDocument weights) {
      BsonDocument spelled = new BsonDocument();
      key.forEach(
          (field, kind) -> {
            if (field.equals("_fts")) {
              weights.keySet().forEach(each -> spelled.put(each, new BsonString("text")));
            } else if (!field.equals("_ftsx")) {
              spelled.put(field, kind);
            }
          });
      definition.put("key", spelled);
    }
    return definition;
  }

  private BsonDocument list(CommandCall call) {
    Members fields = call.fields("cursor", "includeBuildUUIDs", "includeIndexBuildInfo");
    if (CommandCall.isOn(fields, "includeBuildUUIDs", false)
        || CommandCall.isOn(fields, "includeIndexBuildInfo", false)) {
      throw CommandError.unsupported("listing the builds of indexes. db.currentOp() shows them");
    }
    return cursors.start(
        call,
        call.namespace().text(),
        indexesOf(call).stream().<BsonValue>map(IndexCommands::describe).toList(),
        OpenCursors.firstBatchOf(fields, Integer.MAX_VALUE));
  }

  private static BsonDocument drop(CommandCall call) {
    Members fields = call.fields("index");
    BsonValue which = fields.value("index").orElseThrow(() -> fields.missing("index"));
    List<IndexSpec> all = indexesOf(call);
    List<IndexSpec> chosen =
        which.equals(new BsonString("*"))
            ? all.stream().filter(index -> !index.builtIn()).toList()
            : (which instanceof BsonArray several ? several : List.of(which))
                .stream().map(each -> named(all, each)).toList();
    chosen.forEach(
        index ->
            call.services()
                .collections()
                .dropIndex(call.caller(), call.namespace().name(), index.name()));
    return new BsonDocument("nIndexesWas", new BsonInt32(all.size()));
  }

  private static IndexSpec named(List<IndexSpec> all, BsonValue nameOrKey) {
    if (!nameOrKey.isString() && !nameOrKey.isDocument()) {
      throw new CommandError(MongoCode.TYPE_MISMATCH, "Give an index's name or its key.");
    }
    List<IndexSpec> found =
        all.stream()
            .filter(
                index ->
                    nameOrKey.equals(new BsonString(index.name()))
                        || Values.equal(nameOrKey, index.key().toBson()))
            .toList();
    if (found.size() == 1) return found.get(0);
    throw found.isEmpty()
        ? new CommandError(
            MongoCode.INDEX_NOT_FOUND, "There is no index " + Excerpt.of(nameOrKey) + ".")
        : new CommandError(
            MongoCode.AMBIGUOUS_INDEX_KEY_PATTERN,
            "The indexes %s all have that key. Name one."
                .formatted(found.stream().map(IndexSpec::name).toList()));
  }

  /** The part of {@code collMod} that changes one of these indexes. */
  static BsonDocument change(CommandCall call, List<IndexSpec> all, BsonDocument given) {
    Members change =
        Members.of("'index'", given, "name", "keyPattern", "hidden", "expireAfterSeconds");
    BsonValue which =
        change
            .string("name")
            .<BsonValue>map(BsonString::new)
            .or(() -> change.document("keyPattern"))
            .orElseThrow(() -> change.missing("name"));
    IndexSpec index = named(all, which);
    boolean hidden = CommandCall.isOn(change, "hidden", index.hidden());
    Optional<Long> expiry =
        CommandCall.amount(change, "expireAfterSeconds", 0)
            .map(seconds -> Math.min(seconds, Integer.MAX_VALUE));
    BsonDocument reply = new BsonDocument();
    expiry.ifPresent(
        seconds -> {
          index
              .options()
              .expireAfterSeconds()
              .ifPresent(old -> reply.put("expireAfterSeconds_old", new BsonInt64(old)));
          reply.put("expireAfterSeconds_new", new BsonInt64(seconds));
        });
    if (hidden != index.hidden()) {
      reply
          .append("hidden_old", BsonBoolean.valueOf(!hidden))
          .append("hidden_new", BsonBoolean.valueOf(hidden));
    }
    if (!reply.isEmpty()) {
      call.services()
          .collections()
          .changeIndex(
              call.caller(),
              call.namespace().name(),
              index.name(),
              new AdminRequests.IndexChangeRequest(Optional.of(hidden), expiry));
    }
    return reply;
  }
}
