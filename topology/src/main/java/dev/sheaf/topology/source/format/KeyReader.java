package dev.sheaf.topology.source.format;

import static dev.sheaf.topology.source.format.SourceFormat.unusable;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.topology.metadata.KeyFormat;
import dev.sheaf.topology.metadata.SourceSpec;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.kafka.common.header.Headers;
import org.bson.BsonBinary;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Reads a source's keys, by its {@code keyFormat} or else as text. It is not thread-safe. */
public final class KeyReader {
  private static final Pattern UUID_TEXT =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private final Optional<KeyFormat> keyFormat;
  private final boolean isConnect;
  private final boolean refusesControls;
  private final int maxBytes;
  private final ConnectReader connect;
  private final RegistryHeaders schemas;

  public KeyReader(SourceSpec source, SchemaRegistry registry, int maxDocumentBytes) {
    this.schemas = new RegistryHeaders(source, registry, maxDocumentBytes);
    this.keyFormat = source.keyFormat();
    this.isConnect = source.isDebezium() || source.format().equals(SourceSpec.CONNECT);
    this.refusesControls = source.hasRules();
    this.maxBytes = maxDocumentBytes;
    this.connect = new ConnectReader(maxDocumentBytes, LogicalTypes.IN_IDS);
  }

  /** Refuses a key that cannot be read. */
  public RecordKey read(byte[] key, Headers headers) {
    if (key.length > maxBytes) throw unusable("The record's key is larger than a document.");
    if (keyFormat.isPresent()) return new RecordKey(binary(key, keyFormat.get()), false);
    Optional<BsonValue> framed;
    try {
      framed = schemas.key(key, headers).map(this::valueOf);
    } catch (Refusal unfit) {
      // A number's bytes can look like a registry's header.
      throw unusable(
          "%s Or, if it has a schema: %s".formatted(notText(key).detail(), unfit.detail()));
    }
    if (framed.filter(BsonValue::isNull).isPresent()) {
      throw unusable("The payload of the record's key is null.");
    }
    return framed.map(value -> new RecordKey(value, false)).orElseGet(() -> text(key));
  }

  private BsonValue valueOf(Payload key) {
    if (key instanceof Payload.TextPayload text && (!isConnect || text.schema().isNull())) {
      return JsonReader.value(text.bytes());
    }
    return connect.typed(connect.read(key), whole -> whole);
  }

  /**
   * Reads another key of the same table from a header. By default Connect writes headers without a
   * schema, so the schema of the record's own {@code key} is used.
   */
  public RecordKey readLike(byte[] header, byte[] key) {
    // Under a registry, a header is still JSON.
    if (keyFormat.isPresent() || connect.read(header).hasSchema()) return text(header);
    Optional<BsonValue> own = objectIn(key, new String(key, UTF_8)).filter(BsonValue::isDocument);
    if (own.isEmpty() || !new ConnectReader.Message(key, own.get().asDocument()).hasSchema()) {
      return text(header);
    }
    return text(ConnectReader.wrapped(ConnectSchema.member(own.get(), "schema"), header));
  }

  private RecordKey text(byte[] key) {
    String text;
    try {
      text = UTF_8.newDecoder().decode(ByteBuffer.wrap(key)).toString();
    } catch (CharacterCodingException binary) {
      throw notText(key);
    }
    Optional<BsonValue> object = objectIn(key, text);
    if (object.isPresent()) return new RecordKey(unwrapped(key, object.get()), false);
    if (refusesControls && hasControls(text)) throw notText(key);
    BsonValue bare = new BsonString(text);
    // Without its wrapper, Connect's converter writes a string as JSON.
    return isConnect && text.startsWith("\"")
        ? new RecordKey(RecordKey.asJson(bare), false)
        : new RecordKey(bare, true);
  }

  private static boolean hasControls(String text) {
    for (int at = 0; at < text.length(); at++) {
      if (Character.isISOControl(text.charAt(at))) return true;
    }
    return false;
  }

  /**
   * The key's value if it is a JSON object. Extended JSON can make that another type, such as an
   * ObjectId.
   */
  private static Optional<BsonValue> objectIn(byte[] key, String text) {
    if (!text.stripLeading().startsWith("{")) return Optional.empty();
    try {
      return Optional.of(JsonReader.value(key));
    } catch (Refusal notJson) {
      return Optional.empty();
    }
  }

  private BsonValue unwrapped(byte[] key, BsonValue object) {
    if (!isConnect || !object.isDocument()) return object;
    BsonValue payload =
        connect.typed(new ConnectReader.Message(key, object.asDocument()), whole -> whole);
    if (payload.isNull()) throw unusable("The payload of the record's key is null.");
    return payload;
  }

  /** The format whose binary keys have just so many bytes. */
  public static Optional<KeyFormat> ofLength(int bytes) {
    return switch (bytes) {
      case Integer.BYTES -> Optional.of(KeyFormat.INT);
      case Long.BYTES -> Optional.of(KeyFormat.LONG);
      case 2 * Long.BYTES -> Optional.of(KeyFormat.UUID);
      default -> Optional.empty();
    };
  }

  private static Refusal notText(byte[] key) {
    KeyFormat likely = ofLength(key.length).orElse(KeyFormat.BYTES);
    return unusable(
        ("The record's key is not text. Give the source a 'keyFormat': its %d bytes would fit"
                + " \"%s\".")
            .formatted(key.length, likely));
  }

  private static BsonValue binary(byte[] key, KeyFormat format) {
    return switch (format) {
      case LONG -> new BsonInt64(sized(key, Long.BYTES, format).getLong());
      case INT -> new BsonInt32(sized(key, Integer.BYTES, format).getInt());
      case UUID -> new BsonString(uuid(key));
      case BYTES -> new BsonBinary(key);
    };
  }

  /** Kafka's serializer writes a UUID as text, and other clients as its 16 bytes. */
  private static String uuid(byte[] key) {
    String text = new String(key, UTF_8);
    if (UUID_TEXT.matcher(text).matches()) return text.toLowerCase(Locale.ROOT);
    ByteBuffer halves = sized(key, 2 * Long.BYTES, KeyFormat.UUID);
    return new UUID(halves.getLong(), halves.getLong()).toString();
  }

  private static ByteBuffer sized(byte[] key, int bytes, KeyFormat format) {
    if (key.length == bytes) return ByteBuffer.wrap(key);
    throw unusable(
        "The source's 'keyFormat' is \"%s\", which the record's key of %d bytes is not."
            .formatted(format, key.length));
  }
}
