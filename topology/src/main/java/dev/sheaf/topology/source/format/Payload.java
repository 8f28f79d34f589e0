package dev.sheaf.topology.source.format;

import java.util.function.Function;
import org.bson.BsonValue;

/** A key or a value without the registry's header. */
sealed interface Payload {
  /** The schema in Kafka Connect's form, as far as it adds to the value, or else BSON null. */
  BsonValue schema();

  /** JSON, or for a key any text. */
  record TextPayload(byte[] bytes, BsonValue schema) implements Payload {}

  /**
   * Avro or Protobuf, which is typed as it is decoded. So its schema has only the columns'
   * defaults.
   */
  record BinaryPayload(Function<LogicalTypes, BsonValue> decoder, BsonValue schema)
      implements Payload {}
}
