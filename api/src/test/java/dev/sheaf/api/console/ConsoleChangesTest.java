package dev.sheaf.api.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import dev.sheaf.api.Client;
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
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Creates, mends, indexes, reshards and drops collections in a browser, on a cluster with keys. */
@ExtendWith(Shared.class)
@Tag("slow")
class ConsoleChangesTest extends InBrowser {
  private static final String MARKUP = "<img src=x onerror=alert(1)>";

  @AutoClose private static TestCluster cluster;
  private static TestBroker broker;
  private static String readKey;
  private static String adminKey;

  private final List<String> questions = new ArrayList<>();
  private boolean agrees;

  @BeforeAll
  static void start(TestBroker shared, @TempDir Path folder) throws IOException {
    broker = shared;
    Path keys = folder.resolve("keys.json");
    readKey = KeyFile.addTo(keys, "reader", Role.READ, CollectionScope.ALL);
    adminKey = KeyFile.addTo(keys, "admin", Role.ADMIN, CollectionScope.ALL);
    SecuritySettings access =
        new SecuritySettings(new KeyFile(keys), ClusterSecret.of("for tests"), null);
    cluster =
        new TestCluster(broker, "changed", 1, access, url -> new Client(url).withKey(adminKey));
  }

  @BeforeEach
  void answerQuestions() {
    page.onDialog(
        dialog -> {
          questions.add(dialog.message());
          if (agrees) dialog.accept();
          else dialog.dismiss();
        });
  }

  @AfterEach
  void noTextBecameMarkup() {
    assertThat(page.locator("main img")).hasCount(0);
  }

  private void open(String address, String key) {
    page.navigate(cluster.next().url() + "/#/" + address);
    enter(key);
  }

  private void open(TestCollection collection) {
    open("collections?name=" + collection.name(), adminKey);
  }

  private Locator setting(String label) {
    return page.getByLabel(label, new Page.GetByLabelOptions().setExact(true));
  }

  /** Says no first, checks that nothing has changed, and then says yes. */
  private void confirm(String button, String question, Runnable checkUnchanged) {
    agrees = false;
    click(button);
    assertThat(questions).last().asString().contains(question);
    checkUnchanged.run();
    agrees = true;
    click(button);
  }

  private static TestCollection fedBy(SourceTopic topic, String settings) {
    TestCollection fed =
        cluster.create("{'source': {'topic': '%s', %s}}".formatted(topic.name(), settings));
    fed.post("/sync", "").ok();
    return fed;
  }

  @Test
  void aTopicBecomesACollectionThatFills() throws Exception {
    String order = "{'order_id': %d, 'paid_at': 1748772000, 'note': '%s'}";
    SourceTopic topic =
        new SourceTopic(broker, "shop.orders")
            .create()
            .sendAll(List.of(order.formatted(1, "new"), order.formatted(1, MARKUP), MARKUP));
    open("collections", adminKey);
    named(AriaRole.LINK, "New collection").click();
    card("Topics").waitFor();
    page.getByRole(AriaRole.SEARCHBOX).fill("shop.");
    named(AriaRole.LINK, topic.name()).click();

    assertThat(setting("Id")).hasValue("$offset");
    assertThat(setting("Dates")).hasValue("paid_at: seconds");
    assertThat(card("Settings")).containsText("none overwrites another");
    assertThat(card("Preview").locator(".badge"))
        .hasText(new String[] {"stored", "stored", "rejected"});
    assertThat(card("Preview")).containsText("2025-06-01T10:00:00");

    setting("Id").fill(" \"order_id\" ");
    assertThat(card("Preview").locator(".badge"))
        .hasText(new String[] {"stored", "replaces", "rejected"});
    assertThat(card("Settings")).containsText("1 of 3 records would replace");
    setting("Shard key").fill("order_id: hashed");
    setting("Name").fill("orders ");
    click("Create collection");

    assertThat(named(AriaRole.HEADING, "orders")).isVisible();
    assertThat(page.locator(".traits").first()).containsText("order_id: \"hashed\"");
    assertThat(card("Fields").locator("[data-id=paid_at]")).containsText("date");
    assertThat(card("Fields")).containsText(MARKUP);
    topic.sendAll(List.of(order.formatted(2, "later")));
    assertThat(page.locator(".figures dd").first()).hasText("2");
    assertThat(card("Fields").locator("[data-id=paid_at]")).containsText("×2");
  }

