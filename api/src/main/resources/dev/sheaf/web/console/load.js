// A collection's distribution: its totals, each shard's share, and its hot keys.

import { h } from "./dom.js";
import { bytes, count, key, most, percent, rate, sum } from "./format.js";
import { code, empty, figures, meter, shardChip, table } from "./widgets.js";

const MEASURES = [
  ["Documents", "documents", count],
  ["Size", "bytes", bytes],
  ["Chunks", "chunks", count],
  ["Reads/s", "readsPerSecond", rate],
  ["Writes/s", "writesPerSecond", rate],
];

const shareTable = (...parts) => h("div", { class: "shares" }, table(...parts));

export const totals = ({ shards }) => figures(...MEASURES.map(([label, field, write]) => [label, write(sum(shards, field))]));

export function loadTable({ shards }) {
  const measured = ([label, field, write]) => {
    const largest = most(shards, field);
    return [label, (shard) => meter(write(shard[field]), shard[field], largest), "metered"];
  };
  return shareTable("Load per shard", [["Shard", (shard) => shardChip(shard.id)], ...MEASURES.map(measured)], shards);
}

export const hotKeys = (distribution) =>
  distribution.hotKeys.length > 0
    ? keyShares("Hot keys", "Share of traffic", distribution.hotKeys)
    : empty("No key stands out in recent traffic.");

export const keyShares = (name, title, keys) =>
  shareTable(name, [
    ["Key", (each) => code(key(each.key)), "wrap"],
    [title, (each) => meter(percent(each.share), each.share, 1), "metered"],
  ], keys);
