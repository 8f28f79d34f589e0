// The latest slow reads of all instances.

import { get } from "./api.js";
import { h } from "./dom.js";
import { count, host, millis, plural } from "./format.js";
import { parse, pretty } from "./json.js";
import { collectionLink, queryLink } from "./links.js";
import { Feed } from "./live.js";
import { badge, card, empty, heading, listTable, muted, Pager, routingBadge } from "./widgets.js";

export function slowQueriesPage(signal) {
  const feed = new Feed(signal, 3, () => get("v1/slow-queries", signal));
  const pager = new Pager(15, () => feed.redraw());
  const draw = ({ thresholdMs, queries }) =>
    card(`Reads of ${millis(thresholdMs)} or more`,
      queries.length > 0 ? pager.show(queries, list) : empty("None since the instances started."));
  return [heading("Slow queries"), feed.view(draw)];
}

const list = (queries) =>
  listTable("Slow queries", [
    ["Ended", (query) => [new Date(query.at.$date).toLocaleString(), below(host(query.instance))]],
    ["Read", (query) => [h("a", { href: collectionLink(query.collection) }, query.collection), below(query.kind)]],
    ["Request", request, "wrap"],
    ["Routing", (query) => [routingBadge(query.routing), below(plural(query.shards.length, "shard"))]],
    ["Examined", (query) => count(query.examined), "number"],
    ["Took", (query) => [millis(query.tookMs), below(query.error ? badge("bad", query.error) : slowest(query))], "number"],
    ["Editor", editorLink],
  ], queries, (query) => `${query.at.$date} ${query.instance}`);

const below = (content) => h("div", { class: "muted" }, content);

const request = (query) => [h("code", { class: "clamp" }, query.request), below(query.slowest?.accessPath)];

const slowest = (query) => query.slowest && `shard ${query.slowest.shard}: ${millis(query.slowest.tookMs)}`;

function editorLink({ collection, kind, request, truncated }) {
  if (truncated) return muted("too long");
  return h("a", { href: queryLink({ collection, kind: kind === "lookup" ? "find" : kind, request: pretty(parse(request)) }) }, "Open");
}
