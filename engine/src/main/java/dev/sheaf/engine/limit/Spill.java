package dev.sheaf.engine.limit;

/**
 * Temporary storage for what a query cannot hold in memory. Any thread may create a file. A failure
 * of the disk is an {@link java.io.UncheckedIOException}.
 */
public interface Spill {
  /** A new, empty file, which the caller closes. */
  File create();

  /** Bytes that only grow. The caller buffers. Once it is written, many threads may read it. */
  interface File extends AutoCloseable {
    void append(byte[] bytes, int from, int length);

    /** Reads exactly {@code length} bytes, all of which were appended before. */
    void read(long offset, byte[] into, int from, int length);

    /** Frees the storage. */
    @Override
    void close();
  }
}
