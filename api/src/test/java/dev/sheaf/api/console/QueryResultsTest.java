package dev.sheaf.api.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.microsoft.playwright.Download;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.options.AriaRole;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import dev.sheaf.api.file.csv.CsvExport;
import dev.sheaf.engine.json.JsonWriter;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.util.List;
import org.bson.BsonValue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An answer as a chart, as a CSV file and as a plan. */
@Tag("slow")
class QueryResultsTest extends OnQueryPage {
  private static final String BY_SEGMENT =
      """
      [{$lookup: {from: 'CUSTOMERS', localField: 'user_id', foreignField: '_id', as: 'customer'}},
       {$unwind: '$customer'},
       {$group: {_id: '$customer.segment', revenue: {$sum: '$total'}, orders: {$sum: 1}}}]""";

  /** So many rows, {_id: 0, n: 0} and on. */
  private static String numbers(int rows) {
    return "[{$limit: 1}, {$project: {n: {$range: [0, %d]}}}, {$unwind: '$n'}, {$set: {_id: '$n'}}]"
        .formatted(rows);
  }

  private void openChart() {
    open("query?view=chart&collection=" + orders.name());
  }

  private Locator bars() {
    return page.locator(".bars dl > div");
  }

  private String downloaded() throws IOException {
    Download file = page.waitForDownload(() -> click("Download CSV"));
    return Files.readString(file.path(), UTF_8);
  }

  @Test
  void aLinkOpensAChartAndTheAddressKeepsItsChanges() {
    open(
        "query?collection=%s&kind=aggregate&view=chart&request=%s"
            .formatted(orders.name(), URLEncoder.encode(withNames(BY_SEGMENT), UTF_8)));
    click("Run");
    assertThat(bars()).hasText(new String[] {"café705", "shop285"});
    Locator drawn = page.locator(".bar");
    assertThat(drawn.first().boundingBox().width / drawn.last().boundingBox().width)
        .isCloseTo(705.0 / 285, withinPercentage(1));

    click("orders");
    click("revenue");
    assertThat(bars()).hasText(new String[] {"café30", "shop15"});
    menu("Draw").selectOption("lines");
    page.reload();
    assertThat(editor()).containsText("$lookup");
    assertThat(card("Results")).hasCount(0);
    click("Run");
    assertThat(page.getByRole(AriaRole.SLIDER)).hasAttribute("aria-valuetext", "shop, orders: 15");
  }

  @Test
  void datesBecomeLinesWithOneForEachOtherKey() {
    openChart();
    run("[{$group: {_id: {status: '$status', day: '$created_at'}, sum: {$sum: '$total'}}}]");
    assertThat(menu("Draw")).hasValue("lines");
    assertThat(menu("Across")).hasValue("_id.day");
    assertThat(menu("Split by")).hasValue("_id.status");
    assertThat(page.locator(".lines .line")).hasCount(2);
    assertThat(page.locator(".y-axis span"))
        .hasText(new String[] {"100", "80", "60", "40", "20", "0"});
    assertThat(page.locator(".x-axis")).containsText("Jun 5");

    Locator plot = page.getByRole(AriaRole.SLIDER);
    plot.press("Home");
    assertThat(plot).hasAttribute("aria-valuetext", "2025-06-01T12:00:00Z, paid: 3, sent: 0");
    plot.hover();
    assertThat(page.locator(".legend")).hasText("2025-06-08T12:00:00Zpaid45sent21");
  }

  @Test
  void rowsThatShareAPlaceOnALineAreSplitOrGetAWarning() {
    openChart();
    run("[{$sortByCount: '$status'}]");
    menu("Draw").selectOption("lines");
    run("[{$sortByCount: {$mergeObjects: {status: '$status', day: '$created_at'}}}]");
    assertThat(menu("Split by")).hasValue("_id.status");
    assertThat(card("Results").locator(".notice")).hasCount(0);

    menu("Split by").selectOption("");
    assertThat(card("Results")).containsText("Several rows have the same _id.day");
  }

  @Test
  void aChartQuotesTextWhereItWouldPassForAnotherValue() {
    String rows = "[{$limit: 1}, {$project: {_id: [%s], n: 1}}, {$unwind: '$_id'}]";
    Locator labels = page.locator(".bars dt");
    openChart();
    run(rows.formatted("1, 'other'"));
    assertThat(labels).hasText(new String[] {"1", "other"});
    run(rows.formatted("null, 'null'"));
    assertThat(labels).hasText(new String[] {"null", "\"null\""});
    run(rows.formatted("'a', 'b', ISODate('2025-06-01'), '2025-06-01'"));
    assertThat(labels).hasText(new String[] {"\"a\"", "\"b\"", "2025-06-01", "\"2025-06-01\""});

    String[] apart = {"1", "\"1\"", "true", "\"true\""};
    run(rows.formatted("1, '1', true, 'true'"));
    assertThat(labels).hasText(apart);
    menu("Draw").selectOption("lines");
    assertThat(page.locator(".x-axis span")).hasText(apart);
    menu("Split by").selectOption("_id");
    assertThat(page.locator(".lines .line")).hasCount(apart.length);
  }

  @Test
  void aChartSaysWhatItLeavesOut() {
    openOn(orders);
    run(numbers(1500));
    click("Chart");
    assertThat(card("Results")).containsText("only the first 1,000 of more than 1,000 rows");
    menu("Draw").selectOption("bars");
    assertThat(card("Results")).containsText("only the first 50 of more than 1,000 rows");
    assertThat(bars()).hasCount(50);

    run("[{$group: {_id: '$user_id', v: {$max: {$cond: ['$user_id', -2, null]}}}}]");
    assertThat(card("Results")).containsText("leaves out 1 value");
    run("[{$group: {_id: '$status'}}]");
    assertThat(card("Results")).containsText("A chart needs a field of numbers");
  }

