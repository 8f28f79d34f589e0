package dev.sheaf.api.http;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonBatch;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.json.Parsed;
import dev.sheaf.engine.limit.Deadline;
import io.javalin.http.Context;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.EndPoint;
import org.jspecify.annotations.Nullable;

/** One request as a route sees it, and the ways to answer it. */
final class Exchange implements AutoCloseable {
  private static final String NDJSON = "application/x-ndjson";
  private static final int STREAM_CHUNK_BYTES = 32 << 10;
  private static final int MAX_IDEMPOTENCY_KEY_CHARS = 255;

  private final Context context;
  private final HttpSettings settings;
  private final HangUps hangUps;
  private final Bodies.Body body;
  private final List<Deadline> watched = new ArrayList<>(1);

  Exchange(Context context, Bodies.Body body, HttpSettings settings, HangUps hangUps) {
    this.context = context;
    this.body = body;
    this.settings = settings;
    this.hangUps = hangUps;
  }

  String collection() {
    return path("collection");
  }

  String path(String name) {
    return context.pathParam(name);
  }

  QueryString query() {
    return QueryString.parse(context.req().getQueryString());
  }

  /** The body, whatever {@code Content-Type} says. None is the same as an empty object. */
  BsonDocument body() {
    return body.bytes().length == 0
        ? new BsonDocument()
        : JsonReader.request(body.bytes(), settings.maxRequestBytes());
  }

  List<Parsed> documents() {
    return JsonBatch.read(body.bytes(), settings.maxDocumentBytes());
  }

  @Nullable String idempotencyKey() {
    String key = context.header("Idempotency-Key");
    if (key != null && (key.isEmpty() || key.length() > MAX_IDEMPOTENCY_KEY_CHARS)) {
      throw Refusal.badRequest(
          "bad_idempotency_key",
          "Idempotency-Key must have from 1 to %d characters. A UUID does well."
              .formatted(MAX_IDEMPOTENCY_KEY_CHARS));
    }
    return key;
  }

  boolean wantsStream() {
    String accept = context.header("Accept");
    return accept != null && accept.contains(NDJSON);
  }

  void cancelOnHangUp(Deadline work) {
    watched.add(work);
    hangUps.watch(work, (SocketChannel) endPoint(context).getTransport());
  }

  void answer(BsonDocument answer) throws IOException {
    answer(HttpStatus.OK_200, answer);
  }

  void answer(int status, BsonDocument answer) throws IOException {
    context.res().setContentType("application/json");
    send(context.res(), status, JsonWriter.bytesOf(answer));
  }

  void header(String name, String value) {
    context.res().setHeader(name, value);
  }

  /** Sends one document a line, until the supplier gives null. */
  void stream(Supplier<@Nullable BsonDocument> documents) throws IOException {
    JsonWriter lines = new JsonWriter();
    context.res().setContentType(NDJSON);
    OutputStream out = context.res().getOutputStream();
    for (BsonDocument next = documents.get(); next != null; next = documents.get()) {
      lines.line(next);
      if (lines.size() >= STREAM_CHUNK_BYTES) {
        // Even under "Connection: close", where the end would otherwise go unmarked.
        if (!context.res().isCommitted()) header("Transfer-Encoding", "chunked");
        lines.drainTo(out);
        out.flush();
      }
    }
    lines.drainTo(out);
  }

  /** Answers with the problem or, if an answer has begun, resets the connection. */
  static void fail(Context context, Problem problem) throws IOException {
    HttpServletResponse response = context.res();
    if (response.isCommitted()) {
      EndPoint client = endPoint(context);
      if (client.isOpen()) {
        ((SocketChannel) client.getTransport()).setOption(StandardSocketOptions.SO_LINGER, 0);
        client.close(new IOException(problem.detail()));
      }
      return;
    }
    // The rest of a body that was not read would be taken for the next request.
    if (!ServletContextRequest.getServletContextRequest(context.req()).consumeAvailable()) {
      response.setHeader("Connection", "close");
    }
    problem.putHeaders(response::setHeader);
    send(response, problem.status(), problem.json());
  }

  @Override
  public void close() {
    watched.forEach(hangUps::forget);
    body.close();
  }

  private static EndPoint endPoint(Context context) {
    return ServletContextRequest.getServletContextRequest(context.req())
        .getConnectionMetaData()
        .getConnection()
        .getEndPoint();
  }

  /** Past Javalin's result, which would copy the bytes through a buffer of its own. */
  private static void send(HttpServletResponse response, int status, byte[] json)
      throws IOException {
    response.setStatus(status);
    response.setContentLength(json.length);
    response.getOutputStream().write(json);
  }
}
