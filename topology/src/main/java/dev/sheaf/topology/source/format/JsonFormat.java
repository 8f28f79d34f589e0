package dev.sheaf.topology.source.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Optional;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Each value is one object of Extended JSON. */
record JsonFormat(int maxDocumentBytes) implements SourceFormat {
  @Override
  public Event read(byte @Nullable [] key, byte @Nullable [] value) {
    return value == null
        ? new Event.Tombstone()
        : new Event.Upsert(JsonReader.document(value, maxDocumentBytes), Optional.empty());
  }

  @Override
  public BsonValue idIn(byte[] key) {
    if (key.length > maxDocumentBytes) {
      throw SourceFormat.unusable("The record's key is larger than a document.");
    }
    String text;
    try {
      text = UTF_8.newDecoder().decode(ByteBuffer.wrap(key)).toString();
    } catch (CharacterCodingException binary) {
      throw SourceFormat.unusable("The record's key is not UTF-8 text, so it cannot be an _id.");
    }
    try {
      return text.stripLeading().startsWith("{") ? JsonReader.value(key) : new BsonString(text);
    } catch (Refusal notJson) {
      return new BsonString(text);
    }
  }
}