  @Test
  void aChartWritesLargeNumbersExactlyOrWithAnExponent(TestCluster cluster) {
    page.setViewportSize(PHONE_WIDTH, 800);
    openOn(
        cluster
            .create("{}")
            .with(
                """
                [{'_id': 'a', 'n': 9007199254740993}, {'_id': 'b', 'n': 1.5E300},
                 {'_id': 'c', 'n': {'$numberDecimal': '1234567890123456.78'}}]"""));
    run("{sort: {_id: 1}}");
    click("Chart");
    assertThat(page.locator(".bars .number"))
        .hasText(new String[] {"9,007,199,254,740,993", "1.5E300", "1,234,567,890,123,456.78"});
    assertThat(page.evaluate("document.documentElement.scrollWidth")).isEqualTo(PHONE_WIDTH);

    menu("Draw").selectOption("lines");
    assertThat(page.locator(".y-axis span").first()).hasText("1.5E300");
  }

  @Test
  void theCsvFileIsWhatExportWrites(TestCluster cluster) throws IOException {
    TestCollection odd =
        cluster
            .create("{}")
            .with(
                """
                [{'_id': 9007199254740993, 'text': '=1+1', 'price': {'$numberDecimal': '19.990'},
                  'at': {'$date': '1960-01-02T00:00:00Z'}, 'to': {'city': 'Zürich, CH', 'a b': -7.0},
                  'zip': '150', 'mixed': '+1', '=name': true, '2024': [1, {'a': '@b'}]},
                 {'_id': 2, 'new': null, 'text': ' -2', 'mixed': 1.5E-9, 'to': {}, 'v1.2': 'a;b',
                  'at': {'$date': '2025-06-01T09:30:00.120Z'}, 'ref': {'$oid': '665ae7a0f1d2c3b4a5968778'}},
                 {'_id': 3, 'text': ''}, {'_id': 4, 'text': 'null'}, {'_id': 5, 'text': '\\u0027=x'},
                 {'_id': 6, 'text': 'say \\u0022so\\u0022\\nthen'}, {'_id': 7, 'text': '\\t@x'},
                 {'_id': 8, 'text': '＝1'}]""");
    StringBuilder exported = new StringBuilder("\ufeff");
    try (CsvExport export = new CsvExport(List.of())) {
      for (BsonValue document : odd.sortedById()) export.add(JsonWriter.bytesOf(document));
      export.write(line -> exported.append(line).append('\n'));
    }
    openOn(odd);
    run("{sort: {_id: 1}}");

    assertThat(downloaded())
        .isEqualTo(exported.toString())
        .contains("9007199254740993", "'=1+1", "19.990", "-7.0");
  }

  @Test
  void theCsvFileHasTheWholeResultOrThereIsNone() throws IOException {
    openOn(orders);
    run("{sort: {_id: 1}, projection: {_id: 1}}");
    click("Next");
    assertThat(card("Results")).containsText("21–40");
    assertThat(downloaded().lines()).hasSize(1 + 45).endsWith("44");

    run(numbers(100_000));
    assertThat(downloaded().lines()).hasSize(1 + 100_000).endsWith("99999,99999");

    page.onDownload(file -> faults.add("It downloaded a part of the result."));
    run(numbers(100_001));
    click("Download CSV");
    assertThat(page.locator(".notice.bad")).containsText("the limit is 100,000 rows");
  }

  @Test
  void thePlanShowsAJoinItsExchangesAndWhereTheTimeWent() {
    openOn(orders);
    run(BY_SEGMENT);

    Locator steps = named(AriaRole.GROUP, "Steps");
    assertThat(steps.locator(".step").first()).containsText("scan " + orders.name());
    assertThat(steps.locator(".flow").first()).hasText("45 rows");
    assertThat(steps.locator(".flow").last()).hasText("2 rows");
    assertThat(steps.locator(".other-side")).hasText(customers.name());
    assertThat(steps.locator(".step-row:has(.other-side) .badge")).hasText("broadcast");
    assertThat(steps.locator(".exchange")).containsText("gathered on the router");
    assertThat(steps.locator(".slowest")).containsText("most time");
  }

  @Test
  void theBranchesOfAFacetLieSideBySideBelowTheirOneScan() {
    openOn(orders);
    run("[{$facet: {all: [{$count: 'n'}], some: [{$limit: 2}]}}]");

    Locator branches = page.locator(".branches > ol");
    assertThat(branches).containsText(new String[] {"aggregate", "$limit 2"});
    assertThat(branches.first().boundingBox().y).isEqualTo(branches.last().boundingBox().y);
    assertThat(page.locator(".step").getByText("scan " + orders.name())).hasCount(1);
  }

  @Test
  void aPhoneReachesEverything() {
    page.setViewportSize(PHONE_WIDTH, 800);
    openChart();
    run(BY_SEGMENT);
    assertThat(bars()).hasCount(2);

    assertFits(named(AriaRole.BUTTON, "Run"));
    assertFits(named(AriaRole.BUTTON, "Download CSV"));
    assertFits(page.locator(".bars .number").first());
    assertFits(page.locator(".step-time").first());
    assertThat(page.evaluate("document.documentElement.scrollWidth")).isEqualTo(PHONE_WIDTH);
  }
}
