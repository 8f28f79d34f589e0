package dev.sheaf.bench.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.sheaf.bench.BenchFailure;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.Method;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.io.entity.EntityUtils;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.apache.hc.core5.http.message.BasicHeader;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.util.Timeout;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;

/** Sheaf over HTTP. Each request goes to the next instance, as it would behind a load balancer. */
public final class SheafClient implements Database {
  private static final String COLLECTIONS = "/v1/collections/";
  private static final int CONNECTIONS_PER_INSTANCE = 256;

  /** Long enough to ingest ten million orders on a slow machine. */
  private static final Duration LONGEST_WAIT = Duration.ofHours(1);

  /** More than any result that is read here has, so that a cursor that never ends is noticed. */
  private static final int MAX_PAGES = 20_000;

  private final List<HttpHost> instances;
  private final JsonWriterSettings json;
  private final CloseableHttpClient http;
  private final AtomicInteger turn = new AtomicInteger();

  private record SheafReply(int status, byte[] body) {
    String text() {
      return new String(body, UTF_8);
    }

    BsonDocument document() {
      return BsonDocument.parse(text());
    }
  }

  /** Requests are written in the given mode: only the extended one keeps each number's type. */
  public SheafClient(List<URI> urls, JsonMode mode) {
    instances = urls.stream().map(HttpHost::create).toList();
    json = JsonWriterSettings.builder().outputMode(mode).build();
    http =
        HttpClients.createMinimal(
            PoolingHttpClientConnectionManagerBuilder.create()
                .setMaxConnPerRoute(CONNECTIONS_PER_INSTANCE)
                .setMaxConnTotal(CONNECTIONS_PER_INSTANCE * urls.size())
                .setDefaultConnectionConfig(
                    ConnectionConfig.custom().setSocketTimeout(Timeout.of(LONGEST_WAIT)).build())
                .build());
  }

  @Override
  public void create(String collection, BsonDocument definition) {
    call(Method.PUT, COLLECTIONS + collection, definition.toJson(json));
  }

  @Override
  public void drop(String collection) {
    call(Method.DELETE, COLLECTIONS + collection, "");
  }

  /** Calls any route. */
  public BsonDocument ask(Method method, String path, BsonDocument request) {
    return call(method, path, request.toJson(json)).document();
  }

  public BsonDocument get(String path) {
    return call(Method.GET, path, "").document();
  }

  public boolean has(String collection) {
    return exchange(nextInstance(), Method.GET, COLLECTIONS + collection, "").status() == 200;
  }

  /** Waits until all that is in the collection's source can be queried. */
  public void sync(String collection) {
    BsonDocument request = new BsonDocument("timeoutMs", new BsonInt64(LONGEST_WAIT.toMillis()));
    call(Method.POST, COLLECTIONS + collection + "/sync", request.toJson(json));
  }

  /** Whether every instance is ready and they hold equal shares of the shards. */
  public boolean isBalanced() {
    try {
      for (HttpHost instance : instances) {
        if (exchange(instance, Method.GET, "/health/ready", "").status() != 200) return false;
      }
      List<BsonValue> owners =
          get("/v1/cluster").getArray("shards").stream()
              .<BsonValue>map(shard -> shard.asDocument().get("active"))
              .toList();
      int fairShare = (owners.size() + instances.size() - 1) / instances.size();
      return owners.stream()
          .allMatch(
              owner ->
                  owner.isString() && owners.stream().filter(owner::equals).count() <= fairShare);
    } catch (BenchFailure notListeningYet) {
      return false;
    }
  }

  /** The result must fit in one page. */
  @Override
  public Answer send(String collection, QueryRoute route, BsonDocument request) {
    SheafReply reply = post(collection, route, request);
    return () -> valuesOf(route, reply.document());
  }

