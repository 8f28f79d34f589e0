package dev.sheaf.api.http;

import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.Callback;

/**
 * Throws away the rest of a refused request's body, holding no thread. Many clients send all of it
 * before they read, and would see a broken pipe in place of the problem.
 */
final class UnreadBody {
  /** Past this, Jetty closes the connection on a client that is still sending. */
  private static final long MAX_DISCARDED_BYTES = 1 << 30;

  private final Request request;
  private final Callback done;
  private long discarded;

  private UnreadBody(Request request, Callback done) {
    this.request = request;
    this.done = done;
  }

  /** A callback for the answer's last write, which puts {@code done} off until the body is gone. */
  static Callback discardBefore(Request request, Callback done) {
    boolean awaitsLeaveToSend = request.getHeaders().contains(HttpHeader.EXPECT);
    return awaitsLeaveToSend
        ? done
        : Callback.from(new UnreadBody(request, done)::discard, done::failed);
  }

  private void discard() {
    for (Content.Chunk chunk = request.read(); chunk != null; chunk = request.read()) {
      discarded += chunk.remaining();
      chunk.release();
      if (chunk.isLast() || Content.Chunk.isFailure(chunk) || discarded > MAX_DISCARDED_BYTES) {
        done.succeeded();
        return;
      }
    }
    request.demand(this::discard);
  }
}
