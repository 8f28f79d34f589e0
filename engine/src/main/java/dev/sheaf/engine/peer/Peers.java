package dev.sheaf.engine.peer;

import dev.sheaf.engine.limit.Deadline;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/** Reaches the {@link PeerHandler}s of other instances. */
public interface Peers {
  /**
   * Sends the request and gives the reply as it arrives. The caller closes the stream; closing it
   * before its end stops the handler. A reply that was cut short fails with an exception, as does a
   * wait past the deadline. A refusal that the handler threw before it wrote is thrown here.
   *
   * @param instance the instance's advertised URL
   * @param route the name under which the handler is registered
   */
  InputStream call(String instance, String route, byte[] request, Deadline deadline)
      throws IOException;

  /**
   * Starts a {@link #call} if that takes no wait, so that one thread can have several under way.
   * What the call would throw comes from the reply's first read. Empty if it must be made by {@code
   * call}.
   */
  default Optional<InputStream> callAtOnce(
      String instance, String route, byte[] request, Deadline deadline) {
    return Optional.empty();
  }
}
