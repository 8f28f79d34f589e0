package dev.sheaf.api.wire.command;

import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * The command {@code bulkWrite}, whose operations may reach several collections. Each run of alike
 * operations is carried out as one {@code insert}, {@code update} or {@code delete}.
 */
final class ClientBulkWrite {
  private static final Map<String, String> LISTS =
      Map.of("insert", "documents", "update", "updates", "delete", "deletes");

  /** Operations from the one at {@code first} on, as their command takes them. */
  private record WriteRun(String command, Namespace namespace, int first, BsonArray statements) {}

  private final CommandCall call;
  private final Members fields;
  private final boolean ordered;
  private final boolean errorsOnly;
  private final List<BsonValue> results = new ArrayList<>();
  private final BsonDocument totals = new BsonDocument();

  private ClientBulkWrite(CommandCall call) {
    call.requireAdminDatabase();
    this.call = call;
    this.fields =
        call.fields(
            "ops",
            "nsInfo",
            "ordered",
            "errorsOnly",
            "let",
            "cursor",
            "bypassDocumentValidation",
            "bypassEmptyTsReplacement");
    this.ordered = fields.flag("ordered", true);
    this.errorsOnly = fields.flag("errorsOnly", false);
    fields.document("let");
    Stream.of("nErrors", "nInserted", "nMatched", "nModified", "nUpserted", "nDeleted")
        .forEach(name -> totals.put(name, new BsonInt32(0)));
  }

  static BsonDocument answer(CommandCall call, OpenCursors cursors) {
    ClientBulkWrite bulk = new ClientBulkWrite(call);
    int batch = OpenCursors.firstBatchOf(bulk.fields, Integer.MAX_VALUE);
    List<WriteRun> runs = bulk.runs();
    List<String> names = runs.stream().map(run -> run.namespace().name()).distinct().toList();
    names.forEach(name -> call.services().collections().requireReadable(call.caller(), name));
    call.checkValidated(bulk.fields, names);
    // A malformed operation fails the command before any is carried out.
    List<Supplier<BsonDocument>> prepared = runs.stream().map(bulk::prepare).toList();
    for (int index = 0; index < runs.size(); index++) {
      call.caller().presence().check();
      BsonDocument reply = prepared.get(index).get();
      bulk.note(runs.get(index), reply);
      if (reply.containsKey("writeErrors") && (bulk.ordered || call.transaction().isPresent())) {
        break;
      }
    }
    BsonDocument reply =
        cursors.start(call, new BsonString("admin.$cmd.bulkWrite"), bulk.results, batch);
    reply.putAll(bulk.totals);
    return reply;
  }

  private List<WriteRun> runs() {
    List<Namespace> namespaces =
        WriteStatements.in(fields, "nsInfo").stream()
            .map(
                each -> {
                  Members info = Members.of("'nsInfo'", each, "ns");
                  return Namespace.parse(info.value("ns").orElseThrow(() -> info.missing("ns")));
                })
            .toList();
    List<WriteRun> runs = new ArrayList<>();
    int index = 0;
    for (BsonDocument operation : WriteStatements.in(fields, "ops")) {
      String command = operation.isEmpty() ? "" : operation.getFirstKey();
      Members parts = partsOf(command, operation);
      Namespace namespace =
          namespaces.get(
              parts
                  .whole(command, 0, namespaces.size() - 1)
                  .orElseThrow(() -> parts.missing(command))
                  .intValue());
      WriteRun last = runs.isEmpty() ? null : runs.get(runs.size() - 1);
      // The reply to several updates or deletes has only their totals.
      if (last == null
          || !last.command().equals(command)
          || !last.namespace().equals(namespace)
          || operation.containsKey("sort")
          || (command.equals("update") && last.statements().get(0).asDocument().containsKey("sort"))
          || !(errorsOnly || command.equals("insert"))) {
        last = new WriteRun(command, namespace, index, new BsonArray());
        runs.add(last);
      }
      last.statements().add(statementOf(command, parts));
      index++;
    }
    return runs;
  }

