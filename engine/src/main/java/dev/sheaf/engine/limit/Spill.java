package dev.sheaf.engine.limit;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** Temporary storage for what a query cannot hold in memory. Any thread may create a run. */
public interface Spill {
  /** A new, empty run, which the caller closes. */
  Run create() throws IOException;

  /**
   * Bytes that are written once and then read once. The caller buffers and closes both streams, and
   * closes the first before it opens the second.
   */
  interface Run extends AutoCloseable {
    OutputStream write() throws IOException;

    InputStream read() throws IOException;

    /** Frees the storage. */
    @Override
    void close() throws IOException;
  }
}
