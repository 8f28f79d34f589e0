package dev.sheaf.api.console;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.options.AriaRole;
import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.ExtendWith;

/** What the tests of the Query page share: 45 orders of 9 customers, and ways to use the page. */
@ExtendWith(Shared.class)
abstract class OnQueryPage extends InBrowser {
  static Client instance;
  static TestCollection orders;
  static TestCollection customers;

  @BeforeAll
  static void fill(TestCluster cluster) {
    instance = cluster.next();
    String order =
        "{'_id': %d, 'user_id': %d, 'n': 1, 'status': '%s', 'total': %d, 'zip': '0150',"
            + " 'created_at': {'$date': '2025-06-%02dT12:00:00Z'},"
            + " 'ship_to': {'city': 'Oslo', 'country': 'NO'}, 'items': [{'sku': 'A', 'qty': 2}]}";
    orders =
        cluster
            .create(TestCluster.BY_USER)
            .with(45, n -> order.formatted(n, n % 9, n % 3 == 0 ? "sent" : "paid", n, 1 + n / 3));
    customers =
        cluster
            .create("{}")
            .with(9, n -> "{'_id': %d, 'segment': '%s'}".formatted(n, n < 3 ? "shop" : "café"));
  }

  void open(String address) {
    page.navigate(instance.url() + "/#/" + address);
  }

  void openOn(TestCollection collection) {
    open("query?collection=" + collection.name());
  }

  Locator editor() {
    return named(AriaRole.TEXTBOX, "Request");
  }

  Locator menu(String label) {
    return named(AriaRole.COMBOBOX, label);
  }

  /** ORDERS and CUSTOMERS stand for the names of those collections. */
  static String withNames(String text) {
    return text.replace("ORDERS", orders.name()).replace("CUSTOMERS", customers.name());
  }

  void write(String text) {
    editor().fill(withNames(text));
  }

  void run(String text) {
    write(text);
    page.keyboard().press("Control+Enter");
  }
}
