package dev.sheaf.topology.source.format;

/**
 * A schema from the registry, which reads the bytes that follow a header. Safe for many threads.
 */
interface CompiledSchema {
  /** Reading what it gives refuses bytes that do not fit the schema. */
  Payload open(byte[] bytes, int start, int maxBytes);
}
