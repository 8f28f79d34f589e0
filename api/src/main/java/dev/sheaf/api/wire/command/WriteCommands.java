package dev.sheaf.api.wire.command;

import dev.sheaf.api.access.Role;
import dev.sheaf.api.service.OpenTransaction;
import dev.sheaf.api.service.WriteService;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.write.WriteRequest;
import dev.sheaf.topology.write.WriteResult;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonValue;

/** Inserts, updates and deletes. A collection is made by its first insert or upsert. */
final class WriteCommands {
  private static final Set<Refusal.Kind> OF_ONE_WRITE =
      Set.of(Refusal.Kind.BAD_REQUEST, Refusal.Kind.CONFLICT, Refusal.Kind.TOO_LARGE);

  private final CommandCall call;
  private final Namespace namespace;
  private final SortedMap<Integer, Refusal> errors = new TreeMap<>();
  private final BsonArray upserted = new BsonArray();

  /** The sort that picks the document of a lone update. */
  private BsonDocument order = new BsonDocument();

  private long count;
  private long modified;
  private List<Integer> late = List.of();

  private WriteCommands(CommandCall call) {
    this.call = call;
    this.namespace = call.namespace().forWriting();
  }

  static void register(Commands commands) {
    commands.add("insert update delete", Role.WRITE, call -> prepare(call).get());
    commands.add(
        "findAndModify findandmodify", Role.WRITE, call -> new WriteCommands(call).findAndModify());
  }

  /** Reads an insert, an update or a delete, and gives what carries it out. */
  static Supplier<BsonDocument> prepare(CommandCall call) {
    WriteCommands command = new WriteCommands(call);
    return switch (call.name()) {
      case "insert" -> command.insert();
      case "update" -> command.update();
      default -> command.delete();
    };
  }

  private Supplier<BsonDocument> insert() {
    Members fields =
        call.fields("documents", "ordered", "bypassDocumentValidation", "bypassEmptyTsReplacement");
    List<WriteRequest> writes = WriteStatements.inserts(call, fields);
    return () -> carryOut(writes, fields);
  }

  private Supplier<BsonDocument> update() {
    Members fields =
        call.fields(
            "updates", "ordered", "let", "bypassDocumentValidation", "bypassEmptyTsReplacement");
    List<WriteRequest> writes = new ArrayList<>();
    List<BsonDocument> statements = WriteStatements.in(fields, "updates");
    for (BsonDocument statement : statements) {
      Members one =
          Members.of(
              "an update",
              statement,
              "q",
              "u",
              "c",
              "multi",
              "upsert",
              "arrayFilters",
              "hint",
              "collation",
              "sort");
      writes.add(
          WriteStatements.updateOf(
              one,
              one.document("q").orElseThrow(() -> one.missing("q")),
              one.value("u").orElseThrow(() -> one.missing("u")),
              fields));
      order = CommandCall.orEmpty(one, "sort");
      if (order.isEmpty()) continue;
      if (one.flag("multi", false)) {
        throw new CommandError(
            MongoCode.FAILED_TO_PARSE, "'sort' is for an update of one document.");
      }
      if (statements.size() > 1) {
        throw CommandError.unsupported("'sort' in a batch of updates. Send that update by itself");
      }
    }
    return () -> carryOut(writes, fields).append("nModified", CommandCall.number(modified));
  }

  private Supplier<BsonDocument> delete() {
    Members fields = call.fields("deletes", "ordered", "let");
    List<WriteRequest> writes =
        WriteStatements.in(fields, "deletes").stream()
            .<WriteRequest>map(
                statement -> {
                  Members one =
                      Members.of("a delete", statement, "q", "limit", "hint", "collation");
                  return WriteStatements.deleteOf(
                      one,
                      one.document("q").orElseThrow(() -> one.missing("q")),
                      one.whole("limit", 0, 1).orElseThrow(() -> one.missing("limit")) == 0,
                      fields);
                })
            .toList();
    return () -> carryOut(writes, fields);
  }

