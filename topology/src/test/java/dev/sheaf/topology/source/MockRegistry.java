package dev.sheaf.topology.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.sheaf.topology.source.format.RegistrySettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** Answers as a schema registry does, with the schemas that a test has given it. */
public final class MockRegistry implements AutoCloseable {
  private static final String LOGIN =
      "Basic " + Base64.getEncoder().encodeToString("ann:s3cret".getBytes(UTF_8));

  private final HttpServer server;
  private final Map<String, BsonDocument> answers = new ConcurrentHashMap<>();
  private volatile int failure;

  public MockRegistry() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          BsonDocument answer = answers.get(exchange.getRequestURI().getRawPath());
          int status = answer == null ? 404 : 200;
          if (failure != 0) status = failure;
          if (!LOGIN.equals(exchange.getRequestHeaders().getFirst("Authorization"))) status = 401;
          byte[] body =
              (status == 200
                      ? answer.toJson()
                      : "{\"error_code\": " + (failure == 0 ? 40403 : status) + "}")
                  .getBytes(UTF_8);
          exchange.sendResponseHeaders(status, body.length);
          exchange.getResponseBody().write(body);
          exchange.close();
        });
    server.start();
  }

  public RegistrySettings settings(String password) {
    return RegistrySettings.of(
            "http://127.0.0.1:" + server.getAddress().getPort(),
            Map.of("schema.registry.basic.auth.user.info", "ann:" + password))
        .orElseThrow();
  }

  public RegistrySettings settings() {
    return settings("s3cret");
  }

  /** Every request gets this status, or its usual answer for 0. */
  public void failWith(int status) {
    failure = status;
  }

  /**
   * Gives the schema's id. It is also version 1 of the subject {@code name}, and may refer to
   * earlier ones by theirs.
   */
  public int add(String name, String type, String schema, String... references) {
    BsonArray referred =
        new BsonArray(
            Stream.of(references)
                .map(
                    each ->
                        BsonDocument.parse(
                            "{name: '%s', subject: '%1$s', version: 1}".formatted(each)))
                .toList());
    BsonDocument answer =
        new BsonDocument("schemaType", new BsonString(type))
            .append("schema", new BsonString(schema.replace('\'', '"')))
            .append("references", referred);
    int id = answers.size() + 1;
    answers.put("/schemas/ids/" + id, answer);
    answers.put("/subjects/" + name.replace("/", "%2F") + "/versions/1", answer);
    return id;
  }

  public static byte[] framed(int id, byte[] payload) {
    return ByteBuffer.allocate(5 + payload.length).put((byte) 0).putInt(id).put(payload).array();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
