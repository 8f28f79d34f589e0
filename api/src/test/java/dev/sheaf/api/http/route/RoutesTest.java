package dev.sheaf.api.http.route;

import static dev.sheaf.api.Eventually.await;
import static dev.sheaf.api.TestCertificates.AUTHORITY;
import static dev.sheaf.api.TestCertificates.SIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.api.Client;
import dev.sheaf.api.Client.HttpReply;
import dev.sheaf.api.RawConnection;
import dev.sheaf.api.Shared;
import dev.sheaf.api.SourceTopic;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import dev.sheaf.api.access.ClusterSecret;
import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.http.HttpRoute;
import dev.sheaf.api.service.AdmissionLane;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Walks the table of routes on two instances with keys, a secret and TLS. */
@ExtendWith(Shared.class)
class RoutesTest {
  private static final Set<String> POSTED_READS =
      Set.of("find", "aggregate", "count", "distinct", "sync", "analyze");
  private static final Set<String> WRITES =
      Set.of("documents", "update", "delete", "findAndModify", "bulk", "transactions");
  private static final Map<Role, String> KEYS = new EnumMap<>(Role.class);

  /** Each route on a collection takes one of these. */
  private static final List<String> BODIES =
      List.of(
          "",
          "[]",
          "{'filter': {}}",
          "{'filter': {}, 'update': {}}",
          "{'pipeline': []}",
          "{'field': 'a'}",
          "{'operations': []}",
          "{'to': 'sales9'}",
          "{'hidden': true}",
          "{'at': {}}",
          "{'min': {}, 'max': {}}",
          "{'key': {}, 'to': 0}",
          "{'shardKey': {}}",
          "{'page': ''}",
          "{'position': ''}");

  private static Path file;
  private static TestCluster cluster;
  private static Client stranger;
  private static List<HttpRoute> routes;

