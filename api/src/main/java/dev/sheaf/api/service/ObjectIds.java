package dev.sheaf.api.service;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.update.Update;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.write.WriteRequest;
import dev.sheaf.topology.write.WriteRequest.TransactionWrite;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonObjectId;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/**
 * Gives new documents an ObjectId, as MongoDB does, in place of the number that Sheaf would
 * generate.
 */
public final class ObjectIds {
  private ObjectIds() {}

  /**
   * An upsert whose new document would have no id gets this one. Any other request stays as it is.
   */
  public static WriteRequest.UpdateRequest forUpsert(WriteRequest.UpdateRequest request) {
    if (!request.upsert()) return request;
    try {
      long now = System.currentTimeMillis();
      byte[] made = parse(request, now).upsert(now);
      return IdentityFields.hasId(made) ? request : inserting(request, made);
    } catch (Refusal noDocument) {
      // If it comes to an insert, the shard refuses in the same way.
      return request;
    }
  }

  /** The same for a write of {@code $out} or {@code $merge}. */
  static TransactionWrite forOutput(TransactionWrite write) {
    if (write.request() instanceof WriteRequest.InsertRequest insert) {
      return PipelineOutput.insertOf(
          write.collection(), identified(insert.documents().get(0).bson()));
    }
    return write.request() instanceof WriteRequest.UpdateRequest update && update.inserted() != null
        ? new TransactionWrite(
            write.collection(),
            inserting(update, Documents.bytesOf(update.inserted())),
            write.expectMatched())
        : write;
  }

  private static WriteRequest.UpdateRequest inserting(
      WriteRequest.UpdateRequest upsert, byte[] document) {
    return new WriteRequest.UpdateRequest(
        upsert.filter(),
        upsert.update(),
        upsert.arrayFilters(),
        upsert.multi(),
        true,
        upsert.hint(),
        upsert.context(),
        identified(document));
  }

  private static BsonDocument identified(byte[] document) {
    return new RawBsonDocument(
        IdentityFields.hasId(document)
            ? document
            : IdentityFields.withId(document, new BsonObjectId()));
  }

  static Update parse(WriteRequest.UpdateRequest request, long now) {
    Deadline deadline = Deadlines.standard();
    Variables variables = request.context().at(now).variables(deadline);
    Collation collation = request.context().collation();
    BsonValue update =
        request.update() instanceof BsonArray stages
            ? variables.inPipeline(stages)
            : request.update();
    Update parsed =
        Update.parse(
            update,
            Filter.parse(variables.inFilter(request.filter()), collation),
            request.arrayFilters(),
            collation,
            deadline);
    parsed.checkFor(request.multi());
    return parsed;
  }
}
