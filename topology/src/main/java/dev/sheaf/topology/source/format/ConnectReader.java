package dev.sheaf.topology.source.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.json.LenientJson;
import dev.sheaf.engine.value.Documents;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.MathContext;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/**
 * Takes payloads out of Kafka Connect's wrapper, and gives them the types that its schema names.
 */
final class ConnectReader {
  /**
   * A message's size limit, in documents: it may hold a schema and a row twice, with bytes as
   * base64.
   */
  static final int DOCUMENTS_PER_MESSAGE = 4;

  private static final JsonFactory JSON = new JsonFactory();

  /** A key or a value, as it came and as it was parsed. */
  record Message(Payload sent, BsonDocument whole) {
    /** Text that has been parsed already. */
    Message(byte[] json, BsonDocument whole) {
      this(new Payload.TextPayload(json, BsonNull.VALUE), whole);
    }

    boolean isWrapped() {
      return whole.keySet().equals(Set.of("schema", "payload"))
          && (whole.isDocument("schema") || whole.isNull("schema"));
    }

    boolean hasSchema() {
      return isWrapped() && whole.isDocument("schema");
    }

    BsonValue payload() {
      return isWrapped() ? ConnectSchema.member(whole, "payload") : whole;
    }
  }

  private final int maxMessageBytes;
  private final LogicalTypes types;

  // The last schema is cached, since every record repeats it and it seldom changes.
  private byte[] lastSchemaBytes = new byte[0];
  private ConnectSchema lastSchema = ConnectSchema.NONE;

  ConnectReader(int maxDocumentBytes, LogicalTypes types) {
    this.types = types;
    this.maxMessageBytes = DOCUMENTS_PER_MESSAGE * maxDocumentBytes;
  }

  Message read(Payload payload) {
    if (payload instanceof Payload.BinaryPayload binary) {
      return new Message(
          payload,
          new BsonDocument("schema", binary.schema())
              .append("payload", binary.decoder().apply(LogicalTypes.IN_ROWS)));
    }
    byte[] json = ((Payload.TextPayload) payload).bytes();
    return read(payload.schema().isNull() ? json : wrapped(payload.schema(), json));
  }

  static byte[] wrapped(BsonValue schema, byte[] payload) {
    ByteArrayOutputStream json = new ByteArrayOutputStream();
    Stream.of(
            "{\"schema\":".getBytes(UTF_8),
            JsonWriter.bytesOf(schema),
            ",\"payload\":".getBytes(UTF_8),
            payload,
            new byte[] {'}'})
        .forEach(json::writeBytes);
    return json.toByteArray();
  }

  Message read(byte[] json) {
    try {
      return parse(json);
    } catch (Refusal unread) {
      Optional<byte[]> respelled =
          json.length > maxMessageBytes ? Optional.empty() : respelled(json, false);
      try {
        return parse(respelled.orElseThrow(() -> unread));
      } catch (Refusal stillUnread) {
        // Throw the first refusal, whose line and column are those of the record as it was sent.
        throw unread;
      }
    }
  }

  private Message parse(byte[] json) {
    RawBsonDocument whole = new RawBsonDocument(LenientJson.document(json, maxMessageBytes));
    return new Message(json, Documents.shallowCopy(whole));
  }

  /**
   * The payload with its schema's types. {@code wanted} first trims the payload, so that a bad
   * value in an unused part cannot reject the record.
   */
  BsonValue typed(Message message, UnaryOperator<BsonValue> wanted) {
    if (message.sent() instanceof Payload.BinaryPayload binary) {
      return wanted.apply(
          types == LogicalTypes.IN_ROWS ? message.payload() : binary.decoder().apply(types));
    }
    ConnectSchema schema = schemaOf(message);
    try {
      return schema.apply(wanted.apply(message.payload()));
    } catch (LogicalTypes.RoundedDecimal rounded) {
      byte[] json = ((Payload.TextPayload) message.sent()).bytes();
      Message exact = parse(respelled(json, true).orElse(json));
      return typedExactly(schema, wanted.apply(exact.payload()));
    }
  }

  private static BsonValue typedExactly(ConnectSchema schema, BsonValue payload) {
    try {
      return schema.apply(payload);
    } catch (LogicalTypes.RoundedDecimal stillADouble) {
      throw SourceFormat.unusable(
          "The schema asks for a Decimal where the payload has a $numberDouble.");
    }
  }

  private ConnectSchema schemaOf(Message message) {
    if (!message.hasSchema()) return ConnectSchema.NONE;
    BsonDocument schema = message.whole().getDocument("schema");
    byte[] bytes = Documents.bytesOf(schema);
    if (!Arrays.equals(bytes, lastSchemaBytes)) {
      lastSchema = ConnectSchema.of(schema, "payload", types);
      lastSchemaBytes = bytes;
    }
    return lastSchema;
  }

  /**
   * Rewrites the JSON with quotes around each number that has too many digits for a Decimal128, and
   * if asked, with fractions as decimals. Returns empty if the bytes are not JSON.
   */
  private static Optional<byte[]> respelled(byte[] json, boolean fractionsAsDecimals) {
    ByteArrayOutputStream copy = new ByteArrayOutputStream(json.length);
    try (JsonParser in = JSON.createParser(json);
        JsonGenerator out = JSON.createGenerator(copy)) {
      for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
        if (!token.isNumeric()) {
          out.copyCurrentEvent(in);
        } else if (in.getDecimalValue().precision() > MathContext.DECIMAL128.getPrecision()) {
          out.writeString(in.getText());
        } else if (fractionsAsDecimals && token == JsonToken.VALUE_NUMBER_FLOAT) {
          out.writeRawValue("{\"$numberDecimal\":\"" + in.getText() + "\"}");
        } else {
          out.writeNumber(in.getText());
        }
      }
    } catch (IOException | NumberFormatException notJson) {
      return Optional.empty();
    }
    return Optional.of(copy.toByteArray());
  }
}
