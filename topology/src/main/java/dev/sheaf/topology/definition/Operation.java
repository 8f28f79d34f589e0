package dev.sheaf.topology.definition;

import dev.sheaf.engine.Refusal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/**
 * An index build, which the catalog follows to its end whichever instances come and go.
 *
 * @param progress each shard's, from 0 to 1
 * @param refusal why it failed or was cancelled
 */
public record Operation(
    String id,
    String collection,
    String index,
    String state,
    List<Double> progress,
    @Nullable BsonDocument refusal) {
  public static final String RUNNING = "running";
  public static final String DONE = "done";
  public static final String FAILED = "failed";
  public static final String CANCELLED = "cancelled";

  public static Operation start(String id, String collection, String index, int shards) {
    return new Operation(id, collection, index, RUNNING, Collections.nCopies(shards, 0.0), null);
  }

  public static Refusal notFound() {
    return new Refusal(
        Refusal.Kind.NOT_FOUND,
        "operation_not_found",
        "There is no operation with that id. One is forgotten 7 days after it ends.");
  }

  public boolean isRunning() {
    return state.equals(RUNNING);
  }

  public boolean isThrough() {
    return progress.stream().allMatch(share -> share >= 1);
  }

  public Operation withProgress(int shard, double share) {
    List<Double> shares = new ArrayList<>(progress);
    shares.set(shard, share);
    return new Operation(id, collection, index, state, shares, refusal);
  }

  public Operation done() {
    return new Operation(
        id, collection, index, DONE, Collections.nCopies(progress.size(), 1.0), null);
  }

  public Operation failed(Refusal cause) {
    return new Operation(id, collection, index, FAILED, progress, cause.toBson());
  }

  public Operation cancelled(String reason) {
    Refusal cause =
        Refusal.conflict("operation_cancelled", "The index was not built: %s.".formatted(reason));
    return new Operation(id, collection, index, CANCELLED, progress, cause.toBson());
  }

  public BsonDocument describe() {
    double share = progress.stream().mapToDouble(Double::doubleValue).average().orElseThrow();
    BsonDocument description =
        new BsonDocument("operation", new BsonString(id))
            .append("kind", new BsonString("index build"))
            .append("collection", new BsonString(collection))
            .append("index", new BsonString(index))
            .append("state", new BsonString(state))
            .append("progress", new BsonDouble(Math.floor(share * 1000) / 1000));
    if (refusal != null) {
      Refusal cause = Refusal.fromBson(refusal);
      description.put(
          "error",
          new BsonDocument("code", new BsonString(cause.code()))
              .append("detail", new BsonString(cause.detail())));
    }
    return description;
  }
}
