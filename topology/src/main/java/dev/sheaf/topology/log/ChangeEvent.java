package dev.sheaf.topology.log;

import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.RecordCodec.Versioned;
import org.bson.BsonValue;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * What happened to one document, as {@code <cluster>.changes} holds it.
 *
 * @param document the document after the change, or null for a delete
 * @param before the document before an update or a delete, or null at the first format level
 */
public record ChangeEvent(
    @BsonProperty("op") String op,
    @BsonProperty("id") BsonValue id,
    @BsonProperty("document") byte @Nullable [] document,
    @BsonProperty("before") byte @Nullable [] before)
    implements Versioned {
  public static ChangeEvent inserted(byte[] document) {
    return new ChangeEvent("insert", IdentityFields.idOf(document), document, null);
  }

  public static ChangeEvent updated(byte[] document, byte @Nullable [] before) {
    return new ChangeEvent("update", IdentityFields.idOf(document), document, before);
  }

  public static ChangeEvent deleted(byte[] document, boolean keepsIt) {
    return new ChangeEvent(
        "delete", IdentityFields.idOf(document), null, keepsIt ? document : null);
  }

  @Override
  public int level() {
    return before == null ? FormatLevel.FIRST : FormatLevel.SECOND;
  }
}
