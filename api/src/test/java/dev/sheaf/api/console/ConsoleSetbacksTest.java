package dev.sheaf.api.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Dialog;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The console in a browser when things go wrong: mistakes, outages and a small screen. */
@ExtendWith(Shared.class)
@Tag("slow")
class ConsoleSetbacksTest {
  private static final int PHONE_WIDTH = 390;

  @AutoClose private static Chromium chromium;
  private static Client instance;
  private static TestCollection orders;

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
  void aFailureIsOneMessageInView() {
    intercept("**/distribution", ConsoleSetbacksTest::refuse);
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
    for (String typed : List.of("n", "user_id: 'hashed'", "n, user_id")) {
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
    named(AriaRole.BUTTON, "Cancel").click();
    assertThat(named(AriaRole.BUTTON, "Cancelling…")).isFocused();

    open("collections");
    assertFits(page.locator("td[data-label=Size]").first());

    open("collections?name=" + orders.name());
    page.getByRole(AriaRole.SLIDER).dispatchEvent("pointerdown", Map.of("clientX", 0));
    assertThat(card("Chunk map")).containsText("Chunk 1 of");
  }

  private static void assertFits(Locator element) {
    assertThat(element.boundingBox().x + element.boundingBox().width).isLessThan(PHONE_WIDTH);
  }
}
