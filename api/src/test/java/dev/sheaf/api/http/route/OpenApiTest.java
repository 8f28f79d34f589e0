package dev.sheaf.api.http.route;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Client;
import dev.sheaf.api.Client.HttpReply;
import dev.sheaf.api.Json;
import dev.sheaf.api.Shared;
import dev.sheaf.api.SourceTopic;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Holds the description to what an instance really takes and gives. */
@ExtendWith(Shared.class)
class OpenApiTest {
  private static final String JSON = "application/json";

  @Test
  void everyRouteHasItsNotesAndEveryNoteItsRoute(TestCluster cluster) throws IOException {
    List<String> routes =
        cluster.routes().stream()
            .map(route -> route.method() + " " + route.path().replace("{collection}", "{name}"))
            .toList();

    assertThat(BsonDocument.parse(resource("operations.json")).keySet())
        .as("Describe each route in operations.json, and call it in tour.txt")
        .containsExactlyInAnyOrderElementsOf(routes);
  }

  @Test
  void everyReferenceLeadsSomewhereAndEveryComponentIsUsed(TestCluster cluster) {
    Description description = descriptionOf(cluster.next());
    Set<String> used = new HashSet<>();
    Pattern.compile("#/components/[\\w/-]+")
        .matcher(description.api().toJson())
        .results()
        .forEach(reference -> used.add(reference.group()));
    List<String> defined = new ArrayList<>();
    for (String kind : List.of("schemas", "parameters", "responses")) {
      String path = "#/components/" + kind;
      description.at(path).keySet().forEach(name -> defined.add(path + "/" + name));
    }

    assertThat(used).containsExactlyInAnyOrderElementsOf(defined);
    assertThat(Json.texts(List.copyOf(description.operations().values()), "operationId"))
        .doesNotHaveDuplicates();
  }

  /** The faults are what openapi-typescript 7 makes of such schemas. */
  @Test
  void aGeneratedClientCanSendAndReadWhatTheRoutesDo(TestCluster cluster) {
    List<String> faults = new ArrayList<>();
    Description description = descriptionOf(cluster.next());
    description
        .at("#/components/schemas")
        .forEach((name, schema) -> findGeneratorsFaults(schema, name, faults));
    description
        .operations()
        .forEach(
            (name, operation) -> {
              BsonValue ok = operation.getDocument("responses").get("200");
              if (ok != null && ok.asDocument().getDocument("content").size() > 1) {
                faults.add(name + " would answer with a union, whose fields cannot be read.");
              }
            });

    assertThat(faults).isEmpty();
  }

  private static void findGeneratorsFaults(BsonValue part, String where, List<String> faults) {
    if (part.isArray()) part.asArray().forEach(each -> findGeneratorsFaults(each, where, faults));
    if (!(part instanceof BsonDocument schema)) return;
    BsonValue type = schema.get("type", new BsonArray());
    List<BsonValue> types = type.isArray() ? type.asArray() : List.of(type);
    if (types.contains(Json.text("object"))
        && Stream.of("properties", "additionalProperties").noneMatch(schema::containsKey)) {
      faults.add(where + " would take no fields. Give it additionalProperties.");
    }
    if (schema.containsKey("default")) {
      faults.add(where + " would be required. Give its default in its description.");
    }
    schema.forEach((name, inner) -> findGeneratorsFaults(inner, where + "." + name, faults));
  }

