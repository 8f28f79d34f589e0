package dev.sheaf.api.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.sheaf.api.Eventually.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.options.AriaRole;
import dev.sheaf.api.Client;
import dev.sheaf.api.Json;
import dev.sheaf.api.Shared;
import dev.sheaf.api.SourceTopic;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCertificates;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.cli.SheafProcess;
import java.net.URI;
import java.nio.file.Path;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The console over TLS, behind a reverse proxy, and while another instance is killed. */
@ExtendWith(Shared.class)
@Tag("slow")
class ConsoleNetworkTest extends InBrowser {
  @Test
  void everyPageWorksOverTlsAndBehindAPathPrefix(TestBroker broker) throws Exception {
    SSLContext trust = TestCertificates.AUTHORITY.trusted();
    SecuritySettings access = new SecuritySettings(null, null, TestCertificates.SIGNED.tls());
    try (TestCluster cluster =
            new TestCluster(broker, "proxied", 1, access, url -> new Client(url).trusting(trust));
        ReverseProxy proxy =
            new ReverseProxy(URI.create(cluster.next().url()), trust.getSocketFactory())) {
      visitEveryPage(cluster.next().url(), new SourceTopic(broker, "over-tls"));
      visitEveryPage(proxy.url(), new SourceTopic(broker, "behind-a-prefix"));

      assertThat(proxy.strays()).isEmpty();
    }
  }

  /** It only follows links, and makes a change, since a browser names its origin only then. */
  private void visitEveryPage(String site, SourceTopic topic) throws Exception {
    topic.create().send("a", "{'city': 'Oslo'}");
    page.navigate(site + "/");
    assertThat(card("Shards")).isVisible();
    named(AriaRole.LINK, "Collections").click();
    named(AriaRole.LINK, "New collection").click();
    card("Topics").waitFor();
    page.getByRole(AriaRole.SEARCHBOX).fill(topic.name());
    named(AriaRole.LINK, topic.name()).click();
    click("Create collection");
    card("Fields").getByText("Oslo").click();
    assertThat(page.locator("main")).containsText("{\"filter\": {\"city\": \"Oslo\"}}");
    click("Run");
    assertThat(card("Results")).containsText("Oslo");
    named(AriaRole.LINK, "Operations").click();
    assertThat(card("Running")).isVisible();
    named(AriaRole.LINK, "Slow queries").click();
    assertThat(page.locator("main")).containsText("Reads of");
    assertThat(page.url()).startsWith(site + "/#");
  }

  @Test
  void aPageOutlivesAnotherInstanceAndKeepsWhatWasTyped(TestBroker broker, @TempDir Path folder)
      throws Exception {
    try (TestCluster cluster = new TestCluster(broker, "bereaved", 1)) {
      Client survivor = cluster.next();
      TestCollection orders =
          cluster.create(TestCluster.BY_USER).with(45, "{'user_id': %d}"::formatted);
      Locator documents = page.locator(".figures dd").first();
      int port = SheafProcess.freePort();
      Object[] serve = {
        "serve", "--kafka", broker.bootstrap(), "--cluster", "bereaved", "--port", port
      };
      try (SheafProcess other = new SheafProcess(folder, serve)) {
        await().until(() -> runsShards(survivor, port));
        page.navigate(survivor.url());
        assertThat(page.locator(".instances .card")).hasCount(2);
        page.navigate(survivor.url() + "/#/collections?name=" + orders.name());
        assertThat(documents).hasText("45");
        named(AriaRole.TEXTBOX, "Index key").fill("_id, user_id");
      }

      await()
          .until(
              () ->
                  orders.post("/documents", "{'user_id': 45}", "Idempotency-Key", "k").status()
                      == 200);
      assertThat(documents).hasText("46");
      assertThat(page.locator(".notice.bad")).hasCount(0);
      click("Build index");
      assertThat(card("Indexes")).containsText("_id_1_user_id_1");
      named(AriaRole.LINK, "Cluster").click();
      assertThat(page.locator(".instances .card")).hasCount(1);
    }
  }

  private static boolean runsShards(Client observer, int port) {
    return Json.each(observer.get("/v1/cluster").ok().getArray("shards"), "active").stream()
        .anyMatch(url -> url.isString() && url.asString().getValue().endsWith(":" + port));
  }
}
