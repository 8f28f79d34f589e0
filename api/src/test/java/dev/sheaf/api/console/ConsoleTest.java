package dev.sheaf.api.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Dialog;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route.FulfillOptions;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.SlowRead;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import dev.sheaf.api.access.ClusterSecret;
import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.access.SecuritySettings;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Uses the console in a browser, on two instances that have keys. */
@ExtendWith(Shared.class)
@Tag("slow")
class ConsoleTest extends InBrowser {
  private static final String MARKUP = "<img src=x onerror=alert(1)>";

  @AutoClose private static TestCluster cluster;
  private static String readKey;
  private static String adminKey;
  private static String site;
  private static TestCollection orders;

  @BeforeAll
  static void start(TestBroker broker, @TempDir Path folder) throws IOException {
    Path keys = folder.resolve("keys.json");
    readKey = KeyFile.addTo(keys, "reader", Role.READ, CollectionScope.ALL);
    adminKey = KeyFile.addTo(keys, "admin", Role.ADMIN, CollectionScope.ALL);
    SecuritySettings access =
        new SecuritySettings(new KeyFile(keys), ClusterSecret.of("for tests"), null);
    cluster =
        new TestCluster(broker, "console", 2, access, url -> new Client(url).withKey(adminKey));
    site = cluster.next().url();
    orders =
        cluster
            .create(TestCluster.BY_USER)
            .with(45, n -> "{'_id': %d, 'user_id': %d, 'n': 1}".formatted(n, n % 9));
  }

  @BeforeEach
  void watch() {
    page.onRequest(
        request -> {
          if (!request.url().startsWith(site + "/")) faults.add("It loaded " + request.url());
        });
  }

  @AfterEach
  void noDataBecameMarkup() {
    assertThat(page.locator("main img")).hasCount(0);
  }

  private void open(String address) {
    page.navigate(site + "/#/" + address);
    enter(readKey);
  }

  private void run(String kind, String request) {
    named(AriaRole.COMBOBOX, "Read").selectOption(kind);
    named(AriaRole.TEXTBOX, "Request").fill(request.replace('\'', '"'));
    page.keyboard().press("Control+Enter");
  }

  @Test
  void itAsksForAKeyUntilItHasAGoodOneAndForgetsItWhenTold() {
    page.navigate(site);
    enter("wrong");
    assertThat(page.locator("dialog[open]")).containsText("does not know that key");
    enter("pasted “key”");
    assertThat(page.locator("dialog[open]")).containsText("one word of ASCII");
    enter(" " + readKey + " ");
    assertThat(card("Shards")).isVisible();

    page.reload();
    assertThat(card("Shards")).isVisible();
    click("Forget key");
    assertThat(page.locator("dialog[open]")).isVisible();
  }

