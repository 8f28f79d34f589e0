// Draws a read's plan: a pipeline's steps, and the way from the router to each instance that it asked and on to their shards.

import { h, svg } from "./dom.js";
import { count, host, millis, most, plural, sum } from "./format.js";
import { stringify } from "./json.js";
import { collectionLink } from "./links.js";
import { planTree } from "./plan-tree.js";
import { badge, code, hueOf, meter, muted, notice, routingBadge, shardChip, table } from "./widgets.js";

/** In pixels. The table's rows have the same height, so that each branch ends at its own. */
const ROW = 26;
const ROUTER = { x: 1, width: 70 };
const INSTANCE = { x: 120, width: 150 };
const WIDTH = 320;
const MAX_HOST_CHARS = 20;

/** Folded, it keeps only its first line. */
export function planCard({ first: { meta, plan }, query }, shardCount, { folded, toggle }) {
  const rows = rowsOf(plan.shards);
  return h("section", { class: "card plan-card", "aria-label": "Plan" },
    h("div", { class: "toolbar" },
      h("h2", {}, "Plan"),
      routingBadge(meta.routing),
      meta.stale && badge("warn", "from a lagging standby"),
      muted(`${millis(meta.tookMs)}, ${count(meta.examined)} examined, ${meta.shards.length} of ${plural(Math.max(shardCount, meta.shards.length), "shard")}`),
      askedShards(meta, shardCount),
      h("button", { type: "button", class: "small", "aria-expanded": String(!folded), onclick: toggle }, folded ? "Show" : "Hide")),
    !folded && [
      plan.tree?.length > 0 && planTree(plan.tree, query.collection),
      h("p", {}, plan.reason),
      rows.length > 0 && [h("div", { class: "plan", style: `--row: ${ROW}px` }, tree(rows), timings(rows)), accessPaths(rows)],
      viewAdvice(plan),
    ]);
}

const viewAdvice = ({ views = [], suggestedView }) => [
  views.map(({ name, shards, pipeline }) =>
    notice("plain", "On the view ", h("a", { href: collectionLink(name) }, name), ` this filter would ask ${plural(shards.length, "shard")}.`,
      pipeline.length > 0 && [" Its answer may differ, since it holds the result of ", code(stringify(pipeline))])),
  suggestedView && notice("plain", "A view with this definition could target it: ", code(stringify(suggestedView))),
];

/** One for each shard, by instance. A read that needed two rounds reports a shard twice. */
function rowsOf(reports) {
  return [...Map.groupBy(reports, (report) => report.shard).values()]
    .map((all) => ({ ...all.at(-1), examined: sum(all, "examined"), rows: sum(all, "rows"), tookMs: sum(all, "tookMs") }))
    .sort((a, b) => a.instance.localeCompare(b.instance) || a.shard - b.shard);
}

function askedShards({ shards }, shardCount) {
  const chips = Array.from({ length: shardCount }, (_, id) => shardChip(id, shards.includes(id) ? "" : "idle"));
  return h("span", { class: "chips end", role: "img", "aria-label": `Shards asked: ${shards.join(", ")}` }, chips);
}

function tree(rows) {
  const yOf = (row) => (rows.indexOf(row) + 0.5) * ROW;
  const middle = (some) => (yOf(some[0]) + yOf(some.at(-1))) / 2;
  const branch = (x, y, toX, toY, style) =>
    svg("path", { style, class: style ? "to-shard" : null, d: `M${x} ${y}C${(x + toX) / 2} ${y} ${(x + toX) / 2} ${toY} ${toX} ${toY}` });
  const node = ({ x, width }, y, label, title) =>
    svg("g", {},
      svg("title", {}, title),
      svg("rect", { x, y: y - 11, width, height: 22, rx: 6 }),
      svg("text", { x: x + width / 2, y }, label.length > MAX_HOST_CHARS ? `…${label.slice(1 - MAX_HOST_CHARS)}` : label));

  const instances = [...Map.groupBy(rows, (row) => row.instance)];
  const spoken = instances.map(([url, own]) => `${host(url)} answered for ${own.map((row) => row.shard).join(", ")}`);
  return svg("svg", { width: WIDTH, height: rows.length * ROW, role: "img", "aria-label": spoken.join("; ") },
    instances.map(([url, own]) => [
      branch(ROUTER.x + ROUTER.width, middle(rows), INSTANCE.x, middle(own)),
      own.map((row) => branch(INSTANCE.x + INSTANCE.width, middle(own), WIDTH, yOf(row), hueOf(row.shard))),
      node(INSTANCE, middle(own), host(url), url),
    ]),
    node(ROUTER, middle(rows), "router", "The instance that was asked, which merges the answers"));
}

function timings(rows) {
  const longest = most(rows, "tookMs");
  const slowest = rows.length > 1 && rows.find((row) => row.tookMs === longest);
  return table("Shards asked", [
    ["Shard", (row) => [shardChip(row.shard), " ", row === slowest && badge("warn", "slowest")]],
    ["Time", (row) => meter(millis(row.tookMs), row.tookMs, longest, row === slowest ? "warn" : ""), "metered wide"],
    ["Examined", (row) => count(row.examined), "number"],
    ["Returned", (row) => count(row.rows), "number"],
  ], rows);
}

function accessPaths(rows) {
  const paths = [...Map.groupBy(rows, (row) => row.accessPath)];
  const who = (some) => (paths.length === 1 ? "Access path " : `Shard ${some.map((row) => row.shard).join(", ")} `);
  return h("div", {}, paths.map(([path, some]) => h("p", {}, muted(who(some)), code(path))));
}
