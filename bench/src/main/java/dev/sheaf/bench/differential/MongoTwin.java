package dev.sheaf.bench.differential;

import com.mongodb.ErrorCategory;
import com.mongodb.MongoCommandException;
import com.mongodb.client.MongoDatabase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * MongoDB's side. It sends plain commands, since the driver's own methods would judge a request
 * before the server does. It ignores shard keys.
 */
final class MongoTwin implements Twin {
  private static final BsonInt32 ZERO = new BsonInt32(0);

  /** The fields of a command whose names differ from those of Sheaf's request. */
  private static final Map<String, String> QUERY_NAMES =
      Map.of("filter", "query", "field", "key", "projection", "fields");

  private static final Map<String, String> STATEMENT_NAMES = Map.of("filter", "q", "update", "u");

  private final MongoDatabase database;
  private final Map<String, BsonDocument> definitions = new HashMap<>();

  MongoTwin(MongoDatabase database) {
    this.database = database;
  }

  @Override
  public void create(String collection, BsonDocument definition) {
    BsonDocument create = command("create", collection);
    if (definition.containsKey("view")) {
      BsonDocument view = Forms.withNames(definition.getDocument("view"), "");
      create.append("viewOn", view.get("of")).append("pipeline", view.get("pipeline"));
    }
    run(create);
    BsonArray indexes = definition.getArray("indexes", new BsonArray()).clone();
    for (int i = 0; i < indexes.size(); i++) {
      indexes.get(i).asDocument().put("name", new BsonString("index" + i));
    }
    if (!indexes.isEmpty()) run(command("createIndexes", collection).append("indexes", indexes));
    definitions.put(collection, definition);
  }

  /** Leaves an empty collection. Emptying one is far quicker than making one. */
  void recreate(String collection, BsonDocument definition) {
    if (definition.equals(definitions.get(collection)) && !definition.containsKey("view")) {
      delete(collection, BsonDocument.parse("{filter: {}, multi: true}"));
      return;
    }
    drop(collection);
    create(collection, definition);
  }

  @Override
  public boolean has(String collection) {
    return database.listCollectionNames().into(new ArrayList<>()).contains(collection);
  }

  @Override
  public void drop(String collection) {
    definitions.remove(collection);
    database.getCollection(collection).drop();
  }

  @Override
  public void sync(String view) {
    // MongoDB runs a view's pipeline for each read.
  }

  @Override
  public List<BsonValue> send(String collection, CaseRoute route, BsonDocument request) {
    BsonDocument body = Forms.withNames(request, "");
    body.remove("pageSize");
    return switch (route) {
      case FIND -> drain(command("find", collection, body, Map.of()));
      case AGGREGATE ->
          drain(
              command("aggregate", collection, body, Map.of())
                  .append("cursor", new BsonDocument()));
      case COUNT -> List.of(run(command("count", collection, body, QUERY_NAMES)).getNumber("n"));
      case DISTINCT -> run(command("distinct", collection, body, QUERY_NAMES)).getArray("values");
      case INSERT -> List.of(insert(collection, body.getArray("documents")));
      case UPDATE -> List.of(update(collection, body));
      case DELETE -> List.of(delete(collection, body));
      case FIND_AND_MODIFY -> {
        BsonDocument reply = run(command("findAndModify", collection, body, QUERY_NAMES));
        yield reply.isNull("value") ? List.of() : List.of(reply.getDocument("value"));
      }
      case BULK -> List.of(bulk(collection, body));
    };
  }

  /** For each string, the first one in the list that the collation holds equal to it. */
  Map<String, String> standIns(List<String> strings, BsonDocument collation) {
    BsonDocument request =
        BsonDocument.parse(
            """
            {aggregate: 1, cursor: {}, pipeline: [{$documents: [{}]}, {$project: {first: {$map: {
              input: '$$all', in: {$indexOfArray: ['$$all', '$$this']}}}}}]}
            """);
    BsonArray all = new BsonArray(strings.stream().map(BsonString::new).toList());
    request.put("let", new BsonDocument("all", new BsonDocument("$literal", all)));
    BsonArray first =
        drain(request.append("collation", collation)).get(0).asDocument().getArray("first");
    Map<String, String> standIns = new HashMap<>();
    for (int i = 0; i < strings.size(); i++) {
      standIns.put(strings.get(i), strings.get(first.get(i).asInt32().getValue()));
    }
    return standIns;
  }

  private BsonValue insert(String collection, BsonArray documents) {
    BsonDocument command = command("insert", collection).append("documents", documents);
    return run(command.append("ordered", BsonBoolean.FALSE)).getNumber("n");
  }

