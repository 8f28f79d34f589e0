package dev.sheaf.topology.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.command.SourceCommand.Change;
import dev.sheaf.topology.command.SourceCommand.Origin;
import dev.sheaf.topology.definition.Fields;
import dev.sheaf.topology.definition.SourceSpec;
import dev.sheaf.topology.store.Held;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Makes a source's record into a change, and finds the shards that must get it. */
final class Decoder {
  /** Enough to tell a topic from an earlier one of the same name. */
  private static final int TOPIC_ID_CHARS = 8;

  private static final String OFFSET_PADDING = "000000000000000";

  /** {@code tracked} changes go to their id's home, which knows where the document was. */
  record Routed(Change change, List<Integer> shards, boolean tracked) {}

  private final Held collection;
  private final SourceSpec source;
  private final Optional<FieldPath> idPath;

  private final List<FieldPath> dates;
  private final int maxDocumentBytes;

  Decoder(Held collection, int maxDocumentBytes) {
    this.collection = collection;
    this.source = requireNonNull(collection.entry().source());
    this.idPath = source.idPath();

    this.dates = source.dates().stream().map(FieldPath::parse).toList();
    this.maxDocumentBytes = maxDocumentBytes;
  }

  /** Refuses a record that cannot be used. */
  Routed decode(Origin origin, long offset, byte @Nullable [] key, byte @Nullable [] value) {
    if (value == null) return deletion(offset, key);
    byte[] document = JsonReader.document(value, maxDocumentBytes);
    for (FieldPath path : dates) document = DateFields.convert(document, path);
    boolean isAlwaysNew =
        SourceSpec.OFFSET.equals(source.id()) || (source.id() == null && !Fields.hasId(document));
    if (isAlwaysNew) {
      document = Fields.withId(document, idOf(origin, offset));
    } else if (source.id() == null) {
      document = Fields.withIdFirst(document);
    } else {
      document = Fields.withId(document, idPath.isPresent() ? idIn(document) : idOf(key));
    }
    Fields.checkSize(document, maxDocumentBytes);
    checkVersion(document);
    int shard = collection.layout().place(document).shard();
    Change change = new Change(offset, document, false);
    return collection.tracksIds() && !isAlwaysNew
        ? toHome(change)
        : new Routed(change, List.of(shard), false);
  }

  private Routed deletion(long offset, byte @Nullable [] key) {
    if (!SourceSpec.KEY.equals(source.id())) {
      throw unusable(
          "The record has no value. That deletes only where the source's id is \"$key\".");
    }
    byte[] idAlone = Documents.bytesOf(new BsonDocument("_id", idOf(key)));
    Change change = new Change(offset, idAlone, true);
    if (collection.tracksIds()) return toHome(change);
    List<Integer> shards =
        collection.entry().idFixesKey(FieldPath.ID)
            ? List.of(collection.layout().place(idAlone).shard())
            : collection.layout().chunks().shards();
    return new Routed(change, shards, false);
  }

  private Routed toHome(Change change) {
    int home = collection.entry().homeOf(Fields.idOf(change.document()));
    return new Routed(change, List.of(home), true);
  }

  private BsonValue idIn(byte[] document) {
    BsonValue id = Fields.keyAt(document, idPath.orElseThrow());
    if (!id.isNull()) return id;
    throw unusable("The record has no '%s', which is the source's id.".formatted(source.id()));
  }

  private void checkVersion(byte[] document) {
    BsonValue version = collection.versionOf(document);
    if (source.version() == null || (version != null && !version.isNull())) return;
    throw unusable(
        "The record has no '%s', which is the source's version.".formatted(source.version()));
  }

  /** Within a partition, these sort as the offsets do. */
  private static BsonValue idOf(Origin origin, long offset) {
    String digits = Long.toString(offset);
    String padding = OFFSET_PADDING.substring(Math.min(digits.length(), OFFSET_PADDING.length()));
    String topic = origin.topicId().substring(0, TOPIC_ID_CHARS);
    return new BsonString(topic + "-" + origin.partition() + "-" + padding + digits);
  }

  private BsonValue idOf(byte @Nullable [] key) {
    if (key == null) throw unusable("The record has no key, and the source's id is \"$key\".");
    if (key.length > maxDocumentBytes) {
      throw unusable("The record's key is larger than a document.");
    }
    String text;
    try {
      text = UTF_8.newDecoder().decode(ByteBuffer.wrap(key)).toString();
    } catch (CharacterCodingException binary) {
      throw unusable("The record's key is not UTF-8 text, so it cannot be an _id.");
    }
    try {
      return text.stripLeading().startsWith("{") ? JsonReader.value(key) : new BsonString(text);
    } catch (Refusal notJson) {
      return new BsonString(text);
    }
  }

  private static Refusal unusable(String reason) {
    return Refusal.badRequest("unusable_record", reason);
  }
}
