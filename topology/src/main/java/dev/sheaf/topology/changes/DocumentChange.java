package dev.sheaf.topology.changes;

import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.log.ChangeEvent;
import dev.sheaf.topology.metadata.IdentityFields;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * What happened to one document, as a listener gets it.
 *
 * @param shardKey the document's values of the shard key's fields. Null for a delete that 0.1.0
 *     logged.
 * @param document the document after the change, or null for a delete
 * @param before the document before the change, or null for an insert and for what 0.1.0 logged
 */
public record DocumentChange(
    String op,
    BsonValue id,
    long time,
    @Nullable BsonDocument shardKey,
    @Nullable RawBsonDocument document,
    @Nullable RawBsonDocument before,
    boolean isEdit) {
  static DocumentChange of(ChangeEvent event, long time, List<FieldPath> keyFields) {
    byte[] known = event.document() != null ? event.document() : event.before();
    BsonDocument shardKey = new BsonDocument();
    if (known != null) {
      keyFields.forEach(path -> shardKey.put(path.toString(), IdentityFields.keyAt(known, path)));
    }
    return new DocumentChange(
        event.op(),
        event.id(),
        time,
        known == null ? null : shardKey,
        viewOf(event.document()),
        viewOf(event.before()),
        event.edited() != null);
  }

  private static @Nullable RawBsonDocument viewOf(byte @Nullable [] bson) {
    return bson == null ? null : new RawBsonDocument(bson);
  }

  /**
   * For an update, each path that changed with its new value, which is empty if the field was
   * removed. An array changes as a whole.
   */
  public Optional<Map<String, Optional<BsonValue>>> changedFields() {
    if (document == null || before == null) return Optional.empty();
    Map<String, Optional<BsonValue>> changed = new LinkedHashMap<>();
    compare("", before, document, changed);
    return Optional.of(changed);
  }

  private static void compare(
      String prefix, BsonDocument old, BsonDocument now, Map<String, Optional<BsonValue>> changed) {
    BsonDocument left = Documents.shallowCopy(old);
    Documents.forEach(
        now,
        (name, value) -> {
          BsonValue was = left.remove(name);
          if (was instanceof BsonDocument object && value.isDocument()) {
            compare(prefix + name + ".", object, value.asDocument(), changed);
          } else if (!value.equals(was)) {
            changed.put(prefix + name, Optional.of(value));
          }
        });
    left.keySet().forEach(name -> changed.put(prefix + name, Optional.empty()));
  }
}
