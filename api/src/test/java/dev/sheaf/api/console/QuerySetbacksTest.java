package dev.sheaf.api.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.sheaf.api.Eventually.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.SlowRead;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCertificates;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.observe.Monitor;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The Query page when things go wrong: mistakes, reloads and outages. */
@ExtendWith(Shared.class)
@Tag("slow")
class QuerySetbacksTest {
  @AutoClose private static Chromium chromium;
  private static Client instance;
  private static TestCollection orders;
  private static TestCollection oddities;

  private final List<String> faults = new ArrayList<>();
  @AutoClose private final Page page = chromium.newPage();

  @BeforeAll
  static void start(TestCluster cluster) {
    chromium = Chromium.start();
    instance = cluster.next();
    orders =
        cluster
            .create(TestCluster.BY_USER)
            .with(45, n -> "{'_id': %d, 'user_id': %d, 'n': 1}".formatted(n, n % 9));
    oddities =
        cluster
            .create("{}")
            .with(
                "{'_id': {'$uuid': '0e3b9063-8abd-4eb3-9f9f-f4c59fd30a60'}, 'at': {'$date': '1960-01-02T00:00:00Z'}, 'text': '%s end'}"
                    .formatted("word ".repeat(200)));
  }

  @BeforeEach
  void watch() {
    page.onPageError(faults::add);
  }

  @AfterEach
  void noScriptFailed() {
    assertThat(faults).isEmpty();
  }

  private void open(String address) {
    page.navigate(instance.url() + "/#/" + address);
  }

  private Locator named(AriaRole role, String name) {
    return page.getByRole(role, new Page.GetByRoleOptions().setName(name).setExact(true));
  }

  private Locator card(String title) {
    return named(AriaRole.REGION, title);
  }

  private Locator editor() {
    return named(AriaRole.TEXTBOX, "Request");
  }

  private void run(String request) {
    editor().fill(request);
    page.keyboard().press("Control+Enter");
  }

  /**
   * Handles the matching requests so until the result is set to false. Removing a route could
   * strand a request.
   */
  private AtomicBoolean intercept(String url, Consumer<Route> handler) {
    AtomicBoolean isOn = new AtomicBoolean(true);
    page.route(
        url,
        route -> {
          if (isOn.get()) handler.accept(route);
          else route.resume();
        });
    return isOn;
  }

  private static void refuse(Route route) {
    route.fulfill(
        new Route.FulfillOptions().setStatus(503).setBody("{\"detail\": \"A shard is away.\"}"));
  }

  @Test
  void typedWorkIsNeverLost() {
    open("query?collection=" + orders.name());
    run("{limit: 1}");
    assertThat(card("Results")).isVisible();
    run("{filter: {n: 1}");
    page.reload();
    assertThat(editor()).hasValue("{filter: {n: 1}");

    editor().fill("{skip: 2");
    named(AriaRole.LINK, "Operations").click();
    named(AriaRole.LINK, "Query").click();
    assertThat(editor()).hasValue("{skip: 2");
    assertThat(named(AriaRole.COMBOBOX, "Collection")).hasValue(orders.name());

    open("query?kind=find&request={}");
    assertThat(editor()).hasValue("{}");
    assertThat(named(AriaRole.COMBOBOX, "History")).containsText("{limit: 1}");
    named(AriaRole.COMBOBOX, "History").selectOption(orders.name() + ": {skip: 2");
    assertThat(editor()).hasValue("{skip: 2");
  }

  @Test
  void theEditorComesOnceTheInstanceAnswers() {
    AtomicBoolean isDown = intercept("**/v1/**", Route::abort);
    open("query");
    assertThat(page.locator(".status-bar")).containsText("does not answer");
    isDown.set(false);
    assertThat(editor()).isVisible();
    assertThat(page.locator(".notice")).hasCount(0);
  }

  @Test
  void resultsBelongToTheQueryShown() {
    open("query?collection=" + orders.name());
    run("{}");
    assertThat(card("Results")).isVisible();
    editor().fill("{skip: 1}");
    assertThat(page.locator("main")).containsText("has been edited");
    run("{skip: ");
    assertThat(card("Results")).hasCount(0);

    run("{}");
    assertThat(card("Results")).isVisible();
    named(AriaRole.COMBOBOX, "Collection").selectOption(oddities.name());
    assertThat(card("Results")).hasCount(0);
  }

  @Test
  void aFailureIsOneMessageInView() {
    open("query?collection=" + orders.name());
    run("{}");
    assertThat(card("Results")).isVisible();
    intercept("**/find", QuerySetbacksTest::refuse);
    named(AriaRole.BUTTON, "Next").click();
    assertThat(page.locator(".notice.bad")).isInViewport();
  }

  @Test
  void valuesAreTypedAndReadAsPeopleWriteThem() {
    open("query?collection=" + oddities.name());
    run(
        "{filter: {_id: UUID('0e3b9063-8abd-4eb3-9f9f-f4c59fd30a60'), // one\n at: {$lt: ISODate('1961-01-01')}, text: /END$/i,}}");
    Locator cells = card("Results").locator("td");
    assertThat(cells.nth(0)).hasText("0e3b9063-8abd-4eb3-9f9f-f4c59fd30a60");
    assertThat(cells.nth(1)).hasText("1960-01-02T00:00:00.000Z");
    cells.nth(2).locator("summary").click();
    assertThat(cells.nth(2).locator("pre")).isVisible();
    assertThat(cells.nth(2).locator("pre")).containsText("word end");
  }

  @Test
  void aStoppedQueryIsLoggedAsCancelled() {
    open("query?kind=aggregate&collection=" + orders.name());
    run(SlowRead.request("stopped", 60_000));
    page.waitForTimeout(4.0 * Monitor.SLOW_QUERY_MILLIS);
    named(AriaRole.BUTTON, "Stop").click();
    assertThat(page.locator("main")).containsText("Stopped.");
    await()
        .untilAsserted(
            () -> assertThat(instance.get("/v1/slow-queries").text()).contains("\"cancelled\""));
  }

  @Test
  void itWorksBehindAPathPrefix() {
    String prefix = instance.url() + "/tools/sheaf";
    page.route(
        "**/*",
        route -> {
          String url = route.request().url();
          if (!url.startsWith(prefix + "/")) faults.add("It loaded " + url);
          route.resume(new Route.ResumeOptions().setUrl(url.replace(prefix, instance.url())));
        });
    page.navigate(prefix + "/#/query?collection=" + orders.name());
    run("{limit: 2}");
    assertThat(card("Results")).containsText("of 2 documents");
  }

  @Test
  void itWorksOverTlsWhileAnotherInstanceGoes(TestBroker broker)
      throws IOException, GeneralSecurityException {
    SSLContext trust = TestCertificates.AUTHORITY.trusted();
    SecuritySettings access = new SecuritySettings(null, null, TestCertificates.SIGNED.tls());
    try (TestCluster secure =
        new TestCluster(
            broker, "secure-console", 2, access, url -> new Client(url).trusting(trust))) {
      TestCollection things =
          secure.create(TestCluster.BY_USER).with(30, n -> "{'user_id': %d}".formatted(n));
      page.navigate(secure.all().get(0).url());
      assertThat(page.locator(".instances .card")).hasCount(2);
      secure.stop(secure.all().get(1));
      assertThat(page.locator(".instances .card")).hasCount(1);

      page.navigate(secure.all().get(0).url() + "/#/query?kind=count&collection=" + things.name());
      run("{}");
      assertThat(card("Results").locator("dd")).hasText("30");
    }
  }
}
