package dev.sheaf.topology.command;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.definition.Records;
import java.util.Objects;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * What came of the command at an offset of a shard's log.
 *
 * @param fault what went wrong, if the command met a bug
 */
public record Outcome(
    long offset, byte @Nullable [] answer, @Nullable BsonDocument refusal, @Nullable String fault) {

  /** Throws unless the command was carried out. */
  public void check() {
    if (refusal != null) throw Refusal.fromBson(refusal);
    if (fault != null) throw new IllegalStateException("A shard failed on this command: " + fault);
  }

  public <T> T answerAs(Class<T> type) {
    check();
    return Records.decode(Objects.requireNonNull(answer), type);
  }
}
