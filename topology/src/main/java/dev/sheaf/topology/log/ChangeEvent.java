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
 * @param edited true for an update by operators or a pipeline, and null for one that replaced the
 *     document
 */
public record ChangeEvent(
    @BsonProperty("op") String op,
    @BsonProperty("id") BsonValue id,
    @BsonProperty("document") byte @Nullable [] document,
    @BsonProperty("before") byte @Nullable [] before,
    @BsonProperty("edited") @Nullable Boolean edited)
    implements Versioned {
  public static ChangeEvent inserted(byte[] document) {
    return new ChangeEvent("insert", IdentityFields.idOf(document), document, null, null);
  }

  public static ChangeEvent updated(byte[] document, byte @Nullable [] before) {
    return new ChangeEvent("update", IdentityFields.idOf(document), document, before, null);
  }

  public ChangeEvent asEdit() {
    return before == null || document == null
        ? this
        : new ChangeEvent(op, id, document, before, true);
  }

  public static ChangeEvent deleted(byte[] document, boolean keepsIt) {
    return new ChangeEvent(
        "delete", IdentityFields.idOf(document), null, keepsIt ? document : null, null);
  }

  @Override
  public int level() {
    return before == null ? FormatLevel.FIRST : FormatLevel.SECOND;
  }
}