  private BsonDocument carryOut(List<WriteRequest> writes, Members fields) {
    boolean ordered = fields.flag("ordered", true);
    call.checkValidated(fields, List.of(namespace.name()));
    call.transaction()
        .ifPresentOrElse(
            open -> buffer(open, writes),
            () -> {
              if (creating(writes, () -> send(writes, ordered)).isEmpty()) check(writes, ordered);
            });
    BsonDocument reply = new BsonDocument("n", CommandCall.number(count));
    if (!upserted.isEmpty()) reply.put("upserted", upserted);
    if (errors.isEmpty()) return reply;
    BsonArray listed = new BsonArray();
    errors.forEach(
        (index, refusal) ->
            listed.add(CommandError.of(refusal, namespace.text().getValue()).asWriteError(index)));
    if (!late.isEmpty()) {
      listed
          .get(0)
          .asDocument()
          .put(
              "errInfo",
              new BsonDocument(
                  "appliedAfterError", new BsonArray(late.stream().map(BsonInt32::new).toList())));
    }
    return reply.append("writeErrors", listed);
  }

  /**
   * Runs the work again once a missing collection has been made, unless none of the writes could
   * add a document.
   */
  private <T> Optional<T> creating(List<WriteRequest> writes, Supplier<T> work) {
    return CommandCall.unlessMissing(
        () -> Optional.of(work.get()),
        () -> {
          if (writes.stream()
              .noneMatch(
                  write ->
                      write instanceof WriteRequest.InsertRequest
                          || (write instanceof WriteRequest.UpdateRequest update
                              && update.upsert()))) {
            return Optional.empty();
          }
          call.services().collections().ensure(call.caller(), namespace.name());
          return Optional.of(work.get());
        });
  }

  private WriteResult send(List<WriteRequest> writes, boolean ordered) {
    WriteService service = call.services().writes();
    WriteRequest first = writes.get(0);
    WriteResult.Acknowledged done;
    if (first instanceof WriteRequest.InsertRequest && (writes.size() == 1 || !ordered)) {
      done =
          service.insert(
              call.caller(),
              namespace.name(),
              new WriteRequest.InsertRequest(
                  writes.stream()
                      .flatMap(write -> ((WriteRequest.InsertRequest) write).documents().stream())
                      .toList()),
              call.key());
    } else if (writes.size() > 1) {
      done =
          service.bulk(
              call.caller(),
              namespace.name(),
              new WriteRequest.BulkRequest(
                  writes.stream()
                      .map(
                          write -> new WriteRequest.TransactionWrite(namespace.name(), write, null))
                      .toList(),
                  ordered),
              call.key());
    } else {
      try {
        done = sendAlone(first);
      } catch (Refusal refusal) {
        if (!OF_ONE_WRITE.contains(refusal.kind())) throw refusal;
        // A write of many documents keeps the steps that it took before the refusal.
        BsonDocument facts = refusal.members();
        BsonInt64 none = new BsonInt64(0);
        done =
            new WriteResult.Acknowledged(
                new WriteResult.Updated(
                    facts.getInt64("matched", facts.getInt64("deleted", none)).getValue(),
                    facts.getInt64("modified", none).getValue(),
                    null),
                "",
                new TreeMap<>(Map.of(0, refusal)));
      }
    }
    errors.putAll(done.refused());
    add(0, done.result());
    return done.result();
  }

  private WriteResult.Acknowledged sendAlone(WriteRequest write) {
    WriteService service = call.services().writes();
    if (!order.isEmpty()) {
      return service.findAndModify(call.caller(), namespace.name(), inOrder(write), call.key());
    }
    return write instanceof WriteRequest.UpdateRequest update
        ? service.update(call.caller(), namespace.name(), update, call.key())
        : service.delete(
            call.caller(), namespace.name(), (WriteRequest.DeleteRequest) write, call.key());
  }

  private WriteRequest.FindAndModifyRequest inOrder(WriteRequest write) {
    return new WriteRequest.FindAndModifyRequest(write, order, new BsonDocument(), false);
  }

  private void buffer(OpenTransaction open, List<WriteRequest> writes) {
    oneByOne(
        writes,
        true,
        (write, index) -> {
          if (write instanceof WriteRequest.InsertRequest insert) {
            open.insert(call.caller(), namespace.name(), insert.documents().get(0).bson());
            count++;
          } else {
            add(index, open.modify(call.caller(), namespace.name(), inOrder(write)));
          }
        });
  }

