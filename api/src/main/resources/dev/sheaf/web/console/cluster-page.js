// Which instance runs which shard, and how far behind the standbys are.

import { get } from "./api.js";
import { h } from "./dom.js";
import { count, host, plural } from "./format.js";
import { Feed } from "./live.js";
import { badge, card, figures, heading, listTable, muted, notice, shardChip } from "./widgets.js";

const TONES = { active: "good", unavailable: "bad", parked: "bad" };

export function clusterPage(signal) {
  const feed = new Feed(signal, 2, () => get("v1/cluster", signal));
  return [
    heading("Cluster"),
    feed.view((cluster) => [
      h("div", { role: "alert" }, outage(cluster.shards), faults(cluster)),
      summary(cluster),
      h("div", { class: "instances" }, cluster.instances.map((instance) => instanceCard(instance, cluster.shards))),
      card("Shards", shardTable(cluster)),
    ]),
  ];
}

const lagOf = (shard, url) => shard.standbyLag[url];

function summary({ instances, shards }) {
  const served = shards.filter((shard) => shard.active).length;
  const lags = shards.flatMap((shard) => shard.standbys.map((url) => lagOf(shard, url))).filter((lag) => lag != null);
  return figures(
    ["Instances", count(instances.length)],
    ["Shards served", `${served} of ${shards.length}`, served < shards.length && "bad"],
    ["Shards with a standby", `${shards.filter((shard) => shard.standbys.length > 0).length} of ${shards.length}`],
    ["Largest standby lag", lags.length > 0 ? plural(Math.max(...lags), "record") : count(null)]);
}

function outage(shards) {
  const unserved = shards.filter((shard) => !shard.active).map((shard) => shard.id);
  return unserved.length > 0 &&
    notice("bad", `No instance is serving ${unserved.length > 1 ? "shards" : "shard"} ${unserved.join(", ")}. `,
      "Requests for them wait, within their deadlines.");
}

function faults({ shards, catalog, topicFaults }) {
  const parked = [["The catalog", catalog], ...shards.map((shard) => [`Shard ${shard.id}`, shard])]
    .filter(([, each]) => each.parked)
    .map(([name, { parked: { offset, cause } }]) => notice("bad", `${name} is parked at offset ${offset}. `, cause));
  return [parked, topicFaults.map((fault) => notice("warn", fault))];
}

function instanceCard({ url, zone, diskFull }, shards) {
  const copies = (label, held, look) => [
    h("dt", {}, label),
    h("dd", { class: "chips" }, held.length > 0 ? held.map((shard) => shardChip(shard.id, look)) : muted("none")),
  ];
  return h("section", { class: "card", "aria-label": `Instance ${host(url)}` },
    h("h2", {}, host(url), diskFull && badge("bad", "disk full"), zone != null && badge("plain", `zone ${zone}`)),
    h("dl", { class: "copies" },
      copies("Active", shards.filter((shard) => shard.active === url)),
      copies("Standby", shards.filter((shard) => shard.standbys.includes(url)), "hollow")));
}

function shardTable({ shards, primaryShard }) {
  const standbys = (shard) =>
    shard.standbys.map((url) => h("div", {}, host(url), " ", muted(lagText(lagOf(shard, url)))));
  return listTable("Shards", [
    ["Shard", (shard) => [shardChip(shard.id), shard.id === primaryShard && muted(" primary")]],
    ["State", (shard) => [badge(TONES[shard.state] ?? "warn", shard.state), shard.draining && badge("plain", "kept empty")]],
    ["Active on", (shard) => (shard.active ? host(shard.active) : muted("no instance"))],
    ["Standbys", (shard) => (shard.standbys.length > 0 ? standbys(shard) : muted("none"))],
    shards.some((shard) => shard.zones.length > 0) && ["Zones", (shard) => shard.zones.map((zone) => badge("plain", zone))],
  ], shards);
}

function lagText(lag) {
  if (lag == null) return "lag not known yet";
  return lag > 0 ? `${plural(lag, "record")} behind` : "caught up";
}