  @Test
  void theClusterIsShownLiveAndSaysWhenItIsNot() {
    open("cluster");
    assertThat(card("Shards").locator("tbody tr")).hasCount(TestCluster.SHARDS);
    assertThat(card("Instance " + URI.create(site).getAuthority()).locator(".chip:not(.hollow)"))
        .hasCount(TestCluster.SHARDS / 2);
    assertThat(card("Shards")).containsText("caught up");

    page.context().setOffline(true);
    assertThat(page.locator("main")).containsText("may be out of date");
    assertThat(card("Shards")).isVisible();

    page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(ColorScheme.DARK));
    assertThat(page.locator("html")).hasCSS("color-scheme", "dark");
    click("Light theme");
    assertThat(page.locator("html")).hasCSS("color-scheme", "light");
  }

  @Test
  void resultsArePagedAndThePlanNamesItsShards() {
    open("query?collection=" + orders.name());
    run("find", "{'sort': {'_id': 1}}");
    assertThat(card("Plan")).containsText("broadcast");
    assertThat(card("Plan").locator("tbody tr")).hasCount(TestCluster.SHARDS);
    assertThat(card("Plan").getByText("slowest")).hasCount(1);
    click("Hide");
    assertThat(card("Plan").locator("table")).hasCount(0);
    click("Show");
    click("Next");
    assertThat(card("Results")).containsText("21–40");
    click("Next");
    assertThat(card("Results")).containsText("41–45 of 45 documents");
    assertThat(named(AriaRole.BUTTON, "Next")).isDisabled();
    click("Previous");
    assertThat(card("Results").locator("td").first()).hasText("20");

    run("count", "{'filter': {'user_id': 3}}");
    assertThat(card("Results").locator("dd")).hasText("5");
    assertThat(card("Plan")).containsText("narrows the shard key field 'user_id'");
    assertThat(card("Plan").locator("tbody tr")).hasCount(1);
    run("distinct", "{'field': 'user_id'}");
    assertThat(card("Results").locator("tbody tr")).hasCount(9);
    run("aggregate", "{'pipeline': [{'$group': {'_id': null, 'n': {'$sum': '$n'}}}]}");
    assertThat(card("Results").locator("td")).hasText(new String[] {"null", "45"});
  }

  @Test
  void everyDigitAndEveryCharacterComesAndGoesUnchanged() {
    String fields =
        "'price': {'$numberDecimal': '19.990'}, '%s': '%s', '2024': 7.0, '__proto__': 1";
    String rest = fields.formatted(MARKUP, MARKUP);
    TestCollection exact =
        cluster.create("{}").with(2, n -> "{'_id': %d, %s}".formatted(9007199254740992L + n, rest));
    open("query?collection=" + exact.name());

    run("find", "{'filter': {'_id': 9007199254740993}}");

    assertThat(card("Results").locator("th"))
        .hasText(new String[] {"_id", "price", MARKUP, "2024", "__proto__"});
    assertThat(card("Results").locator("td"))
        .hasText(new String[] {"9007199254740993", "19.990", '"' + MARKUP + '"', "7.0", "1"});
    click("JSON");
    assertThat(card("Results")).containsText("\"_id\": 9007199254740993");
    click("Format");
    assertThat(named(AriaRole.TEXTBOX, "Request"))
        .hasText("{\"filter\": {\"_id\": 9007199254740993}}");
    named(AriaRole.TEXTBOX, "Request").fill("{\"filter\": {\"a\": \"it's\"}}");
    click("As curl");
    assertThat(page.locator(".command")).containsText("-d '{\"filter\": {\"a\": \"it'\\''s\"}}'");
    assertThat(page.locator(".command")).not().containsText(readKey);
  }

  @Test
  void aMistakeIsNamedWithItsPlace() {
    open("query?collection=" + orders.name());
    Map.of(
            "{\n  : {}}", "Line 2, column 3: expected a field's name",
            "{'filter': {'a': “b”}}", "but found “",
            "{'filter': {}, 'filter': {}}", "appears twice",
            "{'filter': {'a': 'b}}", "lacks its closing quote",
            "status = 1", "a query is a filter in { }",
            "{'filtre': {}}", "did you mean filter?")
        .forEach(
            (request, message) -> {
              run("find", request);
              assertThat(page.locator("main")).containsText(message);
            });
  }

  @Test
  void aCollectionShowsItsPlacementLoadAndRejectedRecords(TestBroker broker) throws Exception {
    try (var producer =
            new KafkaProducer<>(
                new HashMap<>(broker.clients()), new StringSerializer(), new StringSerializer());
        Admin admin = Admin.create(new HashMap<>(broker.clients()))) {
      admin.createTopics(List.of(new NewTopic("consoled", 1, (short) 1))).all().get();
      producer.send(new ProducerRecord<>("consoled", "not JSON")).get();
    }
    TestCollection people =
        cluster.create(
            "{'shardKey': {'name': 1}, 'splitPoints': [{'name': 'm'}], 'source': {'topic':"
                + " 'consoled'}, 'indexes': [{'key': {'age': 1}, 'name': '%s'}]}"
                    .formatted(MARKUP));
    people.with(300, n -> "{'name': '%s'}".formatted(MARKUP)).post("/sync", "").ok();
    cluster.next().send("PUT", "/v1/shards/0/zones", "['KR']").ok();
    people
        .send("PUT", "/zones", "[{'zone': 'KR', 'min': {'name': 'm'}, 'max': {'name': 'p'}}]")
        .ok();

    open("collections");
    assertThat(page.locator("[data-id=" + people.name() + "]")).containsText("300");
    named(AriaRole.LINK, people.name()).click();

    assertThat(card("Chunk map")).containsText("300 documents");
    page.getByRole(AriaRole.SLIDER).press("End");
    assertThat(card("Chunk map")).containsText("up to name: +∞");
    assertThat(card("Load per shard")).containsText("300");
    assertThat(card("Hot keys")).containsText(MARKUP);
    assertThat(card("Indexes")).containsText(MARKUP);
    assertThat(card("Zones")).containsText("KR");
    assertThat(card("Source")).containsText("running");
    assertThat(card("Rejected records")).containsText("1 record could not be used");
    click("Analyze");
    assertThat(card("Key advice")).containsText("poor");
  }

  @Test
  void aBroadcastPointsToAViewAndSaysWhatThatHolds() {
    TestCollection base =
        cluster.create(TestCluster.BY_USER).with("{'user_id': 1, 'city': 'Oslo'}");
    open("query?collection=" + base.name());
    run("count", "{'filter': {'city': 'Oslo'}}");
    assertThat(card("Plan")).containsText("could target it: {\"shardKey\": {\"city\": \"hashed\"}");

    TestCollection view =
        cluster.create(
            "{'shardKey': {'city': 'hashed'}, 'view': {'of': '%s', 'pipeline': [{'$match': {'user_id': 1}}]}}"
                .formatted(base.name()));
    view.post("/sync", "").ok();
    click("Run");
    assertThat(card("Plan")).containsText("would ask 1 shard. Its answer may differ");
    named(AriaRole.LINK, view.name()).click();

    assertThat(card("View")).containsText("running");
    assertThat(card("View")).containsText("{\"$match\": {\"user_id\": 1}}");
    assertThat(card("Chunk map")).containsText("The bounds of city are hashes");
  }

  @Test
  void anOperationShowsItsProgressAndOnlyAnAdminCancelsIt() {
    String id =
        orders
            .post("/indexes?wait=true", "{'key': {'n': 1}}")
            .ok()
            .getString("operation")
            .getValue();
    // No real operation could be counted on to stay at one point.
    String halfway =
        cluster
            .next()
            .get("/v1/operations")
            .text()
            .replace("\"done\"", "\"running\"")
            .replace("\"progress\":1.0", "\"progress\":0.5");
    // The route stays to the end: removing it can strand a request that the page has just sent.
    AtomicBoolean isHalfway = new AtomicBoolean(true);
    page.route(
        "**/v1/operations",
        route -> {
          if (isHalfway.get()) route.fulfill(new FulfillOptions().setBody(halfway));
          else route.resume();
        });
    page.onDialog(Dialog::accept);
    open("operations");
    Locator row = page.locator("[data-id='" + id + "']");
    assertThat(row).containsText("50%");

    row.getByRole(AriaRole.BUTTON).click();
    assertThat(page.locator("main")).containsText("needs a key with the role 'admin'");
    click("Forget key");
    enter(adminKey);
    Runnable cancel = () -> row.getByRole(AriaRole.BUTTON).click();
    assertThat(page.waitForResponse("**/v1/operations/" + id, cancel).request().method())
        .isEqualTo("DELETE");

    isHalfway.set(false);
    assertThat(card("Ended")).containsText("done");
  }

  @Test
  void aSlowQueryOpensInTheEditor() {
    SlowRead.run(orders, MARKUP);

    open("slow-queries");
    Locator row = page.locator("tr", new Page.LocatorOptions().setHasText(MARKUP));
    assertThat(row).containsText("deadline_exceeded");
    row.getByText("Open").click();

    assertThat(named(AriaRole.COMBOBOX, "Read")).hasValue("aggregate");
    assertThat(named(AriaRole.TEXTBOX, "Request")).containsText(MARKUP);
  }
}