  /** A collection that does not exist has no matches, but a malformed write is still an error. */
  private void check(List<WriteRequest> writes, boolean ordered) {
    oneByOne(
        writes,
        ordered,
        (write, index) -> call.services().given().check(call.caller(), inOrder(write)));
  }

  private void oneByOne(
      List<WriteRequest> writes, boolean ordered, ObjIntConsumer<WriteRequest> work) {
    for (int index = 0; index < writes.size() && (errors.isEmpty() || !ordered); index++) {
      try {
        work.accept(writes.get(index), index);
      } catch (Refusal refusal) {
        if (!OF_ONE_WRITE.contains(refusal.kind())) throw refusal;
        errors.put(index, refusal);
      }
    }
  }

  private void add(int index, WriteResult result) {
    if (result instanceof WriteResult.InsertedDocuments inserted) {
      count += inserted.inserted();
    } else if (result instanceof WriteResult.FoundAndModified found) {
      add(index, found.counts());
    } else if (result instanceof WriteResult.Deleted deleted) {
      count += deleted.deleted();
    } else if (result instanceof WriteResult.Updated updated) {
      count += updated.matched() + (updated.upsertedId() == null ? 0 : 1);
      modified += updated.modified();
      if (updated.upsertedId() != null) {
        upserted.add(
            new BsonDocument("index", new BsonInt32(index)).append("_id", updated.upsertedId()));
      }
    } else if (result instanceof WriteResult.BulkApplied bulk) {
      count += bulk.inserted() + bulk.matched() + bulk.upserted() + bulk.deleted();
      modified += bulk.modified();
      if (bulk.upserted() > 0) upserted.addAll(bulk.ids());
      late = bulk.appliedAfterError().orElse(List.of());
    }
  }

  private BsonDocument findAndModify() {
    Members fields =
        call.fields(
            "query",
            "sort",
            "update",
            "remove",
            "new",
            "upsert",
            "fields",
            "arrayFilters",
            "hint",
            "collation",
            "let",
            "bypassDocumentValidation",
            "bypassEmptyTsReplacement");
    call.checkValidated(fields, List.of(namespace.name()));
    boolean removes = CommandCall.isOn(fields, "remove", false);
    boolean returnsNew = CommandCall.isOn(fields, "new", false);
    if (removes == fields.value("update").isPresent()
        || (removes
            && (returnsNew
                || CommandCall.isOn(fields, "upsert", false)
                || fields.value("arrayFilters").isPresent()))) {
      throw new CommandError(
          MongoCode.FAILED_TO_PARSE,
          "Give either 'update', or 'remove' without 'new', 'upsert' and 'arrayFilters'.");
    }
    BsonDocument filter = CommandCall.orEmpty(fields, "query");
    WriteRequest change =
        removes
            ? WriteStatements.deleteOf(fields, filter, false, fields)
            : WriteStatements.updateOf(
                fields, filter, fields.value("update").orElseThrow(), fields);
    var request =
        new WriteRequest.FindAndModifyRequest(
            change,
            CommandCall.orEmpty(fields, "sort"),
            CommandCall.orEmpty(fields, "fields"),
            returnsNew);
    Optional<WriteResult.FoundAndModified> done =
        call.transaction()
            .map(open -> open.modify(call.caller(), namespace.name(), request))
            .or(
                () ->
                    creating(
                        List.of(change),
                        () ->
                            (WriteResult.FoundAndModified)
                                call.services()
                                    .writes()
                                    .findAndModify(
                                        call.caller(), namespace.name(), request, call.key())
                                    .result()));
    done.ifPresentOrElse(
        found -> add(0, found), () -> call.services().given().check(call.caller(), request));
    BsonDocument outcome = new BsonDocument("n", CommandCall.number(count));
    if (!removes) {
      outcome.put("updatedExisting", BsonBoolean.valueOf(count > 0 && upserted.isEmpty()));
    }
    upserted.forEach(each -> outcome.put("upserted", each.asDocument().get("_id")));
    return new BsonDocument("lastErrorObject", outcome)
        .append(
            "value",
            done.<BsonValue>map(WriteResult.FoundAndModified::document).orElse(BsonNull.VALUE));
  }
}
