package dev.sheaf.api.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.json.JsonWriter;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import javax.net.ssl.SSLHandshakeException;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * A cluster as a client sees it. An answer other than 2xx is thrown as the {@link Refusal} that it
 * describes. A request that may work later is sent again, to the next instance, so it must be a
 * read or be safe to repeat.
 */
public final class ClusterClient {
  /** Longer than a failover takes. */
  private static final Duration RETRY_FOR = Duration.ofMinutes(2);

  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);
  private static final Duration CONNECT_WITHIN = Duration.ofSeconds(10);

  /** Longer than any request's deadline, so it only ends the wait for an instance that hangs. */
  private static final Duration ANSWER_WITHIN = Duration.ofSeconds(150);

  private static final Set<Integer> PASSING_STATUSES = Set.of(429, 502, 503, 504);
  private static final byte[] NO_BODY = new byte[0];

  private final HttpClient http;
  private final List<URI> instances;
  private final @Nullable String key;
  private int turn;
  private boolean everAnswered;

  public ClusterClient(HttpClient.Builder http, List<URI> instances, @Nullable String key) {
    this.http = http.version(HttpClient.Version.HTTP_1_1).connectTimeout(CONNECT_WITHIN).build();
    this.instances = List.copyOf(instances);
    this.key = key;
  }

  public static String pathOf(String collection) {
    return "/v1/collections/" + URLEncoder.encode(collection, UTF_8).replace("+", "%20");
  }

  public BsonDocument get(String path) {
    return treeOf(send("GET", path, NO_BODY));
  }

  public void delete(String path) {
    send("DELETE", path, NO_BODY);
  }

  public BsonDocument put(String path, BsonDocument request) {
    return treeOf(send("PUT", path, JsonWriter.bytesOf(request)));
  }

  public BsonDocument post(String path, BsonDocument request) {
    return treeOf(send("POST", path, JsonWriter.bytesOf(request)));
  }

  /** The answer's body. {@code headers} are names and values in turn. */
  public byte[] send(String method, String path, byte[] body, String... headers) {
    try {
      HttpResponse<byte[]> answer = persist(method, path, body, headers);
      if (answer.statusCode() / 100 == 2) return answer.body();
      throw refusalIn(answer);
    } catch (IOException failure) {
      throw unreachable(failure);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new Refusal(ErrorCode.INTERRUPTED, "It was interrupted.");
    }
  }

  private HttpResponse<byte[]> persist(String method, String path, byte[] body, String[] headers)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    for (int attempt = 1; ; attempt++, turn++) {
      boolean isLast = attempt > 2 && System.nanoTime() - start > RETRY_FOR.toNanos();
      try {
        var answer = http.send(request(method, path, body, headers), BodyHandlers.ofByteArray());
        everAnswered = true;
        if (isLast || !PASSING_STATUSES.contains(answer.statusCode())) return answer;
      } catch (IOException failure) {
        // An address that has never answered is most likely wrong, and waiting would not help.
        if (isLast || (!everAnswered && attempt >= instances.size())) throw failure;
      }
      Thread.sleep(Math.min(100L * attempt * attempt, LONGEST_PAUSE.toMillis()));
    }
  }

  private HttpRequest request(String method, String path, byte[] body, String[] headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(instance() + path))
            .method(method, BodyPublishers.ofByteArray(body))
            .timeout(ANSWER_WITHIN);
    if (headers.length > 0) request.headers(headers);
    if (key != null) request.header("Authorization", "Bearer " + key);
    return request.build();
  }

  private URI instance() {
    return instances.get(turn % instances.size());
  }

  private BsonDocument treeOf(byte[] json) {
    try {
      return JsonReader.request(json, Integer.MAX_VALUE);
    } catch (Refusal notJson) {
      throw notSheaf();
    }
  }

  private Refusal refusalIn(HttpResponse<byte[]> answer) {
    BsonDocument problem = treeOf(answer.body());
    if (!problem.isString("code") || !problem.isString("detail")) return notSheaf();
    String detail = problem.getString("detail").getValue();
    if (answer.statusCode() == 401) detail += " Give a key with --api-key or SHEAF_API_KEY.";
    Refusal.Kind kind =
        switch (answer.statusCode()) {
          case 404 -> Refusal.Kind.NOT_FOUND;
          case 409 -> Refusal.Kind.CONFLICT;
          case 413 -> Refusal.Kind.TOO_LARGE;
          default ->
              answer.statusCode() < 429 ? Refusal.Kind.BAD_REQUEST : Refusal.Kind.UNAVAILABLE;
        };
    return Refusal.received(kind, problem.getString("code").getValue(), detail, problem);
  }

  private Refusal notSheaf() {
    return new Refusal(
        ErrorCode.NOT_SHEAF,
        "%s does not answer as Sheaf does. Check --url.".formatted(instance()));
  }

  private Refusal unreachable(IOException failure) {
    String cure =
        failure instanceof SSLHandshakeException
            ? "If its certificate is a private one, name the issuer's with --tls-ca."
            : "Start it with 'sheaf serve', or check --url.";
    Throwable root = failure;
    while (root.getCause() != null) root = root.getCause();
    String cause = root.getMessage() == null ? "" : " (%s)".formatted(root.getMessage());
    return new Refusal(
        ErrorCode.UNREACHABLE, "Cannot reach Sheaf at %s%s. %s".formatted(instance(), cause, cure));
  }
}
