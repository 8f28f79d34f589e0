package dev.sheaf.api.http.route;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sheaf.api.access.Role;
import dev.sheaf.api.http.HttpRoute;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.eclipse.jetty.http.HttpStatus;

/**
 * Makes the OpenAPI document. The routes give the paths, roles and parameters, so those cannot go
 * out of date. {@code operations.json} adds what a route does not know of itself, its summary and
 * the names of its schemas.
 */
final class OpenApi {
  private static final String JSON = "application/json";
  private static final List<String> SCHEMA_FILES =
      List.of("common", "reads", "writes", "collections", "topics", "placement", "cluster");

  private OpenApi() {}

  static BsonDocument of(List<HttpRoute> routes) {
    BsonDocument api = resource("openapi");
    BsonDocument schemas = new BsonDocument();
    SCHEMA_FILES.forEach(file -> schemas.putAll(resource(file)));
    api.getDocument("components").put("schemas", schemas);
    BsonDocument notes = resource("operations");
    for (HttpRoute route : routes) {
      String path = route.path().replace("{collection}", "{name}");
      BsonDocument note = notes.getDocument(route.method() + " " + path);
      api.getDocument("paths")
          .computeIfAbsent(path, first -> new BsonDocument())
          .asDocument()
          .put(route.method().toLowerCase(Locale.ROOT), operation(route, path, note));
    }
    return api;
  }

  private static BsonDocument operation(HttpRoute route, String path, BsonDocument note) {
    BsonDocument operation = new BsonDocument("summary", note.getString("summary"));
    if (note.containsKey("id")) operation.put("operationId", note.get("id"));
    if (note.containsKey("description")) operation.put("description", note.get("description"));
    if (note.containsKey("tag")) operation.put("tags", new BsonArray(List.of(note.get("tag"))));
    operation.put("security", security(route.policy().role()));
    operation.put("parameters", parameters(route, path, note));
    if (note.containsKey("request")) {
      operation.put("requestBody", new BsonDocument("content", content(note.get("request"))));
    }
    return operation.append("responses", responses(note));
  }

  /** The empty alternative stands for a cluster without keys. */
  private static BsonArray security(Role role) {
    if (role == Role.ANYONE) return new BsonArray();
    BsonArray roles = new BsonArray(List.of(new BsonString(role.toString())));
    return new BsonArray(List.of(new BsonDocument("key", roles), new BsonDocument()));
  }

  private static BsonArray parameters(HttpRoute route, String path, BsonDocument note) {
    List<String> names = new ArrayList<>();
    Pattern.compile("\\{(\\w+)}").matcher(path).results().forEach(each -> names.add(each.group(1)));
    if (route.policy().parameters() != null) names.addAll(route.policy().parameters());
    note.getArray("parameters", new BsonArray())
        .forEach(name -> names.add(name.asString().getValue()));
    return new BsonArray(names.stream().map(name -> reference("parameters", name)).toList());
  }

  private static BsonDocument responses(BsonDocument note) {
    BsonDocument responses = new BsonDocument();
    note.getDocument("answers", new BsonDocument())
        .forEach(
            (status, body) -> {
              String meaning = HttpStatus.getMessage(Integer.parseInt(status));
              responses.put(
                  status,
                  new BsonDocument("description", new BsonString(meaning))
                      .append("content", content(body)));
            });
    return responses.append("default", reference("responses", "Problem"));
  }

  /** A body is the name of a JSON schema, or an object that names one for each media type. */
  private static BsonDocument content(BsonValue body) {
    BsonDocument schemas = body.isString() ? new BsonDocument(JSON, body) : body.asDocument();
    BsonDocument content = new BsonDocument();
    schemas.forEach(
        (type, name) ->
            content.put(
                type,
                new BsonDocument("schema", reference("schemas", name.asString().getValue()))));
    return content;
  }

  private static BsonDocument reference(String kind, String name) {
    return new BsonDocument("$ref", new BsonString("#/components/" + kind + "/" + name));
  }

  private static BsonDocument resource(String name) {
    try (InputStream json =
        requireNonNull(OpenApi.class.getResourceAsStream("openapi/" + name + ".json"))) {
      return BsonDocument.parse(new String(json.readAllBytes(), UTF_8));
    } catch (IOException brokenJar) {
      throw new UncheckedIOException(brokenJar);
    }
  }
}