  private static Members partsOf(String command, BsonDocument operation) {
    return switch (command) {
      case "insert" -> Members.of("an insert", operation, command, "document");
      case "update" ->
          Members.of(
              "an update",
              operation,
              command,
              "filter",
              "updateMods",
              "arrayFilters",
              "multi",
              "upsert",
              "hint",
              "collation",
              "sort",
              "constants");
      case "delete" ->
          Members.of("a delete", operation, command, "filter", "multi", "hint", "collation");
      default ->
          throw new CommandError(
              MongoCode.IDL_UNKNOWN_FIELD, "Each of 'ops' starts with insert, update or delete.");
    };
  }

  private static BsonDocument statementOf(String command, Members parts) {
    if (command.equals("insert")) {
      return parts.document("document").orElseThrow(() -> parts.missing("document"));
    }
    BsonDocument statement =
        new BsonDocument("q", parts.document("filter").orElseThrow(() -> parts.missing("filter")));
    parts.document("constants").ifPresent(constants -> statement.put("c", constants));
    Stream.of("arrayFilters", "upsert", "hint", "collation", "sort")
        .forEach(name -> parts.value(name).ifPresent(value -> statement.put(name, value)));
    boolean multi = parts.flag("multi", false);
    parts.flag("upsert", false);
    return command.equals("delete")
        ? statement.append("limit", new BsonInt32(multi ? 0 : 1))
        : statement
            .append("multi", BsonBoolean.valueOf(multi))
            .append("u", parts.value("updateMods").orElseThrow(() -> parts.missing("updateMods")));
  }

  private Supplier<BsonDocument> prepare(WriteRun run) {
    BsonDocument command =
        new BsonDocument(run.command(), new BsonString(run.namespace().collection()))
            .append(LISTS.get(run.command()), run.statements())
            .append("ordered", BsonBoolean.valueOf(ordered));
    if (!run.command().equals("insert")) {
      fields.value("let").ifPresent(let -> command.put("let", let));
    }
    return WriteCommands.prepare(call.part(run.first(), run.namespace().database(), command));
  }

  private void note(WriteRun run, BsonDocument reply) {
    BsonArray upserted = reply.getArray("upserted", new BsonArray());
    int count = reply.getNumber("n").intValue();
    Map<Integer, BsonDocument> errors = new HashMap<>();
    for (BsonValue error : reply.getArray("writeErrors", new BsonArray())) {
      errors.put(error.asDocument().getInt32("index").getValue(), error.asDocument());
    }
    add("nErrors", errors.size());
    add("nUpserted", upserted.size());
    add("nModified", reply.getNumber("nModified", new BsonInt32(0)).intValue());
    add(
        run.command().equals("insert")
            ? "nInserted"
            : run.command().equals("update") ? "nMatched" : "nDeleted",
        count - upserted.size());
    for (int index = 0; index < run.statements().size(); index++) {
      BsonDocument error = errors.get(index);
      if (error == null && errorsOnly) continue;
      BsonDocument result =
          new BsonDocument("ok", new BsonDouble(error == null ? 1 : 0))
              .append("idx", new BsonInt32(run.first() + index));
      if (error != null) result.putAll(error);
      result.remove("index");
      result.put(
          "n", new BsonInt32(error != null ? 0 : run.command().equals("insert") ? 1 : count));
      if (!errorsOnly && run.command().equals("update")) {
        result.put("nModified", reply.get("nModified"));
        upserted.forEach(
            each -> result.put("upserted", new BsonDocument("_id", each.asDocument().get("_id"))));
      }
      results.add(result);
      if (error != null && ordered) break;
    }
  }

  private void add(String total, int more) {
    totals.put(total, CommandCall.number(totals.getNumber(total).longValue() + more));
  }
}
