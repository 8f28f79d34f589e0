package dev.sheaf.topology.source.format;

import java.util.Optional;

/**
 * One of the meanings that a source's values can have, whether they are written in JSON, Avro or
 * Protobuf.
 */
interface ValueFormat {
  SourceFormat.SourceEvent read(Payload value);

  default Optional<Boolean> isMongo() {
    return Optional.of(false);
  }
}