  @Test
  void aRequestsSchemaListsTheFieldsThatItsRouteTakes(TestCluster cluster) {
    Description description = descriptionOf(cluster.next());
    String name = cluster.create(TestCluster.BY_USER).name();
    int compared = 0;
    for (Map.Entry<String, BsonDocument> each : description.operations().entrySet()) {
      if (!each.getValue().containsKey("requestBody")) continue;
      Set<String> fields = description.fieldsOf(requestSchema(each.getValue())).keySet();
      if (fields.isEmpty()) continue;
      String[] call =
          each.getKey().replace("{name}", name).replaceAll("\\{\\w+}", "0").split(" ", 2);
      String refusal = cluster.next().send(call[0], call[1], "{'stray': 1}").detail(400);
      String taken = refusal.replaceFirst(".* It takes: ([^.]*)\\..*", "$1");

      assertThat(taken.split(", ", -1))
          .as(each.getKey())
          .containsExactlyInAnyOrderElementsOf(fields);
      compared++;
    }
    assertThat(compared).isGreaterThan(15);
  }

  /** On a cluster of its own, since it drains and adds shards. */
  @Test
  void everyOperationTakesAndGivesWhatIsDescribed(TestBroker broker) throws Exception {
    new SourceTopic(broker, "toured").create().send("7", "{'id': 7}").send("8", "junk");
    try (TestCluster cluster = new TestCluster(broker, "described", 1)) {
      Description description = descriptionOf(cluster.next());
      Map<String, BsonDocument> operations = description.operations();
      Set<String> called = new HashSet<>();
      List<String> faults = new ArrayList<>();
      String started = "";
      for (String line : resource("tour.txt").lines().filter(l -> !l.startsWith("#")).toList()) {
        String[] step = (line + " ").split(" ", 4);
        String path = step[2].replace("...", "/v1/collections").replace("OPERATION", started);
        HttpReply reply = cluster.next().send(step[1], path, step[3].strip());
        assertThat(reply.status())
            .as("%s: %s", line, reply.text())
            .isEqualTo(Integer.parseInt(step[0]));
        if (reply.status() == 202) started = reply.json(202).getString("operation").getValue();

        String name = fitting(operations.keySet(), step[1] + " " + path);
        called.add(name);
        faults.addAll(faultsOf(description, name, step[3], reply));
      }

      assertThat(faults).isEmpty();
      assertThat(called).containsExactlyInAnyOrderElementsOf(operations.keySet());
    }
  }

  private static List<String> faultsOf(Description api, String name, String body, HttpReply reply) {
    BsonDocument operation = requireNonNull(api.operations().get(name));
    List<String> faults = new ArrayList<>();
    if (!body.isBlank()) {
      faults.addAll(api.faults(requestSchema(operation), valueOf(body), name + ": request"));
    }
    BsonDocument responses = operation.getDocument("responses");
    String status = reply.status() < 300 ? String.valueOf(reply.status()) : "default";
    assertThat(responses).as(name).containsKey(status);
    BsonDocument content = api.resolved(responses.getDocument(status)).getDocument("content");
    String type = reply.header("Content-Type").replaceFirst(";.*", "");
    assertThat(content.keySet()).as(name).containsAnyOf(type, "*/*");
    if (type.endsWith("json")) {
      BsonDocument schema = content.getDocument(type).getDocument("schema");
      faults.addAll(api.faults(schema, valueOf(reply.text()), name + ": answer"));
    }
    return faults;
  }

  private static String fitting(Set<String> names, String call) {
    return names.stream()
        .filter(name -> call.matches(name.replaceAll("\\{\\w+}", "[^/]+") + "(\\?.*)?"))
        .findAny()
        .orElseThrow(() -> new AssertionError(call + " is not described"));
  }

  private static BsonDocument requestSchema(BsonDocument operation) {
    BsonDocument content = operation.getDocument("requestBody").getDocument("content");
    return content.getDocument(JSON).getDocument("schema");
  }

  private static BsonValue valueOf(String json) {
    return BsonArray.parse("[" + json + "]").get(0);
  }

  private static Description descriptionOf(Client client) {
    return new Description(client.get("/openapi.json").ok());
  }

  private static String resource(String name) throws IOException {
    try (InputStream text =
        requireNonNull(OpenApiTest.class.getResourceAsStream("openapi/" + name))) {
      return new String(text.readAllBytes(), UTF_8);
    }
  }
}
