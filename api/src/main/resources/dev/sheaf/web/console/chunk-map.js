// Chunks from left to right in key order: above, how large each is; below, one lane for each shard that owns any.

import { h, svg } from "./dom.js";
import { bytes, count, key, most, plural } from "./format.js";
import { code, hueOf, muted, notice, shardChip } from "./widgets.js";

const MAX_JUMBO_NOTICES = 5;

export function chunkMap(feed) {
  let chosen;
  const choose = (index) => {
    chosen = index;
    feed.redraw();
  };
  return feed.view(({ chunks }) => {
    const largest = most(chunks, "bytes");
    chosen ??= chunks.findIndex((chunk) => chunk.bytes === largest);
    const index = Math.max(0, Math.min(chosen, chunks.length - 1));
    const jumbo = chunks.filter((chunk) => chunk.jumbo).slice(0, MAX_JUMBO_NOTICES);
    return [
      picture(chunks, largest, index, choose),
      readout(chunks, index),
      jumbo.map((chunk) =>
        notice("warn", code(key(chunk.jumbo)), ` fills a chunk of ${bytes(chunk.bytes)} on shard ${chunk.shard}, which cannot be split.`)),
    ];
  });
}

function picture(chunks, largest, index, choose) {
  const last = chunks.length - 1;
  const owned = Map.groupBy(chunks.keys(), (i) => chunks[i].shard);
  const shards = [...owned.keys()].sort((a, b) => a - b);
  // One path for each shard, since there may be thousands of chunks. A few are drawn with gaps between them.
  const width = chunks.length <= 200 ? 1 - chunks.length / 500 : 1;
  const bars = (shard, heightOf) =>
    svg("path", { style: hueOf(shard), d: owned.get(shard).map((i) => `M${i} 1v${-heightOf(i)}h${width}V1z`).join("") });
  const strip = (look, ...paths) =>
    svg("svg", { class: look, viewBox: `0 0 ${chunks.length} 1`, preserveAspectRatio: "none" }, paths);

  const point = ({ currentTarget, clientX }) => {
    const box = currentTarget.querySelector("svg").getBoundingClientRect();
    choose(Math.floor(((clientX - box.left) / box.width) * chunks.length));
  };
  const onkeydown = (event) => {
    const next = { ArrowLeft: index - 1, ArrowRight: index + 1, PageUp: index + 32, PageDown: index - 32, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    choose(next);
  };
  return h("div", {
      class: "chunk-map", style: `--at: ${index}; --of: ${chunks.length}`, onpointerdown: point, onpointermove: point, onkeydown,
      tabindex: 0, role: "slider", "aria-label": "Chunks in key order",
      "aria-valuemin": 0, "aria-valuemax": last, "aria-valuenow": index, "aria-valuetext": spoken(chunks[index]),
    },
    muted(bytes(largest)),
    strip("sizes", shards.map((shard) => bars(shard, (i) => chunks[i].bytes / (largest || 1)))),
    shards.map((shard) => [muted(`shard ${shard}`), strip("lane", bars(shard, () => 1))]),
    h("span", { class: "cursor" }));
}

const spoken = (chunk) => `From ${key(chunk.min)} up to ${key(chunk.max)}, on shard ${chunk.shard}, ${bytes(chunk.bytes)}`;

function readout(chunks, index) {
  const chunk = chunks[index];
  return h("p", { class: "traits" },
    h("span", {}, muted(`Chunk ${count(index + 1)} of ${count(chunks.length)}, on shard `), shardChip(chunk.shard), chunk.zone && [muted(" in zone "), chunk.zone]),
    h("span", {}, `${plural(chunk.documents, "document")}, ${bytes(chunk.bytes)}`),
    h("span", {}, muted("from "), code(key(chunk.min) || "−∞"), muted(" up to "), code(key(chunk.max) || "+∞")));
}
