package dev.sheaf.topology.write;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.json.ParsedDocument;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.topology.log.WriteCommand.Transact;
import java.util.List;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** What a client asks to change in one collection. */
public sealed interface WriteRequest {
  /** A document that could not be read keeps its place, so that errors name the right positions. */
  record InsertRequest(List<ParsedDocument> documents) implements WriteRequest {}

  /**
   * @param update an object of operators, a replacement or a pipeline
   * @param inserted what an upsert inserts, if not what the filter and the update make
   */
  record UpdateRequest(
      BsonDocument filter,
      BsonValue update,
      BsonArray arrayFilters,
      boolean multi,
      boolean upsert,
      Hint hint,
      QueryContext context,
      @Nullable BsonDocument inserted)
      implements WriteRequest {
    public UpdateRequest(
        BsonDocument filter,
        BsonValue update,
        BsonArray arrayFilters,
        boolean multi,
        boolean upsert,
        Hint hint,
        QueryContext context) {
      this(filter, update, arrayFilters, multi, upsert, hint, context, null);
    }
  }

  record DeleteRequest(BsonDocument filter, boolean multi, Hint hint, QueryContext context)
      implements WriteRequest {}

  /**
   * {@code change} is an update or a delete of one document. An empty sort or projection is the
   * same as none.
   */
  record FindAndModifyRequest(
      WriteRequest change, BsonDocument sort, BsonDocument projection, boolean returnsNew) {}

  /**
   * Writes to one collection, each of which stands alone. If they are {@code ordered}, the first
   * that fails ends them.
   */
  record BulkRequest(List<TransactionWrite> operations, boolean ordered) {
    public static final int MAX_OPERATIONS = 100_000;
  }

  /** One write of a transaction, which fails unless it matches {@code expectMatched} documents. */
  record TransactionWrite(String collection, WriteRequest request, @Nullable Long expectMatched) {

    public TransactionWrite {
      if (request instanceof InsertRequest && expectMatched != null) {
        throw new Refusal(
            ErrorCode.INVALID_TRANSACTION, "An insert matches nothing. Leave out 'expectMatched'.");
      }
    }

    /** Runs work for the write at this index. A refusal then names the index. */
    public static <T> T at(int index, Supplier<T> work) {
      try {
        return work.get();
      } catch (Refusal refusal) {
        throw Transact.refusalAt(index, refusal);
      }
    }

    /** Refuses more writes, or more documents in an insert, than a transaction may have. */
    public static void checkCount(int count) {
      if (count > Transact.MAX_DOCUMENTS) throw Transact.tooManyDocuments();
    }
  }
}
