package dev.sheaf.api.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.sheaf.api.Eventually.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import dev.sheaf.api.SlowRead;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import dev.sheaf.api.observe.Monitor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The Query page when things go wrong: mistakes, reloads and outages. */
@Tag("slow")
class QuerySetbacksTest extends OnQueryPage {
  @Test
  void typedWorkIsNeverLost() {
    openOn(orders);
    run("{limit: 1}");
    assertThat(card("Results")).isVisible();
    run("{filter: {n: 1}");
    page.reload();
    assertThat(editor()).hasText("{filter: {n: 1}");

    editor().fill("{skip: 2");
    named(AriaRole.LINK, "Operations").click();
    named(AriaRole.LINK, "Query").click();
    assertThat(editor()).hasText("{skip: 2");
    assertThat(menu("Collection")).hasValue(orders.name());

    open("query?kind=find&request={}");
    assertThat(editor()).hasText("{}");
    assertThat(menu("History")).containsText("{limit: 1}");
    menu("History").selectOption(orders.name() + ": {skip: 2");
    assertThat(editor()).hasText("{skip: 2");
  }

  @Test
  void eachTabKeepsItsOwnDraft() {
    openOn(orders);
    write("{first: 1");
    Page other = page.waitForPopup(() -> page.evaluate("open(location, '_blank', 'noopener')"));
    assertThat(other.getByRole(AriaRole.TEXTBOX)).hasText("{first: 1");
    other.getByRole(AriaRole.TEXTBOX).fill("{second: 2");
    other.getByLabel("History").focus();
    assertThat(other.getByLabel("History")).containsText("{first: 1");

    page.reload();
    other.reload();
    assertThat(editor()).hasText("{first: 1");
    assertThat(other.getByRole(AriaRole.TEXTBOX)).hasText("{second: 2");
  }

  @Test
  void aClosedTabsDraftsOutliveTypingInAnother() {
    openOn(orders);
    assertThat(editor()).isVisible();
    Page other = page.waitForPopup(() -> page.evaluate("open(location, '_blank', 'noopener')"));
    other.getByRole(AriaRole.TEXTBOX).fill("{closed: 1");
    write("{open: 1");
    other.getByRole(AriaRole.TEXTBOX).fill("{closed: 2");
    other.getByLabel("Read").selectOption("count");
    other.getByRole(AriaRole.TEXTBOX).fill("{counted: 3");
    other.close();
    write("{open: 2");

    menu("History").focus();
    assertThat(menu("History").locator("option"))
        .hasText(withNames("History,ORDERS: {closed: 2,ORDERS: {open: 1").split(","));
    Page next = page.waitForPopup(() -> page.evaluate("open(location, '_blank', 'noopener')"));
    assertThat(next.getByRole(AriaRole.TEXTBOX)).hasText("{open: 2");
    next.getByLabel("Read").selectOption("count");
    assertThat(next.getByRole(AriaRole.TEXTBOX)).hasText("{counted: 3");
  }

  @Test
  void aDraftGoesToTheHistoryWithItsOwnCollection() {
    openOn(orders);
    write("{status: 'paid'}");
    open("query?kind=find&request={}&collection=" + customers.name());

    assertThat(menu("History").locator("option"))
        .hasText(new String[] {"History", orders.name() + ": {status: 'paid'}"});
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
  void aDraftThatAnotherKindOfReadDisplacesGoesToTheHistory() {
    open("query?kind=aggregate&collection=" + orders.name());
    write("[{$limit: 7");
    menu("Read").selectOption("find");
    run("[{$limit: 1}]");

    assertThat(menu("Read")).hasValue("aggregate");
    assertThat(menu("History")).containsText("[{$limit: 7");
  }

  @Test
  void aFullStorageCostsOnlyTheOldestHistory() {
    openOn(orders);
    run("{n: 1} // %s".formatted("old ".repeat(300)));
    assertThat(menu("History")).containsText("old");
    page.evaluate(
        """
        () => {
          for (let size = 1 << 22; size > 0; size >>= 1) {
            try { localStorage.setItem(size, "x".repeat(size)); } catch {}
          }
        }""");

    run("{n: 2} // %s".formatted("new ".repeat(350)));

    assertThat(card("Results")).containsText("No document matches");
    page.evaluate("sessionStorage.clear()");
    page.navigate(instance.url() + "/?again#/query");
    assertThat(editor()).containsText("new new");
  }

  @Test
  void theCollectionsAreListedOnceAndAgainWhenTheirMenuIsUsed(TestCluster cluster) {
    List<String> asked = new ArrayList<>();
    page.onRequest(request -> asked.add(request.url()));
    openOn(orders);
    assertThat(editor()).isVisible();
    // Three of the console's heartbeats take longer than the list would wait.
    for (int i = 0; i < 3; i++) page.waitForRequest("**/health/live", () -> {});
    assertThat(asked).containsOnlyOnce(instance.url() + "/v1/collections");

    TestCollection later = cluster.create("{}");
    menu("Collection").focus();
    assertThat(menu("Collection")).containsText(later.name());
    assertThat(menu("Collection")).hasValue(orders.name());
  }

  @Test
  void aQueryRunsWhileTheFieldsCannotBeSampled() {
    intercept("**/fields", InBrowser::refuse);
    openOn(orders);
    run("{user_id: 3}");

    assertThat(card("Results")).containsText("of 5 documents");
    assertThat(page.locator(".meaning")).containsText("A filter");
    assertThat(page.locator(".notice")).hasCount(0);
  }

  @Test
  void resultsBelongToTheQueryShown() {
    openOn(orders);
    run("{}");
    assertThat(card("Results")).isVisible();
    editor().fill("{skip: 1}");
    assertThat(page.locator("main")).containsText("has been edited");
    run("{skip: ");
    assertThat(card("Results")).hasCount(0);

    run("{}");
    assertThat(card("Results")).isVisible();
    menu("Collection").selectOption(customers.name());
    assertThat(card("Results")).hasCount(0);
  }

  @Test
  void aFailureIsOneMessageInView() {
    openOn(orders);
    run("{}");
    assertThat(card("Results")).isVisible();
    intercept("**/find", InBrowser::refuse);
    click("Next");
    assertThat(page.locator(".notice.bad")).isInViewport();
  }

  @Test
  void valuesAreTypedAndReadAsPeopleWriteThem(TestCluster cluster) {
    String oddity =
        "{'_id': {'$uuid': '0e3b9063-8abd-4eb3-9f9f-f4c59fd30a60'}, 'at': {'$date': '1960-01-02T00:00:00Z'}, 'text': '%s end'}";
    openOn(cluster.create("{}").with(oddity.formatted("word ".repeat(200))));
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
    click("Stop");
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
}
