package dev.sheaf.api.http;

import static dev.sheaf.api.Eventually.await;
import static dev.sheaf.api.http.RoutePolicy.ANYONE;
import static dev.sheaf.api.http.RoutePolicy.READ;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.api.Client;
import dev.sheaf.api.Client.HttpReply;
import dev.sheaf.api.RawConnection;
import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.http.HttpServer.Health;
import dev.sheaf.api.peer.HttpPeers;
import dev.sheaf.api.service.AdmissionLane;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.DocumentLimit;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.SocketException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A server that takes one request at a time: admission, streams, hang-ups, starting and stopping.
 */
class RequestLifeTest {
  private final AtomicInteger working = new AtomicInteger();
  private volatile boolean released;
  private volatile boolean serving = true;
  private volatile boolean ready = true;
  private HttpServer server;
  private Client client;

  @BeforeEach
  void listen() throws IOException {
    server =
        HttpServer.listen(
            new HttpSettings("127.0.0.1", 0, null, Set.of(), 1, 1000, DocumentLimit.ofBytes(1000)),
            SecuritySettings.OPEN,
            config -> register(config.routes));
    client = new Client(server.url());
  }

  @AfterEach
  void stop() {
    released = true;
    server.close();
  }

  private void serve() {
    server.serve(
        "test",
        Map.of("echo", (request, reply) -> reply.write(request)),
        new Health(() -> serving, () -> ready));
  }

  private void register(RoutesConfig routes) {
    Handler echo = ctx -> ctx.json(HttpCall.of(ctx).body());
    routes.post("/echo", echo, READ);
    routes.post("/work", ctx -> ctx.json(workUntilReleased(ctx)), READ);
    routes.post("/stream", this::stream, READ);
    routes.get("/events", this::events, READ.in(AdmissionLane.EVENTS));
    routes.get("/file", echo, ANYONE);
    routes.get("/status", echo, READ.in(AdmissionLane.WATCH));
  }

  private BsonDocument workUntilReleased(Context ctx) {
    Deadline deadline = HttpCall.caller(ctx).presence();
    working.incrementAndGet();
    await().until(() -> released || deadline.passed());
    working.decrementAndGet();
    deadline.check();
    return new BsonDocument();
  }

  /** Sends {@code count} documents, and then fails if the body says {@code fail}. */
  private void stream(Context ctx) throws IOException {
    BsonDocument wanted = HttpCall.of(ctx).body();
    AtomicInteger sent = new AtomicInteger();
    working.incrementAndGet();
    try {
      Answers.sendLines(
          ctx,
          () -> {
            if (sent.get() < wanted.getInt32("count").getValue()) {
              return new BsonDocument("n", new BsonInt32(sent.getAndIncrement()));
            }
            if (wanted.containsKey("fail")) throw Refusal.unavailable(List.of(3));
            return null;
          });
    } finally {
      working.decrementAndGet();
    }
  }

  private void events(Context ctx) throws IOException {
    Events events = new Events(ctx);
    events.add("7", JsonWriter.bytesOf(new BsonDocument("n", new BsonInt32(1))));
    events.flush();
    await().until(events.life()::passed);
  }

