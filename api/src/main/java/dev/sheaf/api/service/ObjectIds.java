package dev.sheaf.api.service;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.update.Update;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.write.WriteRequest;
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
      if (IdentityFields.hasId(made)) return request;
      BsonDocument inserted = new RawBsonDocument(IdentityFields.withId(made, new BsonObjectId()));
      return new WriteRequest.UpdateRequest(
          request.filter(),
          request.update(),
          request.arrayFilters(),
          request.multi(),
          true,
          request.hint(),
          request.context(),
          inserted);
    } catch (Refusal noDocument) {
      // If it comes to an insert, the shard refuses in the same way.
      return request;
    }
  }

  static Update parse(WriteRequest.UpdateRequest request, long now) {
    Deadline deadline = Deadlines.standard();
    Variables variables = request.context().at(now).variables(deadline);
    Collation collation = request.context().collation();
    BsonValue update =
        request.update() instanceof BsonArray stages
            ? variables.inPipeline(stages)
            : request.update();
    return Update.parse(
        update,
        Filter.parse(variables.inFilter(request.filter()), collation),
        request.arrayFilters(),
        collation,
        deadline);
  }
}
