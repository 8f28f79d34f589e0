package dev.sheaf.api.http;

import static dev.sheaf.api.http.RoutePolicy.READ;
import static dev.sheaf.api.http.RoutePolicy.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sheaf.api.Client;
import dev.sheaf.api.Client.HttpReply;
import dev.sheaf.api.RawConnection;
import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.http.HttpServer.Health;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.DocumentLimit;
import io.javalin.http.Context;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A request lasts no longer than its key, whatever it is waiting for. */
class RevocationTest {
  private final AtomicInteger working = new AtomicInteger();
  private volatile boolean released;
  private Path file;
  private HttpServer server;
  private Client ann;
  private Client bo;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    file = folder.resolve("keys.json");
    String annsKey = KeyFile.addTo(file, "ann", Role.WRITE, CollectionScope.ALL);
    String bosKey = KeyFile.addTo(file, "bo", Role.WRITE, CollectionScope.ALL);
    server =
        HttpServer.listen(
            new HttpSettings("127.0.0.1", 0, null, Set.of(), 8, 1000, DocumentLimit.ofBytes(1000)),
            new SecuritySettings(new KeyFile(file), null, null),
            config -> {
              config.routes.post("/read", this::workUntilReleased, READ);
              config.routes.post("/write", this::workUntilReleased, WRITE);
              config.routes.get("/endless", this::streamForEver, READ);
            });
    server.serve("test", Map.of(), new Health(() -> true, () -> true));
    ann = new Client(server.url()).withKey(annsKey);
    bo = ann.withKey(bosKey);
  }

  @AfterEach
  void stop() {
    released = true;
    server.close();
  }

  private void workUntilReleased(Context ctx) throws IOException {
    Deadline deadline = HttpCall.caller(ctx).presence();
    working.incrementAndGet();
    await().until(() -> released || deadline.passed());
    deadline.check();
    ctx.json(new BsonDocument());
  }

  private void streamForEver(Context ctx) throws IOException {
    working.incrementAndGet();
    try {
      Answers.sendLines(ctx, BsonDocument::new);
    } finally {
      working.decrementAndGet();
    }
  }

  private CompletableFuture<HttpReply> startWork(Client client, String path) {
    int before = working.get();
    CompletableFuture<HttpReply> reply =
        CompletableFuture.supplyAsync(
            () -> client.post(path, ""), work -> new Thread(work).start());
    await().until(() -> working.get() > before);
    return reply;
  }

  @Test
  void longWorkEndsWithItsKeyAndOtherWorkGoesOn() throws IOException {
    CompletableFuture<HttpReply> revoked = startWork(ann, "/read");
    CompletableFuture<HttpReply> kept = startWork(bo, "/read");

    KeyFile.removeFrom(file, "ann");

    assertThat(revoked.join().code(401)).isEqualTo("unknown_key");
    released = true;
    assertThat(kept.join().status()).isEqualTo(200);
  }

  @Test
  void aDemotedKeyLosesOnlyTheWorkThatItMayNoLongerDo() throws IOException {
    CompletableFuture<HttpReply> write = startWork(ann, "/write");
    CompletableFuture<HttpReply> read = startWork(ann, "/read");

    Files.writeString(file, Files.readString(file).replace("write", "read"));

    assertThat(write.join().code(403)).isEqualTo("role_required");
    released = true;
    assertThat(read.join().status()).isEqualTo(200);
  }

  @Test
  void aStreamThatNobodyReadsIsReset() throws IOException {
    try (RawConnection raw = ann.connect()) {
      raw.write(
          "GET /endless HTTP/1.1\nHost: a\nAuthorization: Bearer %s\n\n".formatted(ann.key()));
      assertThat(raw.read(12)).isEqualTo("HTTP/1.1 200");

      KeyFile.removeFrom(file, "ann");

      await().until(() -> working.get() == 0);
      assertThatThrownBy(raw::readToEnd).isInstanceOf(SocketException.class);
    }
  }

  @Test
  void aBodyThatIsHeldBackCannotOutlastItsKey() throws IOException {
    try (RawConnection raw = ann.connect()) {
      raw.write("POST /write HTTP/1.1\nHost: a\nAuthorization: Bearer %s\n".formatted(ann.key()));
      raw.write("Content-Length: 2\nExpect: 100-continue\n\n");
      assertThat(raw.readThrough("\r\n\r\n")).startsWith("HTTP/1.1 100");

      KeyFile.removeFrom(file, "ann");

      assertThat(raw.readToEnd()).startsWith("HTTP/1.1 401");
      assertThat(working).hasValue(0);
    }
  }
}
