package dev.sheaf.api.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.microsoft.playwright.Page;
import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCertificates;
import dev.sheaf.api.access.ClusterSecret;
import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.http.HttpSettings;
import dev.sheaf.api.instance.Instance;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.NodeConfig;
import dev.sheaf.topology.NodeConfig.NodeLimits;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A page of another origin follows a collection's changes, on an instance that has keys. */
@Tag("slow")
@ExtendWith(Shared.class)
class EventSourceTest {
  private static final String CARTS = "/v1/collections/carts";
  private static final String SESSION =
      """
      ([url, method, key]) =>
        fetch(url + '/session', {method, credentials: 'include', headers: {Authorization: 'Bearer ' + key}})
          .then(answer => answer.status)
      """;
  private static final String LISTEN =
      """
      url => {
        Object.assign(window, {ids: [], opens: 0});
        window.source = new EventSource(url, {withCredentials: true});
        source.onmessage = event => ids.push(JSON.parse(event.data).id);
        source.onopen = () => opens++;
      }
      """;

  @AutoClose private final Chromium chromium = Chromium.start();
  @TempDir Path folder;

  /**
   * Over HTTP the page is on another port of the instance's host, and over HTTPS on another site.
   */
  @ParameterizedTest
  @CsvSource({"http, 127.0.0.1", "https, localhost"})
  void itLogsInOutlastsARestartAndEndsWithItsKey(String scheme, String pageHost, TestBroker broker)
      throws Exception {
    Path keys = folder.resolve("keys.json");
    String adminKey = KeyFile.addTo(keys, "admin", Role.ADMIN, CollectionScope.ALL);
    String pageKey = KeyFile.addTo(keys, "page", Role.READ, CollectionScope.ALL);
    SecuritySettings access =
        new SecuritySettings(
            new KeyFile(keys),
            ClusterSecret.of("for tests"),
            scheme.equals("https") ? TestCertificates.SIGNED.tls() : null);
    Page page = chromium.newPage();
    String site;
    try (Instance onlyForItsPage = listen(0, Set.of(), SecuritySettings.OPEN)) {
      site = onlyForItsPage.url().replace("127.0.0.1", pageHost);
      page.navigate(site + "/health/live");
    }
    Client admin;
    String changes;

    try (Instance first = listen(0, Set.of(site), access)) {
      admin =
          new Client(first.url()).trusting(TestCertificates.AUTHORITY.trusted()).withKey(adminKey);
      changes = first.url() + CARTS + "/changes";
      join(first, broker, admin);
      admin.send("PUT", CARTS, "{'changes': true}").json(201);
      assertThat(page.evaluate(SESSION, List.of(changes, "POST", pageKey))).isEqualTo(200);
      assertThat(page.evaluate(SESSION, List.of(changes, "DELETE", pageKey))).isEqualTo(200);
      page.evaluate(LISTEN, changes);
      page.waitForFunction("source.readyState === EventSource.CLOSED && opens === 0");

      page.evaluate(SESSION, List.of(changes, "POST", pageKey));
      page.evaluate(LISTEN, changes);
      page.waitForFunction("opens === 1");
      admin.post(CARTS + "/documents", "{'_id': 1}").ok();
      page.waitForFunction("ids.length === 1");
    }

    try (Instance second = listen(URI.create(changes).getPort(), Set.of(site), access)) {
      page.evaluate(
          """
          url => {
            opens = 0;
            window.late = new EventSource(url, {withCredentials: true});
            late.onerror = () => late.failed = true;
            late.onopen = () => late.opened = true;
          }
          """,
          changes);
      page.waitForFunction("opens >= 2 && late.failed");
      assertThat(page.evaluate("late.opened")).as("opened before it had a place").isNull();

      // Offline, so that only resuming can bring the next change.
      page.context().setOffline(true);
      join(second, broker, admin);
      admin.post(CARTS + "/documents", "{'_id': 2}").ok();
      page.context().setOffline(false);
      page.waitForFunction("ids.length >= 2 && late.opened");
      assertThat(page.evaluate("ids")).isEqualTo(List.of(1, 2));

      KeyFile.removeFrom(keys, "page");
      page.waitForFunction("source.readyState === EventSource.CLOSED");
    }
  }

  private static Instance listen(int port, Set<String> origins, SecuritySettings access)
      throws IOException {
    return Instance.listen(
        new HttpSettings("127.0.0.1", port, null, origins, 8, 1000, DocumentLimit.HIGHEST), access);
  }

  private void join(Instance instance, TestBroker broker, Client admin) throws IOException {
    String cluster = "events-" + URI.create(instance.url()).getScheme();
    Path data = Files.createDirectories(folder.resolve("data"));
    NodeLimits limits = new NodeLimits(DocumentLimit.HIGHEST, 16 << 20, 16 << 20, 64 << 20);
    instance.join(
        new NodeConfig(
            cluster,
            instance.url(),
            data,
            broker.clients(),
            1,
            0,
            null,
            limits,
            NodeConfig.NodeOptions.NONE),
        Duration.ofMinutes(1));
    await().until(() -> admin.get("/health/ready").status() == 200);
  }
}
