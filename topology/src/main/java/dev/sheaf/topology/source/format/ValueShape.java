package dev.sheaf.topology.source.format;

import static dev.sheaf.topology.source.format.ConnectSchema.member;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.LenientJson;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.SourceSpec;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** What a record's value looks like, and so which source format reads it. */
public enum ValueShape {
  DEBEZIUM(SourceSpec.DEBEZIUM, "are Debezium's change events"),
  FLATTENED(SourceSpec.CONNECT, "are rows that Debezium has flattened"),
  CONNECT(SourceSpec.CONNECT, "have Kafka Connect's schema and payload"),
  AVRO("avro", "name an Avro schema in the registry"),
  PROTOBUF("protobuf", "name a Protobuf schema in the registry"),
  JSON(SourceSpec.JSON, "are JSON objects");

  private static final Set<String> OPS = Set.of("c", "r", "u", "d", "t", "m");

  /** With this format, a value is read by its schema if it names one, and otherwise as JSON. */
  private static final SourceSpec ANY =
      SourceSpec.parse(BsonDocument.parse("{topic: 'any', format: 'connect'}"), FormatLevel.LATEST);

  private final String format;
  private final String evidence;

  ValueShape(String format, String evidence) {
    this.format = format;
    this.evidence = evidence;
  }

  public String format() {
    return format;
  }

  /** Completes a sentence that starts "The records". */
  public String evidence() {
    return evidence;
  }

  /** Empty for a tombstone, and for a value that no format reads. */
  public static Optional<ValueShape> of(
      ConsumerRecord<byte[], byte[]> record, SchemaRegistry registry, int maxDocumentBytes) {
    if (record.value() == null) return Optional.empty();
    RegistryHeaders headers = headersOf(registry, maxDocumentBytes);
    try {
      Payload value = headers.value(record.value(), record.headers());
      if (value instanceof Payload.BinaryPayload binary) {
        boolean isAvro =
            headers.valueSchema(record.value(), record.headers()) instanceof AvroSchema;
        return Optional.of(
            ofTable(binary.decoder().apply(LogicalTypes.IN_ROWS)).orElse(isAvro ? AVRO : PROTOBUF));
      }
      return Optional.of(ofText(((Payload.TextPayload) value).bytes(), maxDocumentBytes));
    } catch (Refusal unreadable) {
      return Optional.empty();
    }
  }

  /** Whether the record is Debezium's event for an update, flattened or not. */
  public static boolean isUpdate(
      ConsumerRecord<byte[], byte[]> record, SchemaRegistry registry, int maxDocumentBytes) {
    try {
      Payload value = headersOf(registry, maxDocumentBytes).value(record.value(), record.headers());
      BsonValue event =
          new ConnectReader(maxDocumentBytes, LogicalTypes.IN_ROWS).read(value).payload();
      return member(event, ConnectFormat.isFlattened(event) ? ConnectFormat.OP : "op")
          .equals(new BsonString("u"));
    } catch (Refusal unreadable) {
      return false;
    }
  }

  private static RegistryHeaders headersOf(SchemaRegistry registry, int maxDocumentBytes) {
    return new RegistryHeaders(
        ANY, registry, ConnectReader.DOCUMENTS_PER_MESSAGE * maxDocumentBytes);
  }

  private static ValueShape ofText(byte[] json, int maxDocumentBytes) {
    ConnectReader.Message message;
    try {
      message = new ConnectReader(maxDocumentBytes, LogicalTypes.IN_ROWS).read(json);
    } catch (Refusal notOneObject) {
      // It may be several objects, which only plain JSON can be. This refuses anything else.
      LenientJson.documents(json, maxDocumentBytes);
      return JSON;
    }
    // An event of the user's own may well have the fields "schema" and "payload".
    boolean isConnect =
        message.isWrapped()
            && (!message.hasSchema()
                || member(member(message.whole(), "schema"), "type").isString());
    return ofTable(message.payload()).orElse(isConnect ? CONNECT : JSON);
  }

  private static Optional<ValueShape> ofTable(BsonValue payload) {
    if (member(payload, "op") instanceof BsonString op
        && OPS.contains(op.getValue())
        && member(payload, "source").isDocument()
        && (op.getValue().equals("t")
            || payload.asDocument().containsKey("after")
            || payload.asDocument().containsKey("before"))) {
      return Optional.of(DEBEZIUM);
    }
    return ConnectFormat.isFlattened(payload) ? Optional.of(FLATTENED) : Optional.empty();
  }
}
