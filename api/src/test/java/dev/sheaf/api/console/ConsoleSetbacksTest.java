package dev.sheaf.api.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Dialog;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The console in a browser when things go wrong: mistakes, outages and a small screen. */
@ExtendWith(Shared.class)
@Tag("slow")
class ConsoleSetbacksTest extends InBrowser {
  private static Client instance;
  private static TestCollection orders;

  @BeforeAll
  static void start(TestCluster cluster) {
    instance = cluster.next();
    orders =
        cluster
            .create(TestCluster.BY_USER)
            .with(45, n -> "{'_id': %d, 'user_id': %d, 'n': 1}".formatted(n, n % 9));
  }

  private void open(String address) {
    page.navigate(instance.url() + "/#/" + address);
  }

  @Test
  void aFrozenInstanceGetsOneNoticeWithTheTimeOfTheLastUpdate() {
    AtomicBoolean isFrozen = intercept("**/{v1,health}/**", neverAnswered -> {});
    isFrozen.set(false);
    open("collections?name=" + orders.name());
    assertThat(card("Load per shard")).containsText("Documents");
    isFrozen.set(true);
    assertThat(page.locator(".status-bar")).containsText("It was last updated at");
    assertThat(page.locator(".notice.bad")).hasCount(1);
  }

  @Test
  void requestsThatWaitForAShardAreNotTakenForAFrozenInstance() {
    AtomicBoolean isAway = intercept("**/v1/**", neverAnswered -> {});
    isAway.set(false);
    open("collections?name=" + orders.name());
    assertThat(card("Load per shard")).containsText("Documents");
    isAway.set(true);
    assertThat(page.locator(".status-bar")).containsText("The cluster is slow to answer");
    assertThat(page.locator(".status-bar")).containsText("It was last updated at");
  }

  @Test
  void aFailureIsOneMessageInView() {
    intercept("**/distribution", InBrowser::refuse);
    open("collections");
    assertThat(page.locator(".notice.bad")).containsText("is not known. A shard is away.");

    open("collections?name=" + orders.name());
    assertThat(card("Indexes")).containsText("_id_");
    page.context().setOffline(true);
    assertThat(page.locator(".notice.bad")).hasCount(1);
    assertThat(page.locator(".notice.bad")).isInViewport();
  }

  @Test
  void analyzeTakesAKeyAsPeopleTypeItAndKeepsTheFocus() {
    open("collections?name=" + orders.name());
    Locator candidate = named(AriaRole.TEXTBOX, "Candidate key");
    for (String typed : List.of("n", "user_id: 'hashed'", "n, user_id", "n, user_id: hashed")) {
      candidate.fill(typed);
      assertThat(card("Key advice")).not().containsText("Verdict");
      named(AriaRole.BUTTON, "Analyze").press("Enter");
      assertThat(card("Key advice")).containsText("Verdict");
      assertThat(named(AriaRole.BUTTON, "Analyze")).isFocused();
    }
    candidate.fill("{n");
    candidate.press("Enter");
    assertThat(card("Key advice")).containsText("Write one as status");
  }

  @Test
  void aCollectionsDescriptionShowsWithoutBeingAskedForAgain() {
    AtomicBoolean isFirst = new AtomicBoolean(true);
    intercept(
        "**/v1/collections/" + orders.name(),
        route -> {
          if (isFirst.getAndSet(false)) route.resume();
        });
    open("collections?name=" + orders.name());
    assertThat(card("Indexes")).containsText("_id_");
  }

  @Test
  void aPhoneReachesEverythingAndACancelShowsAtOnce() {
    page.setViewportSize(PHONE_WIDTH, 800);
    String running =
        "{'operations': [{'operation': 'x', 'kind': 'move', 'detail': 'Move chunks to shard 1', 'collection': 'orders', 'state': 'running', 'progress': 0.5}]}";
    intercept(
        "**/v1/operations",
        route -> route.fulfill(new Route.FulfillOptions().setBody(running.replace('\'', '"'))));
    intercept("**/v1/operations/x", neverAnswered -> {});
    page.onDialog(Dialog::accept);
    open("operations");
    assertFits(named(AriaRole.BUTTON, "Cancel"));
    assertFits(page.locator("td[data-label=State]"));
    named(AriaRole.BUTTON, "Cancel").click();
    assertThat(named(AriaRole.BUTTON, "Cancelling…")).isFocused();

    open("cluster");
    assertFits(card("Shards").locator("td").last());

    open("collections");
    assertFits(page.locator("td[data-label=Size]").first());
    assertFits(page.locator("td[data-label=Documents]").first());

    open("collections?name=" + orders.name());
    page.getByRole(AriaRole.SLIDER).dispatchEvent("pointerdown", Map.of("clientX", 0));
    assertThat(card("Chunk map")).containsText("Chunk 1 of");
    assertFits(card("Load per shard").locator("td[data-label='Writes/s']").first());
  }
}
