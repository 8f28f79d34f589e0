// Long work, with its progress, and the balancer that starts some of it.

import { call, get } from "./api.js";
import { refusal } from "./change.js";
import { h, update } from "./dom.js";
import { bytes, percent } from "./format.js";
import { collectionLink } from "./links.js";
import { Feed } from "./live.js";
import { badge, card, code, empty, figures, heading, listTable, muted, Pager } from "./widgets.js";

const TONES = { running: "warn", done: "good", failed: "bad" };
const UNCANCELLABLE = ["new shards", "view fill"];

export function operationsPage(signal) {
  const feed = new Feed(signal, 1, () => get("v1/operations", signal));
  const balancer = new Feed(signal, 5, () => get("v1/balancer", signal));
  const pager = new Pager(15, () => feed.redraw());
  const outcome = h("div", { role: "alert" });
  const cancelling = new Set();

  async function cancel({ operation, kind, collection }) {
    const effect = kind === "drain" ? "The chunks that it has moved stay moved." : "Things stay as they were before it.";
    if (!confirm(`Cancel this ${kind}${collection ? ` of ${collection}` : ""}? ${effect}`)) return;
    cancelling.add(operation);
    feed.redraw();
    try {
      await call("DELETE", `v1/operations/${encodeURIComponent(operation)}`);
      update(outcome);
    } catch (error) {
      update(outcome, refusal(error, () => cancel({ operation, kind, collection })));
    }
    cancelling.delete(operation);
    feed.refresh();
  }

  function action(running) {
    const isAsked = cancelling.has(running.operation);
    const onclick = isAsked ? null : () => cancel(running);
    return !UNCANCELLABLE.includes(running.kind) &&
      h("button", { type: "button", "aria-disabled": String(isAsked), onclick }, isAsked ? "Cancelling…" : "Cancel");
  }

  const draw = ({ operations }) => {
    const running = operations.filter(({ state }) => state === "running");
    const ended = operations.filter(({ state }) => state !== "running");
    return [
      card("Running", running.length > 0 ? list("Running", running, action) : empty("Nothing is running.")),
      card("Ended", ended.length > 0 ? pager.show(ended, (part) => list("Ended", part)) : empty("Nothing has ended in the last 7 days.")),
    ];
  };
  return [heading("Operations"), balancer.view(balancerFigures), outcome, feed.view(draw)];
}

const balancerFigures = ({ enabled, balanced, chunkBytes, window }) =>
  figures(
    ["Balancer", enabled ? "On" : "Off"],
    ["Chunks", balanced ? "Balanced" : "Not balanced"],
    ["Split above", bytes(chunkBytes)],
    ["Moves (UTC)", window ? `${window.from}–${window.to}` : "At any time"]);

const list = (name, operations, action) =>
  listTable(name, [
    ["Work", ({ detail, error }) => [detail, error && h("div", { class: "muted" }, error.detail)], "wrap"],
    ["Collection", ({ collection }) => (collection ? h("a", { href: collectionLink(collection) }, collection) : muted("none"))],
    ["Id", ({ operation }) => muted(code(operation))],
    ["State", ({ state, phase }) => badge(TONES[state] ?? "plain", state === "running" ? (phase ?? state) : state)],
    action && ["Progress", progress, "metered"],
    action && ["Action", action, "number"],
  ], operations, ({ operation }) => operation);

const progress = (operation) =>
  h("span", { class: "meter" },
    h("span", {}, percent(operation.progress)),
    h("progress", { value: String(operation.progress), "aria-label": `Progress of the ${operation.kind}` }));
