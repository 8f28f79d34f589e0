package dev.sheaf.api.console;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test of the console a page of its own, and fails the test if a script fails. */
abstract class InBrowser {
  static final int PHONE_WIDTH = 390;

  @AutoClose private static Chromium chromium;

  /** What went wrong in the page. A test may add to it. */
  final List<String> faults = new ArrayList<>();

  @AutoClose final Page page = chromium.newPage();

  @BeforeAll
  static void startBrowser() {
    chromium = Chromium.start();
  }

  @BeforeEach
  void watchScripts() {
    page.onPageError(faults::add);
    page.onConsoleMessage(
        message -> {
          boolean isRefusal = message.text().startsWith("Failed to load resource");
          if (message.type().equals("error") && !isRefusal) faults.add(message.text());
        });
  }

  @AfterEach
  void noScriptFailed() {
    assertThat(faults).isEmpty();
  }

  Locator named(AriaRole role, String name) {
    return page.getByRole(role, new Page.GetByRoleOptions().setName(name).setExact(true));
  }

  Locator card(String title) {
    return named(AriaRole.REGION, title);
  }

  void click(String button) {
    named(AriaRole.BUTTON, button).click();
  }

  /** Answers the console's question for a key. */
  void enter(String key) {
    page.locator("dialog[open] input").fill(key);
    page.keyboard().press("Enter");
  }

  /**
   * Handles the matching requests so until the result is set to false. Removing a route could
   * strand a request.
   */
  AtomicBoolean intercept(String url, Consumer<Route> handler) {
    AtomicBoolean isOn = new AtomicBoolean(true);
    page.route(
        url,
        route -> {
          if (isOn.get()) handler.accept(route);
          else route.resume();
        });
    return isOn;
  }

  static void refuse(Route route) {
    route.fulfill(
        new Route.FulfillOptions().setStatus(503).setBody("{\"detail\": \"A shard is away.\"}"));
  }

  static void assertFits(Locator element) {
    assertThat(element.boundingBox().x + element.boundingBox().width).isLessThan(PHONE_WIDTH);
  }
}
