package dev.sheaf.api.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Client.HttpReply;
import dev.sheaf.api.Json;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.Set;

/** A collection of awkward documents on a real cluster, for requests to be tried on. */
final class Subject {
  private static final String DOCUMENTS = String.join("\n", SeedLines.of("documents.json"));
  private static final Set<String> WRITES =
      Set.of("documents", "update", "delete", "findAndModify", "bulk", "transaction");

  private final TestCluster cluster;
  private final TestCollection collection;

  Subject(TestCluster cluster) {
    this.cluster = cluster;
    this.collection =
        cluster
            .create(
                "{'shardKey': {'u': 'hashed'}, 'indexes': [{'key': {'n': 1}}, {'key': {'a.x': -1, 's': 1}}]}")
            .with(DOCUMENTS);
  }

  /** A cluster of its own, for a fuzzer's process. */
  record Own(TestBroker broker, TestCluster cluster) implements AutoCloseable {
    static Own start() {
      TestBroker broker = new TestBroker();
      return new Own(broker, new TestCluster(broker, "fuzzed", 2));
    }

    @Override
    public void close() throws IOException {
      cluster.close();
      broker.close();
    }
  }

  /** Checks that it is not a server's error, and that every shard still works afterwards. */
  HttpReply tryOut(String route, String request) {
    String body = request.replace("NAME", collection.name());
    if (route.equals("create")) return tryDefinition(body);
    HttpReply reply =
        route.equals("transaction")
            ? send("POST", "/v1/transactions", body)
            : send("POST", collection.path() + "/" + route, body);
    if (WRITES.contains(route)) {
      send("POST", collection.path() + "/find", "").ok();
      collection.post("/delete", "{'filter': {}, 'multi': true}").ok();
      assertThat(Json.number(collection.post("/documents", DOCUMENTS).ok(), "inserted"))
          .isPositive();
    }
    return reply;
  }

  private HttpReply tryDefinition(String body) {
    String path = cluster.unused().path();
    HttpReply reply = send("PUT", path, body);
    if (reply.status() == 201) {
      send("POST", path + "/documents", DOCUMENTS);
      send("POST", path + "/find", "").ok();
      send("DELETE", path, "").ok();
    }
    return reply;
  }

  /** A request may set itself a deadline that it cannot meet, or wait for a token of the future. */
  private HttpReply send(String method, String path, String body) {
    HttpReply reply = cluster.next().send(method, path, BodyPublishers.ofString(body));
    boolean late = body.contains("timeoutMs") && Set.of(503, 504).contains(reply.status());
    assertThat(reply.status() < 500 || late).as("%s %s gave %s", path, body, reply.text()).isTrue();
    return reply;
  }
}