  /** The whole result of a find or an aggregate, read page by page. */
  public List<BsonValue> readPages(String collection, QueryRoute route, BsonDocument request) {
    List<BsonValue> documents = new ArrayList<>();
    BsonDocument next = request.clone();
    for (int pages = 0; pages < MAX_PAGES; pages++) {
      BsonDocument page = post(collection, route, next).document();
      documents.addAll(page.getArray("documents"));
      if (page.isNull("cursor")) return documents;
      next.put("cursor", page.getString("cursor"));
    }
    throw new BenchFailure("The cursor has not ended after " + MAX_PAGES + " pages");
  }

  @Override
  public void close() {
    http.close(CloseMode.IMMEDIATE);
  }

  private static List<BsonValue> valuesOf(QueryRoute route, BsonDocument answer) {
    return switch (route) {
      case FIND, AGGREGATE -> {
        if (!answer.isNull("cursor")) throw new BenchFailure("The result did not fit in one page");
        yield answer.getArray("documents");
      }
      case COUNT -> List.of(answer.getNumber("count"));
      case DISTINCT -> answer.getArray("values");
      case INSERT -> List.of(answer.getNumber("inserted"));
      case DELETE -> List.of(answer.getNumber("deleted"));
      case UPDATE -> {
        answer.keySet().retainAll(List.of("matched", "modified", "upsertedId"));
        yield List.of(answer);
      }
    };
  }

  private SheafReply post(String collection, QueryRoute route, BsonDocument request) {
    String body =
        route == QueryRoute.INSERT
            ? request.getArray("documents").stream()
                .map(document -> document.asDocument().toJson(json))
                .collect(joining(",", "[", "]"))
            : request.toJson(json);
    return call(Method.POST, COLLECTIONS + collection + "/" + route.path(), body);
  }

  /** Inserts under a new idempotency key. */
  public void insertUnderKey(String collection, BsonDocument document) {
    call(
        Method.POST,
        COLLECTIONS + collection + "/documents",
        document.toJson(json),
        new BasicHeader("Idempotency-Key", UUID.randomUUID().toString()));
  }

  /**
   * Opens a change stream, and reads and drops its events on a thread of its own until the
   * collection is dropped.
   */
  public CompletableFuture<Long> listen(String collection) {
    try {
      ClassicHttpResponse stream =
          http.executeOpen(
              nextInstance(),
              new BasicClassicHttpRequest(Method.GET, COLLECTIONS + collection + "/changes"),
              null);
      if (stream.getCode() != 200) throw new BenchFailure("A listener got " + stream.getCode());
      return CompletableFuture.supplyAsync(
          () -> {
            try (stream) {
              return stream.getEntity().getContent().transferTo(OutputStream.nullOutputStream());
            } catch (IOException cut) {
              throw new BenchFailure("A change stream broke", cut);
            }
          },
          task -> new Thread(task).start());
    } catch (IOException e) {
      throw new BenchFailure("Cannot listen", e);
    }
  }

  private SheafReply call(Method method, String path, String body, Header... headers) {
    SheafReply reply = exchange(nextInstance(), method, path, body, headers);
    if (reply.status() == 400 || reply.status() == 409) {
      throw new Refused(reply.text(), reply.status() == 409);
    }
    if (reply.status() >= 300) {
      throw new BenchFailure(
          "%s %s got %d %s".formatted(method, path, reply.status(), reply.text()));
    }
    return reply;
  }

  private HttpHost nextInstance() {
    return instances.get(Math.floorMod(turn.getAndIncrement(), instances.size()));
  }

  private SheafReply exchange(
      HttpHost instance, Method method, String path, String body, Header... headers) {
    ClassicHttpRequest request = new BasicClassicHttpRequest(method, instance, path);
    request.setHeaders(headers);
    if (!body.isEmpty()) {
      request.setEntity(new ByteArrayEntity(body.getBytes(UTF_8), ContentType.APPLICATION_JSON));
    }
    try {
      return http.execute(
          instance,
          request,
          response ->
              new SheafReply(
                  response.getCode(),
                  response.getEntity() == null
                      ? new byte[0]
                      : EntityUtils.toByteArray(response.getEntity())));
    } catch (IOException e) {
      throw new BenchFailure("No answer from " + instance, e);
    }
  }
}
