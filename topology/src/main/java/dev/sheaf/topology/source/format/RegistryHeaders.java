package dev.sheaf.topology.source.format;

import static dev.sheaf.topology.source.format.SourceFormat.unusable;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.topology.metadata.SourceSpec;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.bson.BsonNull;

/**
 * Finds the schema that a key or a value names: in its first five bytes, or in a header of its
 * record.
 */
record RegistryHeaders(SourceSpec source, SchemaRegistry registry, int maxBytes) {
  private static final int ID_BYTES = 1 + Integer.BYTES;
  private static final int GUID_BYTES = 1 + 2 * Long.BYTES;
  private static final String VALUE_HEADER = "__value_schema_id";

  /** A schema's path in the registry, and the bytes that it describes, from {@code start} on. */
  private record SchemaFrame(String path, byte[] bytes, int start) {}

  Payload value(byte[] value, Headers headers) {
    Optional<Payload> framed = open(value, headers, VALUE_HEADER);
    if (framed.isEmpty() && source.needsRegistry()) {
      throw unusable(
          "The source's format is '%s', but the value does not start with a schema registry's header."
              .formatted(source.format()));
    }
    return framed.orElseGet(() -> new Payload.TextPayload(value, BsonNull.VALUE));
  }

  /** Empty for a key that names no schema. */
  Optional<Payload> key(byte[] key, Headers headers) {
    return open(key, headers, "__key_schema_id");
  }

  /** The schema of a value that names one. */
  CompiledSchema valueSchema(byte[] value, Headers headers) {
    return registry.at(frameOf(value, headers, VALUE_HEADER).orElseThrow().path());
  }

  private Optional<Payload> open(byte[] bytes, Headers headers, String header) {
    return frameOf(bytes, headers, header)
        .map(frame -> open(frame.path(), frame.bytes(), frame.start()));
  }

  private static Optional<SchemaFrame> frameOf(byte[] bytes, Headers headers, String header) {
    Header named = headers.lastHeader(header);
    if (named == null || named.value() == null) {
      return hasId(bytes)
          ? Optional.of(new SchemaFrame(pathOfId(bytes), bytes, ID_BYTES))
          : Optional.empty();
    }
    byte[] id = named.value();
    boolean isGuid = id.length >= GUID_BYTES && id[0] == 1;
    if (!isGuid && !hasId(id)) throw unusable("The header %s names no schema.".formatted(header));
    ByteBuffer front = ByteBuffer.wrap(id);
    String path =
        isGuid
            ? "/schemas/guids/" + new UUID(front.getLong(1), front.getLong(1 + Long.BYTES))
            : pathOfId(id);
    // Protobuf's message indexes then follow the id in the header.
    byte[] joined = ByteBuffer.allocate(id.length + bytes.length).put(id).put(bytes).array();
    return Optional.of(new SchemaFrame(path, joined, isGuid ? GUID_BYTES : ID_BYTES));
  }

  private static boolean hasId(byte[] bytes) {
    return bytes.length >= ID_BYTES && bytes[0] == 0 && ByteBuffer.wrap(bytes).getInt(1) > 0;
  }

  private static String pathOfId(byte[] bytes) {
    return "/schemas/ids/" + ByteBuffer.wrap(bytes).getInt(1);
  }

  private Payload open(String path, byte[] bytes, int start) {
    boolean isObject =
        bytes.length > start + 1
            && bytes[start] == '{'
            && " \t\r\n\"".indexOf(bytes[start + 1]) >= 0;
    boolean needsNoSchema = isObject && source.format().equals(SourceSpec.JSON);
    if (source.needsRegistry() || (registry.exists() && !needsNoSchema)) {
      return registry.at(path).open(bytes, start, maxBytes);
    }
    byte[] text = Arrays.copyOfRange(bytes, start, bytes.length);
    if (isObject || isJson(text)) return new Payload.TextPayload(text, BsonNull.VALUE);
    throw unusable(
        "It starts with a schema registry's header and is not JSON, so it is probably Avro or Protobuf. Start the instances with --schema-registry, and retry the rejected records.");
  }

  private static boolean isJson(byte[] text) {
    try {
      JsonReader.value(text);
      return true;
    } catch (Refusal binary) {
      return false;
    }
  }
}
