package dev.sheaf.api.service;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Members;
import java.util.Optional;
import org.bson.BsonDocument;

/**
 * The administrative requests. An {@link Optional} component may be left out.
 *
 * <p>The definition of a collection, an index, a reshard or the balancer's settings is not among
 * them. It stays BSON, since the catalog stores it as that and decides it against its own state.
 */
public final class AdminRequests {
  private AdminRequests() {}

  /**
   * @param offsets the last offset to wait for in each partition, if not the topic's end
   * @param acceptSkipped how many offsets the caller knows to be gone before they were read
   */
  public record SyncRequest(
      Optional<BsonDocument> offsets, Optional<Long> acceptSkipped, Optional<Long> timeoutMs) {
    public SyncRequest {
      acceptSkipped.ifPresent(count -> checkRange("acceptSkipped", count, 0, Long.MAX_VALUE));
      timeoutMs.ifPresent(AdminRequests::checkTimeout);
    }
  }

  public record IndexChangeRequest(Optional<Boolean> hidden, Optional<Long> expireAfterSeconds) {
    public IndexChangeRequest {
      if (hidden.isEmpty() && expireAfterSeconds.isEmpty()) {
        throw new Refusal(
            ErrorCode.MISSING_FIELD, "Give 'hidden' or 'expireAfterSeconds' to change an index.");
      }
    }
  }

  public record AnalyzeRequest(BsonDocument shardKey, Optional<Long> timeoutMs) {
    public AnalyzeRequest {
      timeoutMs.ifPresent(AdminRequests::checkTimeout);
    }
  }

  public record SplitChunkRequest(BsonDocument at) {}

  public record MergeChunksRequest(BsonDocument min, BsonDocument max) {}

  /** Names the chunk by a user's {@code key} that lies in it, or by its lower bound {@code min}. */
  public record MoveChunkRequest(Optional<BsonDocument> key, Optional<BsonDocument> min, long to) {
    public MoveChunkRequest {
      checkRange("to", to, 0, Integer.MAX_VALUE);
      if (key.isPresent() == min.isPresent()) {
        throw new Refusal(
            ErrorCode.MISSING_FIELD,
            "Name the chunk to move by either 'key', which lies in it, or 'min', as the list of chunks has it.");
      }
    }
  }

  public record MovePrimaryRequest(long to) {
    public MovePrimaryRequest {
      checkRange("to", to, 0, Integer.MAX_VALUE);
    }
  }

  /** {@code count} is the number of shards that the cluster is to have. */
  public record AddShardsRequest(long count) {
    public AddShardsRequest {
      checkRange("count", count, 1, Integer.MAX_VALUE);
    }
  }

  /** {@code offset} is where the shard is parked, so that a repeated request skips nothing more. */
  public record SkipCommandRequest(long offset) {
    public SkipCommandRequest {
      checkRange("offset", offset, 0, Long.MAX_VALUE);
    }
  }

  private static void checkTimeout(long millis) {
    checkRange("timeoutMs", millis, 1, Deadline.MAX_MILLIS);
  }

  private static void checkRange(String field, long value, long min, long max) {
    if (value >= min && value <= max) return;
    throw new Refusal(
        ErrorCode.WRONG_TYPE,
        "'%s' must be %s, but it is %d.".formatted(field, Members.wholeNumber(min, max), value));
  }
}
