package dev.sheaf.api.http;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonBatch;
import dev.sheaf.engine.json.JsonCensus;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.json.Parsed;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.Heap;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * Reads and parses requests' bodies within the heap. A body takes room twice: for its bytes before
 * they are read, and for what they become before they are parsed. Whoever has the second kind never
 * waits for the first, so the two cannot deadlock.
 */
final class Bodies {
  /** A sender has this long, and more for each byte, so that a trickle cannot keep its room. */
  private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(30);

  private static final long NANOS_PER_BYTE = TimeUnit.SECONDS.toNanos(1) / (32 << 10);
  private static final byte[] NONE = {};

  private final HttpSettings settings;
  private final Heap heap;
  private final LongSupplier nanoClock;
  private final Room forBytes;
  private final Room forWork;
  private final int maxBytes;

  Bodies(HttpSettings settings, Heap heap, LongSupplier nanoClock) {
    this.settings = settings;
    this.heap = heap;
    this.nanoClock = nanoClock;
    this.forBytes = new Room(heap.forBodies());
    this.forWork = new Room(heap.forRequests());
    this.maxBytes = (int) Math.min(settings.maxRequestBytes(), forBytes.size());
  }

  /** One request's body, and all the room that the request holds until this is closed. */
  final class Body implements AutoCloseable {
    private final Room.Claim bytesRoom = forBytes.claim();
    private final Room.Claim workRoom = forWork.claim();
    private byte[] bytes = NONE;

    /** The length is negative for a body that comes in chunks. */
    void read(InputStream in, long length) {
      if (length > maxBytes) throw tooLong(length);
      try {
        long start = nanoClock.getAsLong();
        bytes = new byte[(int) Math.min(length < 0 ? maxBytes : length, Room.FREE_BYTES)];
        int size = fill(in, 0, start);
        if (size == bytes.length && size != length) size = readRest(in, length);
        if (size < bytes.length) bytes = Arrays.copyOf(bytes, size);
      } catch (IOException cutOff) {
        throw incomplete("did not arrive whole");
      }
    }

    /** None is the same as an empty object. */
    BsonDocument asObject() {
      if (bytes.length == 0) return new BsonDocument();
      require(new JsonCensus(bytes).heapForRequest());
      return JsonReader.request(bytes, settings.maxRequestBytes(), settings.documents().depth());
    }

    BsonValue asValue() {
      require(new JsonCensus(bytes).heapForRequest());
      return valueOf(bytes);
    }

    /** Lets go of the bytes, so that the next body can arrive while these are stored. */
    List<Parsed> takeDocuments() {
      require(new JsonCensus(bytes).heapForDocuments());
      List<Parsed> documents = JsonBatch.read(bytes, settings.documents().bytes());
      bytes = NONE;
      bytesRoom.close();
      return documents;
    }

    boolean takeRoomForAnswer(long answerBytes) {
      return workRoom.tryGrow(answerBytes, 0);
    }

    void makeRoomForAnswer(long answerBytes, Deadline deadline) {
      workRoom.grow(answerBytes, deadline.remainingMillis());
    }

    @Override
    public void close() {
      bytesRoom.close();
      workRoom.close();
    }

    private int readRest(InputStream in, long length) throws IOException {
      int most = length < 0 ? maxBytes : (int) length;
      bytesRoom.grow(most);
      long start = nanoClock.getAsLong();
      int size = bytes.length;
      while (size == bytes.length && size < most) {
        bytes = Arrays.copyOf(bytes, length < 0 ? (int) Math.min(2L * size, most) : most);
        size = fill(in, size, start);
      }
      if (size == most && in.read() >= 0) throw tooLong(most + 1L);
      return size;
    }

    /** Gives how many bytes there are, which is fewer than fit only at the body's end. */
    private int fill(InputStream in, int from, long startNanos) throws IOException {
      int size = from;
      while (size < bytes.length) {
        int count = in.read(bytes, size, bytes.length - size);
        if (count < 0) break;
        size += count;
        if (nanoClock.getAsLong() - startNanos > GRACE_NANOS + size * NANOS_PER_BYTE) {
          throw incomplete("arrived too slowly");
        }
      }
      return size;
    }

    private void require(long heapBytes) {
      if (heapBytes > forWork.size()) throw tooLargeForHeap();
      workRoom.grow(heapBytes);
    }
  }

  BsonValue valueOf(byte[] json) {
    return JsonReader.value(json, settings.documents().depth());
  }

  Body open() {
    return new Body();
  }

  private Refusal tooLong(long length) {
    if (length <= settings.maxRequestBytes()) return tooLargeForHeap();
    return tooLarge(
        "A request may have %d bytes at most. Send several, or raise --max-request-bytes."
            .formatted(settings.maxRequestBytes()));
  }

  private Refusal tooLargeForHeap() {
    return tooLarge(
        ("The request holds too much for this instance's heap of %d MiB. Send several smaller ones,"
                + " or raise the heap with -Xmx in SHEAF_JAVA_OPTS.")
            .formatted(heap.bytes() >> 20));
  }

  private static Refusal tooLarge(String detail) {
    return new Refusal(Refusal.Kind.TOO_LARGE, "request_too_large", detail);
  }

  private static Refusal incomplete(String fault) {
    return Refusal.badRequest(
        "incomplete_body", "The request's body %s. Send it again.".formatted(fault));
  }
}
