// The list of collections.

import { collectionPath, get } from "./api.js";
import { h } from "./dom.js";
import { bytes, count, key, rate, sum } from "./format.js";
import { collectionLink, topicLink } from "./links.js";
import { Feed } from "./live.js";
import { report } from "./status.js";
import { card, code, empty, heading, listTable, muted, Pager } from "./widgets.js";

/** Each row costs a request for its size. */
const ROWS = 20;

/** A browser opens six connections to a site, and the rest of the page needs some. */
const AT_ONCE = 3;

export function collectionsPage(signal) {
  const search = h("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name" });
  const matching = (all) => all.filter(({ name }) => name.toLowerCase().includes(search.value.trim().toLowerCase()));
  const pager = new Pager(ROWS, () => reload());
  const loads = new Map();

  const feed = new Feed(signal, 5, async () => {
    const { collections } = await get("v1/collections", signal);
    // Not awaited, so that the names show at once, and even while a shard is away.
    measure(pager.part(matching(collections)));
    return collections;
  });

  let isMeasuring = false;
  async function measure(waiting) {
    if (isMeasuring) return;
    isMeasuring = true;
    let failure = null;
    const work = async () => {
      for (let next; (next = waiting.shift()); feed.redraw()) {
        const { name } = next;
        try {
          loads.set(name, (await get(`${collectionPath(name)}/distribution`, signal)).shards);
        } catch (error) {
          loads.delete(name);
          failure = new Error(`The size of ${name} is not known. ${error.message}`);
        }
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    isMeasuring = false;
    if (!signal.aborted) report(loads, failure);
  }

  function reload() {
    feed.redraw();
    feed.refresh();
  }

  search.oninput = reload;
  const draw = (all) => {
    if (all.length === 0) return empty("There is no collection yet. Make one from a topic here, or from a file with ", code("sheaf import NAME FILE"), ".");
    const found = matching(all);
    return found.length > 0 ? pager.show(found, (part) => list(part, loads)) : empty("No collection has such a name.");
  };
  const create = h("a", { class: "button primary", href: topicLink("") }, "New collection");
  return [heading("Collections", h("span", { class: "toolbar end" }, search, create)), card("All collections", feed.view(draw))];
}

function list(collections, loads) {
  const total = (field, write) => ({ name }) => write(loads.has(name) ? sum(loads.get(name), field) : null);
  return listTable("Collections", [
    ["Name", ({ name }) => h("a", { href: collectionLink(name) }, name)],
    ["Shard key", ({ shardKey }) => (shardKey ? code(key(shardKey)) : muted("unsharded"))],
    ["Fed by", fedBy],
    ["Documents", total("documents", count), "number"],
    ["Size", total("bytes", bytes), "number"],
    ["Reads/s", total("readsPerSecond", rate), "number"],
    ["Writes/s", total("writesPerSecond", rate), "number"],
  ], collections, ({ name }) => name);
}

function fedBy({ source, view }) {
  if (view) return [muted("view of "), view.of];
  return source ? [muted("topic "), source.topic] : muted("writes");
}
