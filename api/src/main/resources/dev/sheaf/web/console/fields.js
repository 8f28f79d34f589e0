// A collection's fields, with their types and common values.

import { collectionPath, get } from "./api.js";
import { h } from "./dom.js";
import { count, percent, plural, sum, unwrapped } from "./format.js";
import { entries, fromEntries, pretty, stringify } from "./json.js";
import { queryLink } from "./links.js";
import { Feed } from "./live.js";
import { dottedPaths } from "./shape.js";
import { badge, button, card, code, empty, listTable, meter, muted, Pager } from "./widgets.js";

/** A sample is work for every shard, and fields seldom change. */
const SECONDS = 600;
const MAX_VALUES = 5;

/** Of a field in which no value repeats. */
const MAX_EXAMPLES = 2;

/** As many documents as the server samples. */
const FULL_SAMPLE = 1000;
const GROWTH = 1.2;

export function fieldsCard(name, load, signal) {
  const feed = new Feed(signal, SECONDS, () => get(`${collectionPath(name)}/fields`, signal));
  const pager = new Pager(15, () => feed.redraw());
  // While a small collection fills, the sample keeps up with it. Each sample is a read of every shard, so not at every step.
  let heldAtSample = null;
  load.watch(({ shards }) => {
    heldAtSample ??= feed.data?.sampled ?? null;
    const held = sum(shards, "documents");
    if (heldAtSample === null || heldAtSample >= FULL_SAMPLE || held <= GROWTH * heldAtSample) return;
    heldAtSample = held;
    feed.refresh();
  });

  const draw = ({ sampled, fields, truncated }) =>
    sampled === 0 ? empty("There is no document yet.") : [
      pager.show(fields, (part) => fieldTable(name, part, sampled, dottedPaths(fields))),
      h("div", { class: "toolbar" },
        muted(`From a sample of ${plural(sampled, "document")}.`, truncated && " They have more fields than are listed."),
        button("Sample again", () => feed.refresh(), "small")),
    ];
  return card("Fields", feed.view(draw));
}

const fieldTable = (collection, fields, sampled, dotted) =>
  listTable("Fields", [
    ["Field", ({ path }) => [code(path), dotted.has(path) && h("div", {}, muted("A name with a dot needs $getField."))], "wrap"],
    ["Types", types, "wrap"],
    ["Documents", (field) => meter(percent(field.count / sampled), field.count, sampled), "metered"],
    ["Common values", (field) => commonValues(collection, field, dotted.has(field.path)), "wrap wide"],
  ], fields, ({ path }) => path);

function types(field) {
  const all = entries(field.types);
  return h("span", { class: "chips" }, all.map(([type, times]) => badge("plain", all.length > 1 ? `${type} ×${count(times)}` : type)));
}

/** Each value opens the query that finds it, if a plain filter can. */
function commonValues(collection, { path, common }, isDotted) {
  const link = (value) => {
    const text = code(unwrapped(value) ?? stringify(value));
    const request = pretty({ filter: fromEntries([[path, value]]) });
    return isDotted ? text : h("a", { href: queryLink({ collection, kind: "find", request }) }, text);
  };
  if (common.length === 0) return null;
  const repeats = common[0].count > 1;
  const shown = common.slice(0, repeats ? MAX_VALUES : MAX_EXAMPLES);
  return h("span", { class: "values" },
    !repeats && muted("No repeats. Examples:"),
    shown.map((each) => h("span", {}, link(each.value), each.count > 1 && muted(` ×${count(each.count)}`))));
}
