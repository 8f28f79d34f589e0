package dev.sheaf.topology.log;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.metadata.RecordCodec;
import java.util.Objects;
import org.bson.BsonDocument;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * The result of the command at an offset of a shard's log: an answer, a refusal or a fault.
 *
 * @param fault what went wrong, if the command met a bug
 */
public record Outcome(
    @BsonProperty("offset") long offset,
    @BsonProperty("answer") byte @Nullable [] answer,
    @BsonProperty("refusal") @Nullable BsonDocument refusal,
    @BsonProperty("fault") @Nullable String fault) {

  private static final BsonDocument DEFERRAL = deferral().toBson();

  /**
   * The refusal that a shard throws when it cannot take a command yet, so that the sender retries.
   */
  public static Refusal deferral() {
    return new Refusal(ErrorCode.SHARD_BUSY, "The shard cannot take the write yet.");
  }

  /** Whether the command did nothing, and may be sent again under the same id. */
  public boolean isDeferred() {
    return DEFERRAL.equals(refusal);
  }

  /** The same without its answer, which may quote documents. */
  public Outcome erased() {
    return isDeferred()
        ? this
        : new Outcome(
            offset,
            null,
            new Refusal(
                    ErrorCode.OUTCOME_ERASED,
                    "This write was carried out before, and is not repeated. Its answer is no longer kept, because of --purge-within.")
                .toBson(),
            null);
  }

  /** Throws unless the command was carried out. */
  public void check() {
    if (refusal != null) throw Refusal.fromBson(refusal);
    if (fault != null) throw new IllegalStateException("A shard failed on this command: " + fault);
  }

  public <T> T answerAs(Class<T> type) {
    check();
    return RecordCodec.decode(Objects.requireNonNull(answer), type);
  }

  /** What the sender of a command learns when an operator skips it. */
  public static Refusal skipped() {
    return new Refusal(
        ErrorCode.COMMAND_SKIPPED,
        "A shard failed on this, and an operator skipped what was left of it.");
  }
}