  @Test
  void eachLaneHasItsOwnPlaces() throws IOException {
    serve();
    CompletableFuture<HttpReply> work = startWork();
    try (RawConnection listener = client.connect()) {
      listener.write("GET /events HTTP/1.1\nHost: localhost\n\n");

      assertThat(listener.readThrough("}\n\n"))
          .contains("text/event-stream", "id: 7\ndata: {\"n\":1}");
      assertThat(client.get("/events").code(429)).isEqualTo("too_many_requests");
      assertThat(client.get("/status").status()).isEqualTo(200);
    }
    await().until(() -> client.send("HEAD", "/events", "").status() == 200);
    released = true;
    work.join().ok();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Content-Length: 900", "Transfer-Encoding: chunked"})
  void aRouteThatNeedsNoKeyRefusesABodyBeforeItArrives(String header) throws IOException {
    serve();
    try (RawConnection raw = client.connect()) {
      raw.write("GET /file HTTP/1.1\nHost: localhost\n" + header + "\n\n");

      assertThat(raw.readThrough("unexpected_body")).startsWith("HTTP/1.1 400");
    }
  }

  @Test
  void itIsLiveAtOnceAndReadyOnlyWithItsShards() {
    assertThat(client.get("/health/live").status()).isEqualTo(200);
    assertThat(client.get("/health/ready").code(503)).isEqualTo("starting");
    assertThat(client.post("/echo", "").code(503)).isEqualTo("starting");

    ready = false;
    serve();
    assertThat(client.get("/health/ready").code(503)).isEqualTo("not_ready");
    assertThat(client.post("/echo", "").status()).isEqualTo(200);

    ready = true;
    assertThat(client.get("/health/ready").status()).isEqualTo(200);
  }

  @Test
  void itIsServingFromItsStartToItsStopWhileItCanRoute() {
    assertThat(client.get("/health/serving").code(503)).isEqualTo("starting");

    ready = false;
    serve();
    assertThat(client.get("/health/serving").status()).isEqualTo(200);

    serving = false;
    assertThat(client.get("/health/serving").code(503)).isEqualTo("not_serving");

    serving = true;
    server.drain();
    assertThat(client.get("/health/serving").code(503)).isEqualTo("stopping");
  }

  @Test
  void anEventSourceIsAskedToComeBackInWaysThatItUnderstands() throws IOException {
    String[] resuming = {"Accept", "text/event-stream", "Last-Event-ID", "7"};

    HttpReply starting = client.get("/events", resuming);
    assertThat(starting.status()).isEqualTo(200);
    assertThat(starting.header("Content-Type")).isEqualTo("text/event-stream");
    assertThat(starting.text()).isEqualTo(": starting\nretry: 1000\n\n");
    assertThatThrownBy(() -> client.get("/events", "Accept", "text/event-stream"))
        .as("a 200 would tell one without an id that its stream has begun")
        .isInstanceOf(UncheckedIOException.class);
    assertThat(client.get("/events", "Last-Event-ID", "7").code(503)).isEqualTo("starting");

    serve();
    assertThat(client.get("/nothing", resuming).status()).isEqualTo(404);
    try (RawConnection listener = client.connect()) {
      listener.write("GET /events HTTP/1.1\nHost: localhost\n\n");
      listener.readThrough("id: 7");
      assertThat(client.get("/events", resuming).text()).startsWith(": too_many_requests");
    }
    server.drain();
    assertThat(client.get("/events", resuming).text()).startsWith(": stopping");
  }

  @Test
  void aFullInstanceTurnsAwayClientsButNotProbesOrPeers() throws IOException {
    serve();
    CompletableFuture<HttpReply> first = startWork();

    HttpReply second = client.post("/echo", "");
    assertThat(second.code(429)).isEqualTo("too_many_requests");
    assertThat(second.header("Retry-After")).isEqualTo("1");
    assertThat(client.get("/health/ready").status()).isEqualTo(200);
    assertPeersAreServed();

    released = true;
    assertThat(first.join().status()).isEqualTo(200);
    await().until(() -> client.post("/echo", "").status() == 200);
  }

  @Test
  void aDrainFinishesWhatIsUnderWayAndStillServesPeers() throws IOException {
    serve();
    CompletableFuture<HttpReply> underWay = startWork();
    new Thread(server::drain).start();

    await().until(() -> client.get("/health/ready").status() == 503);
    assertThat(client.post("/echo", "").code(503)).isEqualTo("stopping");
    assertPeersAreServed();
    released = true;
    assertThat(underWay.join().status()).isEqualTo(200);
  }

  @Test
  void aHangUpCancelsWorkThatHasWrittenNothing() throws IOException {
    serve();
    try (RawConnection raw = client.connect()) {
      raw.post("/work", "{}", "*/*");
      await().until(() -> working.get() == 1);
    }

    await().until(() -> working.get() == 0);
    await().until(() -> client.post("/echo", "").status() == 200);
  }

  @Test
  void aStreamHasOneDocumentALine() {
    serve();
    HttpReply reply = client.post("/stream", "{'count': 20000}");

    assertThat(reply.header("Content-Type")).isEqualTo("application/x-ndjson");
    assertThat(reply.text()).hasLineCount(20_000).startsWith("{\"n\":0}\n").endsWith("19999}\n");
  }

  @Test
  void aStreamThatFailsBeforeItsFirstByteIsAProblem() {
    serve();

    assertThat(client.post("/stream", "{'count': 5, 'fail': true}").code(503))
        .isEqualTo("shard_unavailable");
  }

  @Test
  void aStreamThatFailsMidwayNeverLooksComplete() {
    serve();

    assertThatThrownBy(() -> client.post("/stream", "{'count': 20000, 'fail': true}"))
        .isInstanceOf(UncheckedIOException.class);
  }

  @Test
  void aFailedStreamIsResetForAClientThatKnowsNoChunks() throws IOException {
    serve();
    String body = "{\"count\": 20000, \"fail\": true}";
    try (RawConnection raw = client.connect()) {
      raw.write("POST /stream HTTP/1.0\nContent-Length: " + body.length() + "\n\n" + body);

      assertThatThrownBy(raw::readToEnd).isInstanceOf(SocketException.class);
    }
  }

  @Test
  void aHangUpEndsAStream() throws IOException {
    serve();
    try (RawConnection raw = client.connect()) {
      raw.post("/stream", "{'count': 2000000000}", "*/*");
      assertThat(raw.read(100)).startsWith("HTTP/1.1 200");
    }

    await().until(() -> working.get() == 0);
  }

  private CompletableFuture<HttpReply> startWork() {
    CompletableFuture<HttpReply> reply =
        CompletableFuture.supplyAsync(() -> client.post("/work", ""));
    await().until(() -> working.get() == 1);
    return reply;
  }

  private void assertPeersAreServed() throws IOException {
    try (HttpPeers peers = new HttpPeers("test", SecuritySettings.OPEN);
        InputStream reply = peers.call(server.url(), "echo", new byte[] {7}, Deadline.never())) {
      assertThat(reply.readAllBytes()).containsExactly(7);
    }
  }
}
