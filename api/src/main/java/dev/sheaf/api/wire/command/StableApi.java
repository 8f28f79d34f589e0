package dev.sheaf.api.wire.command;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.value.Members;
import java.util.List;
import java.util.Optional;
import org.bson.BsonArray;
import org.bson.BsonDocument;

/** Finds the indexes that version 1 of MongoDB's Stable API leaves out: text and sparse ones. */
final class StableApi {
  private StableApi() {}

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
              String message = "The index %s is outside API version 1.".formatted(index.name());
              BsonDocument error = new CommandError(MongoCode.API_STRICT_ERROR, message).asReply();
              error.remove("ok");
              return error.append("ns", namespace.text());
            })
        .toList();
  }
}