  @Test
  void settingsSurviveAReloadAndAPreviewNeverBelongsToOthers() throws Exception {
    new SourceTopic(broker, "readings").create().send("a", "{'at': '2025-06-01', 'n': 1}");
    open("collections?topic=readings", adminKey);
    assertThat(setting("Dates")).hasValue("at");
    setting("Name").fill("no good");
    setting("Dates").fill("");
    setting("Pipeline").fill("{$set: {twice: ");
    page.reload();

    assertThat(setting("Pipeline")).hasValue("{$set: {twice: ");
    assertThat(card("Settings")).containsText("Pipeline: Line 1");
    assertThat(card("Preview")).containsText("There is no preview");
    setting("Pipeline").fill("{$set: {twice: {$add: ['$n', '$n']}}}");
    assertThat(card("Preview")).containsText("\"at\": \"2025-06-01\", \"n\": 1, \"twice\": 2");
    click("Use the suggestion");
    assertThat(card("Preview")).containsText("$date");

    setting("Format").selectOption("avro");
    assertThat(card("Settings")).containsText("needs a schema registry");
    assertThat(card("Preview").locator("table")).hasCount(0);
    setting("Format").selectOption("json");
    click("Create collection");
    assertThat(card("Settings")).containsText("\"no good\" cannot name a collection");
    assertThat(setting("Name")).hasValue("no good");
  }

  @Test
  void aDurationIsNoDateAndAMisspelledDateGetsAWarning() throws Exception {
    new SourceTopic(broker, "jobs")
        .create()
        .send("a", "{'cpu_time_ns': 1200000000, 'steps': [{'at_ms': 1748772000000}]}");
    open("collections?topic=jobs", adminKey);
    assertThat(setting("Dates")).hasValue("steps.at_ms: millis");
    assertThat(card("Settings").locator(".notice")).hasCount(0);

    setting("Dates").fill("steps.at_ms millis");
    assertThat(card("Settings")).containsText("No record has 'steps.at_ms millis'");
  }

  @Test
  void anEmptyOrMissingTopicAndAFailedPreviewAreExplained() throws Exception {
    new SourceTopic(broker, "quiet").create();
    AtomicBoolean isAway = intercept("**/preview", InBrowser::refuse);
    open("collections?topic=", adminKey);
    page.getByRole(AriaRole.SEARCHBOX).fill("quiet");
    named(AriaRole.LINK, "quiet").click();
    assertThat(card("Settings")).containsText("A shard is away.");
    isAway.set(false);
    click("Try again");
    assertThat(card("Settings")).containsText("no committed records");

    page.navigate(cluster.next().url() + "/#/collections?topic=changed.commands");
    assertThat(card("Settings")).containsText("There is no topic");
  }

  @Test
  void rejectedRecordsAreReadMendedRetriedAndForgotten() throws Exception {
    SourceTopic topic =
        new SourceTopic(broker, "payments")
            .create()
            .send("k0", "{'_id': 0, 'at': '2025-06-01'}")
            .send("k1", "{'_id': 1, 'at': 1748772000}")
            .send("\0k", MARKUP);
    TestCollection payments = fedBy(topic, "'dates': ['at']");
    open(payments);
    assertThat(card("Rejected records")).containsText("It would fit seconds");
    assertThat(card("Rejected records")).containsText(MARKUP);
    assertThat(card("Rejected records")).containsText("00 6b");

    click("Edit source");
    assertThat(card("Source")).containsText("Of 2 records tried, 2 would be rejected");
    setting("Dates").fill("at: seconds");
    page.reload();
    assertThat(card("Source")).containsText("Of 2 records tried, 1 would be rejected");
    click("Save");
    assertThat(card("Source")).containsText("Saved.");
    assertThat(questions).isEmpty();

    click("Retry");
    assertThat(card("Rejected records")).containsText("Still rejected: 1 record.");
    assertThat(card("Rejected records")).containsText("1 record could not be used");
    assertThat(payments.count("{'at': {'$type': 'date'}}")).isEqualTo(2);
    confirm(
        "Forget",
        "Forget 1 rejected record?",
        () -> assertThat(payments.get("/rejected").ok().getArray("records")).hasSize(1));
    assertThat(card("Rejected records")).containsText("There is no rejected record.");
  }

  @Test
  void anotherIdAndARewindAskFirst() throws Exception {
    TestCollection people =
        fedBy(new SourceTopic(broker, "persons").create().send("a", "{'n': 1}"), "'id': '$key'");
    people.post("/delete", "{'filter': {'_id': 'a'}}").ok();
    open(people);

    click("Edit source");
    setting("Id").fill("n");
    confirm(
        "Save",
        "may then be stored twice",
        () -> assertThat(people.get("").text()).contains("$key"));
    assertThat(card("Source")).containsText("Saved.");
    confirm("Read the topic again", "are lost", () -> assertThat(people.count("{}")).isZero());
    assertThat(card("Fields")).containsText("From a sample of 1 document.");
    assertThat(people.sortedById()).containsExactly(json("{_id: 1, n: 1}"));
  }

  @Test
  void anIndexIsBuiltAndDroppedAndAFailedBuildSaysWhy() {
    TestCollection things = cluster.create("{}").with(2, "{'n': %d, 'kind': 'a'}"::formatted);
    open(things);
    setting("Index key").fill("kind");
    setting("Unique").check();
    click("Build index");
    assertThat(card("Indexes").locator(".notice.bad")).containsText("kind");
    page.reload();
    assertThat(setting("Index key")).hasValue("kind");
    assertThat(setting("Unique")).isChecked();

    setting("Index key").fill("kind, n: -1");
    click("Build index");
    assertThat(card("Indexes")).containsText("The index is built.");
    assertThat(card("Indexes").locator("[data-id='kind_1_n_-1']")).containsText("unique");
    confirm(
        "Drop",
        "duplicates will be let in",
        () -> assertThat(things.get("/indexes").text()).contains("kind_1_n_-1"));
    assertThat(card("Indexes").locator("tbody tr")).hasCount(1);
  }

