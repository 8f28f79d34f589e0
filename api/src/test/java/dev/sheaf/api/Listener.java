package dev.sheaf.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** A client of a change stream. Closing it hangs up. */
public final class Listener implements AutoCloseable {
  /** They would defeat the connection's timeout. */
  private static final int MAX_KEEP_ALIVES = 10;

  /** {@code data} is null for a frame that has only an id. */
  private record Frame(String id, @Nullable BsonDocument data) {}

  private final HttpURLConnection connection;
  private final BufferedReader lines;
  private String lastId;

  /** Returns once the subscription stands. An empty id starts from now. */
  public Listener(Client instance, String path, String lastEventId) throws IOException {
    connection =
        (HttpURLConnection)
            URI.create(instance.url() + path).toURL().openConnection(Proxy.NO_PROXY);
    connection.setReadTimeout(60_000);
    if (!lastEventId.isEmpty()) connection.setRequestProperty("Last-Event-ID", lastEventId);
    lines = new BufferedReader(new InputStreamReader(connection.getInputStream(), UTF_8));
    assertThat(connection.getContentType()).isEqualTo("text/event-stream");
    lastId = frame().orElseThrow().id();
  }

  /** What a browser would resume with. */
  public String lastId() {
    return lastId;
  }

  public List<BsonDocument> take(int count) throws IOException {
    List<BsonDocument> events = new ArrayList<>();
    for (int quiet = 0; events.size() < count; ) {
      Frame frame = frame().orElseThrow(() -> new AssertionError("ended after " + events));
      lastId = frame.id();
      if (frame.data() != null) events.add(frame.data());
      else assertThat(++quiet).as("keep-alives after %s", events).isLessThan(MAX_KEEP_ALIVES);
    }
    return events;
  }

  /** The events with only their {@code op}, {@code id} and {@code document}. */
  public List<BsonDocument> takeBare(int count) throws IOException {
    List<BsonDocument> events = take(count);
    events.forEach(event -> event.keySet().retainAll(List.of("op", "id", "document")));
    return events;
  }

  /** Whether it ends before another event comes. */
  public boolean hasEnded() throws IOException {
    for (int quiet = 0; quiet < MAX_KEEP_ALIVES; quiet++) {
      Optional<Frame> frame = frame();
      if (frame.isEmpty() || frame.get().data() != null) return frame.isEmpty();
    }
    return false;
  }

  private Optional<Frame> frame() throws IOException {
    String id = null;
    BsonDocument data = null;
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      if (line.startsWith("id: ")) id = line.substring("id: ".length());
      if (line.startsWith("data: ")) data = BsonDocument.parse(line.substring("data: ".length()));
      if (line.isEmpty() && id != null) return Optional.of(new Frame(id, data));
    }
    return Optional.empty();
  }

  @Override
  public void close() {
    connection.disconnect();
  }
}
