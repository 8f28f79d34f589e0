package dev.sheaf.api.wire.command;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.value.Members;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Version 1 of MongoDB's Stable API. A client that sets {@code apiStrict} asks to be refused
 * whatever lies outside it.
 */
final class StableApi {
  private static final Set<String> COMMANDS =
      Set.of(
          "abortTransaction",
          "aggregate",
          "bulkWrite",
          "collMod",
          "commitTransaction",
          "count",
          "create",
          "createIndexes",
          "delete",
          "drop",
          "dropDatabase",
          "dropIndexes",
          "endSessions",
          "explain",
          "find",
          "findAndModify",
          "getMore",
          "hello",
          "insert",
          "killCursors",
          "listCollections",
          "listDatabases",
          "listIndexes",
          "ping",
          "refreshSessions",
          "saslContinue",
          "saslStart",
          "update");
  private static final Set<String> UNSTABLE_OPTIONS =
      Set.of(
          "bypassEmptyTsReplacement",
          "changeStreamPreAndPostImages",
          "explain",
          "includeBuildUUIDs",
          "includeIndexBuildInfo",
          "indexOptionDefaults",
          "noCursorTimeout",
          "storageEngine");
  private static final Set<String> UNSTABLE_OPERATORS =
      Set.of(
          "$currentOp",
          "$indexStats",
          "$listClusterCatalog",
          "$listLocalSessions",
          "$planCacheStats",
          "$querySettings",
          "$text");

  /** The fields of a command or a statement that hold operators. Others may hold users' data. */
  private static final List<String> QUERIES =
      List.of("filter", "query", "q", "pipeline", "projection", "fields", "sort");

  private static final List<String> STATEMENTS = List.of("updates", "deletes", "ops");

  private StableApi() {}

  static void check(CommandCall call, Members fields) {
    Optional<String> version = fields.string("apiVersion");
    boolean isStrict = fields.flag("apiStrict", false);
    fields.flag("apiDeprecationErrors", false);
    if (version.isEmpty()) {
      if (fields.value("apiStrict").or(() -> fields.value("apiDeprecationErrors")).isPresent()) {
        throw new CommandError(
            MongoCode.API_VERSION_MISSING,
            "apiStrict and apiDeprecationErrors need an apiVersion.");
      }
    } else if (!version.get().equals("1")) {
      throw new CommandError(MongoCode.API_VERSION_ERROR, "The only apiVersion is \"1\".");
    }
    if (!isStrict) return;
    if (!COMMANDS.contains(call.name())) throw outside("The command " + call.name());
    checkFields(
        call.name().equals("explain") && call.argument() instanceof BsonDocument inner
            ? inner
            : call.body());
  }

  private static void checkFields(BsonDocument command) {
    for (String name : command.keySet()) {
      if (UNSTABLE_OPTIONS.contains(name)) throw outside("The option " + name);
    }
    checkQueries(command);
    STATEMENTS.forEach(name -> documentsIn(command, name).forEach(StableApi::checkQueries));
    if (documentsIn(command, "indexes")
        .anyMatch(
            index ->
                index.get("key") instanceof BsonDocument key
                    && key.containsValue(new BsonString("text")))) {
      throw outside("A text index");
    }
  }

  private static Stream<BsonDocument> documentsIn(BsonDocument command, String name) {
    return command.get(name) instanceof BsonArray items
        ? items.stream().filter(BsonValue::isDocument).map(BsonValue::asDocument)
        : Stream.empty();
  }

  private static void checkQueries(BsonDocument statement) {
    QUERIES.forEach(name -> checkOperators(statement.get(name)));
  }

  private static void checkOperators(@Nullable BsonValue query) {
    if (query instanceof BsonArray items) items.forEach(StableApi::checkOperators);
    if (!(query instanceof BsonDocument fields)) return;
    fields.forEach(
        (name, value) -> {
          if (UNSTABLE_OPERATORS.contains(name)) throw outside(name);
          if (name.equals("$meta") && value.equals(new BsonString("textScore"))) {
            throw outside("textScore");
          }
          if (name.equals("$collStats")
              && value instanceof BsonDocument options
              && !Set.of("count").containsAll(options.keySet())) {
            throw outside("$collStats with an option other than count");
          }
          if (!name.equals("$literal")) checkOperators(value);
        });
  }

  private static CommandError outside(String what) {
    return new CommandError(
        MongoCode.API_STRICT_ERROR, "%s is outside API version 1.".formatted(what));
  }

  /** Lists the indexes that the version leaves out: text and sparse ones. */
  static BsonDocument validateMetadata(CommandCall call) {
    Members fields = call.fields("apiParameters", "db", "collection");
    BsonDocument given =
        fields.document("apiParameters").orElseThrow(() -> fields.missing("apiParameters"));
    Members api = Members.of("'apiParameters'", given, "version", "strict", "deprecationErrors");
    String version = api.string("version").orElseThrow(() -> api.missing("version"));
    boolean isStrict = api.flag("strict", false);
    api.flag("deprecationErrors", false);
    Optional<String> database = fields.string("db");
    Optional<String> collection = fields.string("collection");
    // Refuses a name that nothing could have.
    Namespace asked = new Namespace(database.orElse("any"), collection.orElse("any"));
    if (!isStrict || !version.equals("1")) {
      return new BsonDocument("apiVersionErrors", new BsonArray());
    }
    List<BsonDocument> errors =
        CollectionCommands.all(call).keySet().stream()
            .filter(each -> database.isEmpty() || each.database().equals(asked.database()))
            .filter(each -> collection.isEmpty() || each.collection().equals(asked.collection()))
            .flatMap(each -> errorsIn(call, each).stream())
            .toList();
    return new BsonDocument("apiVersionErrors", new BsonArray(errors));
  }

  private static List<BsonDocument> errorsIn(CommandCall call, Namespace namespace) {
    List<IndexSpec> indexes =
        CommandCall.unlessMissing(
            () -> call.services().collections().indexes(call.caller(), namespace.name()), List::of);
    return indexes.stream()
        .filter(
            index ->
                index.options().text() != null
                    || IndexCommands.describe(index).containsKey("sparse"))
        .map(
            index -> {
              BsonDocument error = outside("The index " + index.name()).asReply();
              error.remove("ok");
              return error.append("ns", namespace.text());
            })
        .toList();
  }
}