  @Test
  void anIndexOnAFieldThatNoDocumentHasAsksFirst() {
    TestCollection things = cluster.create("{}").with("{'status': 'new', 'items': [{'sku': 1}]}");
    open(things);
    setting("Index key").fill("stauts, items.sku, items.qty: -1");
    click("Build index");
    page.waitForCondition(() -> !questions.isEmpty());
    assertThat(questions.get(0))
        .contains("no document has the field stauts. Did you mean status?", "field items.qty.")
        .doesNotContain("field items.sku");
    assertThat(card("Indexes").locator("[role=status]")).isEmpty();
    assertThat(things.get("/indexes").text()).doesNotContain("stauts");

    agrees = true;
    click("Build index");
    assertThat(card("Indexes")).containsText("The index is built.");

    intercept("**/fields", InBrowser::refuse);
    setting("Index key").fill("unsampled");
    click("Build index");
    assertThat(card("Indexes")).containsText("unsampled_1");
    assertThat(questions).hasSize(2);
  }

  @Test
  void anOrderWithoutItsColonIsNotTakenForPartOfAName() {
    TestCollection things = cluster.create("{}");
    open(things);
    for (String key : List.of("n DESC", "kind, -n", "n hashed")) {
      page.reload();
      setting("Index key").fill(key);
      click("Build index");
      assertThat(card("Indexes")).containsText("That is not a key.");
    }
    setting("Index key").fill("Order Date, at: 2dsphere");
    click("Build index");

    assertThat(card("Indexes").locator("tbody code"))
        .hasText(new String[] {"_id: 1", "Order Date: 1, at: \"2dsphere\""});
  }

  @Test
  void aLopsidedCollectionIsReshardedFromTheAdviceAndThenDropped() {
    TestCollection visits =
        cluster
            .create("{'shardKey': {'site': 'hashed'}, 'initialChunks': 6}")
            .with(5000, "{'site': 'main', 'user': %d}"::formatted);
    open(visits);
    assertThat(page.locator("main")).containsText("holds 100% of the collection");
    click("Go to key advice");
    assertThat(setting("Candidate key")).isInViewport();
    page.keyboard().press("Enter");
    assertThat(card("Key advice")).containsText("poor");
    assertThat(named(AriaRole.BUTTON, "Reshard to this key")).hasCount(0);

    setting("Candidate key").fill("user: hashed");
    click("Analyze");
    confirm(
        "Reshard to this key",
        "twice its disk",
        () -> assertThat(cluster.next().get("/v1/operations").text()).doesNotContain("reshard"));
    assertThat(card("Key advice")).containsText("The shard key is now user: \"hashed\".");
    assertThat(page.locator(".traits").first()).containsText("user: \"hashed\"");
    assertThat(page.locator("main")).not().containsText("holds 100%");

    confirm("Drop collection", "cannot be undone", () -> visits.get("").ok());
    assertThat(card("All collections")).isVisible();
    visits.get("").problem(404);
  }

  @Test
  void aKeyWithoutTheRoleSeesWhyAndCanGiveAnother() {
    TestCollection things = cluster.create("{}").with("{'n': 1}");
    open("collections?topic=", readKey);
    assertThat(card("Topics")).containsText("needs a key with the role 'admin'");
    click("Use another key");
    page.keyboard().press("Escape");
    assertThat(page.locator("dialog[open]")).hasCount(0);

    page.navigate(cluster.next().url() + "/#/collections?name=" + things.name());
    assertThat(card("Fields")).containsText("int");
    setting("Index key").fill("n");
    click("Build index");
    assertThat(card("Indexes")).containsText("the key named 'reader' has 'read'");
    click("Use another key");
    enter(adminKey);
    assertThat(card("Indexes")).containsText("n_1");
  }

  @Test
  void theFormsFitAPhone() throws Exception {
    String record = "{'text': '%s'}".formatted("x".repeat(300));
    SourceTopic topic = new SourceTopic(broker, "wide").create().send("k".repeat(100), record);
    page.setViewportSize(PHONE_WIDTH, 800);
    open("collections?topic=wide", adminKey);
    assertFits(card("Preview").locator("td[data-label=Result]"));
    assertFits(named(AriaRole.BUTTON, "Create collection"));

    page.navigate(cluster.next().url() + "/#/collections?name=" + fedBy(topic, "'id': 'n'").name());
    click("Edit source");
    assertFits(card("Rejected records").locator("td[data-label=Reason]"));
    assertFits(setting("Pipeline"));
    assertThat(page.evaluate("document.documentElement.scrollWidth")).isEqualTo(PHONE_WIDTH);
  }
}
