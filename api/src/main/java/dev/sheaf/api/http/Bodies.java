package dev.sheaf.api.http;

import dev.sheaf.engine.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Request;

/** Reads requests' bodies, each within the limit and all the large ones within one budget. */
final class Bodies {
  /** The limit on requests bounds bodies up to this size well enough. */
  private static final int SMALL_BYTES = 64 << 10;

  /** A body is also held as BSON and as commands, so bodies get a small share of the heap. */
  private static final int HEAP_SHARE = 16;

  private static final int MAX_WAIT_SECONDS = 20;

  /** A body's bytes, and what it holds of the budget until it is closed. */
  record Body(byte[] bytes, Semaphore budget, int reserved) implements AutoCloseable {
    @Override
    public void close() {
      if (reserved > 0) budget.release(reserved);
    }
  }

  private final int maxBytes;
  private final Semaphore budget;

  Bodies(int maxBytes) {
    this.maxBytes = maxBytes;
    long share = Math.min(Integer.MAX_VALUE, Runtime.getRuntime().maxMemory() / HEAP_SHARE);
    this.budget = new Semaphore(Math.max(maxBytes, (int) share), true);
  }

  Body read(Request request) {
    long declared = request.getLength();
    if (declared > maxBytes) throw tooLarge();
    if (declared < 0 && !request.getHeaders().contains(HttpHeader.TRANSFER_ENCODING)) {
      return small(new byte[0]);
    }
    try {
      InputStream in = Content.Source.asInputStream(request);
      if (declared > SMALL_BYTES) return large(new byte[0], in, (int) declared);
      byte[] start = in.readNBytes(declared < 0 ? SMALL_BYTES + 1 : (int) declared);
      if (start.length > maxBytes) throw tooLarge();
      return start.length <= SMALL_BYTES ? small(start) : large(start, in, maxBytes);
    } catch (IOException cutOff) {
      throw Refusal.badRequest(
          "incomplete_body", "The request's body did not arrive whole. Send it again.");
    }
  }

  private Body small(byte[] bytes) {
    return new Body(bytes, budget, 0);
  }

  private Body large(byte[] start, InputStream in, int most) throws IOException {
    reserve(most);
    try {
      byte[] bytes = Arrays.copyOf(start, most);
      int size = start.length + in.readNBytes(bytes, start.length, most - start.length);
      if (in.read() >= 0) throw tooLarge();
      return new Body(size == most ? bytes : Arrays.copyOf(bytes, size), budget, most);
    } catch (IOException | RuntimeException | OutOfMemoryError failure) {
      budget.release(most);
      throw failure;
    }
  }

  private void reserve(int bytes) {
    try {
      if (budget.tryAcquire(bytes, MAX_WAIT_SECONDS, TimeUnit.SECONDS)) return;
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
    }
    throw new Refusal(
        Refusal.Kind.BUSY,
        "too_many_requests",
        "Too many large requests are under way on this instance. Try again shortly.");
  }

  private Refusal tooLarge() {
    return new Refusal(
        Refusal.Kind.TOO_LARGE,
        "request_too_large",
        "A request may have %d bytes at most. Send several, or raise --max-request-bytes."
            .formatted(maxBytes));
  }
}
