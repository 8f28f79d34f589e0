package dev.sheaf.topology.source.format;

import static dev.sheaf.topology.source.format.ConnectSchema.member;
import static dev.sheaf.topology.source.format.SourceFormat.unusable;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.value.Documents;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.errors.InterruptException;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Fetches schemas from a registry that has Confluent's API, and keeps them compiled. Safe for many
 * threads.
 */
public final class SchemaRegistry {

  private static final Duration PATIENCE = Duration.ofSeconds(10);
  private static final int MAX_SCHEMAS = 2_000;
  private static final int MAX_REFERENCES = 500;

  /**
   * The registry's own "not found" codes are in this hundred. Any other 404 is more likely a wrong
   * URL.
   */
  private static final int NOT_FOUND_CODES = 404;

  /** For an instance that was given no registry. */
  public static final SchemaRegistry NONE = new SchemaRegistry(null);

  /** The registry cannot say what a schema is at the moment, which is no fault of the record. */
  public static final class RegistryUnavailable extends RuntimeException {
    private static final long serialVersionUID = 1L;

    RegistryUnavailable(String reason) {
      super(reason, null, false, false);
    }
  }

  /** A schema's text, under the name by which others refer to it. */
  record SchemaText(String name, String text) {}

  private final @Nullable RegistrySettings settings;
  private final @Nullable HttpClient http;
  private final Cache<String, CompiledSchema> compiled =
      Caffeine.newBuilder().maximumSize(MAX_SCHEMAS).build();

  /** So that a topic full of one unusable id does not flood the registry. */
  private final Cache<String, Refusal> refused =
      Caffeine.newBuilder()
          .maximumSize(MAX_SCHEMAS)
          .expireAfterWrite(Duration.ofSeconds(2))
          .build();

  public SchemaRegistry(@Nullable RegistrySettings settings) {
    this.settings = settings;
    HttpClient.Builder builder =
        HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(PATIENCE);
    if (settings != null) settings.tls().ifPresent(builder::sslContext);
    this.http = settings == null ? null : builder.build();
  }

  public boolean exists() {
    return settings != null;
  }

  /**
   * The schema at a path such as {@code /schemas/ids/7}. Refuses one that is unknown or malformed.
   */
  CompiledSchema at(String path) {
    CompiledSchema known = compiled.getIfPresent(path);
    if (known != null) return known;
    Refusal lately = refused.getIfPresent(path);
    if (lately != null) throw lately;
    try {
      CompiledSchema schema = compile(path);
      compiled.put(path, schema);
      return schema;
    } catch (Refusal refusal) {
      refused.put(path, refusal);
      throw refusal;
    }
  }

  private CompiledSchema compile(String path) {
    BsonDocument answer = get(path);
    String type =
        answer.isString("schemaType") ? answer.getString("schemaType").getValue() : "AVRO";
    List<SchemaText> texts = new ArrayList<>();
    collect("", answer, new HashSet<>(), texts);
    try {
      return switch (type) {
        case "AVRO" -> new AvroSchema(texts);
        case "PROTOBUF" -> new ProtobufSchema(ProtoFiles.link(texts));
        case "JSON" -> new JsonSchema(texts);
        default -> throw new IllegalArgumentException("its type is " + type);
      };
    } catch (RuntimeException | StackOverflowError malformed) {
      throw unusable(
          "The schema at %s in the registry cannot be used: %s."
              .formatted(path, malformed.getMessage()));
    }
  }

  /** Adds a schema after all that it refers to. */
  private void collect(String name, BsonDocument answer, Set<String> seen, List<SchemaText> texts) {
    for (BsonValue reference :
        answer.isArray("references") ? answer.getArray("references") : new BsonArray()) {
      String referred = ConnectSchema.text(reference, "name");
      if (!seen.add(referred)) continue;
      if (seen.size() > MAX_REFERENCES) {
        throw unusable(
            "The record's schema refers to more than %d others.".formatted(MAX_REFERENCES));
      }
      String subject =
          URLEncoder.encode(ConnectSchema.text(reference, "subject"), UTF_8).replace("+", "%20");
      int version =
          member(reference, "version") instanceof BsonInt32 number ? number.getValue() : -1;
      // A version that was deleted since still describes the records that were written with it.
      collect(
          referred,
          get("/subjects/%s/versions/%d?deleted=true".formatted(subject, version)),
          seen,
          texts);
    }
    texts.add(new SchemaText(name, answer.getString("schema").getValue()));
  }

  /** Asks each of the registry's URLs in turn. */
  private BsonDocument get(String path) {
    if (settings == null || http == null) {
      throw new RegistryUnavailable(
          "The source needs a schema registry, but an instance was started without --schema-registry.");
    }
    String failure = "";
    for (String url : settings.urls()) {
      HttpRequest.Builder request =
          HttpRequest.newBuilder(URI.create(url + path)).timeout(PATIENCE);
      settings.authorization().ifPresent(proof -> request.header("Authorization", proof));
      try {
        HttpResponse<byte[]> response =
            http.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
        BsonDocument answer = objectIn(response.body());
        int status = response.statusCode();
        if (status == 200 && answer.isString("schema")) return answer;
        if (status == 404
            && answer.isInt32("error_code")
            && answer.getInt32("error_code").getValue() / 100 == NOT_FOUND_CODES) {
          throw unusable(
              "The schema registry has nothing at %s. Check that it is the registry that the topic's producers use."
                  .formatted(path));
        }
        failure =
            "The schema registry at %s answered %d, and gave no schema. Check %s."
                .formatted(
                    url,
                    status,
                    status == 401 || status == 403
                        ? "the credentials in --schema-registry-config"
                        : "it, and --schema-registry");
      } catch (IOException unreachable) {
        failure =
            "The schema registry at %s does not answer (%s)."
                .formatted(url, unreachable.getClass().getSimpleName());
      } catch (InterruptedException stopping) {
        throw new InterruptException(stopping);
      }
    }
    throw new RegistryUnavailable(failure);
  }

  private static BsonDocument objectIn(byte[] body) {
    try {
      return JsonReader.request(body, Documents.MAX_BYTES);
    } catch (Refusal notJson) {
      return new BsonDocument();
    }
  }
}
