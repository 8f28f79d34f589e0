package dev.sheaf.api.wire.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.api.service.ObjectIds;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.json.ParsedDocument;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.write.WriteRequest;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonObjectId;
import org.bson.BsonValue;
import org.bson.types.ObjectId;

/** Turns the statements of a write command into Sheaf's requests. */
final class WriteStatements {
  private static final int OBJECT_ID_BYTES = 12;

  private WriteStatements() {}

  static List<BsonDocument> in(Members fields, String name) {
    BsonArray given = fields.array(name).orElseThrow(() -> fields.missing(name));
    if (given.isEmpty() || given.size() > WriteRequest.BulkRequest.MAX_OPERATIONS) {
      throw new CommandError(
          MongoCode.INVALID_LENGTH,
          "'%s' must have from 1 to %d items."
              .formatted(name, WriteRequest.BulkRequest.MAX_OPERATIONS));
    }
    if (!given.stream().allMatch(BsonValue::isDocument)) {
      throw fields.wrongType(name, "an array of objects");
    }
    return given.stream().map(BsonValue::asDocument).toList();
  }

  static List<WriteRequest> inserts(CommandCall call, Members fields) {
    List<BsonDocument> given = in(fields, "documents");
    List<WriteRequest> writes = new ArrayList<>();
    for (BsonDocument document : given) {
      byte[] bson = Documents.bytesOf(document);
      writes.add(
          new WriteRequest.InsertRequest(
              List.of(
                  new ParsedDocument.Valid(
                      IdentityFields.hasId(bson)
                          ? bson
                          : IdentityFields.withId(bson, newId(call, writes.size()))))));
    }
    return writes;
  }

  /** Drivers make ids themselves. If a retryable insert has none, each try must make the same. */
  private static BsonValue newId(CommandCall call, int index) {
    return call.statement()
        .map(
            id -> {
              UUID drawn = UUID.nameUUIDFromBytes((id + "/" + index).getBytes(UTF_8));
              return new BsonObjectId(
                  new ObjectId(
                      ByteBuffer.allocate(OBJECT_ID_BYTES)
                          .putLong(drawn.getMostSignificantBits())
                          .putInt((int) drawn.getLeastSignificantBits())
                          .array()));
            })
        .orElseGet(BsonObjectId::new);
  }

  static WriteRequest.DeleteRequest deleteOf(
      Members one, BsonDocument filter, boolean multi, Members command) {
    return new WriteRequest.DeleteRequest(
        filter, multi, Hint.of(one.value("hint").orElse(null)), contextOf(one, command));
  }

  static WriteRequest.UpdateRequest updateOf(
      Members one, BsonDocument filter, BsonValue update, Members command) {
    if (!update.isDocument() && !update.isArray()) {
      throw new CommandError(
          MongoCode.FAILED_TO_PARSE,
          "An update is an object or a pipeline, but got %s.".formatted(Excerpt.of(update)));
    }
    if (!update.isArray() && one.value("c").isPresent()) {
      throw one.wrongType("c", "left out, unless the update is a pipeline").because(Flaw.CONFLICT);
    }
    return ObjectIds.forUpsert(
        new WriteRequest.UpdateRequest(
            filter,
            update,
            one.array("arrayFilters").orElseGet(BsonArray::new),
            one.flag("multi", false),
            CommandCall.isOn(one, "upsert", false),
            Hint.of(one.value("hint").orElse(null)),
            contextOf(one, command)));
  }

  private static QueryContext contextOf(Members one, Members command) {
    BsonDocument variables = Documents.shallowCopy(CommandCall.orEmpty(command, "let"));
    CommandCall.orEmpty(one, "c")
        .forEach((name, value) -> variables.put(name, new BsonDocument("$literal", value)));
    return new QueryContext(Collation.parse(one.value("collation").orElse(null)), variables, 0);
  }
}
