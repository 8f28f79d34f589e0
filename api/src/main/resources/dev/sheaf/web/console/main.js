// Shows the page that the address names. A page is a function of its parameters, and of a signal that ends its work.

import "./theme.js";
import { call } from "./api.js";
import { clusterPage } from "./cluster-page.js";
import { collectionPage } from "./collection-page.js";
import { collectionsPage } from "./collections-page.js";
import { h } from "./dom.js";
import { Feed } from "./live.js";
import { operationsPage } from "./operations-page.js";
import { queryPage } from "./query-page.js";
import { slowQueriesPage } from "./slow-queries-page.js";
import { clearStatus, statusBar } from "./status.js";
import { topicsPage } from "./topics-page.js";

/** Other requests may rightly wait for a shard, so only this one tells a frozen instance from a busy one. */
const HEARTBEAT_MILLIS = 4000;

const PAGES = new Map([
  ["#/cluster", clusterPage],
  ["#/collections", (signal, asked) => (asked.has("name") ? collectionPage : asked.has("topic") ? topicsPage : collectionsPage)(signal, asked)],
  ["#/query", queryPage],
  ["#/operations", operationsPage],
  ["#/slow-queries", slowQueriesPage],
]);

const main = document.querySelector("main");
let visit = new AbortController();

function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  clearStatus();
  new Feed(signal, 2, () => call("GET", "health/live", { signal: AbortSignal.any([signal, AbortSignal.timeout(HEARTBEAT_MILLIS)]) }));
  const [, path, parameters] = /^([^?]*)\??(.*)$/.exec(location.hash);
  const page = PAGES.has(path) ? path : "#/cluster";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === page ? "page" : null;
  main.replaceChildren(statusBar, h("div", { class: "stack" }, PAGES.get(page)(signal, new URLSearchParams(parameters))));
  document.title = `${main.querySelector("h1").textContent} · Sheaf`;
}

addEventListener("hashchange", () => {
  show();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
show();