  @BeforeAll
  static void start(TestBroker broker, @TempDir Path folder) throws Exception {
    file = folder.resolve("keys.json");
    for (Role role : List.of(Role.READ, Role.WRITE, Role.ADMIN)) {
      KEYS.put(role, KeyFile.addTo(file, "a " + role + " key", role, CollectionScope.ALL));
    }
    SSLContext trust = AUTHORITY.trusted();
    SecuritySettings access =
        new SecuritySettings(new KeyFile(file), ClusterSecret.of("for tests"), SIGNED.tls());
    cluster =
        new TestCluster(
            broker,
            "guarded",
            2,
            access,
            url -> new Client(url).trusting(trust).withKey(keyOf(Role.ADMIN)));
    stranger = new Client(cluster.next().url()).trusting(trust);
    routes = cluster.routes();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  private static String keyOf(Role role) {
    return Objects.requireNonNull(KEYS.get(role));
  }

  /** It names nothing that exists or could, so that no route has any effect. */
  private static HttpReply call(HttpRoute route, Client client) {
    String path = route.path().replace("{file}", "theme.css").replaceAll("\\{\\w+}", "no%20such");
    return client.send(route.method(), path, "{'unknown': 1}");
  }

  @Test
  void whateverChangesSomethingIsForAdminsUnlessItIsListedHere() {
    for (HttpRoute route : routes) {
      String path = route.path();
      String last = path.substring(path.lastIndexOf('/') + 1);
      boolean posted = route.method().equals("POST");
      Role expected = Role.ADMIN;
      if (posted && WRITES.contains(last)) expected = Role.WRITE;
      if (route.method().equals("GET") || (posted && POSTED_READS.contains(last))) {
        expected = Role.READ;
      }
      if (path.equals("/v1/topics")) expected = Role.ADMIN;
      if (path.endsWith("/changes/session")) expected = Role.READ;
      if (route.method().equals("GET") && path.matches("/|/console/.*")) expected = Role.ANYONE;

      assertThat(route.policy().role()).as("%s %s", route.method(), path).isEqualTo(expected);
    }
  }

  @Test
  void aPipelineThatWritesNeedsTheRightTo() {
    TestCollection source = cluster.create("{}").with("{'_id': 1}");
    for (String stage : List.of("$out", "$merge")) {
      TestCollection target = cluster.create("{}");
      String path = source.path() + "/aggregate";
      String body = "{'pipeline': [{'%s': '%s'}]}".formatted(stage, target.name());

      stranger.withKey(keyOf(Role.READ)).post(path, body).problem(403);
      assertThat(target.count("{}")).isZero();
      stranger.withKey(keyOf(Role.WRITE)).post(path, body).ok();
      assertThat(target.count("{}")).isOne();
    }
  }

  @Test
  void everyRouteNeedsAKeyWithItsRole() {
    assertThat(routes).hasSizeGreaterThan(20);
    for (HttpRoute route : routes) {
      if (route.policy().role() == Role.ANYONE) {
        assertThat(stranger.get(route.path().replace("{file}", "theme.css")).status())
            .isEqualTo(200);
        assertThat(call(route, stranger).code(400)).isEqualTo("unexpected_body");
        assertThat(route.policy().lane()).isEqualTo(AdmissionLane.FILES);
        continue;
      }
      assertThat(call(route, stranger).code(401)).isEqualTo("key_required");
      assertThat(call(route, stranger.withKey("nobody")).code(401)).isEqualTo("unknown_key");
      KEYS.forEach(
          (role, key) -> {
            HttpReply reply = call(route, stranger.withKey(key));
            assertThat(reply.text()).doesNotContain(key);
            if (role.includes(route.policy().role())) {
              assertThat(reply.status())
                  .as("%s: %s", route.path(), reply.text())
                  .isIn(200, 400, 404);
            } else {
              assertThat(reply.code(403)).isEqualTo("role_required");
            }
          });
    }
  }

  @Test
  void withoutAKeyOnlyTheProbesAnswer() {
    HttpReply unknown = stranger.get("/nothing");

    assertThat(stranger.get("/health/live").status()).isEqualTo(200);
    assertThat(stranger.get("/health/serving").status()).isEqualTo(200);
    assertThat(stranger.get("/health/ready").status()).isEqualTo(200);
    assertThat(unknown.code(401)).isEqualTo("key_required");
    assertThat(unknown.header("WWW-Authenticate")).isEqualTo("Bearer");
    assertThat(stranger.send("HEAD", "/v1/collections", "").status()).isEqualTo(401);
    assertThat(stranger.send("PATCH", "/v1/collections", "").status()).isEqualTo(401);
  }

  @Test
  void noKeyOpensTheInstancesOwnRoutes() {
    Set<String> names = cluster.nodes().get(0).peerHandlers().keySet();

    assertThat(names).isNotEmpty();
    for (String name : names) {
      assertThat(stranger.post("/peer/v1/guarded/" + name, "").status()).isEqualTo(401);
      assertThat(cluster.next().post("/peer/v1/guarded/" + name, "").status()).isEqualTo(401);
    }
  }

  @Test
  void instancesWorkTogetherOverTls() {
    TestCollection orders =
        cluster.create(TestCluster.BY_USER).with(100, n -> "{'user_id': %d}".formatted(n));

    assertThat(orders.count("{}")).isEqualTo(100);
    assertThat(cluster.next().get("/v1/cluster").text())
        .contains("https://")
        .doesNotContain("http://");
  }

  @Test
  void aKeyIsExactButItsSchemeIsInAnyCase() {
    String key = keyOf(Role.READ);
    String path = "/v1/collections";

    assertThat(stranger.get(path, "Authorization", "bearer  " + key).status()).isEqualTo(200);
    assertThat(
            stranger
                .get(path, "Authorization", "bearer  " + key.replace("sheaf", "SHEAF"))
                .status())
        .isEqualTo(401);
    assertThat(stranger.get(path, "Authorization", key).detail(401)).doesNotContain(key);
  }

  @Test
  void keysAreAddedAndRevokedWithoutARestart() throws IOException {
    Client newcomer =
        stranger.withKey(KeyFile.addTo(file, "newcomer", Role.READ, CollectionScope.ALL));
    await().until(() -> newcomer.get("/v1/collections").status() == 200);

    KeyFile.removeFrom(file, "newcomer");
    await().until(() -> newcomer.get("/v1/collections").status() == 401);
  }

  @Test
  void aCookieOpensOneCollectionsChangesOnAnyInstanceAndNothingElse() {
    String changes = "/v1/collections/no%20such/changes";
    String given =
        stranger.withKey(keyOf(Role.ADMIN)).post(changes + "/session", "").header("Set-Cookie");
    String cookie = given.substring(0, given.indexOf(';'));

    assertThat(given).contains("HttpOnly", "Secure").doesNotContain(keyOf(Role.ADMIN));
    for (Client instance : cluster.all()) {
      Client browser = new Client(instance.url(), instance.http(), null);
      assertThat(browser.get(changes, "Cookie", cookie).status()).isIn(400, 404);
    }
    assertThat(stranger.get(changes, "Cookie", cookie + "0").status()).isEqualTo(401);
    assertThat(stranger.get("/v1/collections/other/changes", "Cookie", cookie).status())
        .isEqualTo(401);
    assertThat(stranger.get(changes, "Cookie", cookie, "Origin", "https://a.example").code(403))
        .isEqualTo("foreign_origin");
    for (HttpRoute route : routes) {
      if (route.policy().role() == Role.ANYONE || route.policy().lane() == AdmissionLane.EVENTS) {
        continue;
      }
      String path = route.path().replaceAll("\\{\\w+}", "no%20such");
      assertThat(stranger.send(route.method(), path, "", "Cookie", cookie).status())
          .as(path)
          .isEqualTo(401);
    }
  }

  @Test
  void aRevokedKeysStreamsEnd() throws IOException {
    String text = "x".repeat(500_000);
    TestCollection carts =
        cluster.create("{'changes': true}").with(10, n -> "{'text': '%s'}".formatted(text));
    String key = KeyFile.addTo(file, "leaver", Role.READ, CollectionScope.ALL);
    await().until(() -> stranger.withKey(key).get("/v1/collections").status() == 200);
    String head = " HTTP/1.1\nHost: localhost\nAuthorization: Bearer " + key + "\n";
    String large =
        "{\"pipeline\": [{\"$set\": {\"n\": [%s1]}}, {\"$unwind\": \"$n\"}]}"
            .formatted("1,".repeat(99));
    try (RawConnection changes = stranger.connect();
        RawConnection rows = stranger.connect()) {
      changes.write("GET " + carts.path() + "/changes" + head + "\n");
      rows.write("POST " + carts.path() + "/aggregate" + head + "Accept: application/x-ndjson\n");
      rows.write("Content-Length: " + large.length() + "\n\n" + large);
      assertThat(changes.readThrough("id: ")).startsWith("HTTP/1.1 200");
      assertThat(rows.read(12)).isEqualTo("HTTP/1.1 200");

      KeyFile.removeFrom(file, "leaver");

      assertThatThrownBy(changes::readToEnd).isInstanceOf(SocketException.class);
      assertThatThrownBy(rows::readToEnd).isInstanceOf(SocketException.class);
    }
  }

  @Test
  void everyInstanceTellsOfEachOnesBrokenKeysFile() throws IOException {
    String sound = Files.readString(file);
    Files.writeString(file, sound + ",");
    try {
      await().until(() -> keysErrors().size() == 2);
      assertThat(keysErrors()).allMatch(error -> error.contains("keys.json is not a keys file"));
      assertThat(stranger.withKey("nobody").get("/v1/cluster").detail(401)).contains("malformed");
    } finally {
      Files.writeString(file, sound);
    }
    await().until(() -> keysErrors().isEmpty());
  }

  private static List<String> keysErrors() {
    return cluster.next().get("/v1/cluster").ok().getArray("instances").stream()
        .filter(instance -> instance.asDocument().containsKey("keysError"))
        .map(instance -> instance.asDocument().getString("keysError").getValue())
        .toList();
  }

  @Test
  void withKeysAnyHostWillDoButNoOtherOrigin() throws IOException {
    try (RawConnection raw = stranger.connect()) {
      raw.write("GET /health/live HTTP/1.1\nHost: proxy.example\n\n");
      assertThat(raw.read(12)).isEqualTo("HTTP/1.1 200");
    }
    assertThat(
            cluster.next().get("/v1/collections", "Origin", "https://stranger.example").code(403))
        .isEqualTo("foreign_origin");
  }

  @Test
  void aLimitedKeyReachesOnlyItsCollections() throws IOException {
    Client admin = cluster.next();
    Client limited =
        admin.withKey(
            KeyFile.addTo(file, "limited", Role.ADMIN, new CollectionScope(List.of("sales*"))));
    admin.send("PUT", "/v1/collections/people", "{'source': {'topic': 'staff'}}").json(201);
    String build =
        admin
            .post("/v1/collections/people/indexes?wait=true", "{'key': {'a': 1}}")
            .ok()
            .getString("operation")
            .getValue();
    admin.post("/v1/collections/people/count", "{}").ok();
    await().until(() -> limited.send("PUT", "/v1/collections/sales", "{}").status() == 201);

    for (HttpRoute route : routes) {
      if (!route.path().contains("{collection}") || route.path().endsWith("/session")) continue;
      String path = route.path().replace("{collection}", "people").replaceAll("\\{\\w+}", "1");
      List<Integer> statuses =
          BODIES.stream().map(body -> limited.send(route.method(), path, body).status()).toList();
      assertThat(statuses).as("%s %s", route.method(), path).contains(403).isSubsetOf(400, 403);
    }
    for (String stage :
        List.of(
            "{'$lookup': {'from': 'sales', 'as': 'x', 'pipeline': [{'$facet': {'a': [{'$unionWith': 'people'}]}}]}}",
            "{'$out': 'people'}",
            "{'$merge': {'into': {'coll': 'people'}}}")) {
      assertThat(
              limited
                  .post("/v1/collections/sales/aggregate", "{'pipeline': [" + stage + "]}")
                  .code(403))
          .isEqualTo("out_of_reach");
    }
    limited.post("/v1/collections/sales/aggregate", "{'pipeline': [{'$out': 'sales2'}]}").ok();
    limited.send("PUT", "/v1/collections/sales3", "{'view': {'of': 'people'}}").problem(403);
    checkThatViewsOutOfReachAreNotNamed(admin, limited);
    limited.send("PATCH", "/v1/collections/sales", "{'source': {'topic': 'staff'}}").problem(403);
    limited.post("/v1/collections/sales/rename", "{'to': 'people', 'replace': true}").problem(403);
    limited
        .post("/v1/transactions", "{'operations': [{'collection': 'people', 'insert': {}}]}")
        .problem(403);
    limited.post("/v1/backups", "{'collections': ['people']}").problem(403);
    limited.send("PUT", "/v1/balancer", "{'enabled': false}").problem(403);
    limited.get("/v1/operations/" + build).problem(403);
    for (String list :
        List.of("/v1/collections", "/v1/operations", "/v1/slow-queries", "/metrics")) {
      assertThat(limited.get(list).text()).doesNotContain("people");
    }
    assertThat(admin.get("/metrics").text()).contains("people");
  }

  @Test
  void aLimitedKeySeesOnlyTheTopicsThatItCouldMakeASourceOf(TestBroker broker) throws Exception {
    new SourceTopic(broker, "wages").create().send("ann", "{'wage': 7}");
    new SourceTopic(broker, "weather").create().send("oslo", "{'rain': 7}");
    Client admin = cluster.next();
    admin.send("PUT", "/v1/collections/payroll", "{'source': {'topic': 'wages'}}").json(201);
    Client limited =
        admin.withKey(
            KeyFile.addTo(file, "shopkeeper", Role.ADMIN, new CollectionScope(List.of("shop*"))));
    await().until(() -> limited.get("/v1/topics").text().contains("weather"));

    assertThat(admin.get("/v1/topics").text()).contains("wages", "payroll");
    assertThat(limited.get("/v1/topics").text()).doesNotContain("wages", "payroll");
    assertThat(limited.post("/v1/topics/wages/preview", "").code(403)).isEqualTo("out_of_reach");
    limited.post("/v1/topics/weather/preview", "{'source': {'topic': 'wages'}}").problem(400);
    assertThat(limited.post("/v1/topics/weather/preview", "").text()).contains("oslo");
  }

  private static void checkThatViewsOutOfReachAreNotNamed(Client admin, Client limited) {
    admin.send("PUT", "/v1/collections/secret", "{'view': {'of': 'sales2'}}").json(201);
    assertThat(limited.send("DELETE", "/v1/collections/sales2", "").text())
        .contains("collection_has_views")
        .doesNotContain("secret");
  }
}
