// One collection.

import { adviceCard } from "./advice.js";
import { call, collectionPath, get } from "./api.js";
import { Changes } from "./change.js";
import { chunkMap } from "./chunk-map.js";
import { h } from "./dom.js";
import { fieldsCard } from "./fields.js";
import { key, percent, sum } from "./format.js";
import { indexesCard } from "./indexes.js";
import { entries } from "./json.js";
import { collectionLink, queryLink } from "./links.js";
import { Feed } from "./live.js";
import { hotKeys, loadTable, totals } from "./load.js";
import { sourceCards, viewCard } from "./source.js";
import { badge, button, card, code, columns, empty, heading, muted, notice, table } from "./widgets.js";

const FAST_GROWTH = 1.1;

export function collectionPage(signal, asked) {
  const name = asked.get("name");
  const path = collectionPath(name);
  const follow = (seconds, route) => new Feed(signal, seconds, () => get(path + route, signal));
  const body = h("div", { class: "stack" });
  const described = follow(3, "");
  // What the page holds depends on what the collection is, so the rest waits for its description.
  const facts = described.view((collection) => {
    if (!body.hasChildNodes()) body.append(...parts(described, follow, signal));
    return traits(collection);
  });
  const changes = new Changes(signal);
  const drop = () =>
    changes.make({
      question: `Drop ${name} and delete all its documents? This cannot be undone.`,
      doing: "Dropping",
      send: () => call("DELETE", path),
      done: () => (location.hash = "#/collections"),
    });
  const query = h("a", { class: "button primary", href: queryLink({ collection: name }) }, "Query");
  return [heading(name, h("span", { class: "toolbar end" }, button("Drop collection", drop, "danger"), query)), changes.outcome, facts, body];
}

function parts(described, follow, signal) {
  const collection = described.data;
  const operations = new Feed(signal, 3, () => get("v1/operations", signal));
  const load = follow(3, "/distribution");
  const zones = follow(10, "/zones");
  const chunks = follow(10, "/chunks");
  // The map is costly, but must not lag far behind the totals while a collection fills.
  load.watch(({ shards }) => chunks.data && sum(shards, "documents") > FAST_GROWTH * sum(chunks.data.chunks, "documents") && chunks.refresh());
  const advice = adviceCard(described, signal);
  const warning = ({ detail }) => notice("warn", detail, " ", button("Go to key advice", () => advice.querySelector("input").focus(), "small"));
  return [
    load.view((distribution) => [totals(distribution), distribution.warnings.map(warning)]),
    operations.view((all) => runningWork(all.operations, collection.name), () => null),
    ...(collection.view ? [viewCard(described)] : []),
    ...(collection.source ? sourceCards(described, signal) : []),
    fieldsCard(collection.name, load, signal),
    indexesCard(described, signal),
    card("Chunk map", chunkMap(chunks), described.view(hashNote)),
    card("Load per shard", load.view(loadTable)),
    columns(card("Hot keys", load.view(hotKeys)), card("Zones", zones.view(zoneTable))),
    advice,
  ];
}

const runningWork = (operations, name) =>
  operations
    .filter(({ collection, state }) => collection === name && state === "running")
    .map(({ detail, progress }) => notice("plain", `${detail}: ${percent(progress)}. `, h("a", { href: "#/operations" }, "See or cancel it")));

function traits({ shardKey, unique, source, view, timePartition, changes }) {
  const trait = (label, ...value) => h("span", {}, muted(`${label} `), value);
  return h("p", { class: "traits" },
    shardKey ? trait(unique ? "Unique shard key" : "Shard key", code(key(shardKey))) : trait("Unsharded"),
    source && trait("Fed by the topic", code(source.topic)),
    view && trait("View of", h("a", { href: collectionLink(view.of) }, view.of)),
    timePartition && trait(`Partitioned by ${timePartition.every} on`, code(timePartition.field)),
    timePartition?.retain && trait("Kept for", timePartition.retain),
    changes && trait("Keeps its changes"));
}

function hashNote({ shardKey }) {
  const [field] = entries(shardKey ?? {}).find(([, order]) => order === "hashed") ?? [];
  return field != null && muted("The bounds of ", code(field), " are hashes of its values.");
}

function zoneTable({ zones: ranges }) {
  if (ranges.length === 0) return empty("No range is tied to a zone, so a chunk may live on any shard.");
  return table("Zone ranges", [
    ["Zone", (range) => badge("plain", range.zone)],
    ["From", (range) => code(key(range.min)), "wrap"],
    ["Up to", (range) => code(key(range.max)), "wrap"],
  ], ranges);
}
