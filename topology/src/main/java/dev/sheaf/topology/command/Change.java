package dev.sheaf.topology.command;

import static java.util.Objects.requireNonNull;

import dev.sheaf.topology.definition.Fields;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * What happened to one document, as {@code <cluster>.changes} holds it.
 *
 * @param document as it is afterwards, and null for a delete
 */
public record Change(String op, BsonValue id, byte @Nullable [] document) {
  /** Null is no document. */
  public static Change between(byte @Nullable [] old, byte @Nullable [] now) {
    if (now == null) return new Change("delete", Fields.idOf(requireNonNull(old)), null);
    return new Change(old == null ? "insert" : "update", Fields.idOf(now), now);
  }

  public BsonDocument describe() {
    return new BsonDocument("op", new BsonString(op))
        .append("id", id)
        .append("document", document == null ? BsonNull.VALUE : new RawBsonDocument(document));
  }
}
