package dev.sheaf.api.http.route;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.json.ParsedDocument;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.write.WriteRequest;
import dev.sheaf.topology.write.WriteRequest.BulkRequest;
import dev.sheaf.topology.write.WriteRequest.DeleteRequest;
import dev.sheaf.topology.write.WriteRequest.FindAndModifyRequest;
import dev.sheaf.topology.write.WriteRequest.InsertRequest;
import dev.sheaf.topology.write.WriteRequest.TransactionWrite;
import dev.sheaf.topology.write.WriteRequest.UpdateRequest;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Reads the bodies of the write routes. */
final class WriteRequests {
  private static final List<String> KINDS = List.of("insert", "update", "delete");

  private WriteRequests() {}

  static UpdateRequest update(BsonValue body) {
    return updateOf(
        Members.of(
            "an update request",
            body,
            "filter",
            "update",
            "multi",
            "upsert",
            "arrayFilters",
            "hint",
            "collation",
            "let"));
  }

  static DeleteRequest delete(BsonValue body) {
    return deleteOf(
        Members.of("a delete request", body, "filter", "multi", "hint", "collation", "let"));
  }

  static FindAndModifyRequest findAndModify(BsonDocument body) {
    Members fields =
        Members.of(
            "a findAndModify request",
            body,
            "filter",
            "sort",
            "update",
            "remove",
            "upsert",
            "new",
            "projection",
            "arrayFilters",
            "hint",
            "collation",
            "let");
    boolean removes = fields.flag("remove", false);
    boolean returnsNew = fields.flag("new", false);
    if (removes
        && (returnsNew
            || fields.flag("upsert", false)
            || fields.value("update").isPresent()
            || fields.value("arrayFilters").isPresent())) {
      throw new Refusal(
          ErrorCode.INVALID_UPDATE,
          "'remove' deletes the document and returns it as it was. Leave out 'update', 'upsert', 'new' and 'arrayFilters'.");
    }
    return new FindAndModifyRequest(
        removes ? deleteOf(fields) : updateOf(fields),
        fields.document("sort").orElseGet(BsonDocument::new),
        fields.document("projection").orElseGet(BsonDocument::new),
        returnsNew);
  }

  static BulkRequest bulk(String collection, BsonDocument body) {
    Members fields = Members.of("a bulk request", body, "operations", "ordered");
    BsonArray operations =
        fields.array("operations").orElseThrow(() -> fields.missing("operations"));
    if (operations.size() > BulkRequest.MAX_OPERATIONS) {
      throw new Refusal(
          ErrorCode.TOO_MANY_DOCUMENTS,
          "A bulk takes at most %d operations. Send it in parts."
              .formatted(BulkRequest.MAX_OPERATIONS));
    }
    List<TransactionWrite> writes = new ArrayList<>();
    for (BsonValue operation : operations) {
      writes.add(
          TransactionWrite.at(
              writes.size(),
              () ->
                  new TransactionWrite(
                      collection,
                      requestOf(
                          Members.of("an operation", operation, "insert", "update", "delete")),
                      null)));
    }
    return new BulkRequest(writes, fields.flag("ordered", true));
  }

  static List<TransactionWrite> transaction(BsonDocument body) {
    Members fields = Members.of("a transaction", body, "operations");
    BsonArray operations =
        fields.array("operations").orElseThrow(() -> fields.missing("operations"));
    TransactionWrite.checkCount(operations.size());
    List<TransactionWrite> steps = new ArrayList<>();
    for (BsonValue operation : operations) {
      steps.add(TransactionWrite.at(steps.size(), () -> stepOf(operation)));
    }
    return steps;
  }

  private static UpdateRequest updateOf(Members fields) {
    BsonValue update = fields.value("update").orElseThrow(() -> fields.missing("update"));
    return new UpdateRequest(
        filterOf(fields),
        update,
        fields.array("arrayFilters").orElseGet(BsonArray::new),
        fields.flag("multi", false),
        fields.flag("upsert", false),
        hintOf(fields),
        contextOf(fields));
  }

  private static DeleteRequest deleteOf(Members fields) {
    return new DeleteRequest(
        filterOf(fields), fields.flag("multi", false), hintOf(fields), contextOf(fields));
  }

  private static Hint hintOf(Members fields) {
    return Hint.of(fields.value("hint").orElse(null));
  }

  /** The write gets its time later, since a retry must have the first try's. */
  private static QueryContext contextOf(Members fields) {
    return QueryContext.of(fields, 0);
  }

  private static BsonDocument filterOf(Members fields) {
    return fields.document("filter").orElseThrow(() -> fields.missing("filter"));
  }

  private static TransactionWrite stepOf(BsonValue operation) {
    Members fields =
        Members.of(
            "an operation", operation, "collection", "insert", "update", "delete", "expectMatched");
    WriteRequest request = requestOf(fields);
    return new TransactionWrite(
        fields.string("collection").orElseThrow(() -> fields.missing("collection")),
        request,
        fields.whole("expectMatched", 0, Long.MAX_VALUE).orElse(null));
  }

  private static WriteRequest requestOf(Members operation) {
    List<String> kinds = KINDS.stream().filter(kind -> operation.value(kind).isPresent()).toList();
    if (kinds.size() != 1) throw invalid("Give it exactly one of 'insert', 'update' and 'delete'.");
    BsonValue body = operation.value(kinds.get(0)).orElseThrow();
    return switch (kinds.get(0)) {
      case "update" -> update(body);
      case "delete" -> delete(body);
      default -> insertOf(body);
    };
  }

  private static InsertRequest insertOf(BsonValue insert) {
    List<BsonValue> given = insert.isArray() ? insert.asArray() : List.of(insert);
    TransactionWrite.checkCount(given.size());
    if (given.isEmpty() || !given.stream().allMatch(BsonValue::isDocument)) {
      throw invalid("'insert' takes a document, or an array of one or more.");
    }
    return new InsertRequest(
        given.stream()
            .<ParsedDocument>map(
                each -> new ParsedDocument.Valid(Documents.bytesOf(each.asDocument())))
            .toList());
  }

  private static Refusal invalid(String detail) {
    return new Refusal(ErrorCode.INVALID_TRANSACTION, detail);
  }
}
