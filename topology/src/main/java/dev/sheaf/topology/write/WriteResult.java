package dev.sheaf.topology.write;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** What a write did. */
public sealed interface WriteResult {
  record InsertedDocuments(int inserted, BsonArray ids) implements WriteResult {}

  record Updated(long matched, long modified, @Nullable BsonValue upsertedId)
      implements WriteResult {}

  record Deleted(long deleted) implements WriteResult {}

  /** {@code document} is null if nothing matched, and for an upsert's old document. */
  record FoundAndModified(@Nullable BsonDocument document, @JsonIgnore WriteResult counts)
      implements WriteResult {}

  /**
   * @param ids of the documents that were inserted or upserted, each as its operation's {@code
   *     index} and its {@code _id}
   * @param appliedAfterError those of an ordered bulk that took effect although an earlier one
   *     failed, if any did
   */
  record BulkApplied(
      long inserted,
      long matched,
      long modified,
      long deleted,
      long upserted,
      BsonArray ids,
      List<BulkError> errors,
      Optional<List<Integer>> appliedAfterError)
      implements WriteResult {}

  record BulkError(int index, String code, String detail) {
    public Refusal asRefusal(String context) {
      return new Refusal(ErrorCode.named(code), context + detail);
    }
  }

  /** Of a transaction, in the order of its writes. */
  record Committed(List<WriteResult> results) implements WriteResult {}

  /**
   * A write that is durable and visible to reads.
   *
   * @param token lets a later read from a standby wait for this write
   * @param refused an insert's documents or a bulk's operations that failed, by their positions
   */
  record Acknowledged(WriteResult result, String token, SortedMap<Integer, Refusal> refused) {}
}