  /** MongoDB counts some updates that change nothing as modifying, and Sheaf counts none. */
  private BsonDocument update(String collection, BsonDocument request) {
    Set<String> changed = texts(collection);
    BsonDocument reply = write("update", collection, request);
    changed.removeAll(texts(collection));
    BsonArray upserted = reply.getArray("upserted", new BsonArray());
    BsonValue id = upserted.isEmpty() ? BsonNull.VALUE : upserted.get(0).asDocument().get("_id");
    return new BsonDocument()
        .append("matched", new BsonInt32(reply.getNumber("n").intValue() - upserted.size()))
        .append("modified", new BsonInt32(changed.size()))
        .append("upsertedId", id);
  }

  private Set<String> texts(String collection) {
    return drain(command("find", collection)).stream().map(Case::show).collect(Collectors.toSet());
  }

  private BsonValue delete(String collection, BsonDocument request) {
    BsonDocument statement = request.clone();
    boolean multi = BsonBoolean.TRUE.equals(statement.remove("multi"));
    statement.put("limit", new BsonInt32(multi ? 0 : 1));
    return write("delete", collection, statement).getNumber("n");
  }

  /** One operation at a time, so that one that is invalid fails alone, as it does in Sheaf. */
  private BsonDocument bulk(String collection, BsonDocument request) {
    BsonDocument summary =
        BsonDocument.parse(
            "{inserted: 0, matched: 0, modified: 0, deleted: 0, upserted: 0, errors: []}");
    BsonArray operations = request.getArray("operations");
    for (int i = 0; i < operations.size(); i++) {
      try {
        apply(collection, operations.get(i).asDocument(), summary);
      } catch (Declined refusal) {
        summary.getArray("errors").add(new BsonInt32(i));
        if (request.getBoolean("ordered", BsonBoolean.TRUE).getValue()) break;
      }
    }
    return summary;
  }

  private void apply(String collection, BsonDocument operation, BsonDocument summary) {
    BsonDocument body = operation.getDocument(operation.getFirstKey());
    switch (operation.getFirstKey()) {
      case "insert" -> add(summary, "inserted", insert(collection, new BsonArray(List.of(body))));
      case "delete" -> add(summary, "deleted", delete(collection, body));
      default -> {
        BsonDocument result = update(collection, body);
        add(summary, "matched", result.getNumber("matched"));
        add(summary, "modified", result.getNumber("modified"));
        add(summary, "upserted", result.isNull("upsertedId") ? ZERO : new BsonInt32(1));
      }
    }
  }

  private static void add(BsonDocument summary, String count, BsonValue more) {
    summary.put(
        count, new BsonInt32(summary.getNumber(count).intValue() + more.asNumber().intValue()));
  }

  private BsonDocument write(String name, String collection, BsonDocument request) {
    BsonDocument statement = renamed(request, STATEMENT_NAMES);
    BsonDocument command = command(name, collection);
    if (statement.containsKey("let")) command.put("let", statement.remove("let"));
    return run(command.append(name + "s", new BsonArray(List.of(statement))));
  }

  private List<BsonValue> drain(BsonDocument command) {
    BsonDocument cursor = run(command).getDocument("cursor");
    List<BsonValue> documents = new ArrayList<>(cursor.getArray("firstBatch"));
    while (cursor.getInt64("id").getValue() != 0) {
      BsonDocument more =
          new BsonDocument("getMore", cursor.getInt64("id"))
              .append("collection", command.get(command.getFirstKey()));
      cursor = run(more).getDocument("cursor");
      documents.addAll(cursor.getArray("nextBatch"));
    }
    return documents;
  }

  private BsonDocument run(BsonDocument command) {
    BsonDocument reply;
    try {
      reply = database.runCommand(command, BsonDocument.class);
    } catch (MongoCommandException e) {
      throw declined(e.getErrorMessage(), e.getErrorCode());
    }
    if (!reply.containsKey("writeErrors")) return reply;
    BsonDocument error = reply.getArray("writeErrors").get(0).asDocument();
    throw declined(error.getString("errmsg").getValue(), error.getNumber("code").intValue());
  }

  private static Declined declined(String reason, int code) {
    return new Declined(reason, ErrorCategory.fromErrorCode(code) == ErrorCategory.DUPLICATE_KEY);
  }

  private static BsonDocument command(String name, String collection) {
    return new BsonDocument(name, new BsonString(collection));
  }

  private static BsonDocument command(
      String name, String collection, BsonDocument request, Map<String, String> names) {
    BsonDocument command = command(name, collection);
    command.putAll(renamed(request, names));
    return command;
  }

  private static BsonDocument renamed(BsonDocument request, Map<String, String> names) {
    BsonDocument renamed = new BsonDocument();
    request.forEach((name, value) -> renamed.put(names.getOrDefault(name, name), value));
    return renamed;
  }
}
