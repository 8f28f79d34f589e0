package dev.sheaf.engine.peer;

import java.io.IOException;
import java.io.OutputStream;

/** Answers one route of {@link Peers}. */
public interface PeerHandler {
  /** Writing blocks while the caller is slow, and fails once it has hung up. */
  void serve(byte[] request, OutputStream reply) throws IOException;
}
